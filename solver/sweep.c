#include "solver/sweep.h"

#include "postproc/files/csv.h"
#include "solver/sweep_memory.h"
#include "solver/sweep_tables.h"
#include "solver/team/helpers.h"

#include <stdio.h>
#include <string.h>

static int index_of(const koshi_sweep_point *point) {
    return (int)(point - point->sweep->points);
}

/* Repeats a point's "place: severity: text" as a warning of the sweep that names the point. */
static void pass_on(const koshi_sweep_point *point, const char *message, const char *severity, const char *remark) {
    char place[KOSHI_MESSAGE_SIZE];
    const char *marker = strstr(message, severity);
    snprintf(place, sizeof place, "%.*s", marker ? (int)(marker - message) : 5, marker ? message : "koshi");
    koshi_warn(point->sweep->job->arena->diag, (koshi_position){place, 0, 0}, "%s (%s %s)",
               marker ? marker + strlen(severity) : message, remark, point->label);
}

/* What an earlier point has said word for word is not said again. */
static void pass_on_warning(void *listener, const char *message) {
    const koshi_sweep_point *point = listener;
    const koshi_diagnostics *diag = point->sweep->job->arena->diag;
    for (int w = 0; w < diag->warning_count; w++)
        if (strncmp(diag->warnings[w], message, strlen(message)) == 0)
            return;
    pass_on(point, message, ": warning: ", "at");
}

static bool pass_on_progress(void *listener, double share, const char *detail) {
    const koshi_sweep_point *point = listener;
    const int count = point->sweep->grid.point_count;
    char text[200];
    snprintf(text, sizeof text, "point %d of %d, %s", index_of(point) + 1, count, detail);
    return koshi_report_progress(&point->sweep->job->options.progress, (index_of(point) + share) / count, text);
}

static koshi_status list_points(koshi_job *job, koshi_sweep *sweep) {
    *sweep = (koshi_sweep){.job = job};
    const koshi_sweep_grid *grid = &sweep->grid;
    KOSHI_TRY(koshi_read_sweep(&job->scope, job->input.root, job->options.settings, job->options.setting_count,
                               &sweep->grid));
    KOSHI_NEW(job->arena, sweep->points, grid->point_count);
    for (int p = 0; p < grid->point_count; p++) {
        koshi_text label = {.arena = job->arena};
        for (int a = 0; a < grid->axis_count; a++)
            koshi_append(&label, "%s%s = %.12g", a ? ", " : "", grid->axes[a].name, koshi_sweep_value(grid, p, a));
        KOSHI_TRY(koshi_text_status(&label));
        sweep->points[p].label = label.data;
        sweep->points[p].sweep = sweep;
    }
    return KOSHI_OK;
}

koshi_status koshi_sweep_begin(koshi_sweep_point *point) {
    const koshi_job *top = point->sweep->job;
    const koshi_sweep_grid *grid = &point->sweep->grid;
    koshi_job *job = &point->job;
    koshi_arena *arena = &point->arena;
    arena->diag = &point->diag;
    point->diag.on_warning = pass_on_warning;
    point->diag.listener = point;
    *job = (koshi_job){.arena = arena,
                       .options = top->options,
                       .input = top->input,
                       .headline.arena = arena,
                       .started = koshi_seconds(),
                       .resumed = top->resumed,
                       .sweep = point->sweep,
                       .point = index_of(point)};
    job->options.progress = (koshi_progress){pass_on_progress, point};
    KOSHI_NEED(job->input.title = koshi_format(arena, "%s (%s)", top->input.title, point->label));

    const char **settings;
    KOSHI_NEW(arena, settings, top->options.setting_count + grid->axis_count);
    for (int s = 0; s < top->options.setting_count; s++)
        settings[s] = top->options.settings[s];
    for (int a = 0; a < grid->axis_count; a++)
        KOSHI_NEED(settings[job->options.setting_count++] =
                       koshi_format(arena, "%s=%s", grid->axes[a].name,
                                    koshi_shortest_number(koshi_sweep_value(grid, job->point, a)).text));
    job->options.settings = settings;
    return koshi_make_scope(arena, &job->input, settings, job->options.setting_count, &job->scope);
}

koshi_status koshi_sweep_open_point(koshi_job *job) {
    koshi_job *top = job->sweep->job;
    if (!top->report.folder)
        KOSHI_TRY(koshi_job_open_results(top));
    koshi_folder outer = top->folder;
    outer.arena = job->arena;
    return koshi_folder_within(&outer, koshi_point_folder(job->point).text, &job->folder);
}

koshi_status koshi_sweep_end(koshi_sweep_point *point, koshi_status status) {
    koshi_job *top = point->sweep->job, *job = &point->job;
    if (status != KOSHI_OK && !point->diag.error[0]) /* what failed belongs to the whole sweep */
        memcpy(point->diag.error, top->arena->diag->error, KOSHI_MESSAGE_SIZE);
    if (status != KOSHI_OK && job->report.folder && !job->has_summary)
        koshi_job_record_failure(job, status);
    const bool remembers = point->sweep->remembers && !point->is_recalled && !point->is_elsewhere &&
                           (status == KOSHI_OK || (top->helping && job->arena && status != KOSHI_EINTERRUPTED));
    const koshi_status remembered = remembers ? koshi_remember_point(point, status) : KOSHI_OK;
    point->ended = true;
    point->status = status;
    point->error = status == KOSHI_OK ? NULL : point->diag.error;
    if (job->device[0] && !top->device[0])
        memcpy(top->device, job->device, sizeof top->device);
    koshi_arena_release(&point->arena);
    if (status != KOSHI_EINTERRUPTED && remembered == KOSHI_OK)
        return KOSHI_OK;
    memcpy(top->arena->diag->error, point->diag.error, KOSHI_MESSAGE_SIZE);
    return remembered == KOSHI_OK ? status : remembered;
}

static koshi_status run_each(koshi_sweep *sweep, koshi_status (*command)(koshi_job *job)) {
    for (koshi_sweep_point *point = sweep->points; point < sweep->points + sweep->grid.point_count; point++) {
        if (koshi_sweep_skips(point))
            continue;
        koshi_status status = koshi_sweep_begin(point);
        if (status == KOSHI_OK)
            status = command(&point->job);
        sweep->job->setup_s += point->job.setup_s;
        sweep->job->solve_s += point->job.solve_s;
        KOSHI_TRY(koshi_sweep_end(point, status));
    }
    return KOSHI_OK;
}

static koshi_status fail_as(const koshi_sweep_point *point, koshi_status status) {
    snprintf(point->sweep->job->arena->diag->error, KOSHI_MESSAGE_SIZE, "%.600s (at %.150s)", point->error,
             point->label);
    return status;
}

static const char *outcome(const koshi_sweep_point *point) {
    if (point->status == KOSHI_OK)
        return point->job.status ? point->job.status : "complete";
    return point->status == KOSHI_EDIVERGED      ? "diverged"
           : point->status == KOSHI_EINTERRUPTED ? "interrupted"
                                                 : "failed";
}

static koshi_status list_outcomes(koshi_sweep *sweep) {
    koshi_job *job = sweep->job;
    const koshi_sweep_grid *grid = &sweep->grid;
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(&job->folder, "points.csv", NULL, &csv));
    fputs("folder,status", csv.file.stream);
    for (int a = 0; a < grid->axis_count; a++)
        fprintf(csv.file.stream, ",param_%s", grid->axes[a].name);
    koshi_csv_end_row(&csv);
    koshi_report_section(&job->report, "Points");
    koshi_report_row(&job->report, "point\tstatus\tfolder");
    for (int p = 0; p < grid->point_count; p++) {
        const koshi_sweep_point *point = &sweep->points[p];
        const koshi_label folder = point->job.report.folder ? koshi_point_folder(p) : (koshi_label){""};
        koshi_csv_text(&csv, folder.text);
        koshi_csv_text(&csv, outcome(point));
        for (int a = 0; a < grid->axis_count; a++)
            koshi_csv_number(&csv, koshi_sweep_value(grid, p, a));
        koshi_csv_end_row(&csv);
        koshi_report_row(&job->report, "%s\t%s\t%s", point->label, outcome(point), folder.text);
    }
    return koshi_csv_commit(&csv);
}

static void add_fields(koshi_json *json, const void *context) {
    const koshi_sweep *sweep = context;
    koshi_json_open(json, "points", '[');
    for (int p = 0; p < sweep->grid.point_count; p++) {
        const koshi_sweep_point *point = &sweep->points[p];
        koshi_json_open(json, NULL, '{');
        if (point->job.report.folder)
            koshi_json_text(json, "folder", koshi_point_folder(p).text);
        koshi_json_text(json, "status", outcome(point));
        if (point->error)
            koshi_json_text(json, "error", point->error);
        koshi_json_open(json, "parameters", '{');
        for (int a = 0; a < sweep->grid.axis_count; a++)
            koshi_json_number(json, sweep->grid.axes[a].name, koshi_sweep_value(&sweep->grid, p, a));
        koshi_json_close(json, '}');
        koshi_json_close(json, '}');
    }
    koshi_json_close(json, ']');
    const koshi_sweeper *sweeper = koshi_driver_for(sweep->job->input.kind)->sweeper;
    if (sweeper->add_fields && !sweep->is_interrupted)
        sweeper->add_fields(json, sweep);
}

static koshi_status conclude(koshi_sweep *sweep) {
    koshi_job *job = sweep->job;
    const int count = sweep->grid.point_count;
    int failures = 0;
    for (int p = 0; p < count; p++)
        failures += sweep->points[p].status != KOSHI_OK;
    for (int p = 0; p < count; p++) /* so that a higher step limit solves only those points again */
        job->keeps_checkpoints = job->keeps_checkpoints || strcmp(outcome(&sweep->points[p]), "max_steps") == 0;
    if (failures == count)
        return fail_as(&sweep->points[0], sweep->points[0].status);
    for (const koshi_sweep_point *point = sweep->points; point < sweep->points + count; point++)
        if (point->status != KOSHI_OK)
            pass_on(point, point->error, ": error: ", "no results at");

    KOSHI_TRY(koshi_join_tables(sweep));
    koshi_append(&job->headline, "sweep: %d of %d points solved\n", count - failures, count);
    const koshi_sweeper *sweeper = koshi_driver_for(job->input.kind)->sweeper;
    if (sweeper->compare)
        KOSHI_TRY(sweeper->compare(sweep));
    KOSHI_TRY(list_outcomes(sweep));
    KOSHI_TRY(koshi_job_finish(job, failures ? "failed" : "complete", add_fields, sweep));
    if (failures == 0)
        return KOSHI_OK;
    return koshi_fail(job->arena->diag, KOSHI_EDIVERGED, koshi_where(job->input.root, "sweep"),
                      "%d of the %d points failed, and the others were written; see the warnings above", failures,
                      count);
}

static koshi_status conclude_early(koshi_sweep *sweep) {
    koshi_job *job = sweep->job;
    int solved = 0;
    for (int p = 0; p < sweep->grid.point_count; p++)
        solved += sweep->points[p].status == KOSHI_OK;
    sweep->is_interrupted = true;
    KOSHI_TRY(koshi_join_tables(sweep));
    koshi_append(&job->headline, "sweep: %d of %d points solved\n", solved, sweep->grid.point_count);
    KOSHI_TRY(list_outcomes(sweep));
    KOSHI_TRY(koshi_job_finish(job, "interrupted", add_fields, sweep));
    char at[64];
    snprintf(at, sizeof at, "%d of %d points", solved, sweep->grid.point_count);
    return koshi_job_interrupted(job->arena->diag, at, sweep->remembers);
}

/* Points that a failure of the whole sweep left open share that failure. */
static koshi_status close_points(koshi_sweep *sweep, koshi_status status) {
    for (koshi_sweep_point *point = sweep->points; point < sweep->points + sweep->grid.point_count; point++)
        if (!point->ended)
            (void)koshi_sweep_end(point, status);
    return status;
}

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
        pass_on_warning(point, was.warnings[w]);
    memcpy(point->diag.error, was.error, sizeof was.error);
    memcpy(job->device, was.device, sizeof was.device);
    point->sweep->recalled_s[0] += was.setup_s;
    point->sweep->recalled_s[1] += was.solve_s;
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
    return driver->sweeper->solve ? driver->sweeper->solve(sweep) : run_each(sweep, driver->run);
}

koshi_status koshi_sweep_help(koshi_job *job) {
    const koshi_driver *driver = koshi_driver_for(job->input.kind);
    koshi_sweep sweep;
    KOSHI_TRY(list_points(job, &sweep));
    sweep.remembers = !driver->sweeper->shares_by_itself;
    job->options.plots = job->options.plots && !(sweep.remembers && is_posted_when_recalled(driver));
    return close_points(&sweep, solve_here(job, job->helping, &sweep));
}

/* Whether one rank alone could solve the point. Earlier results must stay in place until some point can be solved. */
static bool passes_check(koshi_sweep_point *point) {
    koshi_status status = koshi_sweep_begin(point);
    point->job.options.output = NULL;
    point->job.options.team = NULL;
    if (status == KOSHI_OK)
        status = koshi_driver_for(point->job.input.kind)->check(&point->job);
    koshi_arena_release(&point->arena);
    point->job = (koshi_job){0};
    memset(&point->diag, 0, sizeof point->diag);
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

static koshi_status solve_points(koshi_sweep *sweep) {
    koshi_job *job = sweep->job;
    if (job->resumed)
        KOSHI_TRY(koshi_job_open_results(job));
    for (int p = 0; job->resumed && p < sweep->grid.point_count; p++)
        KOSHI_TRY(recall_point(&sweep->points[p], false));
    koshi_assignment assignment = {0};
    KOSHI_TRY(list_tasks(sweep, &assignment));
    const koshi_status status = assignment.tasks ? share_points(sweep, &assignment) : solve_here(job, NULL, sweep);
    job->setup_s += sweep->recalled_s[0];
    job->solve_s += sweep->recalled_s[1];
    return status;
}

koshi_status koshi_sweep_run(koshi_job *job) {
    koshi_sweep sweep;
    KOSHI_TRY(list_points(job, &sweep));
    sweep.remembers = job->options.checkpoint_s > 0;
    const koshi_status status = close_points(&sweep, solve_points(&sweep));
    if (status == KOSHI_EINTERRUPTED && job->report.folder)
        return conclude_early(&sweep);
    KOSHI_TRY(status);
    return conclude(&sweep);
}

koshi_status koshi_sweep_check(koshi_job *job) {
    koshi_sweep sweep;
    KOSHI_TRY(list_points(job, &sweep));
    for (koshi_sweep_point *point = sweep.points; point < sweep.points + sweep.grid.point_count; point++) {
        koshi_status status = koshi_sweep_begin(point);
        if (status == KOSHI_OK)
            status = koshi_driver_for(job->input.kind)->check(&point->job);
        if (status == KOSHI_OK && point->job.headline.data)
            koshi_append(&job->headline, "%s:\n%s", point->label, point->job.headline.data);
        KOSHI_TRY(koshi_sweep_end(point, status));
        if (status != KOSHI_OK)
            return fail_as(point, status);
    }
    return koshi_text_status(&job->headline);
}

static koshi_status post_point(koshi_job *job) {
    const char *path =
        koshi_format(job->arena, "%s/%s", job->sweep->job->folder.path, koshi_point_folder(job->point).text);
    KOSHI_NEED(path);
    if (koshi_inspect_path(path) != KOSHI_PATH_FOLDER)
        return koshi_refuse(job->arena->diag, KOSHI_NOWHERE, "this point has no stored results; use 'koshi run'");
    KOSHI_TRY(koshi_sweep_open_point(job));
    return koshi_driver_for(job->input.kind)->post(job);
}

/* Points are stored by number, so other values would put new labels on old results. */
static koshi_status require_stored_points(const koshi_sweep *sweep) {
    const koshi_job *job = sweep->job;
    const char *path;
    koshi_job stored_job;
    koshi_sweep_grid stored = {0};
    KOSHI_TRY(koshi_find_stored_input(job->arena, &job->folder, &path));
    if (path) {
        KOSHI_TRY(koshi_job_load(job->arena, path, &job->options, &stored_job));
        KOSHI_TRY(koshi_read_sweep(&stored_job.scope, stored_job.input.root, job->options.settings,
                                   job->options.setting_count, &stored));
    }
    const koshi_sweep_grid *grid = &sweep->grid;
    bool same = stored.point_count == grid->point_count && stored.axis_count == grid->axis_count;
    for (int a = 0; same && a < stored.axis_count; a++) {
        same = strcmp(stored.axes[a].name, grid->axes[a].name) == 0;
        for (int p = 0; same && p < stored.point_count; p++)
            same = koshi_sweep_value(&stored, p, a) == koshi_sweep_value(grid, p, a);
    }
    return same ? KOSHI_OK
                : koshi_refuse(job->arena->diag, koshi_where(job->input.root, "sweep"),
                               "these are not the points that were solved; solve them with 'koshi run'");
}

koshi_status koshi_sweep_post(koshi_job *job) {
    koshi_sweep sweep;
    KOSHI_TRY(list_points(job, &sweep));
    KOSHI_TRY(require_stored_points(&sweep));
    job->report = (koshi_report){.folder = &job->folder, .with_plots = job->options.plots};
    KOSHI_TRY(close_points(&sweep, run_each(&sweep, post_point)));
    return conclude(&sweep);
}
