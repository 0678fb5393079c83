/* The CUDA back end. Like chains form squads, each of which shares its launches. */
#include "common/embedded.h"
#include "common/numbers.h"
#include "kernels/ising/cuda/launch.h"
#include "kernels/ising/plan.h"

#include <math.h>
#include <string.h>

KOSHI_EMBEDDED(ising_local_fatbin);
KOSHI_EMBEDDED(ising_clusters_fatbin);

typedef enum {
    PACKED_COLOUR,
    PACKED_RESIDENT,
    SEAMED_COLOUR,
    SEAMED_RESIDENT,
    SEAM_COLOUR,
    SQUARE_COLOUR,
    SITES_COLOUR,
    SITES_RESIDENT,
    TURN_OVER,
    CORRELATE,
    TICK,
    LABEL_TILES, /* the first of ising_clusters.cu */
    JOIN_TILES,
    PIN_CLUSTERS,
    FLIP_CLUSTERS,
    MEASURE_SITES,
    WOLFF_GROW,
    KERNEL_COUNT
} kernel_id;

static const char *const kernel_names[KERNEL_COUNT] = {
    "ising_packed_colour", "ising_packed_resident", "ising_seamed_colour", "ising_seamed_resident",
    "ising_seam_colour",   "ising_square_colour",   "ising_sites_colour",  "ising_sites_resident",
    "ising_turn_over",     "ising_correlate",       "ising_tick",          "ising_label_tiles",
    "ising_join_tiles",    "ising_pin_clusters",    "ising_flip_clusters", "ising_measure_sites",
    "ising_wolff_grow"};

typedef struct {
    kernel_id kernel;                      /* the first that a step launches, which fixes the others */
    int first, count;                      /* chains */
    int64_t sites, groups, tiles, steps;   /* the most that any of them has, as are the colours */
    int colours, shared_sites, seam_sites; /* the last, of one colour */
    bool has_field, turns;
} squad;

typedef struct {
    koshi_ising_plan *plan;
    koshi_gpu *gpu;
    void *kernels[KERNEL_COUNT];
    koshi_ising_launch shared;
    squad *squads;
    int squad_count;
    void *graph; /* of the squads that launch for every step and have steps left */
    int graph_steps, graph_squads;
    int64_t first;    /* step of the batch in hand */
    uint64_t line_up; /* a hash of what the squads launch */
    size_t sum_bytes; /* of shared.sums */
    uint8_t *staging; /* one chain's spins */
} cuda_engine;

enum { MOST_SITES_PER_BLOCK = 1 << 27 }; /* keeps a block's sums within 32 bits */

static bool is_plain_square(const koshi_ising_plan *plan, const koshi_ising_chain *chain) {
    const koshi_ising_lattice *lattice = &chain->lattice;
    return chain->algorithm == KOSHI_ISING_METROPOLIS && plan->settings[chain->index].field == 0 &&
           chain->class_count == 2 && lattice->dimensions == 2 && lattice->boundary == KOSHI_ISING_PERIODIC &&
           lattice->has_two_colours && lattice->size[0] % 256 == 0;
}

/* Whether a block for each of `peers` chains like this is sooner than launches that spread them over the GPU. */
static bool stays_resident(const cuda_engine *engine, const koshi_ising_chain *chain, double peers) {
    const double launches_ns = chain->colours ? 12000 : 5000; /* of one step */
    const double flips_per_ns = chain->packed ? 8 : 0.7;      /* of one multiprocessor */
    const double multiprocessors = engine->gpu->properties.multiprocessors;
    const double alone_ns = (double)chain->lattice.sites / flips_per_ns;
    const double spread_ns = alone_ns * peers / multiprocessors / (is_plain_square(engine->plan, chain) ? 2.5 : 1);
    return chain->lattice.sites <= MOST_SITES_PER_BLOCK &&
           alone_ns * ceil(peers / multiprocessors) <= launches_ns + spread_ns;
}

static kernel_id choose_kernel(const cuda_engine *engine, const koshi_ising_chain *chain, double peers) {
    if (chain->algorithm == KOSHI_ISING_WOLFF)
        return WOLFF_GROW;
    if (chain->algorithm == KOSHI_ISING_SWENDSEN_WANG)
        return LABEL_TILES;
    if (chain->packed && chain->colours)
        return stays_resident(engine, chain, peers) ? SEAMED_RESIDENT : SEAMED_COLOUR;
    if (stays_resident(engine, chain, peers))
        return chain->packed ? PACKED_RESIDENT : SITES_RESIDENT;
    return !chain->packed ? SITES_COLOUR : is_plain_square(engine->plan, chain) ? SQUARE_COLOUR : PACKED_COLOUR;
}

/* Blocks are counted for a squad's largest lattice, so a much smaller one starts a new squad unless all are small. */
static void form_squads(cuda_engine *engine) {
    enum { SMALL_SITES = 1 << 15, SIZE_RATIO = 4 };
    const koshi_ising_plan *plan = engine->plan;
    double peers = 0;
    engine->squad_count = 0;
    for (int c = 0; c < plan->chain_count; c++) {
        const koshi_ising_chain *chain = &plan->chains[c];
        const koshi_ising_lattice *lattice = &chain->lattice;
        if (c == 0 || chain[-1].lattice.sites != lattice->sites)
            for (peers = 1; c + peers < plan->chain_count && chain[(int)peers].lattice.sites == lattice->sites;)
                peers++;
        const kernel_id kernel = choose_kernel(engine, chain, peers);
        const squad *last = engine->squad_count ? &engine->squads[engine->squad_count - 1] : NULL;
        if (!last || last->kernel != kernel ||
            (kernel != WOLFF_GROW && kernel != PACKED_RESIDENT && kernel != SEAMED_RESIDENT &&
             last->sites > SMALL_SITES && last->sites > SIZE_RATIO * lattice->sites))
            engine->squads[engine->squad_count++] = (squad){.kernel = kernel, .first = c};
        squad *own = &engine->squads[engine->squad_count - 1];
        const int64_t tiles =
            koshi_divide_up(lattice->size[0], KOSHI_ISING_TILE) * koshi_divide_up(lattice->rows, KOSHI_ISING_TILE);
        own->count++;
        own->sites = lattice->sites > own->sites ? lattice->sites : own->sites;
        own->groups = lattice->groups > own->groups ? lattice->groups : own->groups;
        own->tiles = tiles > own->tiles ? tiles : own->tiles;
        own->steps = chain->steps > own->steps ? chain->steps : own->steps;
        own->colours = koshi_max(own->colours, chain->colours);
        if (5 * lattice->sites <= engine->gpu->properties.shared_memory / 2)
            own->shared_sites = koshi_max(own->shared_sites, (int)koshi_round_up(lattice->sites, 4));
        own->has_field = own->has_field || chain->pin_threshold;
        own->turns = own->turns || chain->turns;
        for (int colour = 0; colour < chain->colours; colour++)
            own->seam_sites = koshi_max(own->seam_sites, chain->colour_start[colour + 1] - chain->colour_start[colour]);
    }
    uint64_t line_up = 0;
    for (const squad *own = engine->squads; own < engine->squads + engine->squad_count; own++)
        line_up = line_up * 1000003 + (uint64_t)((own->count * KERNEL_COUNT + (int)own->kernel) * 2 + own->has_field);
    engine->graph_squads = line_up == engine->line_up ? engine->graph_squads : -1;
    engine->line_up = line_up;
}

static void launch(cuda_engine *engine, const squad *chains, kernel_id kernel, int64_t blocks, int threads, int offset,
                   int colour) {
    koshi_ising_launch arguments = engine->shared;
    arguments.chains += (size_t)chains->first * sizeof(koshi_ising_chain);
    arguments.offset = offset;
    arguments.colour = colour;
    arguments.shared_sites = kernel == WOLFF_GROW ? chains->shared_sites : 0;
    koshi_gpu_run(engine->gpu, &(koshi_gpu_launch){.kernel = engine->kernels[kernel],
                                                   .blocks = {(unsigned)blocks, (unsigned)chains->count},
                                                   .threads = {(unsigned)threads},
                                                   .shared_bytes = 5U * arguments.shared_sites,
                                                   .arguments = {KOSHI_ARGUMENT(arguments)}});
}

/* Enough blocks to fill the GPU many times over, but no more, so that threads share their set-up between turns. */
static int64_t block_count(const cuda_engine *engine, const squad *chains, int64_t wanted) {
    enum { BLOCKS_PER_MULTIPROCESSOR = 48 };
    const int64_t enough =
        koshi_divide_up((int64_t)BLOCKS_PER_MULTIPROCESSOR * engine->gpu->properties.multiprocessors, chains->count) +
        chains->sites / MOST_SITES_PER_BLOCK;
    return koshi_divide_up(wanted, koshi_divide_up(wanted, enough));
}

/* `items` is the threads that a chain could use. Small blocks spread a small job over more multiprocessors. */
static void spread(cuda_engine *engine, const squad *chains, kernel_id kernel, int64_t items, int offset, int colour) {
    const int threads = KOSHI_ISING_BLOCK / 2;
    launch(engine, chains, kernel, block_count(engine, chains, koshi_divide_up(items, threads)), threads, offset,
           colour);
}

static void launch_labelling(cuda_engine *engine, const squad *chains, int offset) {
    const int64_t fours = koshi_divide_up(chains->sites, 4);
    launch(engine, chains, LABEL_TILES, block_count(engine, chains, chains->tiles), KOSHI_ISING_BLOCK, offset, 0);
    spread(engine, chains, JOIN_TILES, fours, offset, 0);
    if (chains->has_field)
        spread(engine, chains, PIN_CLUSTERS, fours, offset, 0);
    spread(engine, chains, FLIP_CLUSTERS, fours, offset, 0);
    spread(engine, chains, MEASURE_SITES, fours, offset, 0);
}

static bool launches_every_step(const squad *chains) {
    return chains->kernel != PACKED_RESIDENT && chains->kernel != SEAMED_RESIDENT && chains->kernel != SITES_RESIDENT &&
           chains->kernel != WOLFF_GROW;
}

static void launch_step(cuda_engine *engine, int offset) {
    for (const squad *chains = engine->squads; chains < engine->squads + engine->squad_count; chains++) {
        if (!launches_every_step(chains) || chains->steps <= engine->first)
            continue;
        const int64_t fours = koshi_divide_up(chains->sites, 4);
        if (chains->kernel == LABEL_TILES) {
            launch_labelling(engine, chains, offset);
        } else if (chains->kernel == SITES_COLOUR) {
            for (int colour = 0; colour < chains->colours; colour++) /* colours past the second lie along seams */
                spread(engine, chains, SITES_COLOUR, koshi_divide_up(fours, colour < 2 ? 2 : 32), offset, colour);
            spread(engine, chains, MEASURE_SITES, fours, offset, 0);
        } else {
            spread(engine, chains, chains->kernel, chains->groups, offset, 0);
            for (int colour = 0; colour < chains->colours; colour++)
                spread(engine, chains, SEAM_COLOUR, chains->seam_sites, offset, colour);
            spread(engine, chains, chains->kernel, chains->groups, offset, 1);
        }
        if (chains->turns)
            spread(engine, chains, TURN_OVER, chains->groups ? chains->groups : fours, offset, 0);
    }
}

/* Again whenever a squad has finished or changed. */
static void record_graph(cuda_engine *engine) {
    enum { STEPS_OF_ONE_SQUAD = 32 };
    int stepping = 0;
    for (int s = 0; s < engine->squad_count; s++)
        stepping += launches_every_step(&engine->squads[s]) && engine->squads[s].steps > engine->first;
    if (stepping == engine->graph_squads)
        return;
    koshi_gpu_forget(engine->gpu, engine->graph);
    engine->graph = NULL;
    engine->graph_squads = stepping;
    if (stepping == 0 || !koshi_gpu_record(engine->gpu))
        return;
    engine->graph_steps = (int)koshi_divide_up(STEPS_OF_ONE_SQUAD, stepping);
    for (int offset = 0; offset < engine->graph_steps; offset++)
        launch_step(engine, offset);
    launch(engine, &(squad){.count = 1}, TICK, 1, 1, engine->graph_steps, 0);
    engine->graph = koshi_gpu_finish_recording(engine->gpu);
}

static koshi_status upload_lattices(koshi_arena *arena, cuda_engine *engine) {
    koshi_ising_plan *plan = engine->plan;
    double largest = 0;
    for (int c = 0; c < plan->chain_count; c++)
        largest = fmax(largest, koshi_ising_spin_bytes(&plan->settings[c]));
    KOSHI_NEW(arena, engine->staging, largest);
    koshi_ising_phase *phases;
    KOSHI_NEW(arena, phases, KOSHI_ISING_MOST_PHASES);
    for (int c = 0; c < plan->chain_count && engine->gpu->status == KOSHI_OK; c++) {
        const koshi_ising_chain *chain = &plan->chains[c];
        const size_t bytes = (size_t)koshi_ising_spin_bytes(&plan->settings[c]);
        if (c > 0)
            memset(engine->staging, 0, bytes);
        koshi_ising_write_start(plan, c, engine->staging);
        koshi_gpu_upload(engine->gpu, engine->shared.pool, chain->spins_at, engine->staging, bytes);
        koshi_gpu_upload(engine->gpu, engine->shared.pool, chain->phases_at, phases,
                         (size_t)koshi_ising_write_phases(plan, c, phases) * sizeof *phases);
        if (!koshi_ising_owns_order(plan, c))
            continue;
        const size_t order_bytes = (size_t)koshi_ising_order_bytes(&plan->settings[c]);
        char *order;
        KOSHI_NEW(arena, order, order_bytes);
        KOSHI_TRY(koshi_ising_write_order(arena, plan, c, engine->staging, order));
        koshi_gpu_upload(engine->gpu, engine->shared.pool, chain->order_at, order, order_bytes);
        koshi_free(arena, order);
    }
    return KOSHI_OK;
}

static koshi_status open_engine(koshi_arena *arena, koshi_ising_plan *plan, void **out) {
    cuda_engine *engine;
    KOSHI_NEW(arena, engine, 1);
    *out = engine;
    engine->plan = plan;
    koshi_gpu *gpu = engine->gpu = plan->gpu;
    void *local = koshi_gpu_load(gpu, koshi_embedded_ising_local_fatbin);
    void *clusters = koshi_gpu_load(gpu, koshi_embedded_ising_clusters_fatbin);
    for (kernel_id kernel = 0; kernel < KERNEL_COUNT; kernel++)
        engine->kernels[kernel] = koshi_gpu_kernel(gpu, kernel < LABEL_TILES ? local : clusters, kernel_names[kernel]);

    const size_t chains = (size_t)plan->chain_count;
    engine->shared.pool = koshi_gpu_allocate(gpu, plan->pool_bytes);
    engine->shared.wolff = koshi_gpu_allocate(gpu, chains * sizeof(koshi_ising_wolff));
    engine->shared.samples = koshi_gpu_allocate(gpu, chains * plan->longest_batch * sizeof(koshi_ising_sample));
    engine->shared.clock = koshi_gpu_allocate(gpu, sizeof(koshi_ising_clock));
    KOSHI_TRY(upload_lattices(arena, engine));
    engine->shared.chains = koshi_gpu_store(gpu, plan->chains, chains * sizeof(koshi_ising_chain));
    KOSHI_NEW(arena, engine->squads, chains);
    form_squads(engine);
    record_graph(engine);
    return koshi_gpu_wait(gpu);
}

static bool has_wolff_reached(const cuda_engine *engine, const squad *chains, int64_t end) {
    for (int c = chains->first; c < chains->first + chains->count; c++)
        if (engine->plan->wolff[c].step < end && engine->plan->wolff[c].step < engine->plan->chains[c].steps)
            return false;
    return true;
}

/* Only the device knows how many rounds a batch takes; those past its end do nothing. */
static void run_wolff(cuda_engine *engine, const squad *chains, int64_t end) {
    enum { ROUNDS_BETWEEN_LOOKS = 8, SITES_PER_THREAD = 16 };
    const bool large = chains->sites > KOSHI_ISING_SMALL_WOLFF;
    const int threads =
        (int)fmin(KOSHI_ISING_BLOCK, (double)koshi_round_up(koshi_divide_up(chains->sites, SITES_PER_THREAD), 32));
    while (engine->gpu->status == KOSHI_OK && !has_wolff_reached(engine, chains, end)) {
        for (int round = 0; round < (large ? ROUNDS_BETWEEN_LOOKS : 1); round++) {
            launch(engine, chains, WOLFF_GROW, 1, threads, 0, 0);
            if (large)
                launch_labelling(engine, chains, 0);
        }
        koshi_gpu_download(engine->gpu, engine->shared.wolff, (size_t)chains->first * sizeof(koshi_ising_wolff),
                           engine->plan->wolff + chains->first, (size_t)chains->count * sizeof(koshi_ising_wolff));
    }
}

static koshi_status advance(void *context, int64_t first, int count, koshi_ising_sample *samples) {
    cuda_engine *engine = context;
    koshi_gpu *gpu = engine->gpu;
    const size_t sample_bytes = (size_t)engine->plan->chain_count * count * sizeof *samples;
    engine->first = first;
    record_graph(engine);
    koshi_gpu_upload(gpu, engine->shared.clock, 0, &(koshi_ising_clock){first, first, count},
                     sizeof(koshi_ising_clock));
    koshi_gpu_zero(gpu, engine->shared.samples, 0, sample_bytes);
    int64_t stepped = 0; /* how far into the batch the squads that launch for every step go */
    for (const squad *chains = engine->squads; chains < engine->squads + engine->squad_count; chains++) {
        const int64_t items = chains->groups ? chains->groups : koshi_divide_up(chains->sites, 8);
        if (launches_every_step(chains))
            stepped = (int64_t)fmax((double)stepped, fmin(count, (double)(chains->steps - first)));
        else if (chains->kernel == WOLFF_GROW)
            run_wolff(engine, chains, first + count);
        else if (chains->steps > first)
            launch(engine, chains, chains->kernel, 1,
                   (int)fmin(KOSHI_ISING_RESIDENT_BLOCK, (double)koshi_round_up(items, 32)), 0, 0);
    }
    for (; engine->graph && stepped >= engine->graph_steps; stepped -= engine->graph_steps)
        koshi_gpu_replay(gpu, engine->graph);
    for (int offset = 0; offset < stepped; offset++)
        launch_step(engine, offset);
    koshi_gpu_download(gpu, engine->shared.samples, 0, samples, sample_bytes);
    KOSHI_TRY(koshi_gpu_wait(gpu));
    koshi_ising_turn_samples(engine->plan, first, count, samples);
    return KOSHI_OK;
}

static koshi_status reload(void *context) {
    cuda_engine *engine = context;
    koshi_gpu_upload(engine->gpu, engine->shared.chains, 0, engine->plan->chains,
                     (size_t)engine->plan->chain_count * sizeof(koshi_ising_chain));
    form_squads(engine);
    return engine->gpu->status;
}

static koshi_status correlate(void *context, int first, int count, int reach, int64_t *sums) {
    cuda_engine *engine = context;
    const koshi_ising_lattice *lattice = &engine->plan->chains[first].lattice;
    const size_t bytes = count * (size_t)koshi_ising_sums_before(lattice, reach, lattice->dimensions) * sizeof *sums;
    if (bytes > engine->sum_bytes) {
        koshi_gpu_release(engine->gpu, engine->shared.sums);
        engine->shared.sums = koshi_gpu_allocate(engine->gpu, bytes);
        engine->sum_bytes = bytes;
    }
    koshi_gpu_zero(engine->gpu, engine->shared.sums, 0, bytes);
    engine->shared.reach = reach;
    for (int axis = 0; axis < lattice->dimensions; axis++)
        spread(engine, &(squad){.first = first, .count = count}, CORRELATE,
               koshi_divide_up(lattice->size[axis], 64) * koshi_round_up(lattice->sites / lattice->size[axis], 32), 0,
               axis);
    koshi_gpu_download(engine->gpu, engine->shared.sums, 0, sums, bytes);
    return koshi_gpu_wait(engine->gpu);
}

static koshi_status move(void *context, int index, void *spins, bool inward) {
    cuda_engine *engine = context;
    const koshi_ising_plan *plan = engine->plan;
    const size_t bytes = (size_t)koshi_ising_spin_bytes(&plan->settings[index]);
    if (inward) {
        koshi_gpu_upload(engine->gpu, engine->shared.pool, plan->chains[index].spins_at, spins, bytes);
        koshi_gpu_upload(engine->gpu, engine->shared.wolff, (size_t)index * sizeof *plan->wolff, &plan->wolff[index],
                         sizeof *plan->wolff);
    } else {
        koshi_gpu_download(engine->gpu, engine->shared.pool, plan->chains[index].spins_at, spins, bytes);
    }
    return koshi_gpu_wait(engine->gpu);
}

static koshi_status read_state(void *context, int index, koshi_ising_state *state) {
    cuda_engine *engine = context;
    const koshi_ising_chain *chain = &engine->plan->chains[index];
    *state = (koshi_ising_state){&chain->lattice, chain->packed, engine->staging};
    return move(engine, index, engine->staging, false);
}

static void close_engine(void *context) {
    cuda_engine *engine = context;
    if (!engine)
        return;
    koshi_gpu_forget(engine->gpu, engine->graph);
    const koshi_gpu_buffer buffers[] = {engine->shared.pool,    engine->shared.chains, engine->shared.wolff,
                                        engine->shared.samples, engine->shared.clock,  engine->shared.sums};
    for (size_t b = 0; b < KOSHI_COUNT(buffers); b++)
        koshi_gpu_release(engine->gpu, buffers[b]);
}

const koshi_ising_backend koshi_ising_cuda = {open_engine, advance, read_state, close_engine, move, reload, correlate};
