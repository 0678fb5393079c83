#include "postproc/ising/series.h"

#include "common/numbers.h"

#include <math.h>

koshi_ising_series koshi_ising_make_series(const koshi_ising_setting *setting, int replicas) {
    enum { MOST_BINS = 1024, MOST_BINS_IN_ALL = 8192, FEWEST_BINS = 32, WARMUP_BINS = 256 };
    koshi_ising_series series = {
        .setting = *setting, .lattice = koshi_ising_make_lattice(setting), .replicas = replicas};
    series.bin_steps =
        koshi_divide_up(setting->steps, koshi_clamp(MOST_BINS_IN_ALL / replicas, FEWEST_BINS, MOST_BINS));
    series.bin_count = (int)koshi_divide_up(setting->steps, series.bin_steps);
    series.warmup_bin_steps = setting->warmup ? koshi_divide_up(setting->warmup, WARMUP_BINS) : 1;
    series.warmup_bin_count = (int)koshi_divide_up(setting->warmup, series.warmup_bin_steps);
    return series;
}

size_t koshi_ising_bin_bytes(const koshi_ising_series *series) {
    return ((size_t)series->replicas * series->bin_count + series->warmup_bin_count) * sizeof(koshi_ising_bin);
}

koshi_status koshi_ising_allocate_bins(koshi_arena *arena, koshi_ising_series *series) {
    KOSHI_NEED(series->bins = koshi_allocate(arena, koshi_ising_bin_bytes(series), 1));
    series->warmup_bins = series->bins + (size_t)series->replicas * series->bin_count;
    return KOSHI_OK;
}

static inline void read_signals(const koshi_ising_series *series, const koshi_ising_sample *sample,
                                double signal[KOSHI_ISING_SIGNALS]) {
    const double per_site = 1 / (double)series->lattice.sites;
    const double m = (double)(2 * sample->ups - series->lattice.sites) * per_site;
    signal[KOSHI_ISING_SIGNAL_E] =
        -series->setting.coupling * ((double)sample->bond_sum * per_site) - series->setting.field * m;
    signal[KOSHI_ISING_SIGNAL_M] = m;
    signal[KOSHI_ISING_SIGNAL_ABS_M] = fabs(m);
}

static void add_to_bin(const koshi_ising_series *series, const double *origin, const koshi_ising_sample *samples,
                       int64_t count, koshi_ising_bin *bin) {
    koshi_ising_bin sums = *bin;
    sums.count += (double)count;
    for (int64_t s = 0; s < count; s++) {
        double signal[KOSHI_ISING_SIGNALS];
        read_signals(series, &samples[s], signal);
#pragma GCC unroll 3
        for (int k = 0; k < KOSHI_ISING_SIGNALS; k++) {
            sums.sum[k] += signal[k] - origin[k];
            sums.square_sum[k] += (signal[k] - origin[k]) * (signal[k] - origin[k]);
        }
        const double m2 = signal[KOSHI_ISING_SIGNAL_M] * signal[KOSHI_ISING_SIGNAL_M];
        sums.m4_sum += m2 * m2;
    }
    *bin = sums;
}

static int64_t earlier(int64_t a, int64_t b) {
    return a < b ? a : b;
}

void koshi_ising_add_samples(koshi_ising_series *series, int replica, int64_t first, int count,
                             const koshi_ising_sample *samples) {
    static const double zero[KOSHI_ISING_SIGNALS];
    const int64_t warmup = series->setting.warmup, end = earlier(first + count, warmup + series->setting.steps);
    for (int64_t step = first, next; replica == 0 && step < earlier(end, warmup); step = next) {
        const int64_t bin = step / series->warmup_bin_steps;
        next = earlier(earlier(end, warmup), (bin + 1) * series->warmup_bin_steps);
        add_to_bin(series, zero, samples + (step - first), next - step, &series->warmup_bins[bin]);
    }
    for (int64_t step = first > warmup ? first : warmup, next; step < end; step = next) {
        const int64_t bin = (step - warmup) / series->bin_steps;
        next = earlier(end, warmup + (bin + 1) * series->bin_steps);
        if (replica == 0 && step == warmup)
            read_signals(series, samples + (step - first), series->origin);
        add_to_bin(series, series->origin, samples + (step - first), next - step,
                   &series->bins[(size_t)replica * series->bin_count + bin]);
    }
}

koshi_ising_moment koshi_ising_history(const koshi_ising_series *series, int index) {
    const int measured = index - series->warmup_bin_count;
    const koshi_ising_bin *bin = measured < 0 ? &series->warmup_bins[index] : &series->bins[measured];
    const int64_t start =
        measured < 0 ? index * series->warmup_bin_steps : series->setting.warmup + measured * series->bin_steps;
    koshi_ising_moment moment = {.last_step = (double)start + bin->count};
    for (int k = 0; k < KOSHI_ISING_SIGNALS; k++)
        moment.mean[k] = bin->sum[k] / bin->count + (measured < 0 ? 0 : series->origin[k]);
    return moment;
}
