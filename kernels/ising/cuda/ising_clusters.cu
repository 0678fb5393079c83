/* Swendsen-Wang and Wolff.
 *
 * Labelling makes each cluster a tree whose root is its lowest site: first within tiles, in shared memory, and then
 * along the bonds that leave them. Wolff grows its cluster frontier by frontier in one block. A bond's random number
 * depends only on the bond and the cluster's number, so a cluster that proves large can be dropped and found again, the
 * same, by labelling the whole lattice with the whole GPU. */
#include "kernels/ising/cuda/measure.cuh"

#if __CUDA_ARCH__ >= 800
constexpr int WOLFF_BLOCKS = 5; /* on a multiprocessor */
#else
constexpr int WOLFF_BLOCKS = 4;
#endif

struct cluster_arrays {
    uint8_t *spins, *bonds;
    int32_t *parent;
};

KOSHI_ISING_INLINE cluster_arrays arrays_of(const koshi_ising_launch &launch, const koshi_ising_chain &chain) {
    return {reinterpret_cast<uint8_t *>(launch.pool + chain.spins_at),
            reinterpret_cast<uint8_t *>(launch.pool + chain.bonds_at),
            reinterpret_cast<int32_t *>(launch.pool + chain.labels_at)};
}

/* The time of the bonds that are to be labelled, or -1 if this chain has none. */
KOSHI_ISING_INLINE int64_t time_to_label(const koshi_ising_launch &launch, const koshi_ising_chain &chain) {
    if (chain.algorithm == KOSHI_ISING_WOLFF)
        return launch.wolff[chain.index].phase == KOSHI_ISING_LABELLING ? launch.wolff[chain.index].clusters : -1;
    const int64_t step = launch.clock->step + launch.offset;
    return step < chain.steps ? step : -1;
}

/* Threads race here without harm: a parent is only ever replaced by another ancestor, so any value read is one. */
KOSHI_ISING_INLINE int32_t find_root(int32_t *parent, int32_t site) {
    int32_t above = parent[site];
    for (int32_t further; above != site && (further = parent[above]) != above; site = above, above = further)
        parent[site] = further;
    return above;
}

/* Only a root is given a new parent, and the exchange tells if another thread was first. */
KOSHI_ISING_INLINE void unite(int32_t *parent, int32_t a, int32_t b) {
    a = find_root(parent, a);
    b = find_root(parent, b);
    while (a != b) {
        const int32_t high = max(a, b), low = min(a, b), found = atomicCAS(&parent[high], high, low);
        a = found == high ? low : find_root(parent, found);
        b = low;
    }
}

KOSHI_ISING_INLINE unsigned draw_bonds(const koshi_ising_chain &chain, const koshi_ising_lattice &lattice,
                                       const koshi_ising_stream &stream, const uint8_t *spins, int32_t site,
                                       unsigned byte) {
    const koshi_philox_block random = koshi_ising_draw(&stream, site, 0);
    unsigned bonds = koshi_ising_fate(&chain, byte, random.word[3]);
#pragma unroll
    for (int axis = 0; axis < 3; axis++)
        if (axis < lattice.dimensions) {
            const int32_t other = koshi_ising_neighbour(&lattice, site, byte, axis, true);
            const bool joins = koshi_ising_satisfied(&chain, byte, spins[other]) & (other != site) &
                               (random.word[axis] < chain.bond_threshold);
            bonds |= joins << axis;
        }
    return bonds;
}

/* A warp takes a row of the tile. The bonds that are joined here are left out of the stored ones. */
extern "C" __global__ void __launch_bounds__(KOSHI_ISING_BLOCK) ising_label_tiles(koshi_ising_launch launch) {
    constexpr int TILE = KOSHI_ISING_TILE, WARPS = KOSHI_ISING_BLOCK / 32;
    __shared__ int32_t parent[TILE * TILE];
    __shared__ unsigned joins_x[TILE], joins_y[TILE];
    const koshi_ising_chain &chain = launch.chains[blockIdx.y];
    const koshi_ising_lattice lattice = chain.lattice;
    const int64_t time = time_to_label(launch, chain);
    if (time < 0)
        return;
    const cluster_arrays global = arrays_of(launch, chain);
    const koshi_ising_stream stream = koshi_ising_stream_of(&chain, time, KOSHI_ISING_FOR_BONDS);
    const int lane = threadIdx.x % 32, width = lattice.size[0];
    const unsigned across = (width + TILE - 1) / TILE, tiles = across * ((lattice.rows + TILE - 1) / TILE);
    for (unsigned tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        const int first_x = tile % across * TILE, first_row = tile / across * TILE,
                  corner = first_row * width + first_x;
        const int columns = min(TILE, width - first_x), rows = min(TILE, static_cast<int>(lattice.rows) - first_row);
        for (int row = threadIdx.x / 32; row < rows; row += WARPS) {
            unsigned inner = 0;
            if (lane < columns) {
                const int32_t site = corner + row * width + lane;
                const unsigned byte = global.spins[site],
                               bonds = draw_bonds(chain, lattice, stream, global.spins, site, byte);
                inner =
                    bonds & ((lane + 1 < columns) | (row + 1 < rows && !(byte & KOSHI_ISING_FORWARD_EDGE << 1)) << 1);
                global.bonds[site] = bonds ^ inner;
            }
            const unsigned along_x = __ballot_sync(WHOLE_WARP, inner & 1),
                           along_y = __ballot_sync(WHOLE_WARP, inner & 2);
            parent[row * TILE + lane] = row * TILE + 32 - __clz(~along_x & ((1U << lane) - 1));
            if (lane == 0)
                joins_x[row] = along_x, joins_y[row] = along_y;
        }
        __syncthreads();
        /* A bond that closes a square of bonds joins nothing new. The others are shared out a few to a thread. */
        constexpr int PER_THREAD = TILE * TILE / KOSHI_ISING_BLOCK;
        const int row = threadIdx.x * PER_THREAD / TILE;
        if (row + 1 < rows) {
            const unsigned needed = joins_y[row] & ~((joins_y[row] & joins_x[row] & joins_x[row + 1]) << 1);
            for (unsigned own = needed & ((1U << PER_THREAD) - 1) << threadIdx.x * PER_THREAD % TILE; own;
                 own &= own - 1) {
                const int32_t site = row * TILE + __ffs(own) - 1;
                unite(parent, site, site + TILE);
            }
        }
        __syncthreads();
        for (int at = threadIdx.x / 32; at < rows && lane < columns; at += WARPS) {
            const int32_t root = find_root(parent, at * TILE + lane);
            global.parent[corner + at * width + lane] = corner + root / TILE * width + root % TILE;
        }
        __syncthreads();
    }
}

/* Calls `visit` with each site whose stored byte has one of `bits`, and with those of them that it has. */
template <class Visit>
KOSHI_ISING_INLINE void for_sites_with(const koshi_ising_lattice &lattice, const uint8_t *bonds, unsigned bits,
                                       Visit visit) {
    for (unsigned four = thread_in_chain(); 4 * four < lattice.sites; four += threads_in_chain())
        for (unsigned left = reinterpret_cast<const unsigned *>(bonds)[four] & bits * 0x01010101U; left;
             left &= left - 1)
            visit(4 * four + (__ffs(left) - 1) / 8, (__ffs(left) - 1) % 8);
}

extern "C" __global__ void __launch_bounds__(KOSHI_ISING_BLOCK) ising_join_tiles(koshi_ising_launch launch) {
    const koshi_ising_chain &chain = launch.chains[blockIdx.y];
    const cluster_arrays global = arrays_of(launch, chain);
    if (time_to_label(launch, chain) >= 0)
        for_sites_with(chain.lattice, global.bonds, KOSHI_ISING_JOINS, [&](int32_t site, int axis) {
            const int32_t other = koshi_ising_neighbour(&chain.lattice, site, global.spins[site], axis, true);
            unite(global.parent, global.parent[site], global.parent[other]);
        });
}

/* Threads that pin the same root all write the same byte. */
extern "C" __global__ void __launch_bounds__(KOSHI_ISING_BLOCK) ising_pin_clusters(koshi_ising_launch launch) {
    const koshi_ising_chain &chain = launch.chains[blockIdx.y];
    const cluster_arrays global = arrays_of(launch, chain);
    if (time_to_label(launch, chain) >= 0)
        for_sites_with(chain.lattice, global.bonds, KOSHI_ISING_PINS, [&](int32_t site, int) {
            uint8_t &root = global.bonds[find_root(global.parent, global.parent[site])];
            if (root & KOSHI_ISING_FLIPS)
                root &= ~KOSHI_ISING_FLIPS;
        });
}

extern "C" __global__ void __launch_bounds__(KOSHI_ISING_BLOCK) ising_flip_clusters(koshi_ising_launch launch) {
    const koshi_ising_chain &chain = launch.chains[blockIdx.y];
    const int64_t time = time_to_label(launch, chain);
    if (time < 0)
        return;
    const cluster_arrays global = arrays_of(launch, chain);
    const unsigned sites = static_cast<unsigned>(chain.lattice.sites);
    const bool wolff = chain.algorithm == KOSHI_ISING_WOLFF;
    const int32_t chosen = wolff ? find_root(global.parent, koshi_ising_wolff_seed(&chain, time)) : -1;
    int flipped = 0;
    for (unsigned four = thread_in_chain(); 4 * four < sites; four += threads_in_chain()) {
        const uint4 parents = reinterpret_cast<const uint4 *>(global.parent)[four];
        const unsigned parent[4] = {parents.x, parents.y, parents.z, parents.w};
        unsigned flips = 0;
        bool flip = false;
#pragma unroll
        for (unsigned k = 0; k < 4; k++) {
            if (4 * four + k >= sites)
                break;
            if (k == 0 || parent[k] != parent[k - 1]) {
                const int32_t root = find_root(global.parent, parent[k]);
                flip = wolff ? root == chosen : global.bonds[root] & KOSHI_ISING_FLIPS;
            }
            flips |= flip << 8 * k;
        }
        if (flips)
            reinterpret_cast<unsigned *>(global.spins)[four] ^= flips;
        flipped += __popc(flips);
    }
    if (wolff && (flipped = warp_sum(flipped)) && threadIdx.x % 32 == 0)
        atomicAdd(&launch.wolff[chain.index].labelled_size, static_cast<unsigned>(flipped));
}

/* Also ends a step of local updates on a large lattice of bytes. */
extern "C" __global__ void __launch_bounds__(KOSHI_ISING_BLOCK) ising_measure_sites(koshi_ising_launch launch) {
    const koshi_ising_chain &chain = launch.chains[blockIdx.y];
    const koshi_ising_lattice lattice = chain.lattice;
    const koshi_ising_wolff &state = launch.wolff[chain.index];
    const bool wolff = chain.algorithm == KOSHI_ISING_WOLFF;
    const int64_t step = wolff ? state.step - 1 : launch.clock->step + launch.offset;
    if (wolff ? state.phase == KOSHI_ISING_MEASURING : step < chain.steps)
        measure_sites(launch, chain, lattice, arrays_of(launch, chain).spins, step);
}

KOSHI_ISING_INLINE bool claim(uint8_t *spins, int32_t site) {
    const unsigned mark = static_cast<unsigned>(KOSHI_ISING_IN_CLUSTER) << 8 * (site & 3);
    return !(atomicOr(reinterpret_cast<unsigned *>(spins) + site / 4, mark) & mark);
}

/* Grows and flips one cluster, with a thread for each bond of the frontier. Returns its size, or 0 with the lattice
 * unchanged if it passes `limit`. */
KOSHI_ISING_INLINE int32_t flip_one_cluster(const koshi_ising_chain &chain, uint8_t *spins, int32_t *members,
                                            int64_t cluster, int32_t limit, int &frontiers) {
    __shared__ int32_t joined[3]; /* counts for three frontiers in turn, so that one barrier a frontier is enough */
    const koshi_ising_lattice &lattice = chain.lattice;
    const koshi_ising_stream stream = koshi_ising_stream_of(&chain, cluster, KOSHI_ISING_FOR_BONDS);
    const unsigned directions = max(1, 2 * lattice.dimensions), at_once = blockDim.x / directions;
    const unsigned place = threadIdx.x / directions, axis = threadIdx.x % directions / 2;
    const bool forward = threadIdx.x % directions % 2;
    const unsigned edge = (forward ? KOSHI_ISING_FORWARD_EDGE : KOSHI_ISING_BACKWARD_EDGE) << axis;
    const int32_t stride = forward ? lattice.stride[axis] : -lattice.stride[axis],
                  wrap = forward ? lattice.wrap[axis] : -lattice.wrap[axis];
    const uint32_t unlike = chain.antiferromagnetic, threshold = chain.bond_threshold;
    if (threadIdx.x == 0) {
        members[0] = koshi_ising_wolff_seed(&chain, cluster);
        claim(spins, members[0]);
        joined[0] = 0;
    }
    __syncthreads();
    int32_t begin = 0, size = 1;
    for (int turn = 0; begin < size && size <= limit; frontiers++) {
        const int next_turn = turn == 2 ? 0 : turn + 1;
        if (threadIdx.x == 0)
            joined[next_turn] = 0;
        for (int32_t member = begin + place; member < size && place < at_once; member += at_once) {
            const int32_t site = members[member];
            const unsigned byte = spins[site];
            const int32_t other = site + (byte & edge ? wrap : stride);
            if ((spins[other] & (KOSHI_ISING_UP | KOSHI_ISING_IN_CLUSTER)) != ((byte & KOSHI_ISING_UP) ^ unlike) ||
                other == site)
                continue;
            const koshi_philox_block random = koshi_ising_draw(&stream, forward ? site : other, 0);
            if ((axis == 0   ? random.word[0]
                 : axis == 1 ? random.word[1]
                             : random.word[2]) < threshold &&
                claim(spins, other))
                members[size + atomicAdd(&joined[turn], 1)] = other;
        }
        __syncthreads();
        begin = size;
        size += joined[turn];
        turn = next_turn;
    }
    const bool complete = begin == size;
    for (int32_t member = threadIdx.x; member < size; member += blockDim.x)
        spins[members[member]] ^= KOSHI_ISING_IN_CLUSTER | complete;
    __syncthreads();
    return complete ? size : 0;
}

/* Runs clusters until the batch ends, the launch has lasted long enough, or a large lattice needs the whole GPU. Every
 * thread keeps its own copy of the state. */
KOSHI_ISING_INLINE void run_clusters(const koshi_ising_launch &launch, const koshi_ising_chain &chain, uint8_t *spins,
                                     int32_t *members) {
    constexpr int MOST_FRONTIERS = 100000, SITES_PER_GROWN_SITE = 512, LEAST_LIMIT = 2048;
    const int32_t sites = static_cast<int32_t>(chain.lattice.sites);
    const bool large = sites > KOSHI_ISING_SMALL_WOLFF;
    /* Growing this far takes about as long as labelling everything. */
    const int32_t limit = large ? max(LEAST_LIMIT, sites / SITES_PER_GROWN_SITE) : sites;
    const int64_t end = end_of_batch(launch, chain);
    koshi_ising_wolff state = launch.wolff[chain.index];
    const bool step_ended =
        state.phase == KOSHI_ISING_LABELLING && koshi_ising_wolff_count(&chain, &state, state.labelled_size);
    state.phase = step_ended ? KOSHI_ISING_MEASURING : KOSHI_ISING_GROWING;
    state.labelled_size = 0;
    for (int frontiers = 0; state.phase == KOSHI_ISING_GROWING && state.step < end && frontiers < MOST_FRONTIERS;) {
        const int32_t size = flip_one_cluster(chain, spins, members, state.clusters, limit, frontiers);
        if (size == 0)
            state.phase = KOSHI_ISING_LABELLING;
        else if (!koshi_ising_wolff_count(&chain, &state, size))
            continue;
        else if (large)
            state.phase = KOSHI_ISING_MEASURING;
        else
            measure_sites(launch, chain, chain.lattice, spins, state.step - 1);
    }
    __syncthreads();
    if (threadIdx.x == 0)
        launch.wolff[chain.index] = state;
}

/* Many small chains are bound by latency, so more blocks at once are worth the spilled registers of measuring. */
extern "C" __global__ void __launch_bounds__(KOSHI_ISING_BLOCK, WOLFF_BLOCKS)
    ising_wolff_grow(koshi_ising_launch launch) {
#ifdef KOSHI_EMULATED_CUDA
    int32_t *near_members = reinterpret_cast<int32_t *>(emulator::dynamic_shared);
#else
    extern __shared__ int32_t near_members[];
#endif
    unsigned *near_spins = reinterpret_cast<unsigned *>(near_members + launch.shared_sites);
    const koshi_ising_chain &chain = launch.chains[blockIdx.y];
    const cluster_arrays global = arrays_of(launch, chain);
    if (chain.lattice.sites > launch.shared_sites) {
        run_clusters(launch, chain, global.spins, global.parent);
        return;
    }
    unsigned *far_spins = reinterpret_cast<unsigned *>(global.spins);
    for (unsigned four = threadIdx.x; 4 * four < chain.lattice.sites; four += blockDim.x)
        near_spins[four] = far_spins[four];
    __syncthreads();
    run_clusters(launch, chain, reinterpret_cast<uint8_t *>(near_spins), near_members);
    for (unsigned four = threadIdx.x; 4 * four < chain.lattice.sites; four += blockDim.x)
        far_spins[four] = near_spins[four];
}
