/* Minimisers over a callback: Nelder-Mead for any function, Levenberg-Marquardt for a sum of squares. */
#ifndef KOSHI_COMMON_MINIMISE_H
#define KOSHI_COMMON_MINIMISE_H

#include "common/arena.h"
#include "common/search/stop.h"

/* Only `unknowns` is required. */
typedef struct {
    int unknowns;
    const double *lower, *upper; /* either may be NULL, and any entry infinite */
    int max_steps;               /* 0: 2000 for Levenberg-Marquardt, 2000 for each unknown for Nelder-Mead */
    double tolerance;            /* relative change in the unknowns; 0: 1e-10; negative: take all the steps */
    const double *offset;        /* Nelder-Mead: edges of the first simplex; NULL or 0: a tenth of the start, or 0.1 */
    int restarts;                /* Nelder-Mead: the most fresh simplices with which to confirm a minimum */
} koshi_minimiser;

typedef struct {
    double value; /* of the function, or the sum of squares */
    koshi_stop stop;
    int steps, evaluations;
} koshi_minimum;

static inline bool koshi_converged(koshi_stop stop) {
    return stop == KOSHI_STOP_TOLERANCE || stop == KOSHI_STOP_ROUNDING;
}

/* Callbacks give NaN for a point that has no value, and the search backs away from it. Any status but KOSHI_OK ends the
 * search and is passed on, with the best point so far in `x`. */
typedef koshi_status koshi_objective(void *context, const double *x, double *value);

/* `x` holds the start, and then the best point. */
koshi_status koshi_nelder_mead(koshi_arena *arena, const koshi_minimiser *how, koshi_objective *objective,
                               void *context, double *x, koshi_minimum *out);

typedef struct {
    size_t count; /* of residuals, each already divided by its standard error */
    /* `jacobian` is [residual][unknown]. It is NULL unless `has_jacobian`; central differences then stand in. */
    koshi_status (*evaluate)(void *context, const double *x, double *residuals, double *jacobian);
    void *context;
    bool has_jacobian;
} koshi_residuals;

/* `covariance` may be NULL, or gets the [unknown][unknown] inverse of J'J, with NaN in the rows and columns of unknowns
 * that the residuals do not determine. For residuals without standard errors, scale it by value / (count - unknowns).
 */
koshi_status koshi_levenberg_marquardt(koshi_arena *arena, const koshi_minimiser *how, const koshi_residuals *residuals,
                                       double *x, double *covariance, koshi_minimum *out);

#endif
