#include "postproc/fdtd/arrays.h"

#include "postproc/fdtd/ports.h"
#include "postproc/fdtd/sphere.h"

#include <string.h>

/* What a port's own run is multiplied by: the weight's source over the one that it was solved with. */
static double complex run_factor(const koshi_answers *answers, const koshi_output *output, int port, double frequency) {
    const koshi_port_weight *weight = &output->weights.items[port];
    const double lag = 2 * KOSHI_PI * frequency * (weight->delay - answers->model->ports.items[port].delay);
    return weight->amplitude / answers->recording->ports.items[port].amplitude *
           cexp(I * (weight->phase * KOSHI_DEGREE - lag));
}

koshi_status koshi_weighted_spectra(const koshi_answers *answers, const koshi_output *output,
                                    const koshi_values *frequencies, double complex *out) {
    const size_t signals = (size_t)answers->recording->signal_count, count = signals * (size_t)frequencies->count;
    double complex *own;
    KOSHI_NEW(answers->arena, own, count);
    memset(out, 0, count * sizeof *out);
    for (int run = 0; run < answers->recording->run_count; run++) {
        koshi_transform_signals(answers, run, frequencies, own);
        for (size_t n = 0; n < count; n++)
            out[n] += run_factor(answers, output, run, frequencies->values[n / signals]) * own[n];
    }
    koshi_free(answers->arena, own);
    return KOSHI_OK;
}

static void add_up_moments(const koshi_answers *answers, const koshi_output *output, int recorded,
                           float complex *sums) {
    const koshi_recording *recording = answers->recording;
    for (int run = 0; run < recording->run_count; run++) {
        const float complex factor =
            (float complex)run_factor(answers, output, run, recording->surface.frequencies.values[recorded]);
        for (int part = 0; part < 6 * 4; part++) { /* four fields on each face */
            const size_t first = koshi_moment_index(recording, part / 4, part % 4, recorded),
                         end = koshi_moment_index(recording, part / 4, part % 4, recorded + 1);
            for (size_t n = first; n < end; n++)
                sums[n] = (run ? sums[n] : 0) + factor * recording->runs[run].moments[n];
        }
    }
}

/* Power does not add up as fields do, so it is taken from the pattern. */
static koshi_status integrate_power(const koshi_answers *answers, koshi_arena *scratch, const koshi_run_record *run,
                                    double frequency, double *outflow) {
    koshi_sphere_rule rule;
    koshi_direction *field;
    KOSHI_TRY(koshi_make_sphere_rule(scratch, answers->recording, frequency, &rule));
    KOSHI_TRY(koshi_sample_sphere(answers, scratch, run, frequency, &rule, &field));
    *outflow = creal(koshi_sphere_product(&rule, field, field));
    return KOSHI_OK;
}

koshi_status koshi_weighted_run(const koshi_answers *answers, const koshi_output *output, koshi_run_record *out) {
    const koshi_recording *recording = answers->recording;
    *out = (koshi_run_record){0};
    KOSHI_NEW(answers->arena, out->moments, koshi_moment_count(recording) + KOSHI_MOMENT_SLACK);
    KOSHI_NEW(answers->arena, out->outflow, recording->surface.frequencies.count);
    for (int f = 0; f < output->frequencies.count; f++) {
        const int recorded = koshi_find_frequency(&recording->surface.frequencies, output->frequencies.values[f]);
        if (recorded < 0)
            continue;
        add_up_moments(answers, output, recorded, out->moments);
        koshi_arena scratch = {.diag = answers->arena->diag};
        const koshi_status status =
            integrate_power(answers, &scratch, out, output->frequencies.values[f], &out->outflow[recorded]);
        koshi_arena_release(&scratch);
        KOSHI_TRY(status);
    }
    return KOSHI_OK;
}

static koshi_status correlate_at(const koshi_answers *answers, koshi_arena *scratch, double frequency, double *values) {
    const int n = answers->recording->run_count;
    koshi_sphere_rule rule;
    koshi_direction **fields;
    double *powers;
    KOSHI_NEED(fields = koshi_allocate(scratch, (size_t)n, sizeof(koshi_direction *)));
    KOSHI_NEW(scratch, powers, n);
    KOSHI_TRY(koshi_make_sphere_rule(scratch, answers->recording, frequency, &rule));
    for (int first = 0; first < n; first++) {
        KOSHI_TRY(
            koshi_sample_sphere(answers, scratch, &answers->recording->runs[first], frequency, &rule, &fields[first]));
        powers[first] = creal(koshi_sphere_product(&rule, fields[first], fields[first]));
        for (int second = 0; second <= first; second++)
            values[first * n + second] = values[second * n + first] =
                koshi_power(koshi_sphere_product(&rule, fields[first], fields[second])) /
                (powers[first] * powers[second]);
    }
    return KOSHI_OK;
}

koshi_status koshi_correlate_ports(const koshi_answers *answers, const koshi_output *output, koshi_correlation *out) {
    const size_t entries = (size_t)answers->recording->run_count * (size_t)answers->recording->run_count;
    *out = (koshi_correlation){output};
    KOSHI_NEW(answers->arena, out->values, entries * (size_t)output->frequencies.count);
    for (int f = 0; f < output->frequencies.count; f++) {
        koshi_arena scratch = {.diag = answers->arena->diag};
        const koshi_status status =
            correlate_at(answers, &scratch, output->frequencies.values[f], out->values + (size_t)f * entries);
        koshi_arena_release(&scratch);
        KOSHI_TRY(status);
    }
    return KOSHI_OK;
}
