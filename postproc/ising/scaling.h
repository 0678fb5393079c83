/* Finite-size scaling. Near the transition, with x = (beta / beta_c - 1) L^(1/nu), the Binder cumulant, chi /
 * L^(gamma/nu) and |m| L^(beta/nu) are each one function of x for all sizes L. Fitting those functions gives the four
 * unknowns. */
#ifndef KOSHI_POSTPROC_ISING_SCALING_H
#define KOSHI_POSTPROC_ISING_SCALING_H

#include "postproc/ising/estimates.h"

enum {
    KOSHI_ISING_BETA_C,
    KOSHI_ISING_ONE_OVER_NU,
    KOSHI_ISING_GAMMA_OVER_NU,
    KOSHI_ISING_BETA_OVER_NU,
    KOSHI_ISING_CRITICAL_NUMBERS
};

typedef struct {
    bool found;
    const char *obstacle; /* why not, as "what is wrong; what to do"; NULL if the rows are no study of sizes at all */
    double value[KOSHI_ISING_CRITICAL_NUMBERS];
    double error[KOSHI_ISING_CRITICAL_NUMBERS];       /* the next two together */
    double statistical[KOSHI_ISING_CRITICAL_NUMBERS]; /* by jackknife, enlarged if the fit is poor */
    double systematic[KOSHI_ISING_CRITICAL_NUMBERS];  /* corrections to scaling, from a fit without the smallest size */
    double chi2_per_dof;                              /* of the worst of the three fits */
    double smallest_size;
    int size_count, row_count; /* that the fits used */
    double window;             /* they used |x| up to this */
} koshi_ising_scaling;

koshi_status koshi_ising_fit_scaling(koshi_arena *arena, const koshi_ising_result *rows, int count,
                                     koshi_ising_scaling *out);

/* The side of a square or cube with as many sites, and x. */
double koshi_ising_linear_size(const koshi_ising_result *row);
double koshi_ising_scaled_distance(const koshi_ising_result *row, const double *critical);

#endif
