#include "postproc/ising/histogram.h"

#include <math.h>
#include <string.h>

enum { BINS = KOSHI_ISING_HISTOGRAM_BINS, MIDDLE = BINS / 2 };

static void join_pairs(koshi_ising_histogram *histogram) {
    double joined[BINS] = {0};
    for (int bin = 0; bin < BINS; bin++)
        joined[(MIDDLE + bin) / 2] += histogram->counts[bin];
    memcpy(histogram->counts, joined, sizeof joined);
    histogram->values_per_bin *= 2;
}

void koshi_ising_count_value(koshi_ising_histogram *histogram, double value) {
    if (histogram->values_per_bin == 0) {
        histogram->origin = value;
        histogram->values_per_bin = 1;
    }
    const double level = round((value - histogram->origin) / histogram->spacing);
    while (level < -MIDDLE * histogram->values_per_bin || level >= MIDDLE * histogram->values_per_bin)
        join_pairs(histogram);
    histogram->counts[MIDDLE + (int)floor(level / histogram->values_per_bin)]++;
}

double koshi_ising_bin_value(const koshi_ising_histogram *histogram, int bin) {
    const double value =
        histogram->origin + histogram->spacing * ((bin - MIDDLE + 0.5) * histogram->values_per_bin - 0.5);
    return fabs(value) < 1e-6 * histogram->spacing ? 0 : value;
}
