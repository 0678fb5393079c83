/* Averages with errors that allow for the chain's memory. */
#ifndef KOSHI_POSTPROC_ISING_ESTIMATES_H
#define KOSHI_POSTPROC_ISING_ESTIMATES_H

#include "postproc/ising/blocks.h"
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
    KOSHI_ISING_ORDER, /* this and the next three are ABS_M, CHI, BINDER and M2, staggered for an antiferromagnet */
    KOSHI_ISING_ORDER_CHI,
    KOSHI_ISING_ORDER_BINDER,
    KOSHI_ISING_ORDER2,
    KOSHI_ISING_CHI_CONNECTED,
    KOSHI_ISING_XI,
    KOSHI_ISING_QUANTITIES
} koshi_ising_quantity;

enum { KOSHI_ISING_RESAMPLES = 32 };

/* Reasons not to trust a row. With those from DRIFTING on, its values are wrong, and not only their errors. */
typedef enum {
    KOSHI_ISING_SHORT,
    KOSHI_ISING_HASTY,
    KOSHI_ISING_DRIFTING,
    KOSHI_ISING_TRAPPED,
    KOSHI_ISING_INEXACT,
    KOSHI_ISING_FROZEN,
    KOSHI_ISING_DOUBTS
} koshi_ising_doubt;

/* One row of observables.csv. What cannot be estimated is NaN. */
typedef struct {
    koshi_ising_setting setting;
    koshi_ising_lattice lattice;
    double temperature, boltzmann;
    int replicas, blocks;
    int stage, piece;  /* from 1: of a schedule, and of a reweighted curve; else 0 */
    int64_t last_step; /* of the run */
    unsigned doubts;   /* as bits */
    double value[KOSHI_ISING_QUANTITIES], error[KOSHI_ISING_QUANTITIES];
    double spread, exchange_rate;   /* the standard deviation of e; the share of exchanges that were accepted */
    double tau_e, tau_m, tau_order; /* steps: 1/2 + the sum of the autocorrelations of e, |m| and the order */
    double tau;                     /* the longest that matters, which in a field may be that of m itself */
    double drift; /* between the start of the measurements and their second half, in standard errors */
    /* The values without each of so many equal parts of the run, for the errors of whatever is fitted to them. */
    double resampled[KOSHI_ISING_RESAMPLES][KOSHI_ISING_QUANTITIES];
} koshi_ising_result;

koshi_ising_result koshi_ising_estimate(const koshi_ising_series *series, double boltzmann);

/* The four quantities of the order, from its mean, its variance and its fourth moment. */
void koshi_ising_derive_order(double beta_sites, double mean, double variance, double fourth, double *value);

static inline bool koshi_ising_is_in_equilibrium(const koshi_ising_result *row) {
    return row->doubts >> KOSHI_ISING_DRIFTING == 0;
}

#endif
