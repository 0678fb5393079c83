/* Sums over a block, and the measurement of a lattice of bytes. */
#ifndef KOSHI_KERNELS_ISING_CUDA_MEASURE_CUH
#define KOSHI_KERNELS_ISING_CUDA_MEASURE_CUH

#include "kernels/ising/cuda/launch.h"
#include "kernels/ising/sites.h"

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

/* A tree over each warp, then over the block, which adds once to the step's sample. The sums are integers, so their
 * order does not matter. All threads call this, with a barrier between two calls. */
KOSHI_ISING_INLINE void record(const koshi_ising_launch &launch, const koshi_ising_chain &chain, int64_t step,
                               int bond_sum, int ups, int64_t bond_sum_base) {
    __shared__ int warp_sums[2][32];
    bond_sum = warp_sum(bond_sum);
    ups = warp_sum(ups);
    if (threadIdx.x % 32 == 0) {
        warp_sums[0][threadIdx.x / 32] = bond_sum;
        warp_sums[1][threadIdx.x / 32] = ups;
    }
    __syncthreads();
    if (threadIdx.x >= 32)
        return;
    const bool has_warp = threadIdx.x < blockDim.x / 32;
    bond_sum = warp_sum(has_warp ? warp_sums[0][threadIdx.x] : 0);
    ups = warp_sum(has_warp ? warp_sums[1][threadIdx.x] : 0);
    if (threadIdx.x == 0) {
        koshi_ising_sample &sample = launch.samples[chain.index * launch.clock->count + step - launch.clock->first];
        add_to(&sample.bond_sum, bond_sum + (blockIdx.x == 0 ? bond_sum_base : 0));
        add_to(&sample.ups, ups);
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
    record(launch, chain, step, -2 * unlike, ups, lattice.bonds);
}

KOSHI_ISING_INLINE int64_t end_of_batch(const koshi_ising_launch &launch, const koshi_ising_chain &chain) {
    const int64_t end = launch.clock->first + launch.clock->count;
    return end < chain.steps ? end : chain.steps;
}

#endif
