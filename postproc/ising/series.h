/* The measurements at one temperature, summed over short stretches of steps as they arrive, so that a run of any length
 * takes the same memory. Bins start one step long, and are joined in pairs whenever they are all full. So the sums
 * after some number of steps are the same however long the run is to be, and a finished run can be extended. */
#ifndef KOSHI_POSTPROC_ISING_SERIES_H
#define KOSHI_POSTPROC_ISING_SERIES_H

#include "common/archive.h"
#include "kernels/ising/plan.h"

/* Per spin: the energy, the magnetisation, its size, and the order: that size, or for an antiferromagnet the staggered
 * one. */
enum {
    KOSHI_ISING_SIGNAL_E,
    KOSHI_ISING_SIGNAL_M,
    KOSHI_ISING_SIGNAL_ABS_M,
    KOSHI_ISING_SIGNAL_ORDER,
    KOSHI_ISING_SIGNALS
};

/* Sums over steps, of each signal less its origin. */
typedef struct {
    double count;
    double sum[KOSHI_ISING_SIGNALS], square_sum[KOSHI_ISING_SIGNALS];
    double m4_sum, order4_sum;
    double mode_count, mode_sum; /* of the steps that measured the mode, and of its |sum of s exp(i k x)|^2 / N */
} koshi_ising_bin;

void koshi_ising_add_bin(koshi_ising_bin *total, const koshi_ising_bin *bin, double sign);

typedef struct {
    koshi_ising_setting setting;
    koshi_ising_lattice lattice;
    int replicas, mode_interval;
    int stage;                       /* of a schedule, from 1; else 0 */
    int64_t first_step;              /* of the run, at which the warm-up begins */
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

/* Of the whole lattice: the energy, and the sum of the spins, staggered for an antiferromagnet. */
static inline double koshi_ising_energy(const koshi_ising_series *series, const koshi_ising_sample *sample) {
    return -series->setting.coupling * (double)sample->bond_sum -
           series->setting.field * (double)(2 * sample->ups - series->lattice.sites);
}

static inline double koshi_ising_order_sum(const koshi_ising_series *series, const koshi_ising_sample *sample) {
    const int64_t sites = series->lattice.sites;
    return (double)(2 * sample->ups - (series->setting.coupling < 0 ? 4 * sample->odd_ups + sites % 2 : sites));
}

/* The origin, so many bins of each replica, and those of the warm-up. Release 1 stored neither the order nor the mode:
 * a ferromagnet's order is its |m|, and an antiferromagnet's is then NaN. */
void koshi_ising_transfer_bins(koshi_archive *archive, koshi_ising_series *series, int count, bool from_release_1);

/* The length of a bin once so many steps have been measured. */
int64_t koshi_ising_bin_steps_after(const koshi_ising_series *series, int64_t measured);

/* Takes the steps from `first` on, counted from the start of the warm-up, and ignores any past the end. Give each batch
 * to the first replica first. */
void koshi_ising_add_samples(koshi_ising_series *series, int replica, int64_t first, int count,
                             const koshi_ising_sample *samples);

/* The first replica's history, bin by bin from the start of the warm-up. */
typedef struct {
    double last_step; /* of the run, counted from 1 */
    double mean[KOSHI_ISING_SIGNALS];
} koshi_ising_moment;
koshi_ising_moment koshi_ising_history(const koshi_ising_series *series, int index);

#endif
