/* Averages with errors that allow for the chain's memory. */
#ifndef KOSHI_POSTPROC_ISING_ESTIMATES_H
#define KOSHI_POSTPROC_ISING_ESTIMATES_H

#include "postproc/ising/series.h"

typedef enum {
    KOSHI_ISING_E,
    KOSHI_ISING_ABS_M,
    KOSHI_ISING_C,
    KOSHI_ISING_CHI,
    KOSHI_ISING_BINDER,
    KOSHI_ISING_M,
    KOSHI_ISING_M2,
    KOSHI_ISING_M4,
    KOSHI_ISING_QUANTITIES
} koshi_ising_quantity;

enum { KOSHI_ISING_RESAMPLES = 32 };

/* One row of observables.csv. What cannot be estimated is NaN. */
typedef struct {
    koshi_ising_setting setting;
    koshi_ising_lattice lattice;
    double temperature;
    int replicas, blocks;
    double value[KOSHI_ISING_QUANTITIES], error[KOSHI_ISING_QUANTITIES];
    double tau_e, tau_m; /* steps: 1/2 + the sum of the autocorrelations of e and of |m| */
    double tau;          /* the longest that matters, which in a field may be that of m itself */
    double drift;        /* between the start of the measurements and their second half, in standard errors */
    /* The values without each of so many equal parts of the run, for the errors of whatever is fitted to them. */
    double resampled[KOSHI_ISING_RESAMPLES][KOSHI_ISING_QUANTITIES];
} koshi_ising_result;

koshi_ising_result koshi_ising_estimate(const koshi_ising_series *series, double boltzmann);

/* The error of a quantity from its `count` values, `stride` apart, each of which leaves out one part of the data. */
double koshi_jackknife_error(const double *values, int count, int stride);

#endif
