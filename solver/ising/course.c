#include "solver/ising/course.h"

#include "common/numbers.h"
#include "postproc/ising/correlation.h"

static int chain_of(const koshi_ising_ensemble *one, int lane) {
    return one->first_chain + lane * one->study->model.replicas;
}

/* A schedule starts from the file's own field, which says which way a cold lattice points. */
void koshi_ising_write_settings(koshi_ising_ensemble *one, koshi_ising_setting *settings) {
    const koshi_ising_model *model = &one->study->model;
    one->leg = koshi_ising_has_schedule(model) ? -1 : 0;
    for (int lane = 0; lane < koshi_ising_lanes(model); lane++)
        for (int replica = 0; replica < model->replicas; replica++) {
            koshi_ising_setting *setting = &settings[chain_of(one, lane) + replica];
            *setting = koshi_ising_record_of(one, lane, 0)->series.setting;
            setting->steps = koshi_ising_total_steps(model) - setting->warmup;
            setting->field = model->setting.field;
            setting->replica = replica;
        }
}

static bool follow_schedule(koshi_ising_ensemble *one, const koshi_ising_chains *chains) {
    const koshi_ising_model *model = &one->study->model;
    const int before = one->leg;
    while (one->leg < 0 || koshi_ising_leg_end(&model->legs.items[one->leg]) <= one->step)
        one->leg++;
    for (int c = one->first_chain; one->leg != before && c < one->first_chain + model->replicas; c++) {
        const koshi_ising_setting *due = &koshi_ising_record_of(one, 0, one->leg)->series.setting;
        chains->settings[c].beta = due->beta;
        chains->settings[c].field = due->field;
        koshi_ising_retune(chains->plan, c);
    }
    return one->leg != before;
}

/* Parallel tempering (Hukushima and Nemoto, 1996). Neighbours in beta, the even and the odd pairs in turn, exchange
 * their lattices with the probability min(1, exp((beta - beta') (E - E'))). Each replica has a ladder of its own. */
static bool exchange(const koshi_ising_ensemble *one, const koshi_ising_chains *chains) {
    const koshi_ising_study *study = one->study;
    const koshi_ising_model *model = &study->model;
    bool changed = false;
    for (int rung = (int)(one->step / model->exchange_every % 2); rung + 1 < model->beta.count; rung += 2) {
        const int hot = study->ladder[rung], cold = study->ladder[rung + 1];
        for (int replica = 0; replica < model->replicas; replica++) {
            const double gain =
                (model->beta.values[cold] - model->beta.values[hot]) *
                (study->energies[cold * model->replicas + replica] - study->energies[hot * model->replicas + replica]);
            const koshi_ising_stream stream = koshi_ising_stream_of(&chains->plan->chains[chain_of(one, hot) + replica],
                                                                    one->step, KOSHI_ISING_FOR_EXCHANGE);
            const bool accepted = koshi_ising_uniform(&stream) < exp(gain),
                       is_measured = one->step >= model->setting.warmup;
            if (accepted)
                koshi_ising_exchange(chains->plan, chain_of(one, hot) + replica, chain_of(one, cold) + replica);
            study->records[hot].exchanges_tried += is_measured;
            study->records[hot].exchanges_made += is_measured && accepted;
            changed = changed || accepted;
        }
    }
    return changed;
}

bool koshi_ising_steer(koshi_ising_ensemble *one, const koshi_ising_chains *chains) {
    const koshi_ising_model *model = &one->study->model;
    if (one->step >= koshi_ising_total_steps(model))
        return false;
    if (model->exchange_every)
        return one->step > 0 && one->step % model->exchange_every == 0 && exchange(one, chains);
    return follow_schedule(one, chains);
}

static int64_t next_frame_step(const koshi_ising_ensemble *one) {
    const int frames = one->study->animations ? one->study->model.frames : 0;
    return one->frames_taken < frames ? koshi_ising_total_steps(&one->study->model) * one->frames_taken / (frames - 1)
                                      : INT64_MAX;
}

/* The first of origin + every, origin + 2 every, ... that is past `step`. */
static int64_t next_multiple(int64_t step, int64_t origin, int64_t every) {
    return every ? origin + ((step > origin ? step - origin : 0) / every + 1) * every : INT64_MAX;
}

int64_t koshi_ising_next_stop(const koshi_ising_ensemble *one) {
    const koshi_ising_model *model = &one->study->model;
    if (one->step >= koshi_ising_total_steps(model))
        return INT64_MAX;
    const koshi_ising_leg *leg = &model->legs.items[one->leg];
    const int64_t stops[] = {next_frame_step(one), next_multiple(one->step, 0, model->exchange_every),
                             next_multiple(one->step, 0, model->snapshot_every),
                             next_multiple(one->step, leg->first_step + leg->warmup, model->correlation_every)};
    int64_t next = koshi_ising_leg_end(leg);
    for (size_t s = 0; s < KOSHI_COUNT(stops); s++)
        next = stops[s] < next ? stops[s] : next;
    return next;
}

void koshi_ising_take_samples(const koshi_ising_ensemble *one, int count, const koshi_ising_sample *samples) {
    const koshi_ising_model *model = &one->study->model;
    for (int lane = 0; lane < koshi_ising_lanes(model) && one->step < koshi_ising_total_steps(model); lane++) {
        koshi_ising_record *record = koshi_ising_record_of(one, lane, one->leg);
        const koshi_ising_sample *own = samples + (size_t)chain_of(one, lane) * count;
        koshi_ising_record_batch(record, one->step, count, own);
        for (int replica = 0; model->exchange_every && replica < model->replicas; replica++)
            one->study->energies[lane * model->replicas + replica] =
                koshi_ising_energy(&record->series, &own[(size_t)(replica + 1) * count - 1]);
    }
}

koshi_status koshi_ising_take_frames(koshi_ising_ensemble *one, const koshi_ising_chains *chains) {
    if (next_frame_step(one) != one->step)
        return KOSHI_OK;
    for (int lane = 0; lane < koshi_ising_lanes(&one->study->model); lane++) {
        koshi_ising_state state;
        KOSHI_TRY(chains->backend->read(chains->engine, chain_of(one, lane), &state));
        koshi_ising_take_frame(&one->study->animations[one->temperature + lane], one->frames_taken, &state);
    }
    one->frames_taken++;
    return KOSHI_OK;
}

static koshi_status correlate(koshi_arena *arena, const koshi_ising_ensemble *one, const koshi_ising_chains *chains) {
    const koshi_ising_model *model = &one->study->model;
    const koshi_ising_lattice *lattice = &one->study->records->series.lattice;
    const size_t each = model->replicas * (size_t)koshi_ising_sums_before(lattice, model->reach, lattice->dimensions);
    int64_t *sums;
    KOSHI_NEW(arena, sums, each * koshi_ising_lanes(model));
    KOSHI_TRY(chains->backend->correlate(chains->engine, one->first_chain, koshi_ising_chain_count(model), model->reach,
                                         sums));
    for (int lane = 0; lane < koshi_ising_lanes(model); lane++)
        koshi_ising_record_correlations(koshi_ising_record_of(one, lane, one->leg), sums + lane * each);
    koshi_free(arena, sums);
    return KOSHI_OK;
}

koshi_status koshi_ising_take_outputs(koshi_arena *arena, const koshi_ising_ensemble *one,
                                      const koshi_ising_chains *chains) {
    const koshi_ising_model *model = &one->study->model;
    const koshi_ising_leg *leg = &model->legs.items[one->leg];
    if (next_multiple(one->step - 1, leg->first_step + leg->warmup, model->correlation_every) == one->step)
        KOSHI_TRY(correlate(arena, one, chains));
    if (next_multiple(one->step - 1, 0, model->snapshot_every) != one->step)
        return KOSHI_OK;
    for (int lane = 0; lane < koshi_ising_lanes(model); lane++) {
        koshi_ising_state state;
        KOSHI_TRY(chains->backend->read(chains->engine, chain_of(one, lane), &state));
        koshi_ising_unpack(&state, koshi_ising_lattices_of(one->study, one->temperature + lane) +
                                       (one->step / model->snapshot_every - 1) * state.lattice->sites);
    }
    return KOSHI_OK;
}

static koshi_status write_snapshots(koshi_folder *folder, const koshi_ising_study *study, int temperature,
                                    const koshi_ising_state *state) {
    const koshi_ising_model *model = &study->model;
    const koshi_label stem = koshi_ising_file_stem("snapshot", temperature);
    if (model->snapshot_every) {
        KOSHI_TRY(koshi_ising_write_array(folder, stem.text, model->setting.size, koshi_ising_lattice_count(model),
                                          koshi_ising_lattices_of(study, temperature)));
    } else if (model->snapshots & KOSHI_ISING_NPY) {
        int8_t *spins;
        KOSHI_NEW(folder->arena, spins, state->lattice->sites);
        koshi_ising_unpack(state, spins);
        KOSHI_TRY(koshi_ising_write_array(folder, stem.text, model->setting.size, 0, spins));
        koshi_free(folder->arena, spins);
    }
    return model->snapshots & KOSHI_ISING_TEXT ? koshi_ising_write_text(folder, stem.text, model->setting.size, state)
                                               : KOSHI_OK;
}

koshi_status koshi_ising_take_last_state(koshi_arena *arena, koshi_ising_ensemble *one,
                                         const koshi_ising_chains *chains) {
    koshi_ising_study *study = one->study;
    const koshi_ising_model *model = &study->model;
    for (int c = one->first_chain; c < one->first_chain + koshi_ising_chain_count(model); c++)
        one->flips += model->setting.algorithm == KOSHI_ISING_WOLFF
                          ? (double)chains->plan->wolff[c].flips
                          : (double)study->records->series.lattice.sites * (double)koshi_ising_total_steps(model);
    one->finished = true;
    koshi_folder folder = study->job->folder;
    folder.arena = arena;
    for (int lane = 0; lane < koshi_ising_lanes(model); lane++) {
        koshi_ising_state state;
        KOSHI_TRY(chains->backend->read(chains->engine, chain_of(one, lane), &state));
        koshi_ising_take_frame(&study->stills[one->temperature + lane], 0, &state);
        KOSHI_TRY(write_snapshots(&folder, study, one->temperature + lane, &state));
    }
    return KOSHI_OK;
}
