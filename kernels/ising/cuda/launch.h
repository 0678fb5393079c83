/* What the host hands to every Ising kernel. */
#ifndef KOSHI_KERNELS_ISING_CUDA_LAUNCH_H
#define KOSHI_KERNELS_ISING_CUDA_LAUNCH_H

#include "kernels/ising/wolff.h"

#ifdef __cplusplus
#define KOSHI_ON_DEVICE(type) type *
#else
#define KOSHI_ON_DEVICE(type) uint64_t
#endif

/* Kept on the device, so that one recorded graph of launches serves every step. */
typedef struct {
    int64_t step;         /* to which a launch adds its offset */
    int64_t first, count; /* the batch */
} koshi_ising_clock;

/* blockIdx.y picks the chain, and the blocks along x share its work, however many they are. */
typedef struct {
    KOSHI_ON_DEVICE(char) pool;
    KOSHI_ON_DEVICE(const koshi_ising_chain) chains; /* of this launch */
    KOSHI_ON_DEVICE(koshi_ising_wolff) wolff;        /* of the whole plan, as are the samples */
    KOSHI_ON_DEVICE(koshi_ising_sample) samples;
    KOSHI_ON_DEVICE(koshi_ising_clock) clock;
    KOSHI_ON_DEVICE(int64_t) sums; /* of correlations, for the chains of this launch */
    int32_t offset, colour, reach;
    int32_t shared_sites; /* Wolff lattices up to this size, a multiple of 4, run in shared memory at 5 bytes a site */
} koshi_ising_launch;

enum {
    KOSHI_ISING_BLOCK = 256,           /* the most threads in a block */
    KOSHI_ISING_RESIDENT_BLOCK = 512,  /* likewise, where one block has a whole chain */
    KOSHI_ISING_TILE = 32,             /* sites along each side of what one block labels */
    KOSHI_ISING_SMALL_WOLFF = 1 << 16, /* sites, up to which one block grows every cluster to its end */
};

/* koshi_ising_wolff.phase: what the launches after ising_wolff_grow have to do for a large lattice. */
enum { KOSHI_ISING_GROWING, KOSHI_ISING_LABELLING, KOSHI_ISING_MEASURING };

#endif
