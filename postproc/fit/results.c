#include "postproc/fit/results.h"

#include "common/minimise.h"

#include <inttypes.h>
#include <math.h>

const char *const koshi_curve_state_names[] = {"converged", "max_steps", "stalled", "not_finite", "too_few_points"};

koshi_curve_state koshi_state_of_curve(const koshi_fit_results *results, int64_t curve) {
    const koshi_fit_plan *plan = &results->problem->plan;
    const koshi_stop stop = results->solution.outcomes[curve].stop;
    return koshi_fit_points(plan, curve) < plan->unknowns ? KOSHI_CURVE_TOO_FEW_POINTS
           : koshi_converged(stop)                        ? KOSHI_CURVE_CONVERGED
           : stop == KOSHI_STOP_MAX_STEPS                 ? KOSHI_CURVE_MAX_STEPS
           : stop == KOSHI_STOP_STALLED                   ? KOSHI_CURVE_STALLED
                                                          : KOSHI_CURVE_NOT_FINITE;
}

double koshi_variance_scale(const koshi_fit_results *results, int64_t curve) {
    const koshi_fit_plan *plan = &results->problem->plan;
    const int64_t dof = koshi_fit_points(plan, curve) - plan->unknowns;
    return results->problem->has_sigma ? 1 : dof > 0 ? results->solution.outcomes[curve].squares / (double)dof : NAN;
}

const char *koshi_fit_status(const koshi_fit_results *results) {
    const int64_t curves = results->problem->plan.curves, *in = results->curves_in;
    if (in[KOSHI_CURVE_NOT_FINITE] + in[KOSHI_CURVE_TOO_FEW_POINTS] == curves)
        return "failed";
    for (koshi_curve_state state = 0; state < KOSHI_CURVE_NOT_FINITE; state++)
        if (in[state] == curves)
            return koshi_curve_state_names[state];
    return "complete";
}

double koshi_fit_quantile(double *values, int64_t count, double rank) { /* Hoare's selection */
    const int64_t wanted = (int64_t)(rank * (double)(count - 1) + 0.5);
    for (int64_t low = 0, high = count - 1; low < high;) {
        const double pivot = values[wanted];
        int64_t i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (pivot < values[j])
                j--;
            if (i <= j) {
                const double held = values[i];
                values[i++] = values[j];
                values[j--] = held;
            }
        }
        low = j < wanted ? i : low;
        high = wanted < i ? j : high;
    }
    return count > 0 ? values[wanted] : NAN;
}

int64_t koshi_gather_unknown(const koshi_fit_results *results, int index, bool errors, double *out) {
    const koshi_fit_plan *plan = &results->problem->plan;
    const bool none_converged = results->curves_in[KOSHI_CURVE_CONVERGED] == 0;
    int64_t count = 0;
    for (int64_t curve = 0, at = index; curve < plan->curves; curve++, at += plan->unknowns) {
        const koshi_curve_state state = koshi_state_of_curve(results, curve);
        out[count] = errors ? sqrt(results->solution.variances[at] * koshi_variance_scale(results, curve))
                            : results->solution.values[at];
        count +=
            isfinite(out[count]) && (none_converged ? state < KOSHI_CURVE_NOT_FINITE : state == KOSHI_CURVE_CONVERGED);
    }
    return count;
}

koshi_status koshi_translate_model(koshi_fit_results *results) {
    const koshi_fit_problem *problem = results->problem;
    const koshi_fit_residual alone = {problem->residual.model, problem->plan.unknowns, problem->variable_count, -1, -1};
    return koshi_fit_translate(results->arena, &alone, true, &results->model);
}

koshi_status koshi_predict(const koshi_fit_results *results, int64_t curve, const koshi_fit_column *columns,
                           int64_t begin, int64_t count, double *values, double *errors) {
    const koshi_fit_solution *solution = &results->solution;
    const int n = results->problem->plan.unknowns;
    double *table;
    KOSHI_NEW(results->arena, table, count * (n + 1));
    KOSHI_TRY(koshi_fit_tabulate(results->arena, &results->model, columns, 0, begin, count,
                                 solution->values + curve * n, table));
    /* The terms of g' C g cancel by as much as the variances are inflated, and past this only rounding is left. */
    const bool known = solution->covariance && solution->outcomes[curve].inflation < 1e13;
    const double scale = known ? koshi_variance_scale(results, curve) : NAN;
    for (int64_t i = 0; i < count; i++) {
        double variance = 0;
        for (int k = 0; known && k < n; k++)
            for (int j = 0; j < n; j++)
                variance += table[k * count + i] * solution->covariance[k * n + j] * table[j * count + i];
        values[i] = table[n * count + i];
        errors[i] = sqrt(variance * scale);
    }
    koshi_free(results->arena, table);
    return KOSHI_OK;
}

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

/* The sum of squares that the mean of a lone curve's response would leave. */
static double squares_about_mean(const koshi_fit_problem *problem) {
    const double *response = problem->plan.columns[problem->residual.response].values;
    const int64_t count = koshi_fit_points(&problem->plan, 0);
    double sum = 0, squares = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += response[i] - response[0];
        squares += (response[i] - response[0]) * (response[i] - response[0]);
    }
    return squares - sum * sum / (double)count;
}

/* Without sigma there is no chi-square to give a poor minimum away. */
static void warn_if_no_better_than_mean(const koshi_fit_results *results, koshi_position where) {
    const koshi_fit_problem *problem = results->problem;
    if (problem->has_sigma || results->material || problem->variable_count == 0 ||
        problem->keys.loss != KOSHI_LOSS_SQUARES)
        return;
    const double squares = squares_about_mean(problem);
    if (squares > 0 && results->rss > 0.9 * squares)
        koshi_warn(results->arena->diag, where,
                   "the model follows the data hardly better than their mean does, if at all; unless they are mostly "
                   "noise, this is a false minimum, so start closer ('koshi check -o' draws the start)");
}

static void warn_of_curve(const koshi_fit_results *results) {
    const koshi_fit_problem *problem = results->problem;
    koshi_diagnostics *diag = results->arena->diag;
    const koshi_position where = koshi_where(problem->keys.origin.node, results->material ? "material" : "model");
    if (results->curves_in[KOSHI_CURVE_MAX_STEPS] && problem->plan.tolerance > 0)
        koshi_warn(diag, where, "the fit had not converged after %d steps; raise 'run: {steps}', or start closer",
                   results->steps);
    if (results->curves_in[KOSHI_CURVE_STALLED])
        koshi_warn(diag, where,
                   "the search stalled where the slope is not zero, so this may be no minimum; try other starts, "
                   "bounds that keep the model defined, or 'method: nelder_mead' if the model has kinks");
    if (results->curves_in[KOSHI_CURVE_CONVERGED])
        warn_if_no_better_than_mean(results, where);
    if (results->dof == 0 && !problem->has_sigma)
        koshi_warn(diag, where,
                   "there are only as many points as unknowns, so the errors are unknown; add points or 'sigma'");
    const double dof = (double)results->dof, reduced = results->rss / dof;
    if (problem->has_sigma && dof > 0 && reduced > 2 + 5 * sqrt(2 / dof))
        koshi_warn(diag, where,
                   "the reduced chi-square is %.3g, so the model misses the data by more than sigma and the errors are "
                   "too small; check the model, the starts and sigma",
                   reduced);
    for (int u = 0; u < problem->unknown_count; u++)
        if (problem->unknowns[u].index >= 0)
            warn_of_unknown(results, &problem->unknowns[u], results->values[u], results->errors[u]);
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

static koshi_status judge_material(koshi_fit_results *results) {
    const koshi_fit_plan *plan = &results->problem->plan;
    double sum = 0;
    for (int64_t i = 0; i < plan->first[1]; i += 2) {
        const double *measured = plan->columns[KOSHI_MATERIAL_VALUE].values + i;
        double fitted[2], errors[2];
        KOSHI_TRY(koshi_predict(results, 0, plan->columns, i, 2, fitted, errors));
        sum +=
            pow(hypot(fitted[0] - measured[0], fitted[1] - measured[1]) / fmax(hypot(measured[0], measured[1]), 1), 2);
    }
    results->relative_error = sqrt(2 * sum / (double)plan->first[1]);
    if (results->relative_error > fmax(0.03, results->problem->keys.material.accuracy))
        koshi_warn(results->arena->diag, results->problem->keys.material.origin.node->where,
                   "the poles miss the table by %.2g %% (RMS); allow more of them, or check the columns",
                   100 * results->relative_error);
    return KOSHI_OK;
}

koshi_status koshi_judge_fit(koshi_fit_results *results) {
    const koshi_fit_problem *problem = results->problem;
    const koshi_fit_plan *plan = &problem->plan;
    for (int64_t curve = 0; curve < plan->curves; curve++) {
        const koshi_fit_outcome *outcome = &results->solution.outcomes[curve];
        const koshi_curve_state state = koshi_state_of_curve(results, curve);
        results->curves_in[state]++;
        if (state >= KOSHI_CURVE_NOT_FINITE)
            continue;
        results->rss += outcome->squares;
        results->dof += koshi_fit_points(plan, curve) - plan->unknowns;
        results->evaluations += outcome->evaluations;
        results->steps = outcome->steps > results->steps ? outcome->steps : results->steps;
    }
    double *gathered;
    KOSHI_NEW(results->arena, gathered, plan->curves);
    KOSHI_NEW(results->arena, results->values, problem->unknown_count);
    KOSHI_NEW(results->arena, results->errors, problem->unknown_count);
    for (int u = 0; u < problem->unknown_count; u++) {
        const int index = problem->unknowns[u].index;
        results->values[u] =
            index < 0 ? problem->unknowns[u].start
                      : koshi_fit_quantile(gathered, koshi_gather_unknown(results, index, false, gathered), 0.5);
        results->errors[u] =
            index < 0 ? 0 : koshi_fit_quantile(gathered, koshi_gather_unknown(results, index, true, gathered), 0.5);
    }
    KOSHI_TRY(koshi_translate_model(results));
    if (problem->data.is_batch)
        warn_of_batch(results);
    else if (results->curves_in[KOSHI_CURVE_NOT_FINITE] == 0)
        warn_of_curve(results);
    return results->material ? judge_material(results) : KOSHI_OK;
}
