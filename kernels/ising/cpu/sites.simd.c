/* Updates of lattices of bytes: local ones colour by colour, Swendsen-Wang and Wolff. */
#include "kernels/ising/sites.h"
#include "common/numbers.h"
#include "kernels/ising/cpu/random.h"
#include "kernels/ising/cpu/steps.h"
#include "kernels/ising/whole.h"

enum { CHUNK = 512 }; /* sites whose random numbers are drawn together */

/* Sites whose forward neighbours along an axis lie at one distance, if their edge bit is `edge`. Within `begin` and
 * `end` that distance never leaves the lattice, so a loop can read first and mask afterwards, in vectors. */
typedef struct {
    int32_t begin, end, distance;
    uint8_t edge_bit, edge;
} bond_run;

static bond_run bonds_along(const koshi_ising_lattice *lattice, int axis, bool across_edge, int32_t begin,
                            int32_t end) {
    const int32_t distance = across_edge ? lattice->wrap[axis] : lattice->stride[axis];
    const uint8_t edge_bit = KOSHI_ISING_FORWARD_EDGE << axis;
    return (bond_run){koshi_max(begin, -distance),
                      distance ? koshi_min(end, (int32_t)lattice->sites - koshi_max(distance, 0)) : 0, distance,
                      edge_bit, across_edge ? edge_bit : 0};
}

static koshi_ising_sample measure(const koshi_ising_worker *worker, int64_t step) {
    const koshi_ising_lattice *lattice = &worker->chain->lattice;
    const uint8_t *spins = (const uint8_t *)worker->pool + worker->chain->spins_at;
    const int32_t begin = (int32_t)koshi_ising_part_start(worker, worker->thread, lattice->sites, 1);
    const int32_t end = (int32_t)koshi_ising_part_start(worker, worker->thread + 1, lattice->sites, 1);
    uint32_t ups = 0;
    for (int32_t site = begin; site < end; site++)
        ups += spins[site] & KOSHI_ISING_UP;
    koshi_ising_sample sample = {worker->thread == 0 ? lattice->bonds : 0, ups};
    for (int kind = 0; kind < 2 * lattice->dimensions; kind++) {
        const bond_run run = bonds_along(lattice, kind / 2, kind % 2, begin, end);
        uint32_t unlike = 0;
        for (int64_t site = run.begin; site < run.end; site++)
            unlike +=
                (uint8_t)((spins[site] ^ spins[site + run.distance]) & ((spins[site] & run.edge_bit) == run.edge));
        sample.bond_sum -= 2 * (int64_t)unlike;
    }
    const bool with_mode = koshi_ising_mode_is_due(worker->chain, step);
    if (with_mode || worker->chain->antiferromagnetic)
        koshi_ising_survey_bytes(worker->chain, lattice, spins,
                                 (const koshi_ising_phase *)(worker->pool + worker->chain->phases_at), begin,
                                 end - begin, with_mode, &sample);
    koshi_ising_meet(worker);
    return sample;
}

koshi_ising_sample KOSHI_SIMD_NAME(koshi_ising_step_sites)(const koshi_ising_worker *worker, int64_t step) {
    const koshi_ising_chain *chain = worker->chain;
    const koshi_ising_lattice lattice = chain->lattice;
    uint8_t *spins = (uint8_t *)worker->pool + chain->spins_at;
    for (int colour = 0; colour < chain->colours; colour++) {
        const koshi_ising_stream stream = koshi_ising_stream_of(chain, step, colour);
        const int32_t *order = (const int32_t *)(worker->pool + chain->order_at) + chain->colour_start[colour];
        const int32_t count = chain->colour_start[colour + 1] - chain->colour_start[colour];
        const int32_t end = (int32_t)koshi_ising_part_start(worker, worker->thread + 1, count, CHUNK);
        for (int32_t first = (int32_t)koshi_ising_part_start(worker, worker->thread, count, CHUNK); first < end;
             first += CHUNK) {
            uint32_t random[CHUNK];
            const int sites = koshi_min(CHUNK, end - first);
            draw_groups(&stream, first / 4, (sites + 3) / 4, random);
            for (int k = 0; k < sites; k++)
                koshi_ising_update_site(&lattice, chain->threshold, spins, order[first + k], random[k]);
        }
        koshi_ising_meet(worker);
    }
    return measure(worker, step);
}

/* Swendsen-Wang. Clusters are trees in which a parent is lower than its child, so a root is its cluster's lowest site.
 */
typedef struct {
    const koshi_ising_chain *chain;
    uint8_t *spins, *bonds;
    int32_t *parent;
    int32_t begin, end; /* this thread's slab: whole slices across the last axis */
} forest;

static void draw_bonds(const forest *slab, int64_t step) {
    const koshi_ising_chain *chain = slab->chain;
    const koshi_ising_stream stream = koshi_ising_stream_of(chain, step, KOSHI_ISING_FOR_BONDS);
    const uint32_t threshold = chain->bond_threshold;
    const uint8_t unlike = (uint8_t)chain->antiferromagnetic, *spins = slab->spins;
    for (int32_t first = slab->begin; first < slab->end; first += CHUNK) {
        const int count = koshi_min(CHUNK, slab->end - first);
        uint8_t usable[CHUNK], drawn[CHUNK];
        uint32_t random[4 * CHUNK];
        memset(usable, KOSHI_ISING_FLIPS | KOSHI_ISING_PINS, (size_t)count);
        for (int kind = 0; kind < 2 * chain->lattice.dimensions; kind++) {
            const bond_run run = bonds_along(&chain->lattice, kind / 2, kind % 2, first, first + count);
            const uint8_t axis_bit = (uint8_t)(1 << kind / 2);
            for (int64_t site = run.begin; site < run.end; site++) {
                const bool satisfied = ((spins[site] ^ spins[site + run.distance]) & KOSHI_ISING_UP) == unlike;
                usable[site - first] |= (satisfied & ((spins[site] & run.edge_bit) == run.edge)) ? axis_bit : 0;
            }
        }
        draw_groups(&stream, first, count, random);
        for (int64_t k = 0; k < count; k++)
            drawn[k] = usable[k] & ((random[4 * k] < threshold) | (random[4 * k + 1] < threshold) << 1 |
                                    (random[4 * k + 2] < threshold) << 2 |
                                    koshi_ising_fate(chain, spins[first + k], random[4 * k + 3]));
        memcpy(slab->bonds + first, drawn, (size_t)count);
    }
}

static inline int32_t find_and_halve(int32_t *parent, int32_t site) {
    site = parent[parent[site]]; /* most paths end here, which spares a branch that is hard to predict */
    while (parent[site] != site)
        site = parent[site] = parent[parent[site]];
    return site;
}

static inline void unite(int32_t *parent, int32_t a, int32_t b) {
    const int32_t root_a = find_and_halve(parent, a), root_b = find_and_halve(parent, b);
    parent[a] = parent[b] = parent[koshi_max(root_a, root_b)] = koshi_min(root_a, root_b);
}

static int32_t find_root(const int32_t *parent, int32_t site) {
    while (parent[site] != site)
        site = parent[site];
    return site;
}

/* Joins the bonds that stay within the slab. They are listed without branches first, as each is a coin toss. */
static void join_within(const forest *slab) {
    const koshi_ising_lattice lattice = slab->chain->lattice;
    const uint8_t *spins = slab->spins, *bonds = slab->bonds;
    const int32_t begin = slab->begin, end = slab->end;
    int32_t *parent = slab->parent;
    for (int32_t site = begin, run_start = begin; site < end; site++) {
        parent[site] = run_start;
        const int32_t continues = -(bonds[site] & ~(spins[site] / KOSHI_ISING_FORWARD_EDGE) & 1);
        run_start = (run_start & continues) | ((site + 1) & ~continues);
    }
    for (int32_t first = begin; first < end; first += CHUNK)
        for (int axis = 0; axis < lattice.dimensions; axis++) {
            const int32_t last = koshi_min(end, first + CHUNK);
            const uint8_t edge_bit = KOSHI_ISING_FORWARD_EDGE << axis;
            uint8_t wanted[CHUNK + sizeof(uint64_t)] = {0};
            for (int32_t site = first; site < last; site++)
                wanted[site - first] = bonds[site] >> axis & (axis > 0 || spins[site] & edge_bit);
            int32_t from[CHUNK + 1], count = 0;
            for (int32_t k = 0; k < last - first; k += sizeof(uint64_t)) {
                uint64_t eight;
                memcpy(&eight, wanted + k, sizeof eight);
                for (int32_t bit = 0; eight && bit < (int32_t)sizeof eight; bit++) {
                    from[count] = first + k + bit;
                    count += wanted[k + bit];
                }
            }
            for (int32_t b = 0; b < count; b++) {
                const int32_t other = koshi_ising_neighbour(&lattice, from[b], spins[from[b]], axis, true);
                if (other >= begin && other < end)
                    unite(parent, from[b], other);
            }
        }
}

/* Only a slab's last slice has bonds that leave it. */
static void join_slabs(const koshi_ising_worker *worker, const forest *all, int32_t slice) {
    const koshi_ising_lattice *lattice = &all->chain->lattice;
    for (int part = 1; part <= worker->team; part++) {
        const int32_t end = (int32_t)koshi_ising_part_start(worker, part, lattice->sites, slice);
        for (int32_t site = koshi_max(0, end - slice); site < end; site++)
            for (int axis = 0; axis < lattice->dimensions; axis++)
                if (all->bonds[site] >> axis & 1)
                    unite(all->parent, site, koshi_ising_neighbour(lattice, site, all->spins[site], axis, true));
    }
}

static void pin_clusters(const forest *slab) {
    for (int32_t site = slab->begin; site < slab->end; site++)
        if (__atomic_load_n(&slab->bonds[site], __ATOMIC_RELAXED) & KOSHI_ISING_PINS) {
            uint8_t *root = &slab->bonds[find_root(slab->parent, site)];
            if (__atomic_load_n(root, __ATOMIC_RELAXED) & KOSHI_ISING_FLIPS)
                __atomic_fetch_and(root, (uint8_t)~KOSHI_ISING_FLIPS, __ATOMIC_RELAXED);
        }
}

/* A parent in the slab has already learnt its root's choice. A root's byte, which other threads read, keeps its value.
 */
static void flip_clusters(const forest *slab) {
    const forest own = *slab;
    for (int32_t site = own.begin; site < own.end; site++) {
        const int32_t parent = own.parent[site];
        const uint8_t fate =
            __atomic_load_n(&own.bonds[parent >= own.begin ? parent : find_root(own.parent, parent)], __ATOMIC_RELAXED);
        __atomic_store_n(&own.bonds[site], fate, __ATOMIC_RELAXED);
        own.spins[site] ^= fate / KOSHI_ISING_FLIPS & 1;
    }
}

koshi_ising_sample KOSHI_SIMD_NAME(koshi_ising_step_swendsen_wang)(const koshi_ising_worker *worker, int64_t step) {
    const koshi_ising_chain *chain = worker->chain;
    const koshi_ising_lattice *lattice = &chain->lattice;
    const int32_t slice = lattice->dimensions ? lattice->stride[lattice->dimensions - 1] : 1;
    const forest slab = {chain,
                         (uint8_t *)worker->pool + chain->spins_at,
                         (uint8_t *)worker->pool + chain->bonds_at,
                         (int32_t *)(worker->pool + chain->labels_at),
                         (int32_t)koshi_ising_part_start(worker, worker->thread, lattice->sites, slice),
                         (int32_t)koshi_ising_part_start(worker, worker->thread + 1, lattice->sites, slice)};
    draw_bonds(&slab, step);
    join_within(&slab);
    koshi_ising_meet(worker);
    if (worker->team > 1 && worker->thread == 0)
        join_slabs(worker, &slab, slice);
    koshi_ising_meet(worker);
    if (chain->pin_threshold) {
        pin_clusters(&slab);
        koshi_ising_meet(worker);
    }
    flip_clusters(&slab);
    koshi_ising_meet(worker);
    return measure(worker, step);
}

/* Wolff. The bonds of a stretch of the frontier that could join are listed, drawn in vectors, and then followed. */
static int32_t flip_one_cluster(const koshi_ising_chain *chain, uint8_t *spins, int32_t *members, int64_t cluster) {
    enum { STRETCH = 32, MOST_BONDS = 6 * STRETCH + WIDE_LANES };
    const koshi_ising_lattice lattice = chain->lattice;
    const koshi_ising_stream stream = koshi_ising_stream_of(chain, cluster, KOSHI_ISING_FOR_BONDS);
    const unsigned unlike = chain->antiferromagnetic;
    const uint32_t threshold = chain->bond_threshold;
    int32_t size = 0;
    members[size++] = koshi_ising_wolff_seed(chain, cluster);
    spins[members[0]] |= KOSHI_ISING_IN_CLUSTER;
    for (int32_t next = 0; next < size;) {
        uint64_t owner[MOST_BONDS]; /* the site whose forward bond this is */
        int32_t far_end[MOST_BONDS], count = 0;
        uint8_t axis_of[MOST_BONDS];
        for (const int32_t end = koshi_min(size, next + STRETCH); next < end; next++) {
            const int32_t site = members[next];
            const unsigned byte = spins[site], partner = (byte & KOSHI_ISING_UP) ^ unlike;
            KOSHI_ISING_UNROLL
            for (int direction = 0; direction < 6; direction++)
                if (direction / 2 < lattice.dimensions) {
                    const int32_t other = koshi_ising_neighbour(&lattice, site, byte, direction / 2, direction % 2);
                    owner[count] = (uint32_t)(direction % 2 ? site : other);
                    far_end[count] = other;
                    axis_of[count] = (uint8_t)(direction / 2);
                    count += (spins[other] & (KOSHI_ISING_UP | KOSHI_ISING_IN_CLUSTER)) == partner;
                }
        }
        memset(owner + count, 0, sizeof(wide));
        wide random[MOST_BONDS / WIDE_LANES][4];
        for (int b = 0; b < count; b += WIDE_LANES) {
            wide groups;
            memcpy(&groups, owner + b, sizeof groups);
            draw_lanes(&stream, 1, &groups, 0, &random[b / WIDE_LANES]);
        }
        for (unsigned b = 0; b < (unsigned)count && size < lattice.sites; b++) {
            const unsigned byte = spins[far_end[b]];
            const bool joins = ((uint32_t)random[b / WIDE_LANES][axis_of[b]][b % WIDE_LANES] < threshold) &
                               !(byte & KOSHI_ISING_IN_CLUSTER);
            spins[far_end[b]] = (uint8_t)(byte | joins * KOSHI_ISING_IN_CLUSTER);
            members[size] = far_end[b];
            size += joins;
        }
    }
    for (int32_t member = 0; member < size; member++)
        spins[members[member]] ^= KOSHI_ISING_IN_CLUSTER | KOSHI_ISING_UP;
    return size;
}

koshi_ising_sample KOSHI_SIMD_NAME(koshi_ising_step_wolff)(const koshi_ising_worker *worker, int64_t step) {
    const koshi_ising_chain *chain = worker->chain;
    koshi_ising_wolff state = *worker->wolff; /* a copy, since the next chain's shares its cache line */
    while (state.step == step)
        koshi_ising_wolff_count(chain, &state,
                                flip_one_cluster(chain, (uint8_t *)worker->pool + chain->spins_at,
                                                 (int32_t *)(worker->pool + chain->labels_at), state.clusters));
    *worker->wolff = state;
    return measure(worker, step);
}
