/* The CPU back end: a thread for each small chain, and all threads together on each large one. */
#include "common/numbers.h"
#include "kernels/ising/cpu/steps.h"
#include "kernels/ising/plan.h"
#include "kernels/ising/whole.h"

#include <math.h>
#include <string.h>

typedef struct {
    koshi_ising_plan *plan;
    char *pool;
    koshi_ising_step *step_packed, *step_few_packed, *step_sites, *step_swendsen_wang, *step_wolff;
    int *team; /* for each chain: the threads that it gets */

    /* The batch in hand. */
    int64_t first;
    int count, shared_chain;
    koshi_ising_sample *samples;
} cpu_engine;

/* Chains that are many enough to keep every thread busy get one each. Others get as many as have enough work between
 * two barriers. */
static void choose_teams(cpu_engine *engine) {
    enum { PACKED_SITES_PER_THREAD = 1 << 16, BYTE_SITES_PER_THREAD = 1 << 12 };
    const double busy_enough = 0.8;
    const koshi_ising_plan *plan = engine->plan;
    double all_sites = 0;
    for (int c = 0; c < plan->chain_count; c++)
        all_sites += (double)plan->chains[c].lattice.sites;
    for (int c = 0; c < plan->chain_count; c++) {
        const koshi_ising_chain *chain = &plan->chains[c];
        const double peers = all_sites / (double)chain->lattice.sites;
        const int64_t useful = chain->lattice.sites / (chain->packed ? PACKED_SITES_PER_THREAD : BYTE_SITES_PER_THREAD);
        const int team = useful < plan->threads ? (int)useful : plan->threads;
        const bool alone = chain->algorithm == KOSHI_ISING_WOLFF ||
                           peers >= busy_enough * plan->threads * ceil(peers / plan->threads) ||
                           (team < plan->threads && peers >= team);
        engine->team[c] = alone ? 1 : koshi_max(team, 1);
    }
}

static koshi_status open_engine(koshi_arena *arena, koshi_ising_plan *plan, void **out) {
    cpu_engine *engine;
    KOSHI_NEW(arena, engine, 1);
    *out = engine;
    *engine = (cpu_engine){.plan = plan,
                           .step_packed = KOSHI_SIMD_PICK(koshi_ising_step_packed),
                           .step_sites = KOSHI_SIMD_PICK(koshi_ising_step_sites),
                           .step_swendsen_wang = KOSHI_SIMD_PICK(koshi_ising_step_swendsen_wang),
                           .step_wolff = KOSHI_SIMD_PICK(koshi_ising_step_wolff)};
    engine->step_few_packed =
        koshi_simd_level() == KOSHI_SIMD_AVX512 ? koshi_ising_step_packed_avx2 : engine->step_packed;
    KOSHI_NEW(arena, engine->team, plan->chain_count);
    choose_teams(engine);
    return koshi_ising_make_pool(arena, plan, &engine->pool);
}

static koshi_ising_step *step_for(const cpu_engine *engine, const koshi_ising_chain *chain) {
    enum { FEW_GROUPS = 8 }; /* which would leave the widest vectors half empty */
    if (chain->packed)
        return chain->lattice.groups <= FEW_GROUPS ? engine->step_few_packed : engine->step_packed;
    if (chain->algorithm == KOSHI_ISING_WOLFF)
        return engine->step_wolff;
    return chain->algorithm == KOSHI_ISING_SWENDSEN_WANG ? engine->step_swendsen_wang : engine->step_sites;
}

/* Once the whole team has added to `sample`, and is done with the spins. */
static void offer_turn(const koshi_ising_worker *worker, int64_t step, const koshi_ising_sample *sample) {
    const koshi_ising_chain *chain = worker->chain;
    koshi_ising_meet(worker);
    if (!koshi_ising_turns_over(chain, step, sample->ups))
        return;
    const int64_t items = chain->packed ? 4 * (int64_t)chain->lattice.groups : chain->lattice.sites;
    const int64_t begin = koshi_ising_part_start(worker, worker->thread, items, 1);
    koshi_ising_turn_stretch(chain, worker->pool + chain->spins_at, (uint32_t)begin,
                             (uint32_t)(koshi_ising_part_start(worker, worker->thread + 1, items, 1) - begin));
    koshi_ising_meet(worker);
}

static void run_chain(const cpu_engine *engine, int index, int thread, int team) {
    const koshi_ising_chain *chain = &engine->plan->chains[index];
    const koshi_ising_worker worker = {chain, engine->pool, &engine->plan->wolff[index], thread, team};
    koshi_ising_step *take_step = step_for(engine, chain);
    koshi_ising_sample *sample = engine->samples + (size_t)index * engine->count;
    for (int64_t step = engine->first; step < engine->first + engine->count && step < chain->steps; step++, sample++) {
        const koshi_ising_sample part = take_step(&worker, step);
        if (team == 1) {
            *sample = part;
        } else {
            __atomic_fetch_add(&sample->bond_sum, part.bond_sum, __ATOMIC_RELAXED);
            __atomic_fetch_add(&sample->ups, part.ups, __ATOMIC_RELAXED);
            __atomic_fetch_add(&sample->odd_ups, part.odd_ups, __ATOMIC_RELAXED);
            __atomic_fetch_add(&sample->mode[0], part.mode[0], __ATOMIC_RELAXED);
            __atomic_fetch_add(&sample->mode[1], part.mode[1], __ATOMIC_RELAXED);
        }
        if (chain->turns)
            offer_turn(&worker, step, sample);
    }
}

static void run_shared_chain(void *context, int thread, int team) {
    const cpu_engine *engine = context;
    run_chain(engine, engine->shared_chain, thread, team);
}

static void run_own_chain(void *context, int64_t index, int thread) {
    (void)thread;
    const cpu_engine *engine = context;
    if (engine->team[index] == 1)
        run_chain(engine, (int)index, 0, 1);
}

static koshi_status advance(void *context, int64_t first, int count, koshi_ising_sample *samples) {
    cpu_engine *engine = context;
    engine->first = first;
    engine->count = count;
    engine->samples = samples;
    for (int c = 0; c < engine->plan->chain_count; c++)
        if (engine->team[c] > 1) {
            memset(samples + (size_t)c * count, 0, (size_t)count * sizeof *samples);
            engine->shared_chain = c;
            koshi_parallel(engine->team[c], run_shared_chain, engine);
        }
    koshi_parallel_for(engine->plan->threads, engine->plan->chain_count, run_own_chain, engine);
    koshi_ising_turn_samples(engine->plan, first, count, samples);
    return KOSHI_OK;
}

static koshi_status read_state(void *context, int index, koshi_ising_state *state) {
    const cpu_engine *engine = context;
    const koshi_ising_chain *chain = &engine->plan->chains[index];
    *state = (koshi_ising_state){&chain->lattice, chain->packed, engine->pool + chain->spins_at};
    return KOSHI_OK;
}

static koshi_status move(void *context, int index, void *spins, bool inward) {
    const cpu_engine *engine = context;
    char *own = engine->pool + engine->plan->chains[index].spins_at;
    memcpy(inward ? own : spins, inward ? spins : own, (size_t)koshi_ising_spin_bytes(&engine->plan->settings[index]));
    return KOSHI_OK;
}

typedef struct {
    const cpu_engine *engine;
    koshi_ising_axis_correlator *correlate_axis;
    const koshi_ising_chain *chains;
    int reach;
    int64_t *sums;
} correlation_task;

static void correlate_one_axis(void *context, int64_t index, int thread) {
    (void)thread;
    const correlation_task *task = context;
    const koshi_ising_lattice *lattice = &task->chains->lattice;
    const int64_t chain = index / lattice->dimensions;
    task->correlate_axis(&task->chains[chain], task->engine->pool, (int)(index % lattice->dimensions), task->reach,
                         task->sums + chain * koshi_ising_sums_before(lattice, task->reach, lattice->dimensions));
}

// NOLINTNEXTLINE(readability-non-const-parameter): written through the task
static koshi_status correlate(void *context, int first, int count, int reach, int64_t *sums) {
    const cpu_engine *engine = context;
    correlation_task task = {engine, KOSHI_SIMD_PICK(koshi_ising_correlate_axis), &engine->plan->chains[first], reach,
                             sums};
    koshi_parallel_for(engine->plan->threads, (int64_t)count * task.chains->lattice.dimensions, correlate_one_axis,
                       &task);
    return KOSHI_OK;
}

const koshi_ising_backend koshi_ising_cpu = {open_engine, advance, read_state, NULL, move, NULL, correlate};
