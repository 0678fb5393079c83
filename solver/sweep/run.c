/* Which of a sweep's points are solved, and by which rank. Declared in solver/sweep.h. */
#include "solver/named_files.h"
#include "solver/sweep/conclusion.h"
#include "solver/sweep/memory.h"
#include "solver/sweep/points.h"
#include "solver/sweep/tables.h"
#include "solver/team/helpers.h"

#include <string.h>

static bool is_posted_when_recalled(const koshi_driver *driver) {
    return driver->sweeper->compare && driver->post;
}

/* Ends a point as it is remembered to have ended. `whatever_it_was` also accepts a failure and a step limit, which a
 * resumed run tries again. */
static koshi_status recall_point(koshi_sweep_point *point, bool whatever_it_was) {
    koshi_job *top = point->sweep->job, *job = &point->job;
    const koshi_driver *driver = koshi_driver_for(top->input.kind);
    if (point->ended || !koshi_point_is_remembered(point))
        return KOSHI_OK;
    koshi_point_outcome was;
    koshi_status status = koshi_sweep_begin(point);
    if (status != KOSHI_OK)
        return koshi_sweep_end(point, status);
    status = koshi_recall_outcome(point, &was);
    if (status != KOSHI_OK || !(whatever_it_was || (!was.status && strcmp(was.summary_status, "max_steps") != 0))) {
        memcpy(top->arena->diag->error, point->diag.error, KOSHI_MESSAGE_SIZE);
        koshi_arena_release(&point->arena);
        return status;
    }
    point->is_recalled = true;
    for (int w = 0; w < was.warning_count; w++)
        point->diag.on_warning(point, was.warnings[w]);
    memcpy(point->diag.error, was.error, sizeof was.error);
    memcpy(job->device, was.device, sizeof was.device);
    point->sweep->recalled_setup_s += was.setup_s;
    point->sweep->recalled_solve_s += was.solve_s;
    status = was.status;
    if (status == KOSHI_OK && is_posted_when_recalled(driver) && !point->sweep->is_interrupted) {
        status = koshi_sweep_open_point(job);
        return koshi_sweep_end(point, status == KOSHI_OK ? driver->post(job) : status);
    }
    job->report.folder = was.has_folder ? &job->folder : NULL;
    job->has_summary = true;
    job->status = koshi_copy_text(top->arena, was.summary_status, strlen(was.summary_status));
    return koshi_sweep_end(point, job->status ? status : KOSHI_ENOMEM);
}

/* Those that are not skipped. */
static koshi_status solve_here(koshi_job *job, const koshi_assignment *assignment, void *context) {
    koshi_sweep *sweep = context;
    const koshi_driver *driver = koshi_driver_for(job->input.kind);
    for (int p = 0; assignment && p < sweep->grid.point_count; p++)
        sweep->points[p].is_elsewhere = true;
    for (int t = 0; assignment && t < assignment->count; t++)
        if (assignment->tasks[t].rank == assignment->rank)
            sweep->points[assignment->tasks[t].point].is_elsewhere = false;
    return driver->sweeper->solve ? driver->sweeper->solve(sweep) : koshi_for_each_point(sweep, driver->run);
}

koshi_status koshi_sweep_help(koshi_job *job) {
    const koshi_driver *driver = koshi_driver_for(job->input.kind);
    koshi_sweep sweep;
    KOSHI_TRY(koshi_list_points(job, &sweep));
    sweep.remembers = !driver->sweeper->shares_by_itself;
    job->options.plots = job->options.plots && !(sweep.remembers && is_posted_when_recalled(driver));
    return koshi_close_points(&sweep, solve_here(job, job->helping, &sweep));
}

static void forget_attempt(koshi_sweep_point *point) {
    koshi_arena_release(&point->arena);
    *point = (koshi_sweep_point){.label = point->label, .sweep = point->sweep};
}

/* Whether one rank alone could solve the point. Earlier results must stay in place until some point can be solved. */
static bool passes_check(koshi_sweep_point *point) {
    koshi_status status = koshi_sweep_begin(point);
    point->job.options.output = NULL;
    point->job.options.team = NULL;
    if (status == KOSHI_OK)
        status = koshi_driver_for(point->job.input.kind)->check(&point->job);
    forget_attempt(point);
    return status == KOSHI_OK;
}

/* Whole points go to the ranks if each gets one. Otherwise all the ranks take one point after another. */
static koshi_status list_tasks(koshi_sweep *sweep, koshi_assignment *out) {
    koshi_job *job = sweep->job;
    const koshi_team *team = job->options.team;
    koshi_task *tasks = NULL;
    int count = 0;
    if (!koshi_team_is_free(team) || team->split[0] || koshi_driver_for(job->input.kind)->sweeper->shares_by_itself)
        return KOSHI_OK;
    for (int p = 0; p < sweep->grid.point_count; p++)
        if (!sweep->points[p].ended)
            KOSHI_APPEND(job->arena, tasks, count, (koshi_task){count % team->size, p});
    for (int t = 0; count >= team->size && t < count && !out->tasks; t++)
        if (passes_check(&sweep->points[tasks[t].point]))
            *out = (koshi_assignment){tasks, count};
    return KOSHI_OK;
}

static koshi_status share_points(koshi_sweep *sweep, const koshi_assignment *assignment) {
    koshi_job *job = sweep->job;
    if (!job->report.folder)
        KOSHI_TRY(koshi_job_open_results(job));
    const koshi_status status = koshi_share_tasks(job, assignment, solve_here, sweep);
    if (status != KOSHI_OK && status != KOSHI_EINTERRUPTED)
        return status;
    sweep->is_interrupted = status != KOSHI_OK;
    for (koshi_sweep_point *point = sweep->points; point < sweep->points + sweep->grid.point_count; point++) {
        KOSHI_TRY(point->is_elsewhere ? recall_point(point, !sweep->is_interrupted) : KOSHI_OK);
        if (!point->ended && !sweep->is_interrupted)
            return koshi_fail(job->arena->diag, KOSHI_EIO, KOSHI_NOWHERE,
                              "the results at %s did not arrive in '%s'; choose a folder that all hosts share with -o",
                              point->label, job->folder.path);
    }
    koshi_job_name_team(job, job->options.team->size);
    return status;
}

/* A point whose parameters are wrong has no checkpoints, and fails again in its turn. */
static koshi_status judge_checkpoints(koshi_sweep_point *point) {
    const koshi_job *top = point->sweep->job;
    koshi_status status = koshi_sweep_begin(point);
    koshi_folder folder = {&point->arena, koshi_format(&point->arena, "%s/%s", top->folder.path,
                                                       koshi_point_folder(point->job.point).text)};
    if (!folder.path)
        status = KOSHI_ENOMEM;
    else if (koshi_inspect_path(folder.path) != KOSHI_PATH_FOLDER)
        status = status == KOSHI_EINPUT ? KOSHI_OK : status;
    else if (status == KOSHI_OK)
        status = koshi_driver_for(top->input.kind)->judge_checkpoints(&point->job, &folder);
    point->error = point->diag.error;
    status = status == KOSHI_OK ? status : koshi_fail_as_point(point, status);
    forget_attempt(point);
    return status;
}

static koshi_status solve_points(koshi_sweep *sweep) {
    koshi_job *job = sweep->job;
    for (int p = 0; job->resumed && koshi_driver_for(job->input.kind)->judge_checkpoints && p < sweep->grid.point_count;
         p++)
        KOSHI_TRY(judge_checkpoints(&sweep->points[p]));
    if (job->resumed)
        KOSHI_TRY(koshi_job_open_results(job));
    for (int p = 0; job->resumed && p < sweep->grid.point_count; p++)
        KOSHI_TRY(recall_point(&sweep->points[p], false));
    koshi_assignment assignment = {0};
    KOSHI_TRY(list_tasks(sweep, &assignment));
    const koshi_status status = assignment.tasks ? share_points(sweep, &assignment) : solve_here(job, NULL, sweep);
    job->setup_s += sweep->recalled_setup_s;
    job->solve_s += sweep->recalled_solve_s;
    return status;
}

koshi_status koshi_sweep_run(koshi_job *job) {
    koshi_sweep sweep;
    KOSHI_TRY(koshi_list_points(job, &sweep));
    KOSHI_TRY(koshi_take_checksums(job));
    sweep.remembers = job->options.checkpoint_s > 0 && !koshi_driver_for(job->input.kind)->sweeper->shares_by_itself;
    const koshi_status status = koshi_close_points(&sweep, solve_points(&sweep));
    if (status == KOSHI_EINTERRUPTED && job->report.folder)
        return koshi_conclude_interrupted_sweep(&sweep);
    KOSHI_TRY(status);
    return koshi_conclude_sweep(&sweep);
}

koshi_status koshi_sweep_check(koshi_job *job) {
    koshi_sweep sweep;
    KOSHI_TRY(koshi_list_points(job, &sweep));
    for (koshi_sweep_point *point = sweep.points; point < sweep.points + sweep.grid.point_count; point++) {
        koshi_status status = koshi_sweep_begin(point);
        if (status == KOSHI_OK)
            status = koshi_driver_for(job->input.kind)->check(&point->job);
        if (status == KOSHI_OK && point->job.headline.data)
            koshi_append(&job->headline, "%s:\n%s", point->label, point->job.headline.data);
        KOSHI_TRY(koshi_sweep_end(point, status));
        if (status != KOSHI_OK)
            return koshi_fail_as_point(point, status);
    }
    return koshi_text_status(&job->headline);
}
