#include "solver/fdtd/stepping.h"

#include "common/numbers.h"
#include "common/system.h"
#include "solver/fdtd/describe.h"
#include "solver/fdtd/time_loop.h"
#include "solver/job.h"

enum { MOST_LOOPS = 8 };

/* Runs that step side by side, each on its own stepper. */
typedef struct {
    const koshi_stepping *stepping;
    koshi_course course;
    koshi_stepper *twins[MOST_LOOPS - 1];
    koshi_time_loop loops[MOST_LOOPS];
    int loop_count, count; /* that there are, and that have a run */
} group;

static koshi_status open_group(const koshi_stepping *stepping, const koshi_recording *recording, int loop_count,
                               group *out) {
    *out = (group){stepping,
                   {stepping->problem, recording, stepping->folder, stepping->folder ? stepping->checkpoint_s : 0,
                    stepping->folder && stepping->resume, .fingerprint = stepping->fingerprint,
                    .blow_up = stepping->blow_up},
                   .loop_count = koshi_min(loop_count, MOST_LOOPS)};
    for (int n = 0; n < out->loop_count; n++) {
        if (n > 0)
            KOSHI_TRY(koshi_stepper_twin(stepping->stepper, &out->twins[n - 1]));
        KOSHI_TRY(koshi_equip_loop(&out->course, n > 0 ? out->twins[n - 1] : stepping->stepper, &out->loops[n]));
    }
    return KOSHI_OK;
}

static koshi_status close_group(group *g, koshi_status status) {
    for (int n = g->loop_count - 1; n >= 0; n--) {
        koshi_release_loop(&g->loops[n]);
        if (n > 0)
            koshi_stepper_close(g->twins[n - 1]);
    }
    return status;
}

/* The first run that is still going, which speaks for all. */
static koshi_time_loop *leader_of(group *g) {
    for (int n = 0; n < g->count; n++)
        if (!g->loops[n].closed)
            return &g->loops[n];
    return NULL;
}

static int count_open_runs(const group *g) {
    int count = 0;
    for (int n = 0; n < g->count; n++)
        count += !g->loops[n].closed;
    return count;
}

static bool show_progress(const group *g, const koshi_time_loop *leader) {
    const koshi_problem *problem = g->course.problem;
    const koshi_progress_point point = {"fields", leader->run->steps, koshi_decibels(leader->level * leader->level)};
    double steps = 0, share = 0;
    for (const koshi_time_loop *loop = g->loops; loop < g->loops + g->count; loop++) {
        steps += loop->run->steps;
        share += loop->closed ? 1 : koshi_share_done(loop);
    }
    char detail[128];
    snprintf(detail, sizeof detail, "step %.0f, fields at %.0f dB, %s", point.x, point.y,
             koshi_with_prefix(koshi_cell_count(&problem->mesh) * steps / leader->seconds, "cell/s").text);
    const double of_all = g->course.hands_over ? share : (g->loops->excitation + share) / problem->schedule.excitations;
    return koshi_send_progress(&g->stepping->progress, (koshi_progress_report){of_all, detail, point});
}

static koshi_status stop_early(group *g, const koshi_time_loop *leader) {
    const koshi_problem *problem = g->course.problem;
    for (koshi_time_loop *loop = g->loops; loop < g->loops + g->count; loop++) {
        if (loop->batch.steps)
            KOSHI_TRY(koshi_finish_batch(loop));
        if (!loop->closed)
            KOSHI_TRY(koshi_break_off(loop));
    }
    char at[64];
    snprintf(at, sizeof at, problem->schedule.excitations > 1 ? "step %d of port %d" : "step %d", leader->run->steps,
             koshi_port_of_run(g->course.recording, leader->excitation) + 1);
    return koshi_job_interrupted(koshi_diagnostics_of(&problem->model), at, g->course.checkpoint_s > 0);
}

/* While the host attends to one run, the device has the others' batches. */
static koshi_status run_group(group *g, int first, int count, koshi_run_record *runs) {
    g->count = count;
    for (int n = 0; n < count; n++)
        KOSHI_TRY(koshi_begin_run(&g->loops[n], first + n, &runs[n]));
    for (const koshi_time_loop *leader; (leader = leader_of(g));)
        for (koshi_time_loop *loop = g->loops; loop < g->loops + count; loop++) {
            if (loop->batch.steps) {
                KOSHI_TRY(koshi_finish_batch(loop));
                if (loop == leader && !show_progress(g, leader))
                    return stop_early(g, leader);
            }
            g->course.open_runs = count_open_runs(g);
            if (!loop->closed)
                KOSHI_TRY(koshi_go_on(loop));
        }
    return KOSHI_OK;
}

static koshi_status time_batches(koshi_time_loop *loop, koshi_run_record *run, double *seconds) {
    KOSHI_TRY(koshi_begin_run(loop, 0, run));
    KOSHI_TRY(koshi_record_steps(loop, 6)); /* which touches the memory for the first time */
    const double started = koshi_seconds();
    int steps = 0;
    for (int batch = 6; steps == 0 || (koshi_seconds() - started < 0.03 && steps < 1000);
         batch = koshi_min(2 * batch, koshi_min(96, loop->longest_batch))) {
        KOSHI_TRY(koshi_record_steps(loop, batch));
        steps += batch;
    }
    *seconds = (koshi_seconds() - started) / steps;
    return KOSHI_OK;
}

koshi_status koshi_time_steps(const koshi_problem *problem, koshi_stepper *stepper, double *seconds) {
    const koshi_stepping stepping = {problem, stepper};
    koshi_recording recording;
    group g;
    KOSHI_TRY(koshi_begin_recording(problem, &recording));
    const koshi_status status = open_group(&stepping, &recording, 1, &g);
    return close_group(&g, status == KOSHI_OK ? time_batches(g.loops, recording.runs, seconds) : status);
}

koshi_status koshi_prepare_run(const koshi_stepping *stepping, int excitation) {
    koshi_recording recording;
    group g;
    KOSHI_TRY(koshi_begin_recording(stepping->problem, &recording));
    const koshi_status status = open_group(stepping, &recording, 1, &g);
    g.course.hands_over = g.loops->is_used = true;
    return close_group(&g, status == KOSHI_OK ? run_group(&g, excitation, 1, &(koshi_run_record){0}) : status);
}

static koshi_status run_in_turns(group *g, koshi_recording *out) {
    for (int first = 0; first < out->run_count; first += g->count) {
        const koshi_status status =
            run_group(g, first, koshi_min(g->loop_count, out->run_count - first), out->runs + first);
        double longest = 0;
        for (int n = 0; n < g->count; n++)
            longest = fmax(longest, g->loops[n].seconds);
        out->solve_s += longest;
        if (status != KOSHI_OK && !(status == KOSHI_EINTERRUPTED && g->course.folder))
            return status;
        for (const koshi_time_loop *loop = g->loops; loop < g->loops + g->count; loop++)
            KOSHI_TRY(koshi_collect_fields(g->course.problem, loop->stepper, out, loop->run));
        out->run_count = status == KOSHI_OK ? out->run_count : first + g->count;
        KOSHI_TRY(status);
    }
    return KOSHI_OK;
}

void koshi_describe_stepping(const koshi_stepping *stepping, char *text, size_t size) {
    snprintf(text, size, stepping->twins ? "%.170s, %d ports at once" : "%s", stepping->stepper->description,
             1 + stepping->twins);
}

koshi_status koshi_take_runs(const koshi_stepping *stepping, koshi_recording *out) {
    group g;
    KOSHI_TRY(koshi_begin_recording(stepping->problem, out));
    koshi_describe_stepping(stepping, out->device, sizeof out->device);
    const koshi_status status = open_group(stepping, out, 1 + stepping->twins, &g);
    for (int n = 0; n < g.loop_count && status == KOSHI_OK; n++)
        out->memory_bytes += g.loops[n].stepper->bytes;
    return close_group(&g, status == KOSHI_OK ? run_in_turns(&g, out) : status);
}
