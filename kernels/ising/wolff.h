/* How Wolff clusters make up steps, for all back ends. */
#ifndef KOSHI_KERNELS_ISING_WOLFF_H
#define KOSHI_KERNELS_ISING_WOLFF_H

#include "kernels/ising/philox.h"

/* Starts as all zeros. */
typedef struct {
    int64_t step;
    int64_t clusters, flips;                 /* so far */
    int64_t step_clusters, step_flips;       /* when this step began */
    int64_t halfway_clusters, halfway_flips; /* halfway through the warm-up */
    int64_t clusters_per_step;               /* after the warm-up */
    int32_t phase;                           /* the GPU's own, as is the next */
    uint32_t labelled_size;
} koshi_ising_wolff;

KOSHI_ISING_INLINE int32_t koshi_ising_wolff_seed(const koshi_ising_chain *chain, int64_t cluster) {
    const koshi_ising_stream stream = koshi_ising_stream_of(chain, cluster, KOSHI_ISING_FOR_SEED);
    const koshi_philox_block random = koshi_ising_draw(&stream, 0, 0);
    const uint64_t sites = (uint64_t)chain->lattice.sites;
    return (int32_t)((random.word[0] * sites + (random.word[1] * sites >> 32)) >> 32);
}

/* Counts a flipped cluster, and says whether that ended a step. A warm-up step ends when as many spins have flipped as
 * the lattice has. Measuring at such times would favour ordered states, so later steps have a fixed number of clusters.
 * It is odd, because an even number of one-site clusters would keep the parity of the up spins for ever. */
KOSHI_ISING_INLINE bool koshi_ising_wolff_count(const koshi_ising_chain *chain, koshi_ising_wolff *state,
                                                int64_t size) {
    state->clusters++;
    state->flips += size;
    if (state->step < chain->warmup ? state->flips - state->step_flips < chain->lattice.sites
                                    : state->clusters - state->step_clusters < state->clusters_per_step)
        return false;
    state->step++;
    state->step_clusters = state->clusters;
    state->step_flips = state->flips;
    if (state->step == chain->warmup / 2) {
        state->halfway_clusters = state->clusters;
        state->halfway_flips = state->flips;
    }
    if (state->step == chain->warmup) {
        const double mean_size =
            (double)(state->flips - state->halfway_flips) / (double)(state->clusters - state->halfway_clusters);
        state->clusters_per_step = (int64_t)((double)chain->lattice.sites / mean_size) | 1;
    }
    return true;
}

#endif
