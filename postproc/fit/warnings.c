#include "postproc/fit/warnings.h"

#include "postproc/fit/structure.h"

#include <inttypes.h>
#include <math.h>

/* A simplex may end a hair short of the bound that holds it. */
static bool is_on_bound(const koshi_fit_unknown *unknown, double value, double error) {
    return fmin(value - unknown->lower, unknown->upper - value) <= 1e-4 * fmin(fabs(value), error);
}

static void warn_of_unknown(const koshi_fit_results *results, const koshi_fit_unknown *unknown, double value,
                            double error) {
    koshi_diagnostics *diag = results->arena->diag;
    if (isnan(results->solution.variances[unknown->index]))
        koshi_warn(diag, unknown->where,
                   "the data do not determine '%s', so its value is arbitrary and it has no error; %s", unknown->name,
                   results->material ? "ask for fewer poles"
                                     : "fix it, remove it, or start where the model depends on it");
    else if (is_on_bound(unknown, value, error))
        koshi_warn(diag, unknown->where, "'%s' ended on its bound %g, which the errors do not allow for%s",
                   unknown->name, value, results->material ? "" : "; move the bound, or fix the unknown there");
    else if (unknown->start != 0 && error > 10 * fmax(fabs(value), fabs(unknown->start)))
        koshi_warn(diag, unknown->where,
                   "the data hardly determine '%s': its error is %.3g times its value; fix it, or try other starts",
                   unknown->name, error / fabs(value));
}

static void warn_of_minimum(const koshi_fit_results *results, koshi_position where) {
    koshi_diagnostics *diag = results->arena->diag;
    const koshi_fit_restarts *restarts = &results->restarts;
    char searched[80] = "";
    if (restarts->tried > 0)
        snprintf(searched, sizeof searched, ", and %d other starts found nothing better", restarts->tried);
    if (restarts->improved)
        koshi_warn(diag, where,
                   "the given start led to a false minimum, with rss %.7g; the result is the best of %d other starts, "
                   "with %.7g, so check that it is the one you mean ('run: {restarts: 0}' keeps the first)",
                   restarts->first_rss, restarts->tried, results->rss);
    if (!results->curves_in[KOSHI_CURVE_CONVERGED] || results->material)
        return;
    if (koshi_is_no_better_than_mean(results->problem, results->rss))
        koshi_warn(diag, where,
                   "the model follows the data hardly better than their mean does, if at all%s; unless they are mostly "
                   "noise, this is a false minimum, so start closer ('koshi check -o' draws the start)",
                   restarts->improved ? "" : searched);
    else if (results->curves_with[KOSHI_DOUBT_STRUCTURE])
        koshi_warn(diag, where,
                   "the residuals have structure, at %.1f standard deviations%s; the model lacks something, or this is "
                   "a false minimum, or the noise is correlated, and in each case the errors are too small",
                   results->scores[0], restarts->improved ? "" : searched);
}

static void warn_of_curve(const koshi_fit_results *results) {
    const koshi_fit_problem *problem = results->problem;
    koshi_diagnostics *diag = results->arena->diag;
    const koshi_position where = koshi_where(problem->keys.origin.node, results->material ? "material" : "model");
    if (results->curves_in[KOSHI_CURVE_MAX_STEPS] && problem->plan.tolerance > 0)
        koshi_warn(diag, where, "the fit had not converged after %d steps; raise 'run: {steps}', or start closer",
                   results->steps);
    const bool counts = problem->residual.likelihood == KOSHI_POISSON;
    if (results->curves_in[KOSHI_CURVE_STALLED] && counts)
        koshi_warn(
            diag, where,
            "the search stalled where the slope is not zero, most likely because the model has come down to zero "
            "counts; give bounds that keep it from going negative, such as 'min: 0' for a background");
    else if (results->curves_in[KOSHI_CURVE_STALLED])
        koshi_warn(diag, where,
                   "the search stalled where the slope is not zero, so this may be no minimum; try other starts, "
                   "bounds that keep the model defined, or 'method: nelder_mead' if the model has kinks");
    warn_of_minimum(results, where);
    if (results->dof == 0 && !koshi_knows_its_noise(problem))
        koshi_warn(diag, where,
                   "there are only as many points as unknowns, so the errors are unknown; add points or 'sigma'");
    if (koshi_doubt_of(results, 0, 0) == KOSHI_DOUBT_CHI_SQUARE)
        koshi_warn(diag, where,
                   "the %s is %.3g, so the model misses the data by more than %s and the errors are too small; check "
                   "the model%s",
                   counts ? "deviance / dof" : "reduced chi-square", results->rss / (double)results->dof,
                   counts ? "counting explains" : "sigma", counts ? " and the starts" : ", the starts and sigma");
    for (int u = 0; u < problem->unknown_count; u++)
        if (problem->unknowns[u].index >= 0)
            warn_of_unknown(results, &problem->unknowns[u], results->values[u], results->errors[u]);
}

/* A few good curves of many fail the test by chance, but only just. */
static void warn_of_doubts(const koshi_fit_results *results, koshi_position where) {
    const int64_t curves = results->problem->plan.curves, *with = results->curves_with;
    const double by_chance = KOSHI_STRUCTURE_CHANCE * (double)curves;
    float worst = 0;
    for (int64_t curve = 0; curve < curves; curve++)
        worst = results->scores[curve] > worst ? results->scores[curve] : worst;
    const bool is_chance = (double)with[KOSHI_DOUBT_STRUCTURE] < by_chance + 3 * sqrt(by_chance) &&
                           worst < sqrt(2 * log((double)curves)) + 2;
    if (with[KOSHI_DOUBT_STRUCTURE] > 0 && !is_chance)
        koshi_warn(results->arena->diag, where,
                   "%" PRId64 " of %" PRId64
                   " curves have structure in their residuals (see 'doubt' in fits.csv), so they "
                   "are at false minima or the model lacks something; give better starts, or fit one alone, which "
                   "tries others",
                   with[KOSHI_DOUBT_STRUCTURE], curves);
    if (with[KOSHI_DOUBT_CHI_SQUARE] > 0)
        koshi_warn(results->arena->diag, where,
                   "%" PRId64 " of %" PRId64
                   " curves miss their data by far more than the noise (see 'doubt' in fits.csv), so "
                   "their errors are too small; check the model and the starts",
                   with[KOSHI_DOUBT_CHI_SQUARE], curves);
}

static void warn_of_batch(const koshi_fit_results *results) {
    static const char *const advice[KOSHI_CURVE_STATES] = {
        [KOSHI_CURVE_MAX_STEPS] = "reached the step limit; raise 'run: {steps}', or give better starts",
        [KOSHI_CURVE_STALLED] = "stalled short of a minimum; give better starts or bounds",
        [KOSHI_CURVE_NOT_FINITE] = "had no finite residuals at the start; check their starts, response and sigma",
        [KOSHI_CURVE_TOO_FEW_POINTS] = "had fewer points than unknowns and could not be fitted"};
    const koshi_fit_problem *problem = results->problem;
    const koshi_fit_plan *plan = &problem->plan;
    const koshi_position where = koshi_where(problem->keys.origin.node, "model");
    for (koshi_curve_state state = KOSHI_CURVE_MAX_STEPS; state < KOSHI_CURVE_STATES; state++)
        if (results->curves_in[state] > 0 && (state != KOSHI_CURVE_MAX_STEPS || plan->tolerance > 0))
            koshi_warn(results->arena->diag, where, "%" PRId64 " of %" PRId64 " curves (%s in fits.csv) %s",
                       results->curves_in[state], plan->curves, koshi_curve_state_names[state], advice[state]);
    warn_of_doubts(results, where);
    for (const koshi_fit_unknown *u = problem->unknowns; u < problem->unknowns + problem->unknown_count; u++) {
        int64_t undetermined = 0, bounded = 0;
        for (int64_t curve = 0, at = u->index; u->index >= 0 && curve < plan->curves; curve++, at += plan->unknowns)
            if (koshi_state_of_curve(results, curve) < KOSHI_CURVE_NOT_FINITE) {
                const double variance = results->solution.variances[at];
                undetermined += isnan(variance) != 0;
                bounded +=
                    is_on_bound(u, results->solution.values[at], sqrt(variance * koshi_variance_scale(results, curve)));
            }
        if (undetermined > 0)
            koshi_warn(results->arena->diag, u->where,
                       "in %" PRId64 " of the curves the data do not determine '%s'; those have no error in fits.csv",
                       undetermined, u->name);
        if (bounded > 0)
            koshi_warn(results->arena->diag, u->where,
                       "in %" PRId64 " of the curves '%s' ended on a bound, which their errors do not allow for",
                       bounded, u->name);
    }
}

void koshi_warn_of_fit(const koshi_fit_results *results) {
    if (results->problem->data.is_batch)
        warn_of_batch(results);
    else if (results->curves_in[KOSHI_CURVE_NOT_FINITE] == 0)
        warn_of_curve(results);
}
