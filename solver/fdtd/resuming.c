#include "solver/fdtd/resuming.h"

#include "postproc/fdtd/recording_file.h"
#include "solver/fdtd/describe.h"
#include "solver/fdtd/recall.h"
#include "solver/fdtd/saved_run.h"
#include "solver/sweep.h"
#include "solver/sweep/tables.h"

static void start_afresh(koshi_job *job, const char *cause) {
    koshi_warn(
        job->arena->diag, KOSHI_NOWHERE,
        "the run in '%s' cannot be continued, because %s; the model is solved afresh, and that run is moved aside "
        "whole",
        job->folder.path, cause);
    koshi_folder_close(&job->folder);
    job->resumed = job->options.resume = false;
}

static const char OTHER_MESH[] = "this version of koshi gives the model another mesh, other walls or another time step";

/* The checkpoint of another input is left to be refused. */
static koshi_status judge_checkpoints(koshi_job *top, koshi_folder *folder, const koshi_recording *present,
                                      uint64_t plan_fingerprint) {
    for (int run = 0; run < present->run_count && top->resumed; run++) {
        if (!koshi_has_checkpoint(folder, KOSHI_EXCITATION_STEM, run) ||
            koshi_stored_fingerprint(folder, KOSHI_EXCITATION_STEM, run) == plan_fingerprint)
            continue;
        koshi_recording saved;
        KOSHI_TRY(koshi_describe_saved_run(folder, run, &saved));
        if (saved.fingerprint == 0)
            start_afresh(top, "release 1 began it, and corrections since then have changed this model's mesh, walls, "
                              "media or sources (see CHANGELOG.md)");
        else if (saved.fingerprint == present->fingerprint)
            start_afresh(top, koshi_have_one_mesh(present, &saved)
                                  ? "this version of koshi gives the model other media or sources"
                                  : OTHER_MESH);
    }
    return KOSHI_OK;
}

static koshi_status find_variation(koshi_job *job, koshi_folder *folder, koshi_variation *out) {
    *out = (koshi_variation){0};
    koshi_recording saved;
    if (!koshi_has_checkpoint(folder, KOSHI_EXCITATION_STEM, 0))
        return KOSHI_OK;
    KOSHI_TRY(koshi_describe_saved_run(folder, 0, &saved));
    const koshi_pulse *pulse = &saved.pulse;
    if (saved.fingerprint) {
        const bool is_short = pulse->rate * pulse->middle < 0.99 * KOSHI_PULSE_HALF_SPAN;
        *out = (koshi_variation){.pulse = is_short ? KOSHI_SHORT_PULSE : KOSHI_LONG_PULSE,
                                 .is_unwatched = saved.watch.count == 0};
        return KOSHI_OK;
    }
    /* Release 1 began it. If its plan cannot be made again, the fresh run may as well have forecasts. */
    const koshi_variation unwatched = {.pulse = KOSHI_LONG_PULSE, .is_unwatched = true};
    uint64_t plan = 0;
    const koshi_status status = koshi_describe_quietly(job, unwatched, false, &saved, &plan);
    if (status == KOSHI_OK && plan == koshi_stored_fingerprint(folder, KOSHI_EXCITATION_STEM, 0))
        *out = unwatched;
    return status == KOSHI_EINPUT ? KOSHI_OK : status; /* it fails again in its turn */
}

koshi_status koshi_variation_to_resume(koshi_job *job, koshi_variation *out) {
    *out = (koshi_variation){0};
    if (!job->resumed || !job->sweep)
        return job->resumed ? find_variation(job, &job->folder, out) : KOSHI_OK;
    koshi_folder outer = job->sweep->job->folder, own;
    outer.arena = job->arena;
    KOSHI_TRY(koshi_folder_within(&outer, koshi_point_folder(job->point).text, &own));
    return find_variation(job, &own, out);
}

koshi_status koshi_judge_plan(koshi_job *job, const koshi_recording *present, uint64_t plan_fingerprint) {
    return judge_checkpoints(job, &job->folder, present, plan_fingerprint);
}

koshi_status koshi_judge_fdtd_point(koshi_job *point, koshi_folder *folder) {
    if (!point->sweep) /* a single run is judged once it has its plan */
        return KOSHI_OK;
    koshi_job *top = point->sweep->job;
    koshi_recording present;
    uint64_t plan_fingerprint = 0;
    koshi_variation variation;
    KOSHI_TRY(find_variation(point, folder, &variation));
    const koshi_status status = koshi_describe_quietly(point, variation, false, &present, &plan_fingerprint);
    if (status != KOSHI_OK)
        return status == KOSHI_EINPUT ? KOSHI_OK : status; /* it fails again in its turn */
    KOSHI_TRY(judge_checkpoints(top, folder, &present, plan_fingerprint));
    const char *path = koshi_format(point->arena, "%s/" KOSHI_RECORDING_FILE, folder->path);
    KOSHI_NEED(path);
    if (!top->resumed || koshi_inspect_path(path) != KOSHI_PATH_FILE)
        return KOSHI_OK;
    koshi_stored_run stored;
    const koshi_status recalled = koshi_recall_run(point, folder->path, path, &stored);
    if (recalled == KOSHI_OK && !koshi_have_one_mesh(&present, &stored.recording))
        start_afresh(top, OTHER_MESH);
    return recalled == KOSHI_EINPUT ? KOSHI_OK : recalled;
}
