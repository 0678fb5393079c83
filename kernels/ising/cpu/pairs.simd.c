/* Correlations on the CPU. It is built for each instruction set for the sake of counting bits. */
#include "kernels/ising/cpu/steps.h"

KOSHI_ISING_INLINE void add_part(int64_t *total, int part) {
    *total += part;
}

#include "kernels/ising/pairs.h"

void KOSHI_SIMD_NAME(koshi_ising_correlate_axis)(const koshi_ising_chain *chain, const char *pool, int axis, int reach,
                                                 int64_t *sums) {
    const koshi_ising_lattice lattice = chain->lattice;
    for (int32_t start = 0; start < lattice.size[axis]; start += 64)
        for (int64_t line = 0; line < lattice.sites / lattice.size[axis]; line++)
            koshi_ising_correlate_piece(chain, &lattice, pool + chain->spins_at, axis, line, start, reach, sums);
}
