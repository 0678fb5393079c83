/* Lattices of a byte a site, for cluster updates and for local updates that two colours do not cover. The byte holds
 * the spin and says which of the site's bonds cross an edge, so finding a neighbour takes no division. */
#ifndef KOSHI_KERNELS_ISING_SITES_H
#define KOSHI_KERNELS_ISING_SITES_H

#include "kernels/ising/philox.h"

enum {
    KOSHI_ISING_UP = 1,
    KOSHI_ISING_FORWARD_EDGE = 2,   /* shifted left by the axis */
    KOSHI_ISING_BACKWARD_EDGE = 16, /* likewise */
    KOSHI_ISING_IN_CLUSTER = 128    /* only while a Wolff cluster grows */
};

/* The site itself where an open edge leaves it no neighbour. */
KOSHI_ISING_INLINE int32_t koshi_ising_neighbour(const koshi_ising_lattice *lattice, int32_t site, unsigned byte,
                                                 int axis, bool forward) {
    const bool at_edge = byte & (forward ? KOSHI_ISING_FORWARD_EDGE : KOSHI_ISING_BACKWARD_EDGE) << axis;
    const int32_t distance = at_edge ? lattice->wrap[axis] : lattice->stride[axis];
    return forward ? site + distance : site - distance;
}

KOSHI_ISING_INLINE void koshi_ising_update_site(const koshi_ising_lattice *lattice,
                                                const uint32_t threshold[2][KOSHI_ISING_LEVELS], uint8_t *spins,
                                                int32_t site, uint32_t random) {
    const unsigned byte = spins[site];
    unsigned level = 0;
    if (byte <= KOSHI_ISING_UP) { /* no edge is near; an axis that the lattice lacks has a stride of zero */
        KOSHI_ISING_UNROLL
        for (int axis = 0; axis < 3; axis++)
            if (axis < 2 || lattice->dimensions > 2)
                level += 2 * (((byte ^ spins[site + lattice->stride[axis]]) & 1) +
                              ((byte ^ spins[site - lattice->stride[axis]]) & 1));
    } else {
        KOSHI_ISING_UNROLL
        for (int direction = 0; direction < 6; direction++)
            if (direction / 2 < lattice->dimensions) {
                const int32_t other = koshi_ising_neighbour(lattice, site, byte, direction / 2, direction % 2);
                level += 2 * ((byte ^ spins[other]) & KOSHI_ISING_UP) + (other == site);
            }
    }
    const uint32_t limit = threshold[byte & KOSHI_ISING_UP][level];
    spins[site] = (uint8_t)(byte ^ ((random < limit) | (limit == KOSHI_ISING_CERTAIN)));
}

/* A cluster update draws once for each site. Words 0 to 2 decide its forward bonds, and word 3 the rest. The outcome
 * is a byte with a bit for each axis whose bond joins, and these. */
enum {
    KOSHI_ISING_JOINS = 7,
    KOSHI_ISING_FLIPS = 8, /* in Swendsen-Wang, the lowest site of a cluster decides for all */
    KOSHI_ISING_PINS = 16  /* a bond to the field, which holds the cluster still */
};

KOSHI_ISING_INLINE unsigned koshi_ising_fate(const koshi_ising_chain *chain, unsigned byte, uint32_t random) {
    const bool pins = ((byte & KOSHI_ISING_UP) == chain->favoured_spin) & (random >> 1 < chain->pin_threshold);
    return (random & 1) * KOSHI_ISING_FLIPS | pins * KOSHI_ISING_PINS;
}

KOSHI_ISING_INLINE bool koshi_ising_satisfied(const koshi_ising_chain *chain, unsigned byte, unsigned other_byte) {
    return ((byte ^ other_byte) & KOSHI_ISING_UP) == chain->antiferromagnetic;
}

#endif
