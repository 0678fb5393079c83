#include "solver/fdtd/stepping.h"

#include "common/system.h"
#include "kernels/fdtd/sample.h"
#include "mesher/plan/signals.h"
#include "postproc/fdtd/settling.h"
#include "solver/fdtd/describe.h"
#include "solver/fdtd/divergence.h"
#include "solver/fdtd/forecast.h"
#include "solver/fdtd/placement.h"
#include "solver/fdtd/saved_run.h"
#include "solver/job.h"

typedef struct {
    const koshi_problem *problem;
    koshi_stepper *stepper;
    const koshi_stepping *stepping;
    uint64_t *fingerprint; /* 0 until a checkpoint needs it */
    koshi_checkpoint_clock *clock;
    bool hands_over; /* the end of the run must be left as a checkpoint */
    bool closed;     /* the spectra are final */
    int excitation;
    const koshi_recording *recording; /* says what the signals are */
    koshi_run_record *run;
    float *timeline, *phases, *records;
    int longest_batch;
    double started, peak[2], peak_while_driven;
    double level;   /* of the fields at the last test, over their peak */
    int decayed_at; /* the step at which that first lay under `decay`, or 0 */
    koshi_forecaster forecaster;
    koshi_extrapolated_sums extrapolated;
} time_loop;

/* Multiplies the monitors' next sample, taken after `steps` steps, by `weight` exp(-j omega t). */
static void set_phases(const time_loop *loop, int sample, int steps, double weight) {
    const koshi_problem *problem = loop->problem;
    float *phase = loop->phases + 4 * (size_t)sample * (size_t)problem->plan.frequency_count;
    for (int field = 0; field < 2; field++)
        for (int f = 0; f < problem->plan.frequency_count; f++) {
            const double angle =
                2 * KOSHI_PI * problem->monitors.frequencies.values[f] * (steps - 0.5 * field) * problem->mesh.dt;
            *phase++ = (float)(weight * cos(angle));
            *phase++ = (float)(-weight * sin(angle));
        }
}

/* Samples keep in step with the stop tests, so that batches repeat. */
static int steps_since_sample(const koshi_problem *problem, int steps) {
    const int interval = problem->schedule.sample_interval;
    return (steps - problem->schedule.first_check % interval + interval) % interval;
}

static koshi_status take_steps(time_loop *loop, int steps) {
    const koshi_problem *problem = loop->problem;
    koshi_run_record *run = loop->run;
    const int width = koshi_timeline_width(&problem->plan.grid), interval = problem->schedule.sample_interval;
    koshi_batch batch = {steps,
                         loop->timeline,
                         problem->plan.grid.wave_count &&
                             run->steps * problem->mesh.dt <= problem->sources.pulse.end + problem->mesh.dt,
                         .phases = loop->phases,
                         .records = loop->records,
                         .first_step = run->steps,
                         .excitation = loop->excitation};
    for (int step = 0; step < steps; step++)
        koshi_fill_moment(problem, loop->excitation, run->steps + step, loop->timeline + step * width);
    if (problem->plan.monitor_count) {
        batch.sample_interval = interval;
        batch.first_sample = interval - steps_since_sample(problem, run->steps);
        for (int after = batch.first_sample; after <= steps; after += interval)
            set_phases(loop, batch.samples++, run->steps + after, interval);
    }
    KOSHI_TRY(loop->stepper->backend->advance(loop->stepper, &batch));
    const size_t signals = (size_t)problem->branches.signal_count;
    KOSHI_NEED(run->signals = koshi_reserve(problem->model.scope.arena, run->signals,
                                            (size_t)(run->steps + steps) * signals, sizeof(double)));
    const koshi_watch *watch = &loop->recording->watch;
    KOSHI_NEED(run->watched = koshi_reserve(problem->model.scope.arena, run->watched,
                                            koshi_watched_values(watch, run->steps + steps), sizeof(float)));
    for (int step = 0; step < steps; step++, run->steps++) {
        const float *record = loop->records + 2 * (size_t)step * (size_t)problem->plan.grid.edge_count;
        koshi_read_signals(problem, loop->timeline + step * width, record, run->signals + (size_t)run->steps * signals);
        const size_t first = koshi_watched_values(watch, run->steps), end = koshi_watched_values(watch, run->steps + 1);
        for (size_t n = first; n < end; n++)
            run->watched[n] = record[2 * problem->circuits.watched[n - first]];
    }
    return KOSHI_OK;
}

/* The samples stand for half an interval past the last of them. The final fields make that up to the true end. */
static koshi_status close_sums(time_loop *loop) {
    const koshi_problem *problem = loop->problem;
    if (problem->plan.monitor_count == 0)
        return KOSHI_OK;
    if (loop->run->converged == KOSHI_ENDED_BY_FORECAST)
        return koshi_replace_sums(loop->stepper, &loop->extrapolated);
    set_phases(loop, 0, loop->run->steps,
               steps_since_sample(problem, loop->run->steps) - (problem->schedule.sample_interval - 1) / 2.0);
    return loop->stepper->backend->advance(loop->stepper,
                                           &(koshi_batch){.samples = 1, .sample_interval = 1, .phases = loop->phases});
}

static koshi_status report_divergence(const time_loop *loop) {
    int own[4], *blow_up = loop->stepping->blow_up ? loop->stepping->blow_up : own;
    KOSHI_TRY(koshi_find_blow_up(loop->problem, loop->stepper, blow_up));
    blow_up[3] = loop->run->steps;
    return blow_up == own ? koshi_explain_divergence(loop->problem, own) : KOSHI_EDIVERGED;
}

/* A wave has both E and h at some time in each period. What has only one of them is static, and changes no result. */
static double moving_level(const time_loop *loop) {
    const koshi_problem *problem = loop->problem;
    const koshi_stop_test *tests = loop->run->tests, *last = tests + loop->run->test_count - 1;
    double recent[2] = {0, 0};
    for (const koshi_stop_test *test = last;
         test >= tests &&
         (test > last - 3 || (last->steps - test->steps) * problem->mesh.dt * koshi_band_centre(&problem->model) < 1);
         test--)
        for (int field = 0; field < 2; field++)
            recent[field] = fmax(recent[field], loop->peak[field] > 0 ? test->mean[field] / loop->peak[field] : 0);
    return fmin(recent[KOSHI_E], recent[KOSHI_H]);
}

/* With no `decay` given, a run may take as many steps again for an antenna's resistance to settle, or for the forecast
 * of a faint mode that would ring long enough to matter. */
static bool is_still_settling(time_loop *loop, int steps) {
    const koshi_problem *problem = loop->problem;
    loop->decayed_at = loop->decayed_at ? loop->decayed_at : steps;
    return !koshi_given(&problem->model.run.origin, "decay") && steps / 2 < loop->decayed_at &&
           steps < problem->schedule.step_limit &&
           (koshi_foretells_more(&loop->forecaster) ||
            koshi_unsettled_power(&problem->model, loop->recording, loop->excitation, loop->run, steps).share > 0.05);
}

/* Takes the run's latest test into the stop rule. False if the fields have blown up. */
static bool weigh_test(time_loop *loop) {
    const koshi_problem *problem = loop->problem;
    const koshi_stop_test *test = &loop->run->tests[loop->run->test_count - 1];
    loop->level = 0;
    for (int field = 0; field < 2; field++) {
        loop->peak[field] = fmax(loop->peak[field], test->mean[field]);
        loop->level = fmax(loop->level, loop->peak[field] > 0 ? test->mean[field] / loop->peak[field] : 1);
    }
    /* Once the sources are off, a passive model can only spread the energy that it has. */
    const double size = test->mean[KOSHI_E] + test->mean[KOSHI_H];
    const bool driven = test->steps * problem->mesh.dt < problem->sources.pulse.end;
    if (driven || loop->run->test_count <= 2)
        loop->peak_while_driven = fmax(loop->peak_while_driven, size);
    if (!problem->model.openfdtd)
        loop->level = driven ? 1 : moving_level(loop);
    if (loop->level < problem->model.run.decay && test->steps >= problem->schedule.least_steps &&
        !is_still_settling(loop, test->steps))
        loop->run->converged = KOSHI_ENDED_BY_DECAY;
    return size < 1e30 && !(loop->peak_while_driven > 0 && size > 1e5 * loop->peak_while_driven);
}

static koshi_status test_fields(time_loop *loop) {
    const koshi_problem *problem = loop->problem;
    koshi_stop_test test = {loop->run->steps};
    KOSHI_TRY(loop->stepper->backend->measure(loop->stepper, test.mean));
    for (int field = 0; field < 2; field++)
        test.mean[field] /= koshi_cell_count(&problem->mesh);
    KOSHI_APPEND(problem->model.scope.arena, loop->run->tests, loop->run->test_count, test);
    return weigh_test(loop) ? KOSHI_OK : report_divergence(loop);
}

/* Ends the forecaster's rounds that are due by that step. */
static koshi_status forecast_until(time_loop *loop, int steps) {
    koshi_forecaster *forecaster = &loop->forecaster;
    while (forecaster->due <= steps) {
        KOSHI_TRY(koshi_end_round(forecaster));
        if (forecaster->ending == KOSHI_ENDED_BY_FORECAST)
            KOSHI_TRY(koshi_keep_tail(loop->problem->model.scope.arena, forecaster, loop->run));
        loop->run->converged = forecaster->ending ? (int)forecaster->ending : loop->run->converged;
    }
    return KOSHI_OK;
}

static koshi_status take_snapshot(time_loop *loop) {
    return koshi_take_snapshot(loop->stepper, &loop->forecaster.extrapolation, loop->run->steps, &loop->extrapolated);
}

/* A round's last snapshot may fall on the step of the next one's first. */
static koshi_status forecast(time_loop *loop) {
    KOSHI_TRY(take_snapshot(loop));
    if (loop->run->steps < loop->forecaster.due)
        return KOSHI_OK;
    KOSHI_TRY(forecast_until(loop, loop->run->steps));
    return loop->run->converged ? KOSHI_OK : take_snapshot(loop);
}

/* The pulse has its share of a likely run. The rest goes by the decades that the fields have fallen, or by which the
 * forecasts have drawn together. */
static double share_done(const time_loop *loop) {
    const koshi_problem *problem = loop->problem;
    const double decay = problem->model.run.decay, steps = loop->run->steps;
    const double driven =
        fmin(1, fmin(steps, problem->sources.pulse.end / problem->mesh.dt) / koshi_likely_steps(problem));
    const double fallen = decay > 0 && decay < 1 && loop->level > 0 ? fmin(1, log(loop->level) / log(decay)) : 0;
    return fmax(steps / problem->schedule.step_limit, driven + (1 - driven) * fmax(fallen, loop->forecaster.progress));
}

static bool show_progress(const time_loop *loop) {
    const koshi_problem *problem = loop->problem;
    const double steps = loop->run->steps, share = share_done(loop);
    const koshi_progress_point point = {"fields", steps, koshi_decibels(loop->level * loop->level)};
    char detail[128];
    snprintf(
        detail, sizeof detail, "step %.0f, fields at %.0f dB, %s", steps, point.y,
        koshi_with_prefix(koshi_cell_count(&problem->mesh) * steps / (koshi_seconds() - loop->started), "cell/s").text);
    const double of_all = loop->hands_over ? share : (loop->excitation + share) / problem->schedule.excitations;
    return koshi_send_progress(&loop->stepping->progress, (koshi_progress_report){of_all, detail, point});
}

/* Writes or reads this excitation's checkpoint, as `act` does. */
static koshi_status use_checkpoint(time_loop *loop, koshi_status (*act)(const koshi_checkpoint *)) {
    if (!*loop->fingerprint)
        *loop->fingerprint = koshi_problem_fingerprint(loop->problem);
    koshi_saved_run saved = {loop->problem, loop->stepper,   loop->run,          koshi_seconds() - loop->started,
                             loop->closed,  loop->recording, &loop->extrapolated};
    const koshi_status status = act(&(koshi_checkpoint){loop->stepping->folder, KOSHI_EXCITATION_STEM, loop->excitation,
                                                        *loop->fingerprint, koshi_transfer_saved_run, &saved});
    loop->started = koshi_seconds() - saved.seconds;
    loop->closed = saved.closed;
    koshi_restart_checkpoint_clock(loop->clock);
    return status;
}

/* The first regular stop test after `steps` steps. */
static int64_t next_test(const koshi_problem *problem, int steps) {
    if (steps < problem->schedule.first_check)
        return problem->schedule.first_check;
    return (int64_t)steps + problem->schedule.check_every -
           (steps - problem->schedule.first_check) % problem->schedule.check_every;
}

static bool is_over(const time_loop *loop) {
    return loop->run->converged || loop->run->steps >= loop->problem->schedule.step_limit;
}

/* Leaves the loop as an unbroken run to this step limit would have had it, or else at the start. */
static koshi_status resume(time_loop *loop) {
    const koshi_problem *problem = loop->problem;
    koshi_run_record *run = loop->run;
    KOSHI_TRY(use_checkpoint(loop, koshi_read_checkpoint));
    /* A run that ended at a lower limit was tested there, out of turn. */
    const bool extra_test = run->test_count > 0 && run->tests[run->test_count - 1].steps == run->steps &&
                            run->steps < problem->schedule.step_limit &&
                            next_test(problem, run->steps - 1) != run->steps;
    const int tests = run->test_count - extra_test;
    run->converged = KOSHI_NOT_ENDED;
    for (run->test_count = 0; run->test_count < tests;) {
        KOSHI_TRY(forecast_until(loop, (int)run->tests[run->test_count].steps - 1));
        run->test_count++;
        weigh_test(loop);
    }
    KOSHI_TRY(forecast_until(loop, run->steps));
    /* Another machine's arithmetic may have led the forecasts another way, and these sums are then of no use. */
    koshi_extrapolation *extrapolation = &loop->forecaster.extrapolation;
    if (extrapolation->steps[0] <= run->steps && loop->extrapolated.plan != koshi_extrapolation_hash(extrapolation))
        extrapolation->count = 0;
    return KOSHI_OK;
}

static bool is_worth_keeping(const time_loop *loop) {
    return koshi_is_worth_keeping(koshi_plan_bytes(&loop->problem->plan), koshi_seconds() - loop->started, 1);
}

static koshi_status stop_early(time_loop *loop) {
    const bool saves = loop->clock->interval > 0;
    koshi_diagnostics *diag = koshi_diagnostics_of(&loop->problem->model);
    if (saves)
        KOSHI_TRY(use_checkpoint(loop, koshi_write_checkpoint));
    KOSHI_TRY(close_sums(loop));
    char at[64];
    snprintf(at, sizeof at, loop->problem->schedule.excitations > 1 ? "step %d of port %d" : "step %d",
             loop->run->steps, koshi_port_of_run(loop->recording, loop->excitation) + 1);
    return koshi_job_interrupted(diag, at, saves);
}

static koshi_status step_to_the_end(time_loop *loop) {
    const koshi_problem *problem = loop->problem;
    koshi_run_record *run = loop->run;
    const int first_step = run->steps;
    while (!is_over(loop)) {
        const int test = (int)fmin((double)next_test(problem, run->steps), problem->schedule.step_limit);
        const int until = (int)fmin(test, (double)koshi_next_forecast_step(&loop->forecaster, run->steps));
        KOSHI_TRY(take_steps(loop, koshi_min(until - run->steps, loop->longest_batch)));
        if (run->steps == test)
            KOSHI_TRY(test_fields(loop));
        KOSHI_TRY(forecast(loop));
        if (!show_progress(loop))
            return stop_early(loop);
        if (!is_over(loop) && koshi_checkpoint_is_due(loop->clock))
            KOSHI_TRY(use_checkpoint(loop, koshi_offer_checkpoint));
    }
    const bool saves = loop->clock->interval > 0, extensible = saves && !run->converged && is_worth_keeping(loop);
    koshi_status (*const save)(const koshi_checkpoint *) =
        loop->hands_over ? koshi_write_checkpoint : koshi_offer_checkpoint;
    if (extensible && run->steps > first_step)
        KOSHI_TRY(use_checkpoint(loop, save));
    KOSHI_TRY(close_sums(loop));
    loop->closed = true;
    const bool awaited = loop->hands_over || (saves && loop->excitation + 1 < problem->schedule.excitations);
    return awaited && !extensible ? use_checkpoint(loop, save) : KOSHI_OK;
}

static time_loop begin_loop(const time_loop *fresh, koshi_arena arenas[3]) {
    const koshi_problem *problem = fresh->problem;
    const struct koshi_run_keys *keys = &problem->model.run;
    const koshi_values monitored = {problem->monitors.frequencies.values,
                                    problem->plan.monitor_count ? problem->plan.frequency_count : 0};
    const double tolerance = koshi_given(&keys->origin, "decay") ? keys->decay : KOSHI_FORECAST_TOLERANCE;
    time_loop loop = *fresh;
    loop.started = koshi_seconds();
    loop.forecaster =
        (koshi_forecaster){{loop.recording, loop.run, loop.excitation, monitored, tolerance},
                           {monitored, problem->schedule.sample_interval,
                            (problem->schedule.first_check - 1) % problem->schedule.sample_interval + 1},
                           .least_steps = problem->schedule.least_steps,
                           .phase = problem->schedule.first_check,
                           .rhythm = keys->check_every ? keys->check_every : problem->schedule.sample_interval,
                           .arenas = arenas};
    loop.extrapolated.arena = &arenas[2];
    koshi_start_forecasts(&loop.forecaster);
    return loop;
}

static koshi_status run_with(const time_loop *fresh, koshi_arena arenas[3], bool stepper_is_used, double *seconds) {
    const koshi_stepping *stepping = fresh->stepping;
    time_loop loop = begin_loop(fresh, arenas);
    if (stepping->folder && stepping->resume &&
        koshi_has_checkpoint(stepping->folder, KOSHI_EXCITATION_STEM, loop.excitation)) {
        KOSHI_TRY(resume(&loop));
        stepper_is_used = true;
    }
    if (loop.run->steps == 0 || (loop.closed && !is_over(&loop))) { /* without the fields, it cannot be extended */
        loop = begin_loop(fresh, arenas);
        *loop.run = (koshi_run_record){0};
        if (stepper_is_used)
            KOSHI_TRY(loop.stepper->backend->reset(loop.stepper));
    }
    const koshi_status status = loop.closed ? KOSHI_OK : step_to_the_end(&loop);
    *seconds += koshi_seconds() - loop.started;
    return status;
}

static koshi_status run_excitation(const time_loop *fresh, bool stepper_is_used, double *seconds) {
    koshi_diagnostics *diag = koshi_diagnostics_of(&fresh->problem->model);
    koshi_arena arenas[3] = {{.diag = diag}, {.diag = diag}, {.diag = diag}};
    const koshi_status status = run_with(fresh, arenas, stepper_is_used, seconds);
    for (int n = 0; n < 3; n++)
        koshi_arena_release(&arenas[n]);
    return status;
}

static koshi_status equip_loop(const koshi_stepping *stepping, time_loop *out) {
    const koshi_stepper *stepper = stepping->stepper;
    const koshi_plan *plan = &stepping->problem->plan;
    koshi_arena *arena = stepping->problem->model.scope.arena;
    /* A batch lasts a second or so at most, so that progress shows and Ctrl-C is heard. */
    const double cells_per_batch = stepper->device.kind >= KOSHI_DEVICE_CUDA  ? 6e10
                                   : stepper->device.kind == KOSHI_DEVICE_CPU ? 1e9 * stepper->device.threads
                                                                              : 2e7;
    const double records_per_batch = 4e6; /* which bounds their memory where there are very many loads */
    const double longest = fmin(fmin(KOSHI_MAX_BATCH, cells_per_batch / (double)plan->grid.volume),
                                records_per_batch / (plan->grid.edge_count + 1));
    *out = (time_loop){stepping->problem, stepping->stepper, stepping, .longest_batch = 6 * (int)fmax(1, longest / 6),
                       .level = 1};
    KOSHI_NEW(arena, out->fingerprint, 1);
    *out->fingerprint = stepping->fingerprint;
    KOSHI_NEW(arena, out->clock, 1);
    out->clock->interval = stepping->folder ? stepping->checkpoint_s : 0;
    KOSHI_NEW(arena, out->timeline, KOSHI_MAX_BATCH * (size_t)koshi_timeline_width(&plan->grid));
    KOSHI_NEW(arena, out->phases, KOSHI_MAX_BATCH * 4 * (size_t)plan->frequency_count);
    KOSHI_NEW(arena, out->records, 2 * (size_t)out->longest_batch * (size_t)plan->grid.edge_count);
    return KOSHI_OK;
}

koshi_status koshi_time_steps(const koshi_problem *problem, koshi_stepper *stepper, double *seconds) {
    const koshi_stepping stepping = {problem, stepper};
    time_loop loop;
    koshi_recording recording;
    KOSHI_TRY(equip_loop(&stepping, &loop));
    KOSHI_TRY(koshi_begin_recording(problem, &recording));
    loop.recording = &recording;
    loop.run = recording.runs;
    KOSHI_TRY(take_steps(&loop, 6)); /* which touches the memory for the first time */
    const double started = koshi_seconds();
    int steps = 0;
    for (int batch = 6; steps == 0 || (koshi_seconds() - started < 0.03 && steps < 1000);
         batch = koshi_min(2 * batch, koshi_min(96, loop.longest_batch))) {
        KOSHI_TRY(take_steps(&loop, batch));
        steps += batch;
    }
    *seconds = (koshi_seconds() - started) / steps;
    return KOSHI_OK;
}

koshi_status koshi_prepare_run(const koshi_stepping *stepping, int excitation) {
    time_loop loop;
    double seconds = 0;
    KOSHI_TRY(equip_loop(stepping, &loop));
    koshi_recording recording;
    KOSHI_TRY(koshi_begin_recording(stepping->problem, &recording));
    loop.recording = &recording;
    loop.excitation = excitation;
    loop.hands_over = true;
    loop.run = &(koshi_run_record){0};
    return run_excitation(&loop, true, &seconds);
}

koshi_status koshi_take_runs(const koshi_stepping *stepping, koshi_recording *out) {
    const koshi_problem *problem = stepping->problem;
    koshi_stepper *stepper = stepping->stepper;
    KOSHI_TRY(koshi_begin_recording(problem, out));
    out->memory_bytes = stepper->bytes;
    snprintf(out->device, sizeof out->device, "%s", stepper->description);
    time_loop loop;
    KOSHI_TRY(equip_loop(stepping, &loop));
    loop.recording = out;
    for (; loop.excitation < out->run_count; loop.excitation++) {
        loop.run = &out->runs[loop.excitation];
        const koshi_status status = run_excitation(&loop, loop.excitation > 0, &out->solve_s);
        if (status != KOSHI_OK && !(status == KOSHI_EINTERRUPTED && stepping->folder))
            return status;
        KOSHI_TRY(koshi_collect_fields(problem, stepper, out, loop.run));
        out->run_count = status == KOSHI_OK ? out->run_count : loop.excitation + 1;
        KOSHI_TRY(status);
    }
    return KOSHI_OK;
}
