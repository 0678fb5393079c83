#include "postproc/fit/summary.h"

#include "common/numbers.h"
#include "parser/fit/variables.h"
#include "postproc/fit/batch_plots.h"
#include "postproc/fit/curve_plots.h"
#include "postproc/fit/material.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_CORRELATIONS_SHOWN = 12 };

static const struct {
    const char *word, *sentence;
} stops[KOSHI_STOP_REASONS] = {
    [KOSHI_STOP_TOLERANCE] = {"tolerance", "a further step would change the unknowns by less than the tolerance"},
    [KOSHI_STOP_ROUNDING] = {"rounding", "what is left to gain is below rounding error"},
    [KOSHI_STOP_STALLED] = {"stalled", "no step lowers the sum of squares, although its slope is not zero"},
    [KOSHI_STOP_MAX_STEPS] = {"max_steps", "it reached the step limit"},
    [KOSHI_STOP_NOT_FINITE] = {"not_finite", "the residuals are not finite at the start"}};

static double correlation(const koshi_fit_results *results, int k, int j) {
    const int n = results->problem->plan.unknowns;
    const double *covariance = results->solution.covariance;
    const double value = covariance[k * n + j] / sqrt(covariance[k * n + k]) / sqrt(covariance[j * n + j]);
    return isnan(value) ? NAN : k == j ? 1 : fmax(-1, fmin(value, 1));
}

static double reduced_squares(const koshi_fit_results *results) {
    return results->dof > 0 ? results->rss / (double)results->dof : NAN;
}

static void summarise_correlations(koshi_json *json, const koshi_fit_results *results) {
    const koshi_fit_unknown *first = results->problem->unknowns, *end = first + results->problem->unknown_count;
    koshi_json_open(json, "correlations", '{');
    for (const koshi_fit_unknown *row = first; row < end; row++) {
        if (row->index < 0)
            continue;
        koshi_json_open(json, row->name, '{');
        for (const koshi_fit_unknown *column = first; column < end; column++)
            if (column->index >= 0)
                koshi_json_number(json, column->name, correlation(results, row->index, column->index));
        koshi_json_close(json, '}');
    }
    koshi_json_close(json, '}');
}

/* A single curve's ends, or those of a shared unknown; false if the estimate has none for the whole fit. */
static bool find_interval(const koshi_fit_results *results, int estimate, double ends[2]) {
    const koshi_fit_problem *problem = results->problem;
    if (!results->intervals || estimate >= problem->unknown_count || problem->unknowns[estimate].index < 0 ||
        (problem->data.is_batch && !problem->unknowns[estimate].is_shared))
        return false;
    koshi_copy_reals(ends, results->intervals + 2 * problem->unknowns[estimate].index, 2);
    return true;
}

static void summarise_estimates(koshi_json *json, const koshi_fit_results *results, const char *key, int first,
                                int end) {
    const koshi_fit_problem *problem = results->problem;
    koshi_json_open(json, key, '{');
    for (int e = first; e < end; e++) {
        double ends[2];
        koshi_json_open(json, koshi_estimate_name(problem, e), '{');
        koshi_json_number(json, "value", results->values[e]);
        koshi_json_number(json, "error", results->errors[e]);
        if (find_interval(results, e, ends)) {
            koshi_json_number(json, "low", ends[0]);
            koshi_json_number(json, "high", ends[1]);
        }
        if (e < problem->unknown_count && (problem->unknowns[e].index < 0 || problem->unknowns[e].is_shared))
            koshi_json_flag(json, problem->unknowns[e].is_shared ? "shared" : "fixed", true);
        koshi_json_close(json, '}');
    }
    koshi_json_close(json, '}');
}

static void summarise_trust(koshi_json *json, const koshi_fit_results *results) {
    koshi_json_text(json, "doubt", koshi_fit_doubt_names[koshi_doubt_of(results, 0, results->scores[0])]);
    koshi_json_number(json, "structure", results->scores[0]);
    koshi_json_open(json, "restarts", '{');
    koshi_json_number(json, "tried", results->restarts.tried);
    koshi_json_flag(json, "improved", results->restarts.improved);
    koshi_json_number(json, "first_rss", results->restarts.tried ? results->restarts.first_rss : results->rss);
    koshi_json_close(json, '}');
}

static int64_t rows_of(const koshi_fit_problem *problem) {
    return problem->plan.first[problem->plan.curves] / koshi_parts(problem);
}

static int64_t curves_in_doubt(const koshi_fit_results *results) {
    return results->problem->plan.curves - results->curves_with[KOSHI_NO_DOUBT];
}

void koshi_summarise_fit(koshi_json *json, const void *context) {
    const koshi_fit_results *results = context;
    const koshi_fit_problem *problem = results->problem;
    const koshi_fit_plan *plan = &problem->plan;
    summarise_estimates(json, results, "unknowns", 0, problem->unknown_count);
    summarise_estimates(json, results, "derived", problem->unknown_count, koshi_estimate_count(problem));
    if (results->intervals)
        koshi_json_number(json, "confidence", problem->keys.confidence);
    koshi_json_text(json, "likelihood", koshi_fit_likelihood_names[problem->residual.likelihood]);
    if (problem->residual.likelihood == KOSHI_POISSON)
        koshi_json_number(json, "deviance", results->rss);
    koshi_json_number(json, "rss", results->rss);
    koshi_json_number(json, "dof", (double)results->dof);
    koshi_json_number(json, "reduced_chi_square", reduced_squares(results));
    koshi_json_number(json, "steps", results->steps);
    koshi_json_number(json, "evaluations", (double)results->evaluations);
    koshi_json_number(json, "points", (double)rows_of(problem));
    koshi_json_number(json, "missing_points", (double)problem->data.missing);
    koshi_json_number(json, "excluded_points", (double)problem->data.excluded);
    koshi_json_text(json, "method", koshi_fit_method_names[plan->method]);
    koshi_json_text(json, "precision", koshi_fit_precision_names[plan->precision]);
    koshi_json_number(json, "refined_curves", (double)results->solution.refined);
    koshi_json_number(json, "compile_s", results->solution.compile_s);
    koshi_json_number(json, "transfer_s", results->solution.transfer_s);
    if (results->material)
        koshi_json_number(json, "relative_error", results->relative_error);
    if (!problem->data.is_batch) {
        koshi_json_text(json, "stop", stops[results->solution.outcomes->stop].word);
        summarise_trust(json, results);
        summarise_correlations(json, results);
        return;
    }
    koshi_json_number(json, "curves", (double)plan->curves);
    koshi_json_number(json, "curves_in_doubt", (double)curves_in_doubt(results));
    koshi_json_open(json, "curves_by_status", '{');
    for (koshi_curve_state state = 0; state < KOSHI_CURVE_STATES; state++)
        koshi_json_number(json, koshi_curve_state_names[state], (double)results->curves_in[state]);
    koshi_json_close(json, '}');
}

static void report_unknowns(const koshi_fit_results *results, koshi_report *report, koshi_text *headline) {
    const koshi_fit_problem *problem = results->problem;
    const bool has_intervals = results->intervals && (!problem->data.is_batch || problem->plan.shared);
    int width = 0;
    for (int e = 0; e < koshi_estimate_count(problem); e++)
        width = koshi_max(width, snprintf(NULL, 0, "%s", koshi_estimate_name(problem, e)));
    koshi_report_row(report, "%s%s",
                     problem->data.is_batch ? "unknown\tmedian value\tmedian standard error"
                                            : "unknown\tvalue\tstandard error",
                     has_intervals ? "\tprofile interval" : "");
    for (int e = 0; e < koshi_estimate_count(problem); e++) {
        const bool is_derived = e >= problem->unknown_count;
        const char *name = koshi_estimate_name(problem, e), *note = is_derived                       ? " (derived)"
                                                                    : problem->unknowns[e].is_shared ? " (shared)"
                                                                                                     : "";
        char error[60], interval[100] = "";
        double ends[2];
        if (!is_derived && problem->unknowns[e].index < 0)
            snprintf(error, sizeof error, "(fixed)");
        else if (isfinite(results->errors[e]))
            snprintf(error, sizeof error, "\u00b1 %.4g%s", results->errors[e], note);
        else
            snprintf(error, sizeof error, "(error not determined)");
        if (find_interval(results, e, ends))
            snprintf(interval, sizeof interval, "%.10g to %.10g at %g %%", ends[0], ends[1],
                     100 * problem->keys.confidence);
        koshi_report_row(report, "%s\t%.10g\t%s%s%s", name, results->values[e], error, has_intervals ? "\t" : "",
                         interval);
        koshi_append(headline, "  %-*s = %-16.10g %-*s%s\n", width, name, results->values[e], *interval ? 22 : 0, error,
                     interval);
    }
}

static koshi_status report_correlations(const koshi_fit_results *results, koshi_report *report) {
    const koshi_fit_problem *problem = results->problem;
    const int n = problem->plan.unknowns;
    if (n < 2 || n > MOST_CORRELATIONS_SHOWN)
        return KOSHI_OK;
    koshi_report_section(report, "Correlations");
    for (int u = -1; u < problem->unknown_count; u++) {
        if (u >= 0 && problem->unknowns[u].index < 0)
            continue;
        koshi_text row = {.arena = results->arena};
        koshi_append(&row, "%s", u < 0 ? " " : problem->unknowns[u].name);
        for (const koshi_fit_unknown *other = problem->unknowns; other < problem->unknowns + problem->unknown_count;
             other++) {
            const double value =
                u < 0 || other->index < 0 ? NAN : correlation(results, problem->unknowns[u].index, other->index);
            if (isfinite(value))
                koshi_append(&row, "\t%.4f", value);
            else if (other->index >= 0)
                koshi_append(&row, "\t%s", u < 0 ? other->name : "\u2013");
        }
        KOSHI_TRY(koshi_text_status(&row));
        koshi_report_row(report, "%s", row.data);
    }
    return KOSHI_OK;
}

static koshi_status report_batch(const koshi_fit_results *results, koshi_report *report, koshi_text *headline) {
    const int64_t curves = results->problem->plan.curves;
    koshi_report_fact(report, "curves", "%" PRId64, curves);
    for (koshi_curve_state state = 0; state < KOSHI_CURVE_STATES; state++)
        if (state == KOSHI_CURVE_CONVERGED || results->curves_in[state] > 0)
            koshi_report_fact(report, koshi_curve_state_names[state], "%" PRId64, results->curves_in[state]);
    koshi_append(headline, "%" PRId64 " of %" PRId64 " curves converged", results->curves_in[KOSHI_CURVE_CONVERGED],
                 curves);
    if (curves_in_doubt(results) > 0) {
        koshi_report_fact(report, "in doubt", "%" PRId64, curves_in_doubt(results));
        koshi_append(headline, ", with %" PRId64 " in doubt", curves_in_doubt(results));
    }
    koshi_append(headline, "; each is in fits.csv, and the medians are\n");
    report_unknowns(results, report, headline);
    return koshi_plot_batch(results, report);
}

/* Two columns are x and y by their order alone, so the user is shown which is which, and what cells with units or dates
 * have become. */
static void name_columns(const koshi_fit_data *data, koshi_text *headline) {
    const int x = koshi_find_variable(data, "x"), y = koshi_find_variable(data, "y");
    const char *const *names = data->table.names;
    if (!data->keys->columns && x >= 0 && y >= 0 && data->variables[x].used && names &&
        data->variables[x].column >= 0 && data->variables[y].column >= 0 &&
        !koshi_same_word(names[data->variables[x].column], "x"))
        koshi_append(headline, "x is the column '%s', and y is '%s'\n", names[data->variables[x].column],
                     names[data->variables[y].column]);
    for (const koshi_variable *variable = data->variables; variable < data->variables + data->variable_count;
         variable++)
        if (variable->unit)
            koshi_append(headline, "%s is in %s\n", variable->name, variable->unit);
}

koshi_status koshi_report_fit(const koshi_fit_results *results, koshi_report *report, koshi_text *headline) {
    const koshi_fit_problem *problem = results->problem;
    const koshi_fit_plan *plan = &problem->plan;
    name_columns(&problem->data, headline);
    koshi_report_section(report, "Fit");
    if (!results->material)
        koshi_report_paragraph(report, "%.200s = %.1500s", problem->keys.response, problem->keys.model);
    for (const koshi_entry *entry = problem->data.definitions;
         entry && entry < problem->data.definitions + problem->data.definition_count; entry++)
        koshi_report_paragraph(report, "%.200s = %.1500s", entry->key, entry->value->text);
    koshi_report_fact(report, "points", "%" PRId64, rows_of(problem));
    if (problem->data.excluded > 0)
        koshi_report_fact(report, "left out by 'where'", "%" PRId64, problem->data.excluded);
    if (problem->data.missing > 0)
        koshi_report_fact(report, "left out for missing values", "%" PRId64, problem->data.missing);
    if (problem->data.is_batch)
        return report_batch(results, report, headline);

    const bool counts = problem->residual.likelihood == KOSHI_POISSON;
    const char *reduced = counts ? "deviance / dof" : problem->has_sigma ? "reduced chi-square" : "rss / dof";
    const char *why = stops[results->solution.outcomes->stop].sentence;
    koshi_report_fact(report, "status", "%s", koshi_fit_status(results));
    koshi_report_fact(report,
                      counts                                     ? "deviance"
                      : problem->keys.loss == KOSHI_LOSS_SQUARES ? "sum of squares"
                                                                 : "sum of losses",
                      "%.7g", results->rss);
    koshi_report_fact(report, "degrees of freedom", "%" PRId64, results->dof);
    if (results->restarts.improved)
        koshi_append(headline, "from the best of %d other starts, ", results->restarts.tried);
    if (results->curves_in[KOSHI_CURVE_CONVERGED] && curves_in_doubt(results))
        koshi_append(headline, "converged after %d step%s, but in doubt: %s\n", results->steps,
                     results->steps == 1 ? "" : "s",
                     results->curves_with[KOSHI_DOUBT_STRUCTURE] ? "the residuals have structure"
                                                                 : "the residuals are far above the noise");
    else
        koshi_append(headline, "%s after %d step%s: %s\n", koshi_fit_status(results), results->steps,
                     results->steps == 1 ? "" : "s", why);
    if (curves_in_doubt(results))
        koshi_report_fact(report, "doubt", "%s", koshi_fit_doubt_names[koshi_doubt_of(results, 0, results->scores[0])]);
    if (results->dof > 0)
        koshi_report_fact(report, reduced, "%.4g", reduced_squares(results));
    report_unknowns(results, report, headline);
    koshi_append(headline, "%s %.7g with %" PRId64 " degrees of freedom", counts ? "deviance" : "rss", results->rss,
                 results->dof);
    if (results->dof > 0)
        koshi_append(headline, "; %s %.4g", reduced, reduced_squares(results));
    koshi_append(headline, "\n");
    koshi_report_paragraph(report, "%s stopped at step %d and evaluation %" PRId64 ": %s. The errors %s.",
                           plan->method == KOSHI_NELDER_MEAD ? "Nelder-Mead" : "Levenberg-Marquardt", results->steps,
                           results->evaluations, why,
                           counts               ? "follow from the counts' Fisher information"
                           : problem->has_sigma ? "follow from sigma and are not rescaled"
                                                : "are scaled by the scatter of the residuals");
    if (results->restarts.tried > 0 && !results->restarts.improved)
        koshi_report_paragraph(report, "%d other starts were tried, and none was clearly better.",
                               results->restarts.tried);
    KOSHI_TRY(results->material ? koshi_report_material(results, report, headline)
                                : koshi_plot_curve(results, 0, "fit", "Data and fit", report));
    return report_correlations(results, report);
}
