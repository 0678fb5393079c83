/* What both searches are given. They are state machines: each names a trial point, is told what was measured there,
 * and names the next, so that one text serves callbacks, CPU threads and GPU kernels. C gets them in double. CUDA
 * includes them inside a class template whose parameter is koshi_real, with KOSHI_SEARCH_FUNCTION defined. */
#ifndef KOSHI_COMMON_SEARCH_RULES_H
#define KOSHI_COMMON_SEARCH_RULES_H

#include "common/search/stop.h"

#ifndef KOSHI_SEARCH_FUNCTION
#include <math.h>
#include <stdbool.h>
#define KOSHI_SEARCH_FUNCTION static inline
typedef double koshi_real;
#endif

typedef struct {
    int unknowns;
    int max_steps;
    int restarts;                    /* simplex: the most times that it starts afresh to confirm a minimum */
    koshi_real tolerance;            /* relative; zero takes every step allowed */
    koshi_real epsilon;              /* relative rounding error of one operation in the function */
    koshi_real resolution;           /* a Jacobian column this close to the span of the others is taken to lie in it */
    const koshi_real *lower, *upper; /* infinite where there is no bound */
} koshi_search_rules;

typedef struct {
    koshi_stop stop;
    int steps, evaluations;
} koshi_search_tally;

KOSHI_SEARCH_FUNCTION koshi_real koshi_within_bounds(const koshi_search_rules *rules, int k, koshi_real value) {
    return value < rules->lower[k] ? rules->lower[k] : value > rules->upper[k] ? rules->upper[k] : value;
}

KOSHI_SEARCH_FUNCTION void koshi_copy_reals(koshi_real *to, const koshi_real *from, int count) {
    for (int k = 0; k < count; k++)
        to[k] = from[k];
}

#endif
