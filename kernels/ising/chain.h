/* One Markov chain as every back end sees it. Plain data, shared by C and CUDA. */
#ifndef KOSHI_KERNELS_ISING_CHAIN_H
#define KOSHI_KERNELS_ISING_CHAIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define KOSHI_ISING_INLINE static __device__ __forceinline__
#define KOSHI_ISING_UNROLL _Pragma("unroll")
#define KOSHI_ISING_COUNT_BITS __popcll
#else
#define KOSHI_ISING_INLINE static inline __attribute__((always_inline, unused))
#define KOSHI_ISING_UNROLL _Pragma("GCC unroll 10")
#define KOSHI_ISING_COUNT_BITS __builtin_popcountll
#endif

typedef enum { KOSHI_ISING_PERIODIC, KOSHI_ISING_OPEN, KOSHI_ISING_HELICAL } koshi_ising_boundary;

typedef enum {
    KOSHI_ISING_METROPOLIS,
    KOSHI_ISING_HEAT_BATH,
    KOSHI_ISING_WOLFF,
    KOSHI_ISING_SWENDSEN_WANG
} koshi_ising_algorithm;

/* Site (x, y, z) has the index x + Lx (y + Ly z), and lies in row y + Ly z. Spins are stored in one of two ways.
 *
 * Packed, for local updates: a plane of bits for each colour (x + y + z) mod 2, in
 * which the site is bit x / 2 of its row. Rows are whole words, and spare bits are zero. Four words that follow one
 * another in a plane are a group, which draws its random numbers together. Where those two colours do not cover the
 * lattice, it has seams (seams.h).
 *
 * Otherwise a byte a site, as sites.h describes. */
typedef struct {
    int32_t size[3];                  /* axes of length 1 have no bonds, and come last */
    int32_t dimensions, longest_axis; /* the last, of equals */
    koshi_ising_boundary boundary;
    bool has_two_colours;
    int64_t sites, bonds;
    int32_t stride[3], wrap[3]; /* bytes: from a site to the next along an axis, within and across the edge (0: none) */
    uint32_t rows, row_words, groups;
    uint64_t plane_words; /* from one plane to the other */
} koshi_ising_lattice;

/* Zero words before each plane and after the last, which vector loads may run into. */
enum { KOSHI_ISING_GUARD_WORDS = 64 };

/* A site's level is twice its unlike neighbours, plus the neighbours that it lacks at an open edge. With the spin it
 * fixes the cost of a flip: dE = 2 (J (2 dimensions - level) + h s). */
enum { KOSHI_ISING_LEVELS = 13, KOSHI_ISING_LEVEL_BITS = 4 };

/* A spin flips if its own uniform 32-bit number is below its threshold, or if the threshold is this. */
#define KOSHI_ISING_CERTAIN 0xffffffffU

/* A packed spin draws its number lazily. Its top bits come one from each of the first draws of its group, which settles
 * all but one spin in 128. The k-th spin of a word that still ties with its threshold takes the rest from draw
 * PLANES + k. */
enum { KOSHI_ISING_PLANES = 7 };
#define KOSHI_ISING_LOW_BITS (0xffffffffU >> KOSHI_ISING_PLANES)

/* Sites whose flip has one threshold short of certain, with every bit spread over a word for bit-sliced use. */
typedef struct __attribute__((aligned(16))) {
    uint32_t level[KOSHI_ISING_LEVEL_BITS];
    uint32_t top[KOSHI_ISING_PLANES], low; /* of the threshold */
    uint32_t spin, any_spin;
} koshi_ising_class;

/* Greedy colouring needs at most one colour more than a site has neighbours. */
enum { KOSHI_ISING_MAX_COLOURS = 7 };

/* exp(i k x) in units of 2^-KOSHI_ISING_PHASE_BITS, so that sums over sites are integers, and the same in any order. A
 * chain has one for each x along its longest axis; past MOST_PHASES they repeat. */
typedef struct {
    int32_t cosine, sine;
} koshi_ising_phase;
enum { KOSHI_ISING_PHASE_BITS = 24, KOSHI_ISING_MOST_PHASES = 1 << 16 };

typedef struct {
    koshi_ising_lattice lattice;
    koshi_ising_algorithm algorithm;
    bool packed;
    int32_t index; /* in the plan */
    int32_t slot;  /* the chain whose spins this one has, after exchanges */
    uint32_t key[2];
    int64_t warmup, steps; /* `steps` includes the warm-up */

    /* Byte offsets into the plan's pool. */
    uint64_t spins_at, phases_at;
    uint64_t order_at; /* local updates: the sites of bytes as int32_t, or the seam sites, colour by colour */
    uint64_t labels_at, bonds_at; /* cluster updates: an int32_t and a byte for each site */

    int32_t colours, colour_start[KOSHI_ISING_MAX_COLOURS + 1]; /* of those */
    int64_t bond_sum_base; /* packed: 2 dimensions for each site that the last pass updates */
    int32_t mode_interval; /* steps, a power of two */
    bool turns;            /* each step ends with the chance to reverse all spins */
    double turn_odds;      /* exp(-2 beta |h|) */

    uint32_t antiferromagnetic; /* 1 if unlike spins satisfy a bond, else 0 */
    uint32_t favoured_spin;     /* by the field: 1 for up, 0 for down */
    uint32_t bond_threshold;    /* a satisfied bond joins its sites below this */
    uint32_t pin_threshold;     /* of 31 bits: a spin along the field holds its cluster still below this */

    uint32_t threshold[2][KOSHI_ISING_LEVELS]; /* [down, up][level] */
    int32_t class_count;
    koshi_ising_class classes[2 * KOSHI_ISING_LEVELS];
} koshi_ising_chain;

/* What is measured after every step. */
typedef struct {
    int64_t bond_sum; /* of s s over the bonds */
    int64_t ups;
    int64_t odd_ups; /* those with x + y + z odd, of an antiferromagnet; else 0 */
    int64_t mode[2]; /* the sum of s exp(i k x), staggered for an antiferromagnet; 0 unless it was due */
} koshi_ising_sample;

/* The sums that give correlations hold, for each axis in turn: the up spins of each slice across it (for an
 * antiferromagnet, those that match the chequerboard), and then the unlike pairs at each distance from 0 to `reach`.
 * Distances past half the side are left at zero. This says where an axis begins. */
KOSHI_ISING_INLINE int64_t koshi_ising_sums_before(const koshi_ising_lattice *lattice, int reach, int axis) {
    int64_t count = 0;
    for (int earlier = 0; earlier < axis; earlier++)
        count += lattice->size[earlier] + reach + 1;
    return count;
}

#endif
