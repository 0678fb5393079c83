#include "solver/fdtd/forecast.h"

#include "common/numbers.h"

#include <string.h>

static int64_t end_of_round(const koshi_forecaster *f, double least) {
    return f->phase + koshi_round_up((int64_t)fmax(0, ceil(least) - f->phase), f->rhythm);
}

/* Until light could have crossed the mesh after the pulse, an echo may be on its way that no point has seen. */
static double first_echo(const koshi_recording *recording) {
    return (recording->pulse.end + koshi_mesh_diagonal(&recording->mesh) / KOSHI_C0) / recording->mesh.dt;
}

void koshi_start_forecasts(koshi_forecaster *f) {
    const koshi_recording *recording = f->judge.recording;
    const double filled = koshi_ring_down_start(recording) +
                          (KOSHI_FEWEST_SAMPLES + 0.5) * koshi_ring_down_stride(recording) + recording->watch.interval;
    f->due = recording->watch.count ? end_of_round(f, fmax(filled, fmax(f->least_steps, first_echo(recording)) / 1.1))
                                    : INT64_MAX;
    f->mismatch = INFINITY;
}

int64_t koshi_next_forecast_step(const koshi_forecaster *f, int steps) {
    for (int k = 0; k < f->extrapolation.count; k++)
        if (f->extrapolation.steps[k] > steps)
            return f->extrapolation.steps[k];
    return f->due;
}

/* The mean field over its peak, at its highest among the tests of some steps, or at the last one before them. A wave
 * has both E and h, so the lower of the two counts. */
static double level_between(const koshi_run_record *run, double after, double until) {
    double peak[2] = {0, 0}, level[2] = {0, 0};
    for (const koshi_stop_test *test = run->tests; test && test < run->tests + run->test_count && test->steps <= until;
         test++)
        for (int field = 0; field < 2; field++) {
            peak[field] = fmax(peak[field], test->mean[field]);
            level[field] =
                test > run->tests && test[-1].steps > after ? fmax(level[field], test->mean[field]) : test->mean[field];
        }
    return peak[KOSHI_E] > 0 && peak[KOSHI_H] > 0 ? fmin(level[KOSHI_E] / peak[KOSHI_E], level[KOSHI_H] / peak[KOSHI_H])
                                                  : 0;
}

/* Whether the mesh holds much more field than the watch points show, as when a pulse is far down a thin line. */
static bool hides_energy(const koshi_forecaster *f, const koshi_ring_down *fit) {
    const koshi_recording *recording = f->judge.recording;
    const koshi_run_record *run = f->judge.run;
    int tested = 0;
    for (int t = 0; t < run->test_count && run->tests[t].steps <= (double)f->due; t++)
        tested = (int)run->tests[t].steps;
    double seen = 0;
    for (int t = fit->modes.step; t > 0 && t > tested - 8 * fit->stride; t -= fit->stride)
        for (int c = recording->signal_count; c < fit->modes.channels; c++)
            seen = fmax(seen, fabs(koshi_channel_value(recording, run, c, t)) * fit->scales[c]);
    return level_between(run, tested, tested) > 5 * seen + f->judge.tolerance / 10;
}

/* A pole found in the noise may lie anywhere, and near the axis it would draw a sharp line in the spectrum. */
static void damp_faint_modes(koshi_ring_down *fit) {
    const double highest_q = 1000;
    for (int m = 0; m < fit->modes.count; m++) {
        const double complex pole = fit->modes.poles[m];
        if (fit->sizes[m] < 3 * fit->noise)
            fit->modes.poles[m] = fmin(creal(pole), -cimag(pole) / (2 * highest_q)) + I * cimag(pole);
    }
}

/* The decay has stalled if the fields fell by under 3 dB in the second half of the run. If the spectra have not moved
 * in that time either, what is left lies outside the band, or is rounding. */
static koshi_status test_for_stall(koshi_forecaster *f, koshi_arena *arena, const koshi_ring_down *fit) {
    const koshi_recording *recording = f->judge.recording;
    const double steps = (double)f->due;
    if (steps < 4 * first_echo(recording) || !(level_between(f->judge.run, 0.875 * steps, steps) >
                                               0.7 * level_between(f->judge.run, 0.375 * steps, 0.5 * steps)))
        return KOSHI_OK;
    koshi_judge judge = f->judge;
    judge.tolerance = fmax(judge.tolerance, 1e-4); /* a lower `decay` may be past the reach of single precision */
    koshi_ring_down plain = *fit;
    koshi_mismatch found = {0};
    plain.modes.count = 0;
    for (int part = 0; part < 2 && fmax(found.signals, found.fields) <= 1; part++) {
        const koshi_modes earlier = {koshi_last_watched(recording, (int)(steps * (0.5 + 0.27 * part)))};
        KOSHI_TRY(koshi_compare_forecasts(arena, &judge, &earlier, &plain, NULL, &found));
    }
    if (fmax(found.signals, found.fields) <= 1 &&
        fmin(f->tails[0], f->tails[1]) * f->judge.tolerance <= 3 * judge.tolerance)
        f->ending = KOSHI_ENDED_BY_STALL;
    return KOSHI_OK;
}

/* The steps in which the fields would die away, at their rate over the last quarter of the run. */
static double steps_to_decay(const koshi_forecaster *f) {
    const double steps = (double)f->due, now = level_between(f->judge.run, 0.9 * steps, steps),
                 fall = log(level_between(f->judge.run, 0.65 * steps, 0.75 * steps) / now);
    return fall > 0 ? 0.25 * steps * fmax(0, log(10 * now / f->judge.tolerance)) / fall : INFINITY;
}

/* On a small mesh a fit may cost more than many steps, so the rounds grow. If the fields will be gone for the price of
 * a few fits, the next one waits for that. */
static double length_of_round(const koshi_forecaster *f) {
    const koshi_recording *recording = f->judge.recording;
    const double steps = (double)f->due, fit_in_steps = f->fit.work / (8.0 * (double)recording->mesh.volume + 4000);
    const double rest = steps_to_decay(f), least = fmax(0.1 * steps, 3 * f->fit.stride);
    if (f->fit.work > 1e7 && rest < 2 * fit_in_steps && rest < 30 * first_echo(recording))
        return fmax(least, 1.3 * rest);
    const bool is_crowded = f->fit.modes.count > 60 && !(f->prediction_error < 0.3);
    return fmax(least, fmin(is_crowded ? 2 * steps : 0.5 * steps, fit_in_steps));
}

/* A round that may be the last is made long enough for the monitors' tails to be found in it. */
static koshi_status plan_round(koshi_forecaster *f, koshi_arena *arena, const double *allowed) {
    const koshi_recording *recording = f->judge.recording;
    const double steps = (double)f->due, length = length_of_round(f);
    const int from = (int)f->due;
    f->due = end_of_round(f, steps + length);
    f->extrapolation.count = 0;
    for (int longer = 0; longer < 3 && f->sampling.frequencies.count && (f->mismatch < 1000 || f->rounds == 1);
         longer++) {
        const int64_t until = end_of_round(f, steps + length * (1 + 0.5 * longer));
        if (until > INT32_MAX)
            break;
        KOSHI_TRY(koshi_plan_extrapolation(arena, recording, &f->sampling, &f->fit, from, (int)until, allowed,
                                           &f->extrapolation));
        if (f->extrapolation.count) {
            f->due = until;
            break;
        }
        if (f->mismatch > 10) /* it would hardly be the last round */
            break;
    }
    return KOSHI_OK;
}

/* Rounding errors build up as a random walk, which blurs each pole by 1e-8 to 1e-6 of its frequency however long the
 * run. The top of a sharp peak may therefore never settle. So the longer the fits have foretold the samples, the
 * further down its flank it is judged. */
static double highest_q(const koshi_forecaster *f) {
    const double most = 1e5, least = 300;
    return f->sharp_since > 0 ? fmax(least, most * pow(f->sharp_since / (double)f->due, 2)) : most;
}

koshi_status koshi_end_round(koshi_forecaster *f) {
    const koshi_judge *judge = &f->judge;
    koshi_arena *arena = &f->arenas[f->rounds++ % 2];
    koshi_ring_down fit;
    koshi_mismatch found, tail;
    double *allowed, extrapolated = f->sampling.frequencies.count ? INFINITY : 0;
    koshi_arena_release(arena);
    f->judge.highest_q = highest_q(f);
    KOSHI_NEW(arena, allowed, f->sampling.frequencies.count);
    KOSHI_TRY(koshi_fit_ring_down(arena, judge->recording, judge->run, (int)f->due,
                                  f->prediction_error < 0.05 ? KOSHI_LONG_WINDOW : KOSHI_SHORT_WINDOW, &fit));
    damp_faint_modes(&fit);
    KOSHI_TRY(koshi_compare_forecasts(arena, judge, &(koshi_modes){fit.modes.step}, &fit, allowed, &tail));
    f->tails[f->rounds % 2] = tail.signals;
    if (f->rounds > 1) {
        KOSHI_TRY(koshi_compare_forecasts(arena, judge, &f->fit.modes, &fit, NULL, &found));
        f->prediction_error = koshi_prediction_error(judge->recording, judge->run, &f->fit, fit.modes.step);
        const double predicted = f->prediction_error / (3 * judge->tolerance);
        f->sharp_since = !(predicted <= 1) ? 0 : f->sharp_since > 0 ? f->sharp_since : (double)f->due;
        f->mismatch = isnan(predicted) ? INFINITY : fmax(predicted, fmax(found.signals, found.fields));
    }
    if (f->extrapolation.count)
        KOSHI_TRY(koshi_try_extrapolation(arena, judge->recording, judge->run, &f->sampling, &f->extrapolation, &fit,
                                          allowed, &extrapolated));
    f->fit = fit;
    f->progress = fmax(f->progress, 0.9 * fmin(1, 1 - log10(f->mismatch) / 4));
    if (f->mismatch <= 1 && extrapolated <= 1 && !hides_energy(f, &fit))
        f->ending = KOSHI_ENDED_BY_FORECAST;
    else
        KOSHI_TRY(test_for_stall(f, arena, &fit));
    if (f->ending) {
        f->due = INT64_MAX;
        return KOSHI_OK;
    }
    for (int n = 0; n < f->sampling.frequencies.count; n++)
        allowed[n] /= 2;
    return plan_round(f, arena, allowed);
}

koshi_status koshi_keep_tail(koshi_arena *arena, const koshi_forecaster *f, koshi_run_record *run) {
    const koshi_modes *modes = &f->fit.modes;
    koshi_modes *tail = &run->tail;
    *tail = (koshi_modes){modes->step, f->judge.recording->signal_count, modes->count};
    KOSHI_NEW(arena, tail->poles, tail->count);
    KOSHI_NEW(arena, tail->amplitudes, tail->count * tail->channels);
    for (int m = 0; m < tail->count; m++) {
        tail->poles[m] = modes->poles[m];
        memcpy(tail->amplitudes + m * tail->channels, modes->amplitudes + m * modes->channels,
               (size_t)tail->channels * sizeof *tail->amplitudes);
    }
    return KOSHI_OK;
}
