/* The sums of koshi_ising_backend.correlate, for 64 sites in a line at a time. Shared by C and CUDA. Before including
 * this, define:
 *   void add_part(int64_t *total, int part)      on the GPU, all threads of a warp call it together, with one total */
#ifndef KOSHI_KERNELS_ISING_PAIRS_H
#define KOSHI_KERNELS_ISING_PAIRS_H

#include "kernels/ising/places.h"
#include "kernels/ising/whole.h"

/* The next `count` spins along an axis, up to 64, as bits. Leaves `place` after them. */
KOSHI_ISING_INLINE uint64_t koshi_ising_gather(const koshi_ising_lattice *lattice, bool packed, const void *spins,
                                               koshi_ising_place *place, int axis, int count) {
    uint64_t bits = 0;
    for (int k = 0; k < count && k < 64; k++) {
        bits |= (uint64_t)koshi_ising_spin_at(lattice, packed, spins, *place) << k;
        koshi_ising_walk(lattice, place, axis, true);
    }
    return bits;
}

KOSHI_ISING_INLINE uint64_t koshi_ising_lowest_bits(int count) {
    return count <= 0 ? 0 : count >= 64 ? ~(uint64_t)0 : ((uint64_t)1 << count) - 1;
}

/* For the sites from `start` on of one of the sites / size[axis] lines along an axis. A line past the last adds zeros.
 */
KOSHI_ISING_INLINE void koshi_ising_correlate_piece(const koshi_ising_chain *chain, const koshi_ising_lattice *lattice,
                                                    const void *spins, int axis, int64_t line, int32_t start, int reach,
                                                    int64_t *sums) {
    const int32_t length = lattice->size[axis], across = lattice->size[axis == 0];
    const int count = length - start < 64 ? length - start : 64, farthest = reach < length / 2 ? reach : length / 2;
    const bool is_real = line < lattice->sites / length;
    const int32_t u = is_real ? (int32_t)(line % across) : 0, v = is_real ? (int32_t)(line / across) : 0;
    koshi_ising_place place = {{axis == 0 ? start : u, axis == 1 ? start : axis == 0 ? u : v, axis == 2 ? start : v}};
    const uint64_t odd_sites = 0xaaaaaaaaaaaaaaaaULL >> koshi_ising_colour_at(place);
    const uint64_t own = koshi_ising_gather(lattice, chain->packed, spins, &place, axis, count + farthest);
    const uint64_t valid = is_real ? koshi_ising_lowest_bits(count) : 0;
    const uint64_t ordered = (chain->antiferromagnetic ? own ^ odd_sites : own) & valid;
    int64_t *slices = sums + koshi_ising_sums_before(lattice, reach, axis), *unlike = slices + length;
    for (int k = 0; k < count; k++)
        add_part(&slices[start + k], (int)(ordered >> k & 1));
    uint64_t near = 0, far = own;
    for (int distance = 0; distance <= farthest; distance++) {
        if (distance % 64 == 0) {
            near = far;
            far = koshi_ising_gather(lattice, chain->packed, spins, &place, axis, count + farthest - distance - 64);
        }
        const uint64_t others = near >> distance % 64 | far << 1 << (63 - distance % 64);
        const uint64_t inside =
            lattice->boundary == KOSHI_ISING_OPEN ? koshi_ising_lowest_bits(length - start - distance) : valid;
        add_part(&unlike[distance], KOSHI_ISING_COUNT_BITS((own ^ others) & valid & inside));
    }
}

#endif
