/* Redoes the results of a stored sweep. Declared in solver/sweep.h. */
#include "solver/sweep/conclusion.h"
#include "solver/sweep/points.h"
#include "solver/sweep/tables.h"

#include <string.h>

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

/* Of the top folder, where the given file may no longer ask for them. */
static koshi_status remove_table_or_plot(koshi_folder *folder, const char *name, void *context) {
    (void)context;
    const bool is_redone = !strchr(name, '/') && (koshi_ends_with(name, ".csv") || koshi_ends_with(name, ".png"));
    return is_redone ? koshi_folder_remove(folder, name) : KOSHI_OK;
}

koshi_status koshi_sweep_post(koshi_job *job) {
    koshi_sweep sweep;
    KOSHI_TRY(koshi_list_points(job, &sweep));
    KOSHI_TRY(require_stored_points(&sweep));
    job->report = (koshi_report){.folder = &job->folder, .with_plots = job->options.plots};
    KOSHI_TRY(koshi_close_points(&sweep, koshi_for_each_point(&sweep, post_point)));
    bool any_redone = false;
    for (int p = 0; p < sweep.grid.point_count; p++)
        any_redone = any_redone || sweep.points[p].status == KOSHI_OK;
    if (any_redone) {
        KOSHI_TRY(koshi_folder_visit(&job->folder, remove_table_or_plot, NULL));
        KOSHI_TRY(koshi_job_store_input(job));
    }
    return koshi_conclude_sweep(&sweep);
}
