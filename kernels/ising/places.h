/* Sites by their coordinates, in either way of storing spins. Shared by C and CUDA. */
#ifndef KOSHI_KERNELS_ISING_PLACES_H
#define KOSHI_KERNELS_ISING_PLACES_H

#include "kernels/ising/chain.h"

typedef struct {
    int32_t at[3];
} koshi_ising_place;

KOSHI_ISING_INLINE koshi_ising_place koshi_ising_place_of(const koshi_ising_lattice *lattice, int64_t site) {
    const int64_t row = site / lattice->size[0];
    const koshi_ising_place place = {
        {(int32_t)(site % lattice->size[0]), (int32_t)(row % lattice->size[1]), (int32_t)(row / lattice->size[1])}};
    return place;
}

KOSHI_ISING_INLINE uint32_t koshi_ising_row_of(const koshi_ising_lattice *lattice, koshi_ising_place place) {
    return (uint32_t)place.at[1] + (uint32_t)lattice->size[1] * (uint32_t)place.at[2];
}

KOSHI_ISING_INLINE int64_t koshi_ising_site_at(const koshi_ising_lattice *lattice, koshi_ising_place place) {
    return place.at[0] + (int64_t)lattice->size[0] * koshi_ising_row_of(lattice, place);
}

KOSHI_ISING_INLINE int koshi_ising_colour_at(koshi_ising_place place) {
    return (place.at[0] ^ place.at[1] ^ place.at[2]) & 1;
}

/* Of a packed lattice, from the start of its spins. */
KOSHI_ISING_INLINE uint32_t koshi_ising_word_at(const koshi_ising_lattice *lattice, koshi_ising_place place) {
    return KOSHI_ISING_GUARD_WORDS + (uint32_t)koshi_ising_colour_at(place) * (uint32_t)lattice->plane_words +
           koshi_ising_row_of(lattice, place) * lattice->row_words + (uint32_t)place.at[0] / 64;
}

KOSHI_ISING_INLINE unsigned koshi_ising_bit_at(koshi_ising_place place) {
    return (unsigned)place.at[0] / 2 % 32;
}

KOSHI_ISING_INLINE unsigned koshi_ising_spin_at(const koshi_ising_lattice *lattice, bool packed, const void *spins,
                                                koshi_ising_place place) {
    return (packed ? ((const uint32_t *)spins)[koshi_ising_word_at(lattice, place)] >> koshi_ising_bit_at(place)
                   : ((const uint8_t *)spins)[koshi_ising_site_at(lattice, place)]) &
           1;
}

/* To the neighbour along an axis, round the edge even if that is open. A helix carries into the next axis. */
KOSHI_ISING_INLINE void koshi_ising_walk(const koshi_ising_lattice *lattice, koshi_ising_place *place, int axis,
                                         bool forward) {
    bool carries = false;
    KOSHI_ISING_UNROLL
    for (int a = 0; a < 3; a++)
        if (a == axis || carries) {
            const int32_t last = lattice->size[a] - 1;
            const bool at_edge = place->at[a] == (forward ? last : 0);
            place->at[a] = at_edge ? last - place->at[a] : place->at[a] + (forward ? 1 : -1);
            carries = at_edge && lattice->boundary == KOSHI_ISING_HELICAL;
        }
}

#endif
