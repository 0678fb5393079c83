#include "solver/fdtd/sweeper.h"

#include "common/parallel.h"
#include "common/threads.h"
#include "solver/fdtd/overlays.h"
#include "solver/fdtd/placement.h"
#include "solver/fdtd/study.h"

#include <string.h>

enum { MOST_ON_GPU = 8, MOST_AT_ONCE = 64 };

typedef struct {
    koshi_sweep_point *point;
    koshi_problem *problem;
    koshi_device device;
    koshi_recording recording;
    koshi_status status;
    struct batch *batch;
    bool is_starting; /* on a GPU, until its first steps are taken */
} member;

typedef struct batch {
    koshi_sweep *sweep;
    koshi_study study;
    member members[MOST_AT_ONCE];
    int count;
    atomic_int starting;
    atomic_bool reporting, interrupted;
} batch;

static void note_start(member *m) {
    atomic_fetch_sub(&m->batch->starting, m->is_starting);
    m->is_starting = false;
}

/* A driver loads kernels only while its card is idle, so a run that went ahead would keep the others from starting. */
static void let_others_start(member *m) {
    const bool is_first_time = m->is_starting;
    note_start(m);
    while (is_first_time && atomic_load(&m->batch->starting) > 0)
        koshi_nap();
}

/* Whichever thread comes by reports for all. */
static bool report_for_all(void *listener, koshi_progress_report report) {
    batch *b = ((member *)listener)->batch;
    let_others_start(listener);
    if (!atomic_exchange(&b->reporting, true)) {
        const int first = (int)(b->members->point - b->sweep->points), all = b->sweep->grid.point_count;
        char text[200];
        snprintf(text, sizeof text, "%d points at once from point %d of %d, %s", b->count, first + 1, all,
                 report.detail);
        report.share = (first + report.share * b->count) / all;
        report.detail = text;
        if (!koshi_send_progress(&b->sweep->job->options.progress, report))
            atomic_store(&b->interrupted, true);
        atomic_store(&b->reporting, false);
    }
    return !atomic_load(&b->interrupted);
}

static void step_member(void *context, int64_t index, int thread) {
    (void)thread;
    batch *b = context;
    member *m = &b->members[index];
    koshi_diagnostics *diag = &m->point->diag;
    void (*on_warning)(void *listener, const char *message) = diag->on_warning;
    diag->on_warning = NULL;
    m->batch = b;
    m->is_starting = m->device.kind == KOSHI_DEVICE_CUDA;
    atomic_fetch_add(&b->starting, m->is_starting);
    m->point->job.options.progress = (koshi_progress){report_for_all, m};
    m->device.threads = koshi_max(1, m->device.threads / b->count);
    m->device.company = b->count;
    m->status = koshi_solve_fdtd(&m->point->job, m->problem, m->device, NULL, &m->recording);
    note_start(m);
    diag->on_warning = on_warning;
}

static koshi_status publish(member *m) {
    koshi_job *job = &m->point->job;
    koshi_answers answers;
    if (!job->report.folder)
        KOSHI_TRY(koshi_job_open_results(job));
    KOSHI_TRY(koshi_keep_recording(job, m->problem, &m->recording, &answers));
    return koshi_publish_fdtd(job, &answers);
}

static koshi_status finish(member *m) {
    m->point->sweep->job->setup_s += m->point->job.setup_s;
    return koshi_sweep_end(m->point, m->status == KOSHI_OK ? publish(m) : m->status);
}

static koshi_status solve_batch(batch *b) {
    const double started = koshi_seconds();
    koshi_status status = KOSHI_OK;
    if (b->count)
        koshi_parallel_for(b->count, b->count, step_member, b);
    b->sweep->job->solve_s += koshi_seconds() - started;
    for (member *m = b->members; m < b->members + b->count; m++) {
        for (int w = 0; w < m->point->diag.warning_count; w++)
            m->point->diag.on_warning(m->point->diag.listener, m->point->diag.warnings[w]);
        const koshi_status own = finish(m);
        status = status == KOSHI_OK ? own : status;
    }
    b->count = 0;
    return status;
}

/* How many such models to step at once. They write no checkpoints, so each must be quickly done. */
static int company_for(const batch *b, const member *m) {
    const koshi_job *top = b->sweep->job;
    bool alone = top->helping || koshi_team_is_free(top->options.team) || m->device.kind == KOSHI_DEVICE_OPENCL;
    for (int p = 0; p < b->sweep->grid.point_count; p++)
        alone = alone || b->sweep->points[p].is_elsewhere;
    const bool on_gpu = m->device.kind == KOSHI_DEVICE_CUDA;
    const double seconds = koshi_expected_seconds(m->problem, (koshi_device){m->device.kind, m->device.index, 1},
                                                  koshi_likely_steps(m->problem));
    if (alone || seconds > 30 || koshi_plan_bytes(&m->problem->plan) > (on_gpu ? 100e6 : 30e6))
        return 1;
    return koshi_min(m->device.threads, on_gpu ? MOST_ON_GPU : MOST_AT_ONCE);
}

static koshi_status solve_points(batch *b) {
    koshi_sweep *sweep = b->sweep;
    for (koshi_sweep_point *point = sweep->points; point < sweep->points + sweep->grid.point_count; point++) {
        if (koshi_sweep_skips(point))
            continue;
        member m = {point, .status = koshi_sweep_begin(point)};
        if (m.status == KOSHI_OK)
            m.status = koshi_prepare_fdtd(&point->job, &m.device, &m.problem);
        if (m.status == KOSHI_OK && m.problem->model.plots.geometry_only) {
            KOSHI_TRY(koshi_sweep_end(point, koshi_fdtd_driver.run(&point->job)));
            continue;
        }
        if (m.status == KOSHI_OK)
            koshi_hold_device(&b->study, m.device);
        const int company = m.status == KOSHI_OK ? company_for(b, &m) : 1;
        if (company > 1) {
            b->members[b->count++] = m;
            if (b->count >= company)
                KOSHI_TRY(solve_batch(b));
            continue;
        }
        if (m.status == KOSHI_OK)
            m.status = koshi_solve_fdtd(&point->job, m.problem, m.device, koshi_job_open_results, &m.recording);
        sweep->job->solve_s += point->job.solve_s;
        KOSHI_TRY(finish(&m));
    }
    return solve_batch(b);
}

static koshi_status solve(koshi_sweep *sweep) {
    batch *b;
    KOSHI_NEW(sweep->job->arena, b, 1);
    b->sweep = sweep;
    b->study.job = sweep->job;
    const koshi_status status = solve_points(b);
    if (b->study.holds_gpu)
        koshi_gpu_close(&b->study.gpu);
    return status;
}

const koshi_sweeper koshi_fdtd_sweeper = {solve, koshi_overlay_curves, NULL};
