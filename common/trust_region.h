/* A model-based trust-region search, for a function that costs much and is a cheap formula of smooth responses. It
 * models the responses, not the function, so a null or a kink in the formula costs no further evaluations. */
#ifndef KOSHI_COMMON_TRUST_REGION_H
#define KOSHI_COMMON_TRUST_REGION_H

#include "common/arena.h"

/* Each unknown runs from 0 to 1. */
typedef struct {
    int unknowns;
    double tolerance; /* in each unknown */
    void *context;
    /* Gives the function, or NaN where it has none. It may round `x`, by up to a tenth of the tolerance. The responses
     * are copied at once; a point with another number of them than the first has no value. Any status but KOSHI_OK ends
     * the search. */
    koshi_status (*evaluate)(void *context, double *x, double *value, const double **responses, int *count);
    /* What the function would be for these responses. */
    koshi_status (*combine)(void *context, const double *responses, int count, double *value);
} koshi_costly_function;

/* Minimises. `x` holds the start, and then the best point. The same values lead it along the same points. */
koshi_status koshi_trust_region(koshi_arena *arena, const koshi_costly_function *function, double *x);

#endif
