#include "solver/sweep/conclusion.h"

#include "postproc/files/csv.h"
#include "solver/named_files.h"
#include "solver/sweep/points.h"
#include "solver/sweep/tables.h"

#include <stdio.h>
#include <string.h>

static const char *outcome(const koshi_sweep_point *point) {
    if (point->status == KOSHI_OK)
        return point->job.status ? point->job.status : "complete";
    return koshi_failure_name(point->status);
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

koshi_status koshi_conclude_sweep(koshi_sweep *sweep) {
    koshi_job *job = sweep->job;
    const int count = sweep->grid.point_count;
    int failures = 0;
    for (int p = 0; p < count; p++)
        failures += sweep->points[p].status != KOSHI_OK;
    for (int p = 0; p < count; p++) /* so that a higher step limit solves only those points again */
        job->keeps_checkpoints = job->keeps_checkpoints || strcmp(outcome(&sweep->points[p]), "max_steps") == 0;
    if (failures == count)
        return koshi_fail_as_point(&sweep->points[0], sweep->points[0].status);
    for (const koshi_sweep_point *point = sweep->points; point < sweep->points + count; point++)
        if (point->status != KOSHI_OK)
            koshi_warn_of_failed_point(point);
    KOSHI_TRY(koshi_warn_of_changed_file(job));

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

koshi_status koshi_conclude_interrupted_sweep(koshi_sweep *sweep) {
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
    return koshi_job_interrupted(job->arena->diag, at, job->options.checkpoint_s > 0);
}
