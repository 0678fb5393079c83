/* Counts of a quantity that takes evenly spaced values. Bins hold one value each until the samples outgrow them, and
 * are then joined in pairs. */
#ifndef KOSHI_POSTPROC_ISING_HISTOGRAM_H
#define KOSHI_POSTPROC_ISING_HISTOGRAM_H

#include <stdint.h>

enum { KOSHI_ISING_HISTOGRAM_BINS = 2048 };

typedef struct {
    double spacing;        /* of the values */
    double origin;         /* the first sample, which is the lowest value of the middle bin */
    double values_per_bin; /* 0 before the first sample */
    double counts[KOSHI_ISING_HISTOGRAM_BINS];
} koshi_ising_histogram;

void koshi_ising_count_value(koshi_ising_histogram *histogram, double value);

/* The middle of the values in a bin. */
double koshi_ising_bin_value(const koshi_ising_histogram *histogram, int bin);

#endif
