#include "solver/ising/ensemble.h"

#include "common/numbers.h"
#include "kernels/ising/sites.h"

#include <string.h>

#define STEM "temperature"

typedef struct {
    koshi_ising_ensemble *one;
    const koshi_ising_chains *chains;
    bool states_length;    /* the other layout has the warm-up and the steps in its fingerprint, and is only read */
    int64_t warmup, steps; /* of the run that wrote it */
} saved_ensemble;

/* Whether there are frames depends on --no-plots, which may differ between the two runs. */
static void transfer_frames(koshi_archive *archive, koshi_ising_ensemble *one) {
    koshi_ising_study *study = one->study;
    const size_t frame_bytes = study->stills[one->temperature].frame_bytes;
    int frames = study->animations ? one->frames_taken : -1;
    KOSHI_ARCHIVE(archive, frames);
    if (frames > study->model.frames)
        archive->status = KOSHI_EIO;
    if (frames < 0 && study->animations) {
        koshi_warn(study->job->arena->diag, KOSHI_NOWHERE,
                   "the run began with --no-plots, so it has no animations; run without --resume to make them");
        study->animations = NULL;
    }
    one->frames_taken = frames > 0 ? frames : 0;
    if (study->animations)
        koshi_archive_bytes(archive, study->animations[one->temperature].bits, (size_t)frames * frame_bytes);
    else
        koshi_free(archive->arena, koshi_archive_array(archive, NULL, (size_t)one->frames_taken, frame_bytes));
}

/* The back ends index their samples by the step, and loop and divide by the counts. */
static bool is_sound(const koshi_ising_wolff *wolff, const koshi_ising_ensemble *one) {
    const koshi_ising_series *series = koshi_ising_series_of(one);
    const int64_t least_per_step = one->step >= series->setting.warmup;
    return wolff->step == one->step && wolff->halfway_clusters >= 0 && wolff->halfway_flips >= 0 &&
           wolff->halfway_clusters <= wolff->step_clusters && wolff->step_clusters <= wolff->clusters &&
           wolff->halfway_flips <= wolff->step_flips && wolff->step_flips <= wolff->flips &&
           wolff->clusters - wolff->halfway_clusters <= wolff->flips - wolff->halfway_flips &&
           wolff->clusters <= wolff->flips && wolff->flips < INT64_MAX / 2 &&
           wolff->clusters_per_step >= least_per_step && wolff->clusters_per_step <= series->lattice.sites + 1;
}

/* Beside its spin, a site's byte says where its neighbours are, and that must stay as the lattice has it. */
static void transfer_spins(koshi_archive *archive, const koshi_ising_series *series, uint8_t *spins, size_t bytes) {
    const size_t sites =
        archive->reading && !koshi_ising_is_packed(&series->setting) ? (size_t)series->lattice.sites : 0;
    uint8_t before[4096];
    for (size_t at = 0; at < sites; at += sizeof before) {
        const size_t count = sites - at < sizeof before ? sites - at : sizeof before;
        memcpy(before, spins + at, count);
        koshi_archive_bytes(archive, spins + at, count);
        for (size_t site = 0; site < count; site++)
            if ((before[site] ^ spins[at + site]) & ~KOSHI_ISING_UP)
                archive->status = KOSHI_EIO;
    }
    koshi_archive_bytes(archive, spins + sites, bytes - sites);
}

static koshi_status transfer_chains(koshi_archive *archive, const saved_ensemble *saved, void *spins, size_t bytes) {
    const koshi_ising_chains *chains = saved->chains;
    for (int c = saved->one->first_chain; c < saved->one->first_chain + saved->one->study->model.replicas; c++) {
        KOSHI_TRY(chains->backend->move(chains->engine, c, spins, false));
        koshi_archive_bytes(archive, &chains->plan->wolff[c], offsetof(koshi_ising_wolff, phase));
        if (archive->reading && saved->one->study->model.setting.algorithm == KOSHI_ISING_WOLFF &&
            !is_sound(&chains->plan->wolff[c], saved->one))
            archive->status = KOSHI_EIO;
        transfer_spins(archive, koshi_ising_series_of(saved->one), spins, bytes);
        KOSHI_TRY(archive->status);
        if (archive->reading)
            KOSHI_TRY(chains->backend->move(chains->engine, c, spins, true));
    }
    return KOSHI_OK;
}

static koshi_status transfer_head(koshi_archive *archive, void *context) {
    saved_ensemble *saved = context;
    koshi_ising_ensemble *one = saved->one;
    const koshi_ising_model *model = &one->study->model;
    if (saved->states_length) {
        KOSHI_ARCHIVE(archive, saved->warmup);
        KOSHI_ARCHIVE(archive, saved->steps);
    }
    KOSHI_ARCHIVE(archive, one->step);
    uint8_t finished = one->finished;
    KOSHI_ARCHIVE(archive, finished);
    one->finished = finished;
    if (one->step < 0 || saved->warmup < 0 || one->step - saved->warmup > saved->steps ||
        (finished && one->step - saved->warmup != saved->steps))
        archive->status = KOSHI_EIO;
    KOSHI_TRY(archive->status);
    if (saved->warmup != model->setting.warmup)
        return koshi_refuse(archive->arena->diag, model->warmup_where,
                            "the run warmed up for %lld steps, and this file asks for %lld (by default a tenth of "
                            "'steps'); write 'warmup: %lld' to go on with it, or run without --resume",
                            (long long)saved->warmup, (long long)model->setting.warmup, (long long)saved->warmup);
    if (one->step > koshi_ising_total_steps(one))
        return koshi_refuse(archive->arena->diag, model->steps_where,
                            "the run has measured %lld steps, which is past the limit of %lld; raise 'steps', or run "
                            "without --resume",
                            (long long)(one->step - saved->warmup), (long long)model->setting.steps);
    return KOSHI_OK;
}

static void transfer_bins(koshi_archive *archive, const saved_ensemble *saved) {
    koshi_ising_series *series = koshi_ising_series_of(saved->one);
    const int64_t measured = saved->one->step > saved->warmup ? saved->one->step - saved->warmup : 0;
    const int64_t count = saved->states_length
                              ? koshi_divide_up(measured, koshi_ising_bin_steps_after(series, measured))
                              : series->bin_room;
    KOSHI_ARCHIVE(archive, series->origin);
    for (int replica = 0; replica < series->replicas; replica++)
        koshi_archive_bytes(archive, koshi_ising_bins_of(series, replica), (size_t)count * sizeof(koshi_ising_bin));
    koshi_archive_bytes(archive, series->warmup_bins, (size_t)series->warmup_bin_count * sizeof(koshi_ising_bin));
}

static koshi_status transfer(koshi_archive *archive, void *context) {
    const saved_ensemble *saved = context;
    koshi_ising_ensemble *one = saved->one;
    const koshi_ising_series *series = koshi_ising_series_of(one);
    const koshi_ising_film *still = &one->study->stills[one->temperature];
    KOSHI_TRY(transfer_head(archive, context));
    KOSHI_ARCHIVE(archive, one->flips);
    KOSHI_ARCHIVE(archive, one->seconds);
    transfer_bins(archive, saved);
    koshi_archive_bytes(archive, still->bits, still->frame_bytes);
    transfer_frames(archive, one);
    if (one->finished || !saved->chains)
        return archive->status;
    const size_t bytes = (size_t)koshi_ising_spin_bytes(&series->setting);
    char *spins;
    KOSHI_NEW(archive->arena, spins, bytes);
    const koshi_status status = transfer_chains(archive, saved, spins, bytes);
    koshi_free(archive->arena, spins);
    return status;
}

static saved_ensemble to_save(koshi_ising_ensemble *one, const koshi_ising_chains *chains) {
    return (saved_ensemble){one, chains, true, one->study->model.setting.warmup, one->study->model.setting.steps};
}

static koshi_status use_checkpoint(koshi_folder *folder, saved_ensemble *saved,
                                   koshi_status (*act)(const koshi_checkpoint *)) {
    const koshi_ising_study *study = saved->one->study;
    const int index = saved->one->temperature;
    if (act == koshi_read_checkpoint || act == koshi_peek_at_checkpoint)
        saved->states_length = koshi_stored_fingerprint(folder, STEM, index) != koshi_ising_fingerprint(study);
    return act(&(koshi_checkpoint){folder, STEM, index,
                                   saved->states_length ? koshi_ising_fingerprint_of_any_length(study)
                                                        : koshi_ising_fingerprint(study),
                                   act == koshi_peek_at_checkpoint ? transfer_head : transfer, saved});
}

koshi_status koshi_ising_use_checkpoint(koshi_arena *arena, koshi_ising_ensemble *one, const koshi_ising_chains *chains,
                                        koshi_status (*act)(const koshi_checkpoint *)) {
    koshi_folder folder = one->study->job->folder;
    folder.arena = arena;
    saved_ensemble saved = to_save(one, chains);
    return use_checkpoint(&folder, &saved, act);
}

koshi_status koshi_ising_judge_checkpoints(koshi_ising_study *study, koshi_folder *folder) {
    for (int t = 0; t < study->model.beta.count; t++) {
        koshi_ising_ensemble one = {study, t};
        saved_ensemble saved = to_save(&one, NULL);
        if (koshi_has_checkpoint(folder, STEM, t))
            KOSHI_TRY(use_checkpoint(folder, &saved, koshi_peek_at_checkpoint));
    }
    return KOSHI_OK;
}

koshi_status koshi_ising_recall(koshi_arena *arena, koshi_ising_ensemble *one) {
    const koshi_ising_model *model = &one->study->model;
    koshi_folder folder = one->study->job->folder;
    folder.arena = arena;
    if (!koshi_has_checkpoint(&folder, STEM, one->temperature))
        return KOSHI_OK;
    koshi_ising_ensemble head = *one;
    saved_ensemble saved = to_save(&head, NULL);
    KOSHI_TRY(use_checkpoint(&folder, &saved, koshi_peek_at_checkpoint));
    if (saved.steps != model->setting.steps && model->frames)
        koshi_warn(arena->diag, model->steps_where,
                   "an animation's frames are spread over the whole run, so this one starts from its first step again; "
                   "leave out the animation from runs that you may extend");
    if (saved.steps != model->setting.steps && (model->frames || head.finished))
        return koshi_remove_checkpoint(&folder, STEM, one->temperature);
    one->is_saved = true;
    return koshi_ising_use_checkpoint(arena, one, NULL, koshi_read_checkpoint);
}
