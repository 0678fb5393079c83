#include "solver/ising/ensemble.h"

#include "common/numbers.h"
#include "kernels/ising/sites.h"
#include "solver/ising/store.h"

#include <string.h>

#define STEM "temperature"

typedef struct {
    koshi_ising_ensemble *one;
    const koshi_ising_chains *chains;
    koshi_ising_layout layout; /* those of release 1 are only read */
    int64_t warmup, steps;     /* of the run that wrote it; a schedule counts all its steps as measured */
} saved_ensemble;

/* Whether there are frames depends on --no-plots, which may differ between the two runs. */
static void transfer_frames(koshi_archive *archive, koshi_ising_ensemble *one, int temperature) {
    koshi_ising_study *study = one->study;
    const size_t frame_bytes = study->stills[temperature].frame_bytes;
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
        koshi_archive_bytes(archive, study->animations[temperature].bits, (size_t)frames * frame_bytes);
    else
        koshi_free(archive->arena, koshi_archive_array(archive, NULL, (size_t)one->frames_taken, frame_bytes));
}

/* The back ends index their samples by the step, and loop and divide by the counts. */
static bool is_sound(const koshi_ising_wolff *wolff, const koshi_ising_ensemble *one) {
    const koshi_ising_series *series = &one->study->records->series;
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
    for (int c = saved->one->first_chain;
         c < saved->one->first_chain + koshi_ising_chain_count(&saved->one->study->model); c++) {
        KOSHI_TRY(chains->backend->move(chains->engine, c, spins, false));
        koshi_archive_bytes(archive, &chains->plan->wolff[c], offsetof(koshi_ising_wolff, phase));
        if (archive->reading && saved->one->study->model.setting.algorithm == KOSHI_ISING_WOLFF &&
            !is_sound(&chains->plan->wolff[c], saved->one))
            archive->status = KOSHI_EIO;
        transfer_spins(archive, &saved->one->study->records->series, spins, bytes);
        KOSHI_TRY(archive->status);
        if (archive->reading)
            KOSHI_TRY(chains->backend->move(chains->engine, c, spins, true));
    }
    return KOSHI_OK;
}

static saved_ensemble to_save(koshi_ising_ensemble *one, const koshi_ising_chains *chains) {
    const koshi_ising_model *model = &one->study->model;
    const int64_t warmup = koshi_ising_has_schedule(model) ? 0 : model->setting.warmup;
    return (saved_ensemble){one, chains, KOSHI_ISING_CHECKPOINT, warmup, koshi_ising_total_steps(model) - warmup};
}

static koshi_status transfer_head(koshi_archive *archive, void *context) {
    saved_ensemble *saved = context;
    koshi_ising_ensemble *one = saved->one;
    const koshi_ising_model *model = &one->study->model;
    if (saved->layout != KOSHI_ISING_RELEASE_1_SAMPLES) {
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
    if (saved->warmup != to_save(one, NULL).warmup)
        return koshi_refuse(archive->arena->diag, model->warmup_where,
                            "the run warmed up for %lld steps, and this file asks for %lld (by default a tenth of "
                            "'steps'); write 'warmup: %lld' to go on with it, or run without --resume",
                            (long long)saved->warmup, (long long)model->setting.warmup, (long long)saved->warmup);
    if (one->step > koshi_ising_total_steps(model))
        return koshi_refuse(archive->arena->diag, model->steps_where,
                            "the run has measured %lld steps, which is past the limit of %lld; raise 'steps', or run "
                            "without --resume",
                            (long long)(one->step - saved->warmup), (long long)model->setting.steps);
    return KOSHI_OK;
}

static void transfer_record(koshi_archive *archive, const saved_ensemble *saved, koshi_ising_record *record) {
    koshi_ising_series *series = &record->series;
    const int64_t taken = saved->one->step - series->first_step, past_warmup = taken - series->setting.warmup;
    const int64_t measured = past_warmup < 0                       ? 0
                             : past_warmup < series->setting.steps ? past_warmup
                                                                   : series->setting.steps;
    const int64_t bins = saved->layout == KOSHI_ISING_RELEASE_1_SAMPLES
                             ? series->bin_room
                             : koshi_divide_up(measured, koshi_ising_bin_steps_after(series, measured));
    if (taken < 0)
        return;
    koshi_ising_transfer_bins(archive, series, (int)bins, saved->layout != KOSHI_ISING_CHECKPOINT);
    if (saved->layout != KOSHI_ISING_CHECKPOINT)
        return;
    koshi_ising_transfer_extras(archive, record, measured);
    koshi_ising_transfer_trace(archive, record, measured);
}

static void transfer_lane(koshi_archive *archive, const saved_ensemble *saved, int lane) {
    koshi_ising_ensemble *one = saved->one;
    const koshi_ising_study *study = one->study;
    const koshi_ising_model *model = &study->model;
    const int temperature = one->temperature + lane;
    for (int leg = 0; leg < model->legs.count; leg++)
        transfer_record(archive, saved, koshi_ising_record_of(one, lane, leg));
    koshi_archive_bytes(archive, study->stills[temperature].bits, study->stills[temperature].frame_bytes);
    transfer_frames(archive, one, temperature);
    if (model->snapshot_every && !one->finished)
        koshi_archive_bytes(archive, koshi_ising_lattices_of(study, temperature),
                            (size_t)(one->step / model->snapshot_every * study->records->series.lattice.sites));
    if (model->exchange_every)
        koshi_archive_bytes(archive, study->energies + lane * model->replicas, model->replicas * sizeof(double));
}

static koshi_status transfer(koshi_archive *archive, void *context) {
    const saved_ensemble *saved = context;
    koshi_ising_ensemble *one = saved->one;
    KOSHI_TRY(transfer_head(archive, context));
    KOSHI_ARCHIVE(archive, one->flips);
    KOSHI_ARCHIVE(archive, one->seconds);
    for (int lane = 0; lane < koshi_ising_lanes(&one->study->model); lane++)
        transfer_lane(archive, saved, lane);
    if (one->finished || !saved->chains)
        return archive->status;
    const size_t bytes = (size_t)koshi_ising_spin_bytes(&one->study->model.setting);
    char *spins;
    KOSHI_NEW(archive->arena, spins, bytes);
    const koshi_status status = transfer_chains(archive, saved, spins, bytes);
    koshi_free(archive->arena, spins);
    return status;
}

static koshi_status use_checkpoint(koshi_folder *folder, saved_ensemble *saved,
                                   koshi_status (*act)(const koshi_checkpoint *)) {
    koshi_ising_study *study = saved->one->study;
    const int index = saved->one->temperature;
    if (act == koshi_read_checkpoint || act == koshi_peek_at_checkpoint) {
        const koshi_ising_layout layout = koshi_ising_recognise(study, koshi_stored_fingerprint(folder, STEM, index));
        if (layout == KOSHI_ISING_RELEASE_1_SAMPLES || layout == KOSHI_ISING_RELEASE_1_CHECKPOINT)
            saved->layout = layout;
    }
    return act(&(koshi_checkpoint){folder, STEM, index, koshi_ising_fingerprint(study, saved->layout),
                                   act == koshi_peek_at_checkpoint ? transfer_head : transfer, saved});
}

koshi_status koshi_ising_use_checkpoint(koshi_arena *arena, koshi_ising_ensemble *one, const koshi_ising_chains *chains,
                                        koshi_status (*act)(const koshi_checkpoint *)) {
    koshi_folder folder = one->study->job->folder;
    folder.arena = arena;
    saved_ensemble saved = to_save(one, chains);
    return use_checkpoint(&folder, &saved, act);
}

void koshi_ising_follow_checkpoints(koshi_ising_study *study, const koshi_folder *folder) {
    for (int t = 0; t < study->model.beta.count; t++)
        if (koshi_has_checkpoint(folder, STEM, t)) {
            (void)koshi_ising_recognise(study, koshi_stored_fingerprint(folder, STEM, t));
            return;
        }
}

koshi_status koshi_ising_judge_checkpoints(koshi_ising_study *study, koshi_folder *folder) {
    for (int t = 0; t < study->model.beta.count; t += koshi_ising_lanes(&study->model)) {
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
    const bool has_other_length = saved.steps != to_save(one, NULL).steps;
    if (has_other_length && model->frames)
        koshi_warn(arena->diag, model->steps_where,
                   "an animation's frames are spread over the whole run, so this one starts from its first step again; "
                   "leave out the animation from runs that you may extend");
    if (has_other_length && (model->frames || head.finished))
        return koshi_remove_checkpoint(&folder, STEM, one->temperature);
    one->is_saved = true;
    return koshi_ising_use_checkpoint(arena, one, NULL, koshi_read_checkpoint);
}
