#include "postproc/ising/estimates.h"

#include "common/numbers.h"

#include <math.h>

enum { FEWEST_BLOCKS = 16, MOST_BLOCKS = 128 };

/* Bins `begin` to `end` of every replica. */
static koshi_ising_bin sum_bins(const koshi_ising_series *series, int begin, int end) {
    koshi_ising_bin total = {0};
    for (int replica = 0; replica < series->replicas; replica++)
        for (int b = begin; b < end; b++)
            koshi_ising_add_bin(&total, &koshi_ising_bins_of(series, replica)[b], 1);
    return total;
}

static double mean_of(const koshi_ising_bin *bin, int signal) {
    return bin->sum[signal] / bin->count;
}

static double variance_of(const koshi_ising_bin *bin, int signal) {
    const double variance = bin->square_sum[signal] / bin->count - mean_of(bin, signal) * mean_of(bin, signal);
    return variance < 0 ? 0 : variance;
}

void koshi_ising_derive_order(double beta_sites, double mean, double variance, double fourth, double *value) {
    const double square = variance + mean * mean;
    value[KOSHI_ISING_ORDER] = mean;
    value[KOSHI_ISING_ORDER_CHI] = beta_sites * variance;
    value[KOSHI_ISING_ORDER_BINDER] = 1 - fourth / (3 * square * square);
    value[KOSHI_ISING_ORDER2] = square;
}

/* The square of the second-moment length, from S(k) = S(0) / (1 + (2 xi sin(k / 2))^2). */
static double squared_length(const koshi_ising_series *series, double at_zero, double at_k) {
    return (at_zero / at_k - 1) / pow(2 * sin(koshi_ising_wavenumber(&series->setting, &series->lattice) / 2), 2);
}

/* It is the square whose noise is Gaussian, and may make it negative. The root gets the error with which three errors
 * below it are the same on both scales. */
static void take_root(double *value, double *error) {
    const double root = sqrt(fmax(*value, 0)), lowest = sqrt(fmax(*value - 3 * *error, 0));
    const bool is_known = isfinite(*value + *error);
    *error = !is_known ? NAN : *value > *error ? *error / (root + lowest) : sqrt(*error);
    *value = is_known ? root : NAN;
}

/* In place of xi, this gives its square. */
static void derive(const koshi_ising_series *series, const koshi_ising_bin *sums, double *value) {
    const double beta = series->setting.beta, sites = (double)series->lattice.sites, *origin = series->origin;
    const double abs_m = origin[KOSHI_ISING_SIGNAL_ABS_M] + mean_of(sums, KOSHI_ISING_SIGNAL_ABS_M);
    const double m2 = variance_of(sums, KOSHI_ISING_SIGNAL_ABS_M) + abs_m * abs_m, m4 = sums->m4_sum / sums->count;
    value[KOSHI_ISING_E] = origin[KOSHI_ISING_SIGNAL_E] + mean_of(sums, KOSHI_ISING_SIGNAL_E);
    value[KOSHI_ISING_ABS_M] = abs_m;
    value[KOSHI_ISING_C] = beta * (beta * variance_of(sums, KOSHI_ISING_SIGNAL_E)) * sites;
    value[KOSHI_ISING_CHI] = beta * sites * variance_of(sums, KOSHI_ISING_SIGNAL_ABS_M);
    value[KOSHI_ISING_BINDER] = 1 - m4 / (3 * m2 * m2);
    /* Without a field m vanishes by symmetry, though a local update may never reverse the lattice to show it. Under a
     * schedule, what it remembers is the point. */
    const bool is_symmetric = series->setting.field == 0 && !series->stage;
    const double m_variance = is_symmetric ? m2 : variance_of(sums, KOSHI_ISING_SIGNAL_M);
    value[KOSHI_ISING_M] = is_symmetric ? 0 : origin[KOSHI_ISING_SIGNAL_M] + mean_of(sums, KOSHI_ISING_SIGNAL_M);
    value[KOSHI_ISING_M2] = m2;
    value[KOSHI_ISING_M4] = m4;
    value[KOSHI_ISING_CHI_CONNECTED] = beta * sites * m_variance;
    koshi_ising_derive_order(beta * sites, origin[KOSHI_ISING_SIGNAL_ORDER] + mean_of(sums, KOSHI_ISING_SIGNAL_ORDER),
                             variance_of(sums, KOSHI_ISING_SIGNAL_ORDER), sums->order4_sum / sums->count, value);
    const bool is_polarised = series->setting.field != 0 && series->setting.coupling >= 0;
    value[KOSHI_ISING_XI] = squared_length(series, sites * (is_polarised ? m_variance : value[KOSHI_ISING_ORDER2]),
                                           sums->mode_count > 0 ? sums->mode_sum / sums->mode_count : NAN);
}

/* The variance of a mean of n steps is 2 tau variance / n. That holds for the bins' means too, so their autocovariances
 * give tau, whether a bin is shorter or longer than it. The sum stops at eight times the correlation that it has found
 * (Sokal's window). Deviations are from the mean of all replicas, so replicas that disagree show as a long time. Bins
 * before `begin` are left out. */
static double autocorrelation_time(const koshi_ising_series *series, int signal, int begin) {
    enum { WINDOW = 8, SHORTEST_WINDOW_STEPS = 6 };
    const int end = (int)(series->setting.steps / series->bin_steps);
    const koshi_ising_bin total = sum_bins(series, begin, end);
    if (end - begin < 2 || !(variance_of(&total, signal) > 0))
        return NAN;
    const double mean = mean_of(&total, signal) * (double)series->bin_steps;
    double sum = 0, at_no_lag = 0;
    for (int lag = 0; lag <= (end - begin) / 2 && ((lag - 1) * series->bin_steps < SHORTEST_WINDOW_STEPS ||
                                                   (lag - 1) * at_no_lag < WINDOW * (sum - at_no_lag / 2));
         lag++) {
        double covariance = 0;
        for (int replica = 0; replica < series->replicas; replica++) {
            const koshi_ising_bin *bins = koshi_ising_bins_of(series, replica);
            for (int b = begin; b + lag < end; b++)
                covariance += (bins[b].sum[signal] - mean) * (bins[b + lag].sum[signal] - mean);
        }
        covariance /= (double)series->replicas * (end - begin - lag);
        at_no_lag = lag == 0 ? covariance : at_no_lag;
        sum += lag == 0 ? covariance / 2 : covariance;
    }
    return fmax(sum, 0) / (double)series->bin_steps / variance_of(&total, signal);
}

/* Compares ever shorter beginnings of the run with its second half, which also supplies the yardstick. A beginning is
 * never so short that its mean is far from Gaussian. */
static double drift_of(const koshi_ising_series *series, int signal) {
    enum { FEWEST_STEPS = 20, FEWEST_TAUS = 40, SHRINK = 4 };
    const int half = series->bin_count / 2;
    const koshi_ising_bin late = sum_bins(series, half, series->bin_count);
    const double tau = fmax(0.5, autocorrelation_time(series, signal, half));
    double drift = 0;
    for (int bins = half; bins > 0 && late.count >= FEWEST_STEPS && variance_of(&late, signal) > 0; bins /= SHRINK) {
        const koshi_ising_bin early = sum_bins(series, 0, bins);
        if (bins < half && early.count < FEWEST_TAUS * tau)
            break;
        const double spread = sqrt(2 * tau * variance_of(&late, signal) * (1 / early.count + 1 / late.count));
        drift = fmax(drift, fabs(mean_of(&early, signal) - mean_of(&late, signal)) / spread);
    }
    return drift;
}

/* The values without each of `parts` runs of bins in turn. Replicas lie end to end. */
static void leave_out_each(const koshi_ising_series *series, const koshi_ising_bin *total, int parts,
                           double values[][KOSHI_ISING_QUANTITIES]) {
    const int bins = series->replicas * series->bin_count;
    for (int part = 0; part < parts; part++) {
        koshi_ising_bin rest = *total;
        for (int b = bins * part / parts; b < bins * (part + 1) / parts; b++)
            koshi_ising_add_bin(&rest, &koshi_ising_bins_of(series, b / series->bin_count)[b % series->bin_count], -1);
        derive(series, &rest, values[part]);
    }
}

/* Blocks much longer than tau are nearly independent; separate replicas are wholly so. */
static int count_blocks(const koshi_ising_series *series, double tau) {
    enum { TAUS_PER_BLOCK = 50 };
    if (series->replicas >= MOST_BLOCKS)
        return MOST_BLOCKS;
    const double affordable = (double)series->setting.steps / (TAUS_PER_BLOCK * fmax(tau, 0.5));
    const int per_replica =
        koshi_clamp((int)fmin(affordable, MOST_BLOCKS), (int)koshi_divide_up(FEWEST_BLOCKS, series->replicas),
                    MOST_BLOCKS / series->replicas);
    return series->replicas * koshi_min(per_replica, series->bin_count);
}

koshi_ising_result koshi_ising_estimate(const koshi_ising_series *series, double boltzmann) {
    koshi_ising_result result = {
        .setting = series->setting,
        .lattice = series->lattice,
        .temperature = 1 / (boltzmann * series->setting.beta),
        .boltzmann = boltzmann,
        .replicas = series->replicas,
        .stage = series->stage,
        .last_step = series->first_step + series->setting.warmup + series->setting.steps,
        .tau_e = autocorrelation_time(series, KOSHI_ISING_SIGNAL_E, 0),
        .tau_m = autocorrelation_time(series, KOSHI_ISING_SIGNAL_ABS_M, 0),
        .drift = fmax(drift_of(series, KOSHI_ISING_SIGNAL_E), drift_of(series, KOSHI_ISING_SIGNAL_ABS_M))};
    result.tau_order = result.tau_m;
    if (series->setting.coupling < 0) {
        result.tau_order = autocorrelation_time(series, KOSHI_ISING_SIGNAL_ORDER, 0);
        result.drift = fmax(result.drift, drift_of(series, KOSHI_ISING_SIGNAL_ORDER));
    }
    result.tau = fmax(result.tau_e, fmax(result.tau_m, result.tau_order));
    if (series->setting.field != 0)
        result.tau = fmax(result.tau, autocorrelation_time(series, KOSHI_ISING_SIGNAL_M, 0));
    result.blocks = count_blocks(series, result.tau);

    const koshi_ising_bin total = sum_bins(series, 0, series->bin_count);
    double without_block[MOST_BLOCKS][KOSHI_ISING_QUANTITIES];
    derive(series, &total, result.value);
    leave_out_each(series, &total, result.blocks, without_block);
    for (int q = 0; q < KOSHI_ISING_QUANTITIES; q++)
        result.error[q] = koshi_jackknife_error(&without_block[0][0] + q, result.blocks, KOSHI_ISING_QUANTITIES);
    result.spread = sqrt(variance_of(&total, KOSHI_ISING_SIGNAL_E));
    if (series->lattice.dimensions == 0)
        result.value[KOSHI_ISING_XI] = NAN;
    take_root(&result.value[KOSHI_ISING_XI], &result.error[KOSHI_ISING_XI]);
    leave_out_each(series, &total, KOSHI_ISING_RESAMPLES, result.resampled);
    return result;
}
