/* Packed lattices that two colours do not cover: periodic ones with an odd side, and most helices. Some bonds across
 * their edges join two sites of one plane. A site whose forward bond does so is a seam site. The passes over the planes
 * leave those alone, and between the two passes they are updated one by one, from a list, in colours of their own. */
#ifndef KOSHI_KERNELS_ISING_SEAMS_H
#define KOSHI_KERNELS_ISING_SEAMS_H

#include "kernels/ising/philox.h"

typedef struct {
    int64_t site;
    uint32_t word[7]; /* where its neighbours are, and last the site itself, from the start of the chain's spins */
    uint8_t bit[7];
    uint8_t settled; /* a bit for each neighbour that is updated earlier in the step: this site measures that bond */
} koshi_ising_seam_site;

enum { KOSHI_ISING_SEAM_SELF = 6, KOSHI_ISING_FOR_SEAMS = 2 /* the purpose of their first colour */ };

/* Whether the site flips. Adds its settled bonds, as they will then be, to `bond_sum`. */
KOSHI_ISING_INLINE bool koshi_ising_seam_flips(const koshi_ising_chain *chain, int dimensions, const uint32_t *words,
                                               const koshi_ising_seam_site *site, uint32_t random, int *bond_sum) {
    const unsigned spin = words[site->word[KOSHI_ISING_SEAM_SELF]] >> site->bit[KOSHI_ISING_SEAM_SELF] & 1;
    unsigned unlike = 0; /* a bit for each neighbour */
    KOSHI_ISING_UNROLL
    for (int n = 5; n >= 0; n--)
        if (n < 2 * dimensions)
            unlike = 2 * unlike + (words[site->word[n]] >> site->bit[n] & 1);
    unlike ^= ((1U << 2 * dimensions) - 1) & -spin;
    const uint32_t limit = chain->threshold[spin][2 * KOSHI_ISING_COUNT_BITS(unlike)];
    const bool flips = (random < limit) | (limit == KOSHI_ISING_CERTAIN);
    *bond_sum +=
        KOSHI_ISING_COUNT_BITS(site->settled) - 2 * KOSHI_ISING_COUNT_BITS((unlike ^ -(unsigned)flips) & site->settled);
    return flips;
}

#endif
