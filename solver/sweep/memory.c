#include "solver/sweep/memory.h"

#include "solver/checkpoint.h"
#include "solver/resume.h"

#include <string.h>

#define STEM "point"

static koshi_status transfer(koshi_archive *archive, void *context) {
    koshi_point_outcome *outcome = context;
    int facts[] = {(int)outcome->status, outcome->has_folder, outcome->warning_count};
    KOSHI_ARCHIVE(archive, facts);
    KOSHI_ARCHIVE(archive, outcome->setup_s);
    KOSHI_ARCHIVE(archive, outcome->solve_s);
    char *const texts[] = {outcome->summary_status, outcome->device, outcome->error};
    const size_t sizes[] = {sizeof outcome->summary_status, sizeof outcome->device, sizeof outcome->error};
    for (size_t t = 0; t < KOSHI_COUNT(texts); t++)
        koshi_archive_bytes(archive, texts[t], sizes[t] - 1); /* the last byte stays zero */
    outcome->warnings = koshi_archive_array(archive, outcome->warnings, (size_t)facts[2], sizeof *outcome->warnings);
    if (facts[0] < KOSHI_OK || facts[0] > KOSHI_EINTERRUPTED)
        archive->status = KOSHI_EIO;
    KOSHI_TRY(archive->status);
    outcome->status = (koshi_status)facts[0];
    outcome->has_folder = facts[1];
    outcome->warning_count = facts[2];
    for (int w = 0; w < outcome->warning_count; w++)
        outcome->warnings[w][KOSHI_MESSAGE_SIZE - 1] = '\0';
    return KOSHI_OK;
}

/* The files lie in the top folder, and so outlive the point's own checkpoints. */
static koshi_status use_checkpoint(koshi_sweep_point *point, koshi_point_outcome *outcome,
                                   koshi_status (*act)(const koshi_checkpoint *)) {
    koshi_folder top = point->sweep->job->folder;
    top.arena = &point->arena;
    return act(&(koshi_checkpoint){&top, STEM, point->job.point, koshi_job_identity(&point->job), transfer, outcome});
}

koshi_status koshi_remember_point(koshi_sweep_point *point, koshi_status status) {
    const koshi_job *job = &point->job;
    koshi_point_outcome outcome = {status, "", job->report.folder != NULL, job->setup_s, job->solve_s};
    snprintf(outcome.summary_status, sizeof outcome.summary_status, "%s", job->status ? job->status : "complete");
    memcpy(outcome.device, job->device, sizeof outcome.device);
    memcpy(outcome.error, point->diag.error, sizeof outcome.error);
    outcome.warning_count = point->diag.warning_count;
    outcome.warnings = point->diag.warnings;
    return use_checkpoint(point, &outcome,
                          point->sweep->job->helping ? koshi_write_checkpoint : koshi_offer_checkpoint);
}

bool koshi_point_is_remembered(const koshi_sweep_point *point) {
    return koshi_has_checkpoint(&point->sweep->job->folder, STEM, (int)(point - point->sweep->points));
}

koshi_status koshi_recall_outcome(koshi_sweep_point *point, koshi_point_outcome *out) {
    *out = (koshi_point_outcome){0};
    return use_checkpoint(point, out, koshi_read_checkpoint);
}
