#include "solver/sweep/points.h"

#include "solver/sweep/memory.h"
#include "solver/sweep/tables.h"

#include <stdio.h>
#include <string.h>

static int index_of(const koshi_sweep_point *point) {
    return (int)(point - point->sweep->points);
}

/* Repeats a point's "place: severity: text" as a warning of the sweep that names the point. */
static void pass_on_message(const koshi_sweep_point *point, const char *message, const char *severity,
                            const char *remark) {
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
    pass_on_message(point, message, ": warning: ", "at");
}

void koshi_warn_of_failed_point(const koshi_sweep_point *point) {
    pass_on_message(point, point->error, ": error: ", "no results at");
}

static bool pass_on_progress(void *listener, koshi_progress_report report) {
    const koshi_sweep_point *point = listener;
    const int count = point->sweep->grid.point_count;
    char text[200];
    snprintf(text, sizeof text, "point %d of %d, %s", index_of(point) + 1, count, report.detail);
    report.share = (index_of(point) + report.share) / count;
    report.detail = text;
    return koshi_send_progress(&point->sweep->job->options.progress, report);
}

koshi_status koshi_list_points(koshi_job *job, koshi_sweep *sweep) {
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
    top->only_draws = top->only_draws || job->only_draws;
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

koshi_status koshi_for_each_point(koshi_sweep *sweep, koshi_status (*command)(koshi_job *job)) {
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

koshi_status koshi_fail_as_point(const koshi_sweep_point *point, koshi_status status) {
    snprintf(point->sweep->job->arena->diag->error, KOSHI_MESSAGE_SIZE, "%.600s (at %.150s)", point->error,
             point->label);
    return status;
}

koshi_status koshi_close_points(koshi_sweep *sweep, koshi_status status) {
    for (koshi_sweep_point *point = sweep->points; point < sweep->points + sweep->grid.point_count; point++)
        if (!point->ended)
            (void)koshi_sweep_end(point, status);
    return status;
}
