/* Sums over a block, and the measurement of a lattice of bytes. */
#ifndef KOSHI_KERNELS_ISING_CUDA_MEASURE_CUH
#define KOSHI_KERNELS_ISING_CUDA_MEASURE_CUH

#include "kernels/ising/cuda/launch.h"
#include "kernels/ising/sites.h"
#include "kernels/ising/whole.h"

constexpr unsigned WHOLE_WARP = ~0U;

KOSHI_ISING_INLINE unsigned thread_in_chain() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

KOSHI_ISING_INLINE unsigned threads_in_chain() {
    return gridDim.x * blockDim.x;
}

KOSHI_ISING_INLINE int warp_sum(int value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(WHOLE_WARP, value);
#else
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(WHOLE_WARP, value, distance);
    return value;
#endif
}

KOSHI_ISING_INLINE void add_to(int64_t *total, int64_t part) {
    atomicAdd(reinterpret_cast<unsigned long long *>(total), static_cast<unsigned long long>(part));
}

KOSHI_ISING_INLINE koshi_ising_sample &sample_of(const koshi_ising_launch &launch, const koshi_ising_chain &chain,
                                                 int64_t step) {
    return launch.samples[chain.index * launch.clock->count + step - launch.clock->first];
}

KOSHI_ISING_INLINE const koshi_ising_phase *phases_of(const koshi_ising_launch &launch,
                                                      const koshi_ising_chain &chain) {
    return reinterpret_cast<const koshi_ising_phase *>(launch.pool + chain.phases_at);
}

/* All threads of a warp call this. */
KOSHI_ISING_INLINE void record_mode(koshi_ising_sample &sample, const int64_t mode[2]) {
#pragma unroll
    for (int part = 0; part < 2; part++) {
        long long sum = mode[part];
        for (int distance = 16; distance > 0; distance /= 2)
            sum += __shfl_xor_sync(WHOLE_WARP, sum, distance);
        if (threadIdx.x % 32 == 0 && sum != 0)
            add_to(&sample.mode[part], sum);
    }
}

/* A tree over each warp, then over the block, which adds once to the step's sample. The sums are integers, so their
 * order does not matter. All threads call this, with a barrier between two calls. */
KOSHI_ISING_INLINE void record(const koshi_ising_launch &launch, const koshi_ising_chain &chain, int64_t step,
                               int bond_sum, int ups, int odd_ups, int64_t bond_sum_base) {
    __shared__ int warp_sums[3][32];
    const bool staggered = chain.antiferromagnetic;
    bond_sum = warp_sum(bond_sum);
    ups = warp_sum(ups);
    if (staggered)
        odd_ups = warp_sum(odd_ups);
    if (threadIdx.x % 32 == 0) {
        warp_sums[0][threadIdx.x / 32] = bond_sum;
        warp_sums[1][threadIdx.x / 32] = ups;
        warp_sums[2][threadIdx.x / 32] = odd_ups;
    }
    __syncthreads();
    if (threadIdx.x >= 32)
        return;
    const bool has_warp = threadIdx.x < blockDim.x / 32;
    bond_sum = warp_sum(has_warp ? warp_sums[0][threadIdx.x] : 0);
    ups = warp_sum(has_warp ? warp_sums[1][threadIdx.x] : 0);
    if (staggered)
        odd_ups = warp_sum(has_warp ? warp_sums[2][threadIdx.x] : 0);
    if (threadIdx.x == 0) {
        koshi_ising_sample &sample = sample_of(launch, chain, step);
        add_to(&sample.bond_sum, bond_sum + (blockIdx.x == 0 ? bond_sum_base : 0));
        add_to(&sample.ups, ups);
        if (staggered)
            add_to(&sample.odd_ups, odd_ups);
    }
}

KOSHI_ISING_INLINE void measure_sites(const koshi_ising_launch &launch, const koshi_ising_chain &chain,
                                      const koshi_ising_lattice &lattice, const uint8_t *spins, int64_t step) {
    int unlike = 0, ups = 0;
#pragma unroll 4
    for (unsigned site = thread_in_chain(); site < static_cast<unsigned>(lattice.sites); site += threads_in_chain()) {
        const unsigned byte = spins[site];
        ups += byte & KOSHI_ISING_UP;
#pragma unroll
        for (int axis = 0; axis < 3; axis++)
            if (axis < lattice.dimensions)
                unlike += (byte ^ spins[koshi_ising_neighbour(&lattice, site, byte, axis, true)]) & KOSHI_ISING_UP;
    }
    constexpr unsigned STRETCH = 8;
    const bool with_mode = koshi_ising_mode_is_due(&chain, step);
    koshi_ising_sample own = {};
    for (unsigned first = STRETCH * thread_in_chain(); (with_mode || chain.antiferromagnetic) && first < lattice.sites;
         first += STRETCH * threads_in_chain())
        koshi_ising_survey_bytes(&chain, &lattice, spins, phases_of(launch, chain), first, STRETCH, with_mode, &own);
    if (with_mode)
        record_mode(sample_of(launch, chain, step), own.mode);
    record(launch, chain, step, -2 * unlike, ups, static_cast<int>(own.odd_ups), lattice.bonds);
}

KOSHI_ISING_INLINE int64_t end_of_batch(const koshi_ising_launch &launch, const koshi_ising_chain &chain) {
    const int64_t end = launch.clock->first + launch.clock->count;
    return end < chain.steps ? end : chain.steps;
}

#endif
