/* What a fit says on the screen, in the report and in summary.json. Declared in results.h. */
#include "common/numbers.h"
#include "postproc/fit/results.h"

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

void koshi_summarise_fit(koshi_json *json, const void *context) {
    const koshi_fit_results *results = context;
    const koshi_fit_problem *problem = results->problem;
    const koshi_fit_plan *plan = &problem->plan;
    koshi_json_open(json, "unknowns", '{');
    for (int u = 0; u < problem->unknown_count; u++) {
        koshi_json_open(json, problem->unknowns[u].name, '{');
        koshi_json_number(json, "value", results->values[u]);
        koshi_json_number(json, "error", results->errors[u]);
        if (problem->unknowns[u].index < 0)
            koshi_json_flag(json, "fixed", true);
        koshi_json_close(json, '}');
    }
    koshi_json_close(json, '}');
    koshi_json_number(json, "rss", results->rss);
    koshi_json_number(json, "dof", (double)results->dof);
    koshi_json_number(json, "reduced_chi_square", reduced_squares(results));
    koshi_json_number(json, "steps", results->steps);
    koshi_json_number(json, "evaluations", (double)results->evaluations);
    koshi_json_number(json, "points", (double)plan->first[plan->curves]);
    koshi_json_number(json, "missing_points", (double)problem->data.missing);
    koshi_json_text(json, "method", koshi_fit_method_names[plan->method]);
    koshi_json_text(json, "precision", koshi_fit_precision_names[plan->precision]);
    koshi_json_number(json, "refined_curves", (double)results->solution.refined);
    koshi_json_number(json, "compile_s", results->solution.compile_s);
    koshi_json_number(json, "transfer_s", results->solution.transfer_s);
    if (results->material)
        koshi_json_number(json, "relative_error", results->relative_error);
    if (!problem->data.is_batch) {
        koshi_json_text(json, "stop", stops[results->solution.outcomes->stop].word);
        summarise_correlations(json, results);
        return;
    }
    koshi_json_number(json, "curves", (double)plan->curves);
    koshi_json_open(json, "curves_by_status", '{');
    for (koshi_curve_state state = 0; state < KOSHI_CURVE_STATES; state++)
        koshi_json_number(json, koshi_curve_state_names[state], (double)results->curves_in[state]);
    koshi_json_close(json, '}');
}

static void report_unknowns(const koshi_fit_results *results, koshi_report *report, koshi_text *headline) {
    const koshi_fit_problem *problem = results->problem;
    const bool batch = problem->data.is_batch;
    int width = 0;
    for (int u = 0; u < problem->unknown_count; u++)
        width = koshi_max(width, snprintf(NULL, 0, "%s", problem->unknowns[u].name));
    koshi_report_row(report, batch ? "unknown\tmedian value\tmedian standard error" : "unknown\tvalue\tstandard error");
    for (int u = 0; u < problem->unknown_count; u++) {
        const koshi_fit_unknown *unknown = &problem->unknowns[u];
        koshi_label error;
        if (unknown->index >= 0 && isfinite(results->errors[u]))
            snprintf(error.text, sizeof error.text, "\u00b1 %.4g", results->errors[u]);
        else
            snprintf(error.text, sizeof error.text, "%s", unknown->index < 0 ? "(fixed)" : "(error not determined)");
        koshi_report_row(report, "%s\t%.10g\t%s", unknown->name, results->values[u], error.text);
        koshi_append(headline, "  %-*s = %-16.10g %s\n", width, unknown->name, results->values[u], error.text);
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
    koshi_append(headline, "%" PRId64 " of %" PRId64 " curves converged; each is in fits.csv, and the medians are\n",
                 results->curves_in[KOSHI_CURVE_CONVERGED], curves);
    report_unknowns(results, report, headline);
    return koshi_plot_batch(results, report);
}

/* Two columns are x and y by their order alone, so the user is shown which is which. */
static void name_columns(const koshi_fit_data *data, koshi_text *headline) {
    const int x = koshi_find_variable(data, "x"), y = koshi_find_variable(data, "y");
    if (!data->keys->columns && x >= 0 && y >= 0 && data->variables[x].used &&
        !koshi_same_word(data->variables[x].label, "x"))
        koshi_append(headline, "x is the column '%s', and y is '%s'\n", data->variables[x].label,
                     data->variables[y].label);
}

koshi_status koshi_report_fit(const koshi_fit_results *results, koshi_report *report, koshi_text *headline) {
    const koshi_fit_problem *problem = results->problem;
    const koshi_fit_plan *plan = &problem->plan;
    name_columns(&problem->data, headline);
    koshi_report_section(report, "Fit");
    if (!results->material)
        koshi_report_paragraph(report, "%.200s = %.1500s", problem->keys.response, problem->keys.model);
    koshi_report_fact(report, "points", "%" PRId64, plan->first[plan->curves]);
    if (problem->data.missing > 0)
        koshi_report_fact(report, "left out for missing values", "%" PRId64, problem->data.missing);
    if (problem->data.is_batch)
        return report_batch(results, report, headline);

    const char *reduced = problem->has_sigma ? "reduced chi-square" : "rss / dof";
    const char *why = stops[results->solution.outcomes->stop].sentence;
    koshi_report_fact(report, "status", "%s", koshi_fit_status(results));
    koshi_report_fact(report, problem->keys.loss == KOSHI_LOSS_SQUARES ? "sum of squares" : "sum of losses", "%.7g",
                      results->rss);
    koshi_report_fact(report, "degrees of freedom", "%" PRId64, results->dof);
    koshi_append(headline, "%s after %d step%s: %s\n", koshi_fit_status(results), results->steps,
                 results->steps == 1 ? "" : "s", why);
    if (results->dof > 0)
        koshi_report_fact(report, reduced, "%.4g", reduced_squares(results));
    report_unknowns(results, report, headline);
    koshi_append(headline, "rss %.7g with %" PRId64 " degrees of freedom", results->rss, results->dof);
    if (results->dof > 0)
        koshi_append(headline, "; %s %.4g", reduced, reduced_squares(results));
    koshi_append(headline, "\n");
    koshi_report_paragraph(report, "%s stopped at step %d and evaluation %" PRId64 ": %s. The errors %s.",
                           plan->method == KOSHI_NELDER_MEAD ? "Nelder-Mead" : "Levenberg-Marquardt", results->steps,
                           results->evaluations, why,
                           problem->has_sigma ? "follow from sigma and are not rescaled"
                                              : "are scaled by the scatter of the residuals");
    KOSHI_TRY(results->material ? koshi_report_material(results, report, headline)
                                : koshi_plot_curve(results, 0, "fit", "Data and fit", report));
    return report_correlations(results, report);
}
