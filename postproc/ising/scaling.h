/* Finite-size scaling at a fixed Binder cumulant (Hasenbusch, 1999). Each size L is taken at the beta_L where its
 * cumulant U has one chosen value. There
 *     dU / d beta ~ L^(1/nu),    N <m^2> ~ L^(gamma/nu),    <|m|> ~ L^(-beta/nu),    beta_L - beta_c ~ 1 / (dU / d
 * beta), each times 1 + a L^-omega + b L^(-2 omega), with the staggered m for an antiferromagnet. The corrections are
 * fitted too, with the prior that a and b are of order one, so the errors include what the sizes leave open about them.
 */
#ifndef KOSHI_POSTPROC_ISING_SCALING_H
#define KOSHI_POSTPROC_ISING_SCALING_H

#include "postproc/ising/reweighting.h"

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
    double error[KOSHI_ISING_CRITICAL_NUMBERS];       /* the next two together, enlarged if the fit is poor */
    double statistical[KOSHI_ISING_CRITICAL_NUMBERS]; /* that of a fit without corrections */
    double systematic[KOSHI_ISING_CRITICAL_NUMBERS];  /* what the corrections add */
    double chi2_per_dof;                              /* of the worst of the four fits */
    double binder, omega;
    double smallest_size;
    int size_count, reweighted_count; /* that the fits used, and of those the ones with a reweighted curve */
} koshi_ising_scaling;

/* A size's reweighted rows are used where they pass through the chosen cumulant, and otherwise its own. */
koshi_status koshi_ising_fit_scaling(koshi_arena *arena, koshi_ising_results rows, koshi_ising_results reweighted,
                                     koshi_ising_scaling *out);

/* The side of a square or cube with as many sites, and x = (beta / beta_c - 1) L^(1/nu). */
double koshi_ising_linear_size(const koshi_ising_result *row);
double koshi_ising_scaled_distance(const koshi_ising_result *row, const double *critical);

#endif
