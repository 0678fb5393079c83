#include "solver/fdtd/field_tails.h"

#include "common/linear_algebra.h"
#include "common/numbers.h"

#include <string.h>

static double complex turn_per_step(const koshi_recording *recording, double frequency) {
    return 2 * KOSHI_PI * I * frequency * recording->mesh.dt;
}

static double squared(double complex value) {
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

/* Where there is room they are uneven, so that no two frequencies look alike at all of them. */
static void place_snapshots(const koshi_monitor_sampling *sampling, int from, int until, int most,
                            koshi_extrapolation *out) {
    const int interval = sampling->interval;
    const int first = sampling->first + (int)koshi_round_up(from - sampling->first, interval);
    const int span = (until - first) / interval, gaps = koshi_min(span, most - 1);
    out->count = gaps < 2 ? 0 : gaps + 1;
    for (int k = 0; k < out->count; k++)
        out->steps[k] = first + interval * (k + (int)((span - gaps) * pow((double)k / gaps, 1.3)));
}

typedef struct {
    const koshi_ring_down *fit;
    int interval, rows, columns;
    double complex *matrix, *side;
} design;

/* Least squares, with a row for each pole and its conjugate: its tail after the first snapshot is to be a weighted sum
 * of what the later ones add to that. A ridge stands for what the fit has missed, and keeps the weights small. */
static koshi_status find_weights(koshi_arena *arena, const design *d, const koshi_extrapolation *e, double complex s,
                                 double complex *weights, double *error) {
    const koshi_modes *modes = &d->fit->modes;
    double size = 0;
    memset(d->matrix, 0, (size_t)d->rows * (size_t)d->columns * sizeof *d->matrix);
    memset(d->side, 0, (size_t)d->rows * sizeof *d->side);
    for (int row = 0; row < 2 * modes->count; row++) {
        const double complex pole = row % 2 ? conj(modes->poles[row / 2]) : modes->poles[row / 2];
        d->side[row] = d->fit->sizes[row / 2] / 2 * koshi_tail_factor(modes, pole, d->interval, e->steps[0], s);
        for (int k = 0; k < d->columns; k++)
            d->matrix[k * d->rows + row] = d->side[row] * (1 - cexp((pole - s) * (e->steps[k + 1] - e->steps[0])));
        size = fmax(size, d->fit->sizes[row / 2]);
    }
    for (int k = 0; k < d->columns; k++)
        d->matrix[k * d->rows + 2 * modes->count + k] = (3e-5 * size + d->fit->noise / 10) * d->fit->stride;
    KOSHI_TRY(koshi_complex_least_squares(arena, d->rows, d->columns, d->matrix, 1, d->side));
    weights[0] = 1;
    for (int k = 0; k < d->columns; k++)
        weights[0] -= weights[k + 1] = d->side[k];
    *error = 0;
    for (int row = d->columns; row < d->rows; row++)
        *error += squared(d->side[row]);
    *error = sqrt(*error);
    return KOSHI_OK;
}

koshi_status koshi_plan_extrapolation(koshi_arena *arena, const koshi_recording *recording,
                                      const koshi_monitor_sampling *sampling, const koshi_ring_down *fit, int from,
                                      int until, const double *allowed, koshi_extrapolation *out) {
    const int frequencies = sampling->frequencies.count, most_rows = 2 * fit->modes.count + KOSHI_MOST_SNAPSHOTS;
    design d = {fit, sampling->interval};
    KOSHI_NEW(arena, d.matrix, most_rows * KOSHI_MOST_SNAPSHOTS);
    KOSHI_NEW(arena, d.side, most_rows);
    KOSHI_NEW(arena, out->weights, frequencies * KOSHI_MOST_SNAPSHOTS);
    for (int most = 9; most <= KOSHI_MOST_SNAPSHOTS; most = 2 * most - 1) {
        place_snapshots(sampling, from, until, most, out);
        d.columns = out->count - 1;
        d.rows = 2 * fit->modes.count + d.columns;
        bool suffices = out->count > 0;
        for (int f = 0; f < frequencies && suffices; f++) {
            double error;
            KOSHI_TRY(find_weights(arena, &d, out, turn_per_step(recording, sampling->frequencies.values[f]),
                                   out->weights + f * out->count, &error));
            suffices = error <= allowed[f];
        }
        if (suffices)
            return KOSHI_OK;
        if (out->count < most)
            break;
    }
    out->count = 0;
    return KOSHI_OK;
}

koshi_status koshi_try_extrapolation(koshi_arena *arena, const koshi_recording *recording, const koshi_run_record *run,
                                     const koshi_monitor_sampling *sampling, const koshi_extrapolation *extrapolation,
                                     const koshi_ring_down *fit, const double *allowed, double *out) {
    const koshi_channels watched = {recording->signal_count, recording->watch.count, sampling->interval};
    const int channels = koshi_channel_count(recording), *steps = extrapolation->steps, count = extrapolation->count;
    double complex *sums, *errors;
    KOSHI_NEW(arena, sums, 2 * channels);
    errors = sums + channels;
    *out = 0;
    for (int f = 0; f < sampling->frequencies.count; f++) {
        const double complex s = turn_per_step(recording, sampling->frequencies.values[f]);
        double error = 0;
        memset(sums, 0, 2 * (size_t)channels * sizeof *sums);
        for (int k = 1; k < count; k++) {
            koshi_add_samples(recording, run, watched, steps[k - 1], steps[k], s, sums);
            for (int c = watched.first; c < channels; c++)
                errors[c] += extrapolation->weights[f * count + k] * sums[c];
        }
        koshi_add_tail(&fit->modes, watched, steps[count - 1], s, sums);
        for (int c = watched.first; c < channels; c++)
            error += squared((errors[c] - sums[c]) * fit->scales[c]);
        *out = sqrt(error) <= *out * allowed[f] ? *out : isnan(error) ? INFINITY : sqrt(error) / allowed[f];
    }
    return KOSHI_OK;
}

static void add_weighted(float *total, double complex weight, const float *sums, koshi_index count) {
    const double real = creal(weight), imaginary = cimag(weight);
    for (koshi_index n = 0; n < 2 * count; n += 2) {
        total[n] = (float)(total[n] + real * sums[n] - imaginary * sums[n + 1]);
        total[n + 1] = (float)(total[n + 1] + real * sums[n + 1] + imaginary * sums[n]);
    }
}

uint64_t koshi_extrapolation_hash(const koshi_extrapolation *extrapolation) {
    const size_t count = (size_t)extrapolation->count;
    return koshi_hash(koshi_hash(KOSHI_HASH_START, extrapolation->steps, count * sizeof(int)), extrapolation->weights,
                      count * sizeof *extrapolation->weights);
}

koshi_status koshi_take_snapshot(koshi_stepper *stepper, const koshi_extrapolation *extrapolation, int step,
                                 koshi_extrapolated_sums *total) {
    const koshi_plan *plan = &stepper->plan;
    int snapshot = 0;
    while (snapshot < extrapolation->count && extrapolation->steps[snapshot] != step)
        snapshot++;
    if (snapshot == extrapolation->count)
        return KOSHI_OK;
    if (!total->sums)
        KOSHI_NEW(total->arena, total->sums, 2 * plan->spectra_size);
    total->plan = koshi_extrapolation_hash(extrapolation);
    const bool at_once = plan->spectra_size < 1 << 21; /* or else a frequency of a monitor at a time */
    koshi_index room = at_once ? plan->spectra_size : 0;
    for (int m = 0; m < plan->monitor_count; m++)
        room = koshi_monitor_slots(&plan->monitors[m]) > room ? koshi_monitor_slots(&plan->monitors[m]) : room;
    float *sums;
    KOSHI_NEW(total->arena, sums, 2 * room);
    if (at_once)
        KOSHI_TRY(stepper->backend->read_spectra(stepper, 0, room, sums));
    if (snapshot == 0)
        memset(total->sums, 0, 2 * (size_t)plan->spectra_size * sizeof(float));
    for (const koshi_monitor *monitor = plan->monitors; monitor < plan->monitors + plan->monitor_count; monitor++)
        for (int f = 0; f < monitor->frequency_count; f++) {
            const koshi_index slots = koshi_monitor_slots(monitor), first = monitor->offset + f * slots;
            if (!at_once)
                KOSHI_TRY(stepper->backend->read_spectra(stepper, first, slots, sums));
            add_weighted(total->sums + 2 * first,
                         extrapolation->weights[(monitor->first_frequency + f) * extrapolation->count + snapshot],
                         sums + (at_once ? 2 * first : 0), slots);
        }
    koshi_free(total->arena, sums);
    return KOSHI_OK;
}

koshi_status koshi_replace_sums(koshi_stepper *stepper, const koshi_extrapolated_sums *total) {
    const koshi_plan *plan = &stepper->plan;
    for (int m = 0; m < plan->monitor_count; m++) {
        const koshi_piece whole = koshi_whole_part(plan, koshi_first_monitor_part(plan) + m);
        if (koshi_piece_floats(&whole))
            KOSHI_TRY(koshi_stepper_move(stepper, &whole, 1, (koshi_packed){total->sums + 2 * plan->monitors[m].offset},
                                         true));
    }
    return KOSHI_OK;
}

koshi_status koshi_transfer_extrapolated_sums(koshi_archive *archive, const koshi_plan *plan,
                                              koshi_extrapolated_sums *total) {
    KOSHI_ARCHIVE(archive, total->plan);
    koshi_archive_require(archive, total->plan == 0 || total->arena);
    if (archive->status != KOSHI_OK || total->plan == 0)
        return archive->status;
    if (!total->sums)
        KOSHI_NEW(total->arena, total->sums, 2 * plan->spectra_size);
    koshi_archive_bytes(archive, total->sums, 2 * (size_t)plan->spectra_size * sizeof(float));
    return archive->status;
}
