#include "solver/fdtd/recall.h"

#include "parser/read_model.h"
#include "postproc/fdtd/recording_file.h"
#include "solver/fdtd/describe.h"
#include "solver/release1/migration.h"

static koshi_status refuse_damaged(const koshi_job *job, const char *path) {
    return koshi_refuse(job->arena->diag, (koshi_position){path, 0, 0},
                        "this recording is damaged or cut short; solve the model again");
}

static koshi_status read_recording(const koshi_job *job, const char *path, koshi_stored_run *out) {
    koshi_recording *recording = &out->recording;
    koshi_archive archive;
    KOSHI_TRY(koshi_open_recording(job->arena, path, &archive, &recording->fingerprint));
    out->format = archive.format;
    if (archive.format == 1)
        koshi_read_release1_recording(&archive, recording);
    else
        koshi_transfer_recording(&archive, recording);
    fclose(archive.file);
    const double *band = recording->band;
    koshi_archive_require(&archive, (band[0] == 0 && band[1] == 0) ||
                                        (band[0] >= 0 && band[1] >= band[0] && band[1] <= 1e30 &&
                                         recording->refinement >= 0.1 && recording->refinement <= 100));
    KOSHI_TRY(archive.status == KOSHI_EIO ? refuse_damaged(job, path) : archive.status);
    if (recording->fingerprint != koshi_fingerprint(job->input.root))
        return koshi_refuse(job->arena->diag, job->input.root->where,
                            "this model differs from the one that was solved in more than its outputs, "
                            "frequencies and plots; solve it with 'koshi run'");
    return KOSHI_OK;
}

koshi_status koshi_recall_run(koshi_job *job, const char *folder, const char *path, koshi_stored_run *out) {
    koshi_recording *recording = &out->recording;
    *out = (koshi_stored_run){0};
    KOSHI_TRY(read_recording(job, path, out));
    /* The recording has the pulse, so what is asked of a new run's does not count. */
    const koshi_node *root = koshi_with_entry(job->arena, job->input.root, "pulse", NULL);
    KOSHI_NEED(root);
    const koshi_variation variation = {
        .refinement = recording->refinement, .band = {recording->band[0], recording->band[1]}, .folder = folder};
    KOSHI_TRY(koshi_read_varied_model(&job->scope, root, variation, &out->model));
    recording->restores_h = out->format > 1 && !out->model.openfdtd;
    const koshi_status status = out->format == 1 ? koshi_complete_release1_recording(&out->model, recording) : KOSHI_OK;
    if (status == KOSHI_EINPUT || (status == KOSHI_OK && !koshi_recording_is_sound(recording, &out->model)))
        return refuse_damaged(job, path);
    return status;
}

static void carry_box(const koshi_mesh *from, const koshi_mesh *to, int low[3], int high[3]) {
    for (int a = 0; a < 3; a++) {
        low[a] = koshi_nearest(&to->axes[a], false, from->axes[a].nodes[low[a]]);
        high[a] = koshi_nearest(&to->axes[a], false, from->axes[a].nodes[high[a]]);
    }
}

koshi_status koshi_retrace_outline(koshi_job *job, koshi_stored_run *run) {
    koshi_recording present;
    koshi_outline *outline;
    KOSHI_NEW(job->arena, outline, 1);
    run->recording.outline = outline;
    const koshi_status status = koshi_describe_quietly(job, run->model.variation, true, &present, NULL);
    if (status == KOSHI_EINPUT) {
        koshi_warn(job->arena->diag, KOSHI_NOWHERE,
                   "the pictures lack the shapes, which 'koshi check' cannot mesh here");
        return KOSHI_OK;
    }
    KOSHI_TRY(status);
    *outline = *present.outline;
    carry_box(&present.mesh, &run->recording.mesh, outline->low, outline->high);
    outline->count = 0;
    for (int n = 0; n < present.outline->count; n++) {
        koshi_facet facet = outline->facets[n];
        carry_box(&present.mesh, &run->recording.mesh, facet.low, facet.high);
        if (koshi_flat_axes(&facet) == koshi_flat_axes(&outline->facets[n]))
            outline->facets[outline->count++] = facet;
    }
    return KOSHI_OK;
}
