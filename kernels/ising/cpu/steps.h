/* One step of one chain on the CPU, in a build for each vector width. */
#ifndef KOSHI_KERNELS_ISING_CPU_STEPS_H
#define KOSHI_KERNELS_ISING_CPU_STEPS_H

#include "common/parallel.h"
#include "common/simd.h"
#include "kernels/ising/wolff.h"

/* One thread's part in a chain. A team of more than one is a whole koshi_parallel team. */
typedef struct {
    const koshi_ising_chain *chain;
    char *pool;
    koshi_ising_wolff *wolff;
    int thread, team;
} koshi_ising_worker;

/* Returns this thread's part of the step's sample. The team has met since the lattice last changed. */
typedef koshi_ising_sample koshi_ising_step(const koshi_ising_worker *worker, int64_t step);
KOSHI_SIMD_DECLARE(koshi_ising_step, koshi_ising_step_packed);
KOSHI_SIMD_DECLARE(koshi_ising_step, koshi_ising_step_sites);
KOSHI_SIMD_DECLARE(koshi_ising_step, koshi_ising_step_swendsen_wang);
KOSHI_SIMD_DECLARE(koshi_ising_step, koshi_ising_step_wolff); /* for a team of one */

typedef void koshi_ising_axis_correlator(const koshi_ising_chain *chain, const char *pool, int axis, int reach,
                                         int64_t *sums);
KOSHI_SIMD_DECLARE(koshi_ising_axis_correlator, koshi_ising_correlate_axis);

static inline void koshi_ising_meet(const koshi_ising_worker *worker) {
    if (worker->team > 1)
        koshi_barrier();
}

/* Where part `part` of the team's parts of `count` things begins, at a multiple of `unit`. */
static inline int64_t koshi_ising_part_start(const koshi_ising_worker *worker, int part, int64_t count, int64_t unit) {
    const int64_t start = (count + unit - 1) / unit * part / worker->team * unit;
    return start < count ? start : count;
}

#endif
