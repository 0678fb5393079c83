#include "common/minimise.h"

#include "common/search/marquardt.h"
#include "common/search/simplex.h"

#include <float.h>

enum { DEFAULT_STEPS = 2000 };

/* `bounds` has room for two numbers for each unknown. */
static koshi_search_rules make_rules(const koshi_minimiser *how, int default_steps, double *bounds) {
    const int n = how->unknowns;
    for (int k = 0; k < n; k++) {
        bounds[k] = how->lower ? how->lower[k] : -INFINITY;
        bounds[n + k] = how->upper ? how->upper[k] : INFINITY;
    }
    return (koshi_search_rules){.unknowns = n,
                                .max_steps = how->max_steps ? how->max_steps : default_steps,
                                .restarts = how->restarts,
                                .tolerance = how->tolerance == 0 ? 1e-10 : fmax(how->tolerance, 0),
                                .epsilon = DBL_EPSILON,
                                .lower = bounds,
                                .upper = bounds + n};
}

koshi_status koshi_nelder_mead(koshi_arena *arena, const koshi_minimiser *how, koshi_objective *objective,
                               void *context, double *x, koshi_minimum *out) {
    const int n = how->unknowns;
    double *space, least = INFINITY;
    KOSHI_NEW(arena, space, 2 * n + KOSHI_SIMPLEX_SPACE(n));
    const koshi_search_rules rules = make_rules(how, DEFAULT_STEPS * n, space);
    koshi_simplex simplex = {0};
    koshi_simplex_bind(&simplex, &rules, space + 2 * n);
    koshi_simplex_start(&simplex, x, how->offset);
    koshi_status status;
    for (double value; (status = objective(context, simplex.trial, &value)) == KOSHI_OK;) {
        if (value < least) {
            least = value;
            koshi_copy_reals(x, simplex.trial, n);
        }
        if (!koshi_simplex_advance(&simplex, value))
            break;
    }
    *out = (koshi_minimum){least, simplex.tally.stop, simplex.tally.steps, simplex.tally.evaluations};
    koshi_free(arena, space);
    return status;
}

typedef struct {
    const koshi_residuals *residuals;
    koshi_marquardt search;
    double *values, *jacobian;
    double *above, *below; /* residuals on either side, for differences */
    double *reach;         /* for each unknown, the least size to take its differences relative to */
    int calls;
} least_squares;

static koshi_status call(least_squares *problem, double *values, double *jacobian) {
    problem->calls++;
    return problem->residuals->evaluate(problem->residuals->context, problem->search.trial, values, jacobian);
}

/* One column of the Jacobian, from points that stay within the bounds. */
static koshi_status difference(least_squares *problem, int k) {
    const koshi_search_rules *rules = &problem->search.rules;
    double *x = &problem->search.trial[k];
    const double middle = *x, step = cbrt(DBL_EPSILON) * fmax(fabs(middle), problem->reach[k]);
    const double high = *x = koshi_within_bounds(rules, k, middle + step);
    KOSHI_TRY(call(problem, problem->above, NULL));
    const double low = *x = koshi_within_bounds(rules, k, middle - step);
    KOSHI_TRY(call(problem, problem->below, NULL));
    *x = middle;
    for (size_t r = 0; r < problem->residuals->count; r++)
        problem->jacobian[r * (size_t)rules->unknowns + (size_t)k] =
            high > low ? (problem->above[r] - problem->below[r]) / (high - low) : 0;
    return KOSHI_OK;
}

static koshi_status measure(least_squares *problem) {
    koshi_marquardt *search = &problem->search;
    const int n = search->rules.unknowns;
    const bool exact = problem->residuals->has_jacobian;
    KOSHI_TRY(call(problem, problem->values, exact ? problem->jacobian : NULL));
    for (int k = 0; !exact && k < n; k++)
        KOSHI_TRY(difference(problem, k));
    koshi_triangle_clear(search->measured, n);
    for (size_t r = 0; r < problem->residuals->count; r++) {
        koshi_copy_reals(search->row, problem->jacobian + r * (size_t)n, n);
        search->row[n] = problem->values[r];
        koshi_triangle_absorb(search->measured, n, search->row, 0);
        KOSHI_TRIANGLE_SQUARES(search->measured, n) += problem->values[r] * problem->values[r];
    }
    return KOSHI_OK;
}

koshi_status koshi_levenberg_marquardt(koshi_arena *arena, const koshi_minimiser *how, const koshi_residuals *residuals,
                                       double *x, double *covariance, koshi_minimum *out) {
    const int n = how->unknowns;
    const size_t count = residuals->count;
    double *space;
    KOSHI_NEW(arena, space, (size_t)(4 * n + KOSHI_MARQUARDT_SPACE(n)) + count * (size_t)(n + 3));
    koshi_search_rules rules = make_rules(how, DEFAULT_STEPS, space);
    rules.resolution = residuals->has_jacobian ? 1e-12 : 1e-8;
    double *variance = space + 2 * n;
    least_squares problem = {.residuals = residuals, .reach = variance + n};
    problem.values = problem.reach + n;
    problem.above = problem.values + count;
    problem.below = problem.above + count;
    problem.jacobian = problem.below + count;
    for (int k = 0; k < n; k++)
        problem.reach[k] = x[k] != 0 ? fabs(x[k]) / 100 : 1;

    koshi_marquardt *search = &problem.search;
    koshi_marquardt_bind(search, &rules, problem.jacobian + count * (size_t)n);
    koshi_marquardt_start(search, x);
    koshi_status status;
    do
        status = measure(&problem);
    while (status == KOSHI_OK && koshi_marquardt_advance(search));

    const bool measured = search->tally.evaluations > 0 && search->tally.stop != KOSHI_STOP_NOT_FINITE;
    *out = (koshi_minimum){measured ? KOSHI_TRIANGLE_SQUARES(search->linearised, n) : NAN, search->tally.stop,
                           search->tally.steps, problem.calls};
    if (measured)
        koshi_copy_reals(x, search->best, n);
    for (int e = 0; covariance && e < n * n; e++)
        covariance[e] = NAN;
    if (covariance && measured) {
        koshi_marquardt_variances(search, variance);
        koshi_marquardt_covariance(search, variance, covariance);
    }
    koshi_free(arena, space);
    return status;
}
