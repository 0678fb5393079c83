/* The measurements at one temperature, summed over short stretches of steps as they arrive, so that a run of any length
 * takes the same memory. Bins start one step long, and are joined in pairs whenever they are all full. So the sums
 * after some number of steps are the same however long the run is to be, and a finished run can be extended. */
#ifndef KOSHI_POSTPROC_ISING_SERIES_H
#define KOSHI_POSTPROC_ISING_SERIES_H

#include "kernels/ising/plan.h"

/* Per spin: the energy, the magnetisation and its size. */
enum { KOSHI_ISING_SIGNAL_E, KOSHI_ISING_SIGNAL_M, KOSHI_ISING_SIGNAL_ABS_M, KOSHI_ISING_SIGNALS };

/* Sums over steps, of each signal less its origin. */
typedef struct {
    double count;
    double sum[KOSHI_ISING_SIGNALS], square_sum[KOSHI_ISING_SIGNALS];
    double m4_sum;
} koshi_ising_bin;

void koshi_ising_add_bin(koshi_ising_bin *total, const koshi_ising_bin *bin, double sign);

typedef struct {
    koshi_ising_setting setting;
    koshi_ising_lattice lattice;
    int replicas;
    int bin_count, warmup_bin_count; /* of one replica; the last may be short */
    int64_t bin_steps, warmup_bin_steps;
    int bin_room;                       /* for each replica */
    double origin[KOSHI_ISING_SIGNALS]; /* the first measurement, so that small variances survive rounding */
    koshi_ising_bin *bins;              /* [replica][bin_room] */
    koshi_ising_bin *warmup_bins;       /* of the first replica, with origins of zero; they follow `bins` in memory */
} koshi_ising_series;

/* Sets all but the bins, for which koshi_ising_allocate_bins follows. */
koshi_ising_series koshi_ising_make_series(const koshi_ising_setting *setting, int replicas);
size_t koshi_ising_bin_bytes(const koshi_ising_series *series);
koshi_status koshi_ising_allocate_bins(koshi_arena *arena, koshi_ising_series *series);

static inline koshi_ising_bin *koshi_ising_bins_of(const koshi_ising_series *series, int replica) {
    return series->bins + (size_t)replica * series->bin_room;
}

/* The length of a bin once so many steps have been measured. */
int64_t koshi_ising_bin_steps_after(const koshi_ising_series *series, int64_t measured);

/* Takes the steps from `first` on, counted from the start of the warm-up, and ignores any past the end. Give each batch
 * to the first replica first. */
void koshi_ising_add_samples(koshi_ising_series *series, int replica, int64_t first, int count,
                             const koshi_ising_sample *samples);

/* The first replica's history, bin by bin from the start of the warm-up. */
typedef struct {
    double last_step; /* counted from 1 */
    double mean[KOSHI_ISING_SIGNALS];
} koshi_ising_moment;
koshi_ising_moment koshi_ising_history(const koshi_ising_series *series, int index);

#endif
