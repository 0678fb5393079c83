/* The whole search for one curve, on any device. A simplex search ends with one look at the Jacobian, for the errors.
 * Written for koshi_real, as common/search/rules.h explains. */
#ifndef KOSHI_KERNELS_FIT_CURVE_SEARCH_H
#define KOSHI_KERNELS_FIT_CURVE_SEARCH_H

#include "common/search/marquardt.h"
#include "common/search/simplex.h"
#include "kernels/fit/outcome.h"

#define KOSHI_CURVE_SEARCH_SPACE(n) (KOSHI_MARQUARDT_SPACE(n) + KOSHI_SIMPLEX_SPACE(n))

typedef struct {
    koshi_marquardt marquardt;
    koshi_simplex simplex;
    bool by_simplex;
    bool wants_derivatives; /* if not, only the last entry of marquardt.measured is read */
} koshi_curve_search;

KOSHI_SEARCH_FUNCTION void koshi_curve_search_bind(koshi_curve_search *search, const koshi_search_rules *rules,
                                                   bool by_simplex, koshi_real *space) {
    koshi_marquardt_bind(&search->marquardt, rules, space);
    koshi_simplex_bind(&search->simplex, rules, space + KOSHI_MARQUARDT_SPACE(rules->unknowns));
    search->by_simplex = by_simplex;
    if (by_simplex)
        search->marquardt.rules.max_steps = 0;
}

KOSHI_SEARCH_FUNCTION void koshi_curve_search_start(koshi_curve_search *search, const koshi_real *start,
                                                    const koshi_real *offset) {
    search->wants_derivatives = !search->by_simplex;
    if (search->by_simplex)
        koshi_simplex_start(&search->simplex, start, offset);
    else
        koshi_marquardt_start(&search->marquardt, start);
}

KOSHI_SEARCH_FUNCTION const koshi_real *koshi_curve_search_trial(const koshi_curve_search *search) {
    return search->wants_derivatives ? search->marquardt.trial : search->simplex.trial;
}

KOSHI_SEARCH_FUNCTION bool koshi_curve_search_advance(koshi_curve_search *search) {
    koshi_marquardt *marquardt = &search->marquardt;
    koshi_simplex *simplex = &search->simplex;
    if (search->wants_derivatives)
        return koshi_marquardt_advance(marquardt);
    if (!koshi_simplex_advance(simplex, KOSHI_TRIANGLE_SQUARES(marquardt->measured, marquardt->rules.unknowns))) {
        koshi_marquardt_start(marquardt, koshi_simplex_vertex(simplex, simplex->best));
        search->wants_derivatives = true;
    }
    return true;
}

/* `covariance` may be null. */
KOSHI_SEARCH_FUNCTION void koshi_curve_search_finish(koshi_curve_search *search, koshi_fit_outcome *outcome,
                                                     koshi_real *values, koshi_real *variances,
                                                     koshi_real *covariance) {
    koshi_marquardt *marquardt = &search->marquardt;
    const int n = marquardt->rules.unknowns;
    const koshi_search_tally tally = search->by_simplex ? search->simplex.tally : marquardt->tally;
    outcome->squares = KOSHI_TRIANGLE_SQUARES(marquardt->linearised, n);
    outcome->inflation = (float)koshi_marquardt_variances(marquardt, variances);
    outcome->stop = tally.stop;
    outcome->steps = tally.steps;
    outcome->evaluations = tally.evaluations;
    koshi_copy_reals(values, marquardt->best, n);
    if (marquardt->tally.stop == KOSHI_STOP_NOT_FINITE) {
        outcome->inflation = INFINITY;
        for (int k = 0; k < n; k++)
            variances[k] = NAN;
    }
    if (covariance)
        koshi_marquardt_covariance(marquardt, variances, covariance);
}

#endif
