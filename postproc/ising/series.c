#include "postproc/ising/series.h"

#include "common/numbers.h"

#include <math.h>
#include <string.h>

int64_t koshi_ising_bin_steps_after(const koshi_ising_series *series, int64_t measured) {
    int64_t steps = 1;
    while (steps * series->bin_room < measured)
        steps *= 2;
    return steps;
}

koshi_ising_series koshi_ising_make_series(const koshi_ising_setting *setting, int replicas) {
    enum { MOST_PAIRS = 512, MOST_PAIRS_IN_ALL = 4096, FEWEST_PAIRS = 16, WARMUP_BINS = 256 };
    koshi_ising_series series = {.setting = *setting,
                                 .lattice = koshi_ising_make_lattice(setting),
                                 .replicas = replicas,
                                 .mode_interval = koshi_ising_mode_interval(setting)};
    const int room = 2 * koshi_clamp((int)koshi_divide_up(MOST_PAIRS_IN_ALL, replicas), FEWEST_PAIRS, MOST_PAIRS);
    series.bin_room = setting->steps < room ? (int)setting->steps : room;
    series.bin_steps = koshi_ising_bin_steps_after(&series, setting->steps);
    series.bin_count = (int)koshi_divide_up(setting->steps, series.bin_steps);
    series.warmup_bin_steps = setting->warmup ? koshi_divide_up(setting->warmup, WARMUP_BINS) : 1;
    series.warmup_bin_count = (int)koshi_divide_up(setting->warmup, series.warmup_bin_steps);
    return series;
}

size_t koshi_ising_bin_bytes(const koshi_ising_series *series) {
    return ((size_t)series->replicas * series->bin_room + series->warmup_bin_count) * sizeof(koshi_ising_bin);
}

koshi_status koshi_ising_allocate_bins(koshi_arena *arena, koshi_ising_series *series) {
    KOSHI_NEED(series->bins = koshi_allocate(arena, koshi_ising_bin_bytes(series), 1));
    series->warmup_bins = koshi_ising_bins_of(series, series->replicas);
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
    signal[KOSHI_ISING_SIGNAL_ORDER] = fabs(koshi_ising_order_sum(series, sample) * per_site);
}

/* `first` counts from the start of the warm-up. */
static void add_to_bin(const koshi_ising_series *series, const double *origin, const koshi_ising_sample *samples,
                       int64_t first, int64_t count, koshi_ising_bin *bin) {
    const double mode_scale = ldexp(1 / (double)series->lattice.sites, -2 * KOSHI_ISING_PHASE_BITS);
    koshi_ising_bin sums = *bin;
    sums.count += (double)count;
    for (int64_t s = 0; s < count; s++) {
        double signal[KOSHI_ISING_SIGNALS];
        read_signals(series, &samples[s], signal);
#pragma GCC unroll 4
        for (int k = 0; k < KOSHI_ISING_SIGNALS; k++) {
            sums.sum[k] += signal[k] - origin[k];
            sums.square_sum[k] += (signal[k] - origin[k]) * (signal[k] - origin[k]);
        }
        const double m2 = signal[KOSHI_ISING_SIGNAL_M] * signal[KOSHI_ISING_SIGNAL_M];
        const double order2 = signal[KOSHI_ISING_SIGNAL_ORDER] * signal[KOSHI_ISING_SIGNAL_ORDER];
        sums.m4_sum += m2 * m2;
        sums.order4_sum += order2 * order2;
        if (((series->first_step + first + s) & (series->mode_interval - 1)) == 0) {
            const double real = (double)samples[s].mode[0], imaginary = (double)samples[s].mode[1];
            sums.mode_count++;
            sums.mode_sum += (real * real + imaginary * imaginary) * mode_scale;
        }
    }
    *bin = sums;
}

void koshi_ising_add_bin(koshi_ising_bin *total, const koshi_ising_bin *bin, double sign) {
    total->count += sign * bin->count;
    for (int k = 0; k < KOSHI_ISING_SIGNALS; k++) {
        total->sum[k] += sign * bin->sum[k];
        total->square_sum[k] += sign * bin->square_sum[k];
    }
    total->m4_sum += sign * bin->m4_sum;
    total->order4_sum += sign * bin->order4_sum;
    total->mode_count += sign * bin->mode_count;
    total->mode_sum += sign * bin->mode_sum;
}

static void read_release_1_signals(koshi_archive *archive, double *signals, bool has_order) {
    koshi_archive_bytes(archive, signals, KOSHI_ISING_SIGNAL_ORDER * sizeof *signals);
    signals[KOSHI_ISING_SIGNAL_ORDER] = has_order ? signals[KOSHI_ISING_SIGNAL_ABS_M] : NAN;
}

static void read_release_1_bins(koshi_archive *archive, koshi_ising_bin *bins, int count, bool has_order) {
    for (koshi_ising_bin *bin = bins; bin < bins + count; bin++) {
        *bin = (koshi_ising_bin){0};
        KOSHI_ARCHIVE(archive, bin->count);
        read_release_1_signals(archive, bin->sum, has_order || bin->count == 0);
        read_release_1_signals(archive, bin->square_sum, has_order || bin->count == 0);
        KOSHI_ARCHIVE(archive, bin->m4_sum);
        bin->order4_sum = has_order || bin->count == 0 ? bin->m4_sum : NAN;
    }
}

void koshi_ising_transfer_bins(koshi_archive *archive, koshi_ising_series *series, int count, bool from_release_1) {
    const bool has_order = series->setting.coupling >= 0;
    if (from_release_1)
        read_release_1_signals(archive, series->origin, has_order);
    else
        KOSHI_ARCHIVE(archive, series->origin);
    for (int replica = 0; replica <= series->replicas; replica++) { /* the last is the warm-up */
        const int own = replica < series->replicas ? count : series->warmup_bin_count;
        if (from_release_1)
            read_release_1_bins(archive, koshi_ising_bins_of(series, replica), own, has_order);
        else
            koshi_archive_bytes(archive, koshi_ising_bins_of(series, replica), (size_t)own * sizeof(koshi_ising_bin));
    }
}

static void join_pairs(koshi_ising_bin *bins, int count) {
    for (int b = 0; b < count / 2; b++) {
        bins[b] = bins[2 * b];
        koshi_ising_add_bin(&bins[b], &bins[2 * b + 1], 1);
    }
    memset(bins + count / 2, 0, (size_t)(count / 2) * sizeof *bins);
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
        add_to_bin(series, zero, samples + (step - first), step, next - step, &series->warmup_bins[bin]);
    }
    for (int64_t step = first > warmup ? first : warmup, next; step < end; step = next) {
        const int64_t measured = step - warmup, bin_steps = koshi_ising_bin_steps_after(series, measured + 1);
        const int64_t bin = measured / bin_steps;
        next = earlier(end, warmup + (bin + 1) * bin_steps);
        if (bin_steps > 1 && measured == series->bin_room / 2 * bin_steps)
            join_pairs(koshi_ising_bins_of(series, replica), series->bin_room);
        if (replica == 0 && step == warmup)
            read_signals(series, samples + (step - first), series->origin);
        add_to_bin(series, series->origin, samples + (step - first), step, next - step,
                   &koshi_ising_bins_of(series, replica)[bin]);
    }
}

koshi_ising_moment koshi_ising_history(const koshi_ising_series *series, int index) {
    const int measured = index - series->warmup_bin_count;
    const koshi_ising_bin *bin = measured < 0 ? &series->warmup_bins[index] : &series->bins[measured];
    const int64_t start =
        measured < 0 ? index * series->warmup_bin_steps : series->setting.warmup + measured * series->bin_steps;
    koshi_ising_moment moment = {.last_step = (double)(series->first_step + start) + bin->count};
    for (int k = 0; k < KOSHI_ISING_SIGNALS; k++)
        moment.mean[k] = bin->sum[k] / bin->count + (measured < 0 ? 0 : series->origin[k]);
    return moment;
}
