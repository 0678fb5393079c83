#include "solver/fdtd/time_loop.h"

#include "common/numbers.h"
#include "common/system.h"
#include "mesher/plan/signals.h"
#include "postproc/fdtd/settling.h"
#include "solver/fdtd/divergence.h"
#include "solver/fdtd/placement.h"
#include "solver/fdtd/saved_run.h"

#include <string.h>

static double time_now(const koshi_time_loop *loop) {
    return koshi_seconds() - loop->course->paused;
}

/* Multiplies the monitors' next sample, taken after `steps` steps, by `weight` exp(-j omega t). */
static void set_phases(const koshi_time_loop *loop, int sample, int steps, double weight) {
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

static void start_batch(koshi_time_loop *loop, int steps) {
    const koshi_problem *problem = loop->problem;
    const koshi_run_record *run = loop->run;
    const int width = koshi_timeline_width(&problem->plan.grid), interval = problem->schedule.sample_interval;
    koshi_batch batch = {steps,
                         loop->timeline,
                         problem->plan.grid.wave_count &&
                             run->steps * problem->mesh.dt <= problem->sources.pulse.end + problem->mesh.dt,
                         .phases = loop->phases,
                         .records = loop->records,
                         .first_step = run->steps,
                         .excitation = loop->excitation,
                         .readings = loop->readings};
    for (int step = 0; step < steps; step++)
        koshi_fill_moment(problem, loop->excitation, run->steps + step, loop->timeline + step * width);
    if (problem->plan.monitor_count) {
        batch.sample_interval = interval;
        batch.first_sample = interval - steps_since_sample(problem, run->steps);
        for (int after = batch.first_sample; after <= steps; after += interval)
            set_phases(loop, batch.samples++, run->steps + after, interval);
    }
    loop->batch = batch;
    loop->is_used = true;
    if (loop->stepper->backend->start)
        loop->stepper->backend->start(loop->stepper, &loop->batch);
}

static koshi_status record_batch(koshi_time_loop *loop) {
    const koshi_problem *problem = loop->problem;
    koshi_run_record *run = loop->run;
    const int steps = loop->batch.steps, width = koshi_timeline_width(&problem->plan.grid);
    KOSHI_TRY(koshi_stepper_advance(loop->stepper, &loop->batch));
    loop->batch.steps = 0;
    const size_t signals = (size_t)problem->branches.signal_count;
    KOSHI_NEED(run->signals = koshi_reserve(problem->model.scope.arena, run->signals,
                                            (size_t)(run->steps + steps) * signals, sizeof(double)));
    const koshi_watch *watch = &loop->course->recording->watch;
    KOSHI_NEED(run->watched = koshi_reserve(problem->model.scope.arena, run->watched,
                                            koshi_watched_values(watch, run->steps + steps), sizeof(float)));
    for (int step = 0; step < steps; step++, run->steps++) {
        const float *readings = loop->readings + (size_t)step * (size_t)problem->plan.readout.reading_count;
        koshi_read_signals(problem, loop->timeline + step * width, readings,
                           run->signals + (size_t)run->steps * signals);
        const size_t first = koshi_watched_values(watch, run->steps), end = koshi_watched_values(watch, run->steps + 1);
        for (size_t n = first; n < end; n++)
            run->watched[n] = readings[n - first];
    }
    return KOSHI_OK;
}

koshi_status koshi_record_steps(koshi_time_loop *loop, int steps) {
    start_batch(loop, steps);
    return record_batch(loop);
}

/* The samples stand for half an interval past the last of them. The final fields make that up to the true end. */
static koshi_status close_sums(koshi_time_loop *loop) {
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

static koshi_status report_divergence(const koshi_time_loop *loop) {
    int own[4], *blow_up = loop->course->blow_up ? loop->course->blow_up : own;
    KOSHI_TRY(koshi_find_blow_up(loop->problem, loop->stepper, blow_up));
    blow_up[3] = loop->run->steps;
    return blow_up == own ? koshi_explain_divergence(loop->problem, own) : KOSHI_EDIVERGED;
}

/* A wave has both E and h at some time in each period. What has only one of them is static, and changes no result. */
static double moving_level(const koshi_time_loop *loop) {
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
static bool is_still_settling(koshi_time_loop *loop, int steps) {
    const koshi_problem *problem = loop->problem;
    loop->decayed_at = loop->decayed_at ? loop->decayed_at : steps;
    return !koshi_given(&problem->model.run.origin, "decay") && steps / 2 < loop->decayed_at &&
           steps < problem->schedule.step_limit &&
           (koshi_foretells_more(&loop->forecaster) ||
            koshi_unsettled_power(&problem->model, loop->course->recording, loop->excitation, loop->run, steps).share >
                0.05);
}

/* Takes the run's latest test into the stop rule. False if the fields have blown up. */
static bool weigh_test(koshi_time_loop *loop) {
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

static koshi_status test_fields(koshi_time_loop *loop) {
    const koshi_problem *problem = loop->problem;
    koshi_stop_test test = {loop->run->steps};
    KOSHI_TRY(loop->stepper->backend->measure(loop->stepper, test.mean));
    for (int field = 0; field < 2; field++)
        test.mean[field] /= koshi_cell_count(&problem->mesh);
    KOSHI_APPEND(problem->model.scope.arena, loop->run->tests, loop->run->test_count, test);
    return weigh_test(loop) ? KOSHI_OK : report_divergence(loop);
}

/* Ends the forecaster's rounds that are due by that step. */
static koshi_status forecast_until(koshi_time_loop *loop, int steps) {
    koshi_forecaster *forecaster = &loop->forecaster;
    while (forecaster->due <= steps) {
        KOSHI_TRY(koshi_end_round(forecaster));
        if (forecaster->ending == KOSHI_ENDED_BY_FORECAST)
            KOSHI_TRY(koshi_keep_tail(loop->problem->model.scope.arena, forecaster, loop->run));
        loop->run->converged = forecaster->ending ? (int)forecaster->ending : loop->run->converged;
    }
    return KOSHI_OK;
}

static koshi_status take_snapshot(koshi_time_loop *loop) {
    return koshi_take_snapshot(loop->stepper, &loop->forecaster.extrapolation, loop->run->steps, &loop->extrapolated);
}

/* A round's last snapshot may fall on the step of the next one's first. */
static koshi_status forecast(koshi_time_loop *loop) {
    KOSHI_TRY(take_snapshot(loop));
    if (loop->run->steps < loop->forecaster.due)
        return KOSHI_OK;
    KOSHI_TRY(forecast_until(loop, loop->run->steps));
    return loop->run->converged ? KOSHI_OK : take_snapshot(loop);
}

/* The pulse has its share of a likely run. The rest goes by the decades that the fields have fallen, or by which the
 * forecasts have drawn together. */
double koshi_share_done(const koshi_time_loop *loop) {
    const koshi_problem *problem = loop->problem;
    const double decay = problem->model.run.decay, steps = loop->run->steps;
    const double driven =
        fmin(1, fmin(steps, problem->sources.pulse.end / problem->mesh.dt) / koshi_likely_steps(problem));
    const double fallen = decay > 0 && decay < 1 && loop->level > 0 ? fmin(1, log(loop->level) / log(decay)) : 0;
    return fmax(steps / problem->schedule.step_limit, driven + (1 - driven) * fmax(fallen, loop->forecaster.progress));
}

/* Writes or reads this excitation's checkpoint, as `act` does. */
static koshi_status use_checkpoint(koshi_time_loop *loop, koshi_status (*act)(const koshi_checkpoint *)) {
    koshi_course *course = loop->course;
    const double now = time_now(loop);
    if (!course->fingerprint)
        course->fingerprint = koshi_problem_fingerprint(loop->problem);
    koshi_saved_run saved = {loop->problem, loop->stepper,     loop->run,          now - loop->started,
                             loop->closed,  course->recording, &loop->extrapolated};
    const koshi_status status = act(&(koshi_checkpoint){course->folder, KOSHI_EXCITATION_STEM, loop->excitation,
                                                        course->fingerprint, koshi_transfer_saved_run, &saved});
    course->paused = koshi_seconds() - now;
    loop->started = now - saved.seconds;
    loop->seconds = saved.seconds;
    loop->closed = saved.closed;
    koshi_restart_checkpoint_clock(&loop->clock);
    return status;
}

/* The first regular stop test after `steps` steps. */
static int64_t next_test(const koshi_problem *problem, int steps) {
    if (steps < problem->schedule.first_check)
        return problem->schedule.first_check;
    return (int64_t)steps + problem->schedule.check_every -
           (steps - problem->schedule.first_check) % problem->schedule.check_every;
}

static bool is_over(const koshi_time_loop *loop) {
    return loop->run->converged || loop->run->steps >= loop->problem->schedule.step_limit;
}

/* Leaves the loop as an unbroken run to this step limit would have had it, or else at the start. */
static koshi_status resume(koshi_time_loop *loop) {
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

static koshi_status close_run(koshi_time_loop *loop) {
    KOSHI_TRY(close_sums(loop));
    loop->closed = true;
    loop->seconds = time_now(loop) - loop->started;
    return KOSHI_OK;
}

koshi_status koshi_break_off(koshi_time_loop *loop) {
    if (loop->clock.interval > 0)
        KOSHI_TRY(use_checkpoint(loop, koshi_write_checkpoint));
    return close_run(loop);
}

static koshi_status end_run(koshi_time_loop *loop) {
    const bool hands_over = loop->course->hands_over, saves = loop->clock.interval > 0;
    const bool extensible = saves && !loop->run->converged &&
                            koshi_is_worth_keeping(koshi_plan_bytes(&loop->problem->plan), loop->seconds, 1);
    koshi_status (*const save)(const koshi_checkpoint *) = hands_over ? koshi_write_checkpoint : koshi_offer_checkpoint;
    if (extensible && loop->run->steps > loop->first_step)
        KOSHI_TRY(use_checkpoint(loop, save));
    KOSHI_TRY(close_run(loop));
    const bool is_last = loop->excitation + 1 == loop->problem->schedule.excitations && loop->course->open_runs <= 1;
    const bool awaited = hands_over || (saves && !is_last);
    return awaited && !extensible ? use_checkpoint(loop, save) : KOSHI_OK;
}

static int next_test_or_limit(const koshi_problem *problem, int steps) {
    return (int)fmin((double)next_test(problem, steps), problem->schedule.step_limit);
}

koshi_status koshi_go_on(koshi_time_loop *loop) {
    const int steps = loop->run->steps;
    if (is_over(loop))
        return end_run(loop);
    if (steps > loop->first_step && koshi_checkpoint_is_due(&loop->clock))
        KOSHI_TRY(use_checkpoint(loop, koshi_offer_checkpoint));
    const int until =
        (int)fmin(next_test_or_limit(loop->problem, steps), (double)koshi_next_forecast_step(&loop->forecaster, steps));
    start_batch(loop, koshi_min(until - steps, loop->longest_batch));
    return KOSHI_OK;
}

koshi_status koshi_finish_batch(koshi_time_loop *loop) {
    const int test = next_test_or_limit(loop->problem, loop->run->steps);
    KOSHI_TRY(record_batch(loop));
    if (loop->run->steps == test)
        KOSHI_TRY(test_fields(loop));
    KOSHI_TRY(forecast(loop));
    loop->seconds = time_now(loop) - loop->started;
    return KOSHI_OK;
}

static void start_afresh(koshi_time_loop *loop, int excitation, koshi_run_record *run) {
    const koshi_problem *problem = loop->problem;
    const struct koshi_run_keys *keys = &problem->model.run;
    const koshi_values monitored = {problem->monitors.frequencies.values,
                                    problem->plan.monitor_count ? problem->plan.frequency_count : 0};
    const double tolerance = koshi_given(&keys->origin, "decay") ? keys->decay : KOSHI_FORECAST_TOLERANCE;
    koshi_release_loop(loop);
    memset(&loop->excitation, 0, sizeof *loop - offsetof(koshi_time_loop, excitation));
    *run = (koshi_run_record){0};
    loop->excitation = excitation;
    loop->run = run;
    loop->level = 1;
    loop->started = time_now(loop);
    loop->forecaster =
        (koshi_forecaster){{loop->course->recording, run, excitation, monitored, tolerance},
                           {monitored, problem->schedule.sample_interval,
                            (problem->schedule.first_check - 1) % problem->schedule.sample_interval + 1},
                           .least_steps = problem->schedule.least_steps,
                           .phase = problem->schedule.first_check,
                           .rhythm = keys->check_every ? keys->check_every : problem->schedule.sample_interval,
                           .arenas = loop->arenas};
    loop->extrapolated.arena = &loop->arenas[2];
    koshi_start_forecasts(&loop->forecaster);
}

koshi_status koshi_begin_run(koshi_time_loop *loop, int excitation, koshi_run_record *run) {
    start_afresh(loop, excitation, run);
    if (loop->course->resume && koshi_has_checkpoint(loop->course->folder, KOSHI_EXCITATION_STEM, excitation)) {
        loop->is_used = true;
        KOSHI_TRY(resume(loop));
        loop->first_step = run->steps;
        if (run->steps > 0 && (!loop->closed || is_over(loop))) /* without the fields, it cannot be extended */
            return KOSHI_OK;
        start_afresh(loop, excitation, run);
    }
    return loop->is_used ? loop->stepper->backend->reset(loop->stepper) : KOSHI_OK;
}

koshi_status koshi_equip_loop(koshi_course *course, koshi_stepper *stepper, koshi_time_loop *out) {
    const koshi_plan *plan = &course->problem->plan;
    koshi_arena *arena = course->problem->model.scope.arena;
    /* A batch lasts a second or so at most, so that progress shows and Ctrl-C is heard. */
    const double cells_per_batch = stepper->device.kind >= KOSHI_DEVICE_CUDA  ? 6e10
                                   : stepper->device.kind == KOSHI_DEVICE_CPU ? 1e9 * stepper->device.threads
                                                                              : 2e7;
    const double records_per_batch = 4e6; /* which bounds their memory where there are very many loads */
    const double longest = fmin(fmin(KOSHI_MAX_BATCH, cells_per_batch / (double)plan->grid.volume),
                                records_per_batch / (plan->grid.edge_count + 1));
    *out = (koshi_time_loop){course, course->problem, stepper, .clock.interval = course->checkpoint_s,
                             .longest_batch = 6 * (int)fmax(1, longest / 6)};
    for (size_t n = 0; n < KOSHI_COUNT(out->arenas); n++)
        out->arenas[n].diag = arena->diag;
    KOSHI_NEW(arena, out->timeline, KOSHI_MAX_BATCH * (size_t)koshi_timeline_width(&plan->grid));
    KOSHI_NEW(arena, out->phases, KOSHI_MAX_BATCH * 4 * (size_t)plan->frequency_count);
    KOSHI_NEW(arena, out->records,
              stepper->takes_readings ? 0 : 2 * (size_t)out->longest_batch * (size_t)plan->grid.edge_count);
    KOSHI_NEW(arena, out->readings, (size_t)out->longest_batch * (size_t)plan->readout.reading_count);
    return KOSHI_OK;
}

void koshi_release_loop(koshi_time_loop *loop) {
    for (size_t n = 0; n < KOSHI_COUNT(loop->arenas); n++)
        koshi_arena_release(&loop->arenas[n]);
}
