#include "solver/ising/ensemble.h"

#include "kernels/ising/sites.h"

#include <string.h>

#define STEM "temperature"

typedef struct {
    koshi_ising_ensemble *one;
    const koshi_ising_chains *chains;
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

static koshi_status transfer(koshi_archive *archive, void *context) {
    const saved_ensemble *saved = context;
    koshi_ising_ensemble *one = saved->one;
    koshi_ising_series *series = koshi_ising_series_of(one);
    const koshi_ising_film *still = &one->study->stills[one->temperature];
    KOSHI_ARCHIVE(archive, one->step);
    uint8_t finished = one->finished;
    KOSHI_ARCHIVE(archive, finished);
    one->finished = finished;
    KOSHI_ARCHIVE(archive, one->flips);
    KOSHI_ARCHIVE(archive, one->seconds);
    if (one->step < 0 || one->step > koshi_ising_total_steps(one) ||
        (finished && one->step != koshi_ising_total_steps(one)))
        archive->status = KOSHI_EIO;
    KOSHI_ARCHIVE(archive, series->origin);
    koshi_archive_bytes(archive, series->bins, koshi_ising_bin_bytes(series));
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

bool koshi_ising_has_checkpoint(const koshi_ising_ensemble *one) {
    return koshi_has_checkpoint(&one->study->job->folder, STEM, one->temperature);
}

koshi_status koshi_ising_use_checkpoint(koshi_arena *arena, koshi_ising_ensemble *one, const koshi_ising_chains *chains,
                                        koshi_status (*act)(const koshi_checkpoint *)) {
    koshi_folder folder = one->study->job->folder;
    folder.arena = arena;
    return act(&(koshi_checkpoint){&folder, STEM, one->temperature, koshi_ising_fingerprint(&one->study->model),
                                   transfer, &(saved_ensemble){one, chains}});
}
