/* Run, check and post: each goes to the driver of the input's kind, or to its sweep. Declared in job.h. */
#include "solver/job.h"
#include "solver/sweep.h"

static bool is_sweep(const koshi_job *job) {
    return koshi_driver_for(job->input.kind)->sweeper && koshi_has_sweep(job->input.root);
}

static koshi_status run_loaded(koshi_job *job) {
    bool is_complete = false;
    if (job->options.resume)
        KOSHI_TRY(koshi_job_take_up_earlier_run(job, &is_complete));
    if (!is_complete) {
        const koshi_driver *driver = koshi_driver_for(job->input.kind);
        if (job->resumed && driver->judge_checkpoints && !is_sweep(job))
            KOSHI_TRY(driver->judge_checkpoints(job, &job->folder));
        KOSHI_TRY(is_sweep(job) ? koshi_sweep_run(job) : driver->run(job));
        return koshi_folder_mark(&job->folder, KOSHI_MARK_SOLVED);
    }
    koshi_append(&job->headline, "%s: this run has finished already\nreport: %s/report.html\n", job->input.title,
                 job->folder.path);
    return koshi_text_status(&job->headline);
}

koshi_status koshi_run(koshi_arena *arena, const char *path, const koshi_options *options, koshi_job *job) {
    KOSHI_TRY(koshi_job_load(arena, path, options, job));
    const koshi_status status = run_loaded(job);
    if (status != KOSHI_OK && job->report.folder && !job->has_summary)
        koshi_job_record_failure(job, status);
    koshi_folder_close(&job->folder);
    return status;
}

koshi_status koshi_check(koshi_arena *arena, const char *path, const koshi_options *options, koshi_job *job) {
    KOSHI_TRY(koshi_job_load(arena, path, options, job));
    job->only_draws = true;
    const koshi_status status = is_sweep(job) ? koshi_sweep_check(job) : koshi_driver_for(job->input.kind)->check(job);
    koshi_folder_close(&job->folder);
    return status;
}

static koshi_status post_in(koshi_folder *folder, const char *path, koshi_options options, koshi_job *job) {
    koshi_arena *arena = folder->arena;
    if (!path)
        KOSHI_TRY(koshi_find_stored_input(arena, folder, &path));
    if (!path)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "'%s' holds no run; name a folder that 'koshi run' wrote",
                            folder->path);
    KOSHI_TRY(koshi_job_load_stored(arena, folder, path, options, job));
    const koshi_driver *driver = koshi_driver_for(job->input.kind);
    if (!driver->post)
        return koshi_refuse(arena->diag, koshi_where(job->input.root, "kind"),
                            "results of 'kind: %s' cannot be redrawn; use 'koshi run'",
                            koshi_kind_names[job->input.kind]);
    KOSHI_TRY(koshi_folder_adopt(folder));
    KOSHI_TRY(koshi_folder_spare_pictures(folder));
    job->folder = *folder;
    const char *points = koshi_format(arena, "%s/points", folder->path); /* absent from the folder of one point */
    KOSHI_NEED(points);
    const bool has_points = is_sweep(job) && koshi_inspect_path(points) == KOSHI_PATH_FOLDER;
    KOSHI_TRY(has_points ? koshi_sweep_post(job) : driver->post(job));
    return koshi_folder_drop_stale_pictures(folder);
}

koshi_status koshi_post(koshi_arena *arena, const char *folder, const char *path, const koshi_options *options,
                        koshi_job *job) {
    koshi_folder reopened;
    *job = (koshi_job){.arena = arena};
    KOSHI_TRY(koshi_folder_reopen(arena, folder, &reopened));
    const koshi_status status = post_in(&reopened, path, *options, job);
    koshi_folder_close(&reopened);
    job->folder.manifest = NULL;
    return status;
}
