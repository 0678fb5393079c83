#include "postproc/fit/batch_plots.h"

#include "common/numbers.h"
#include "postproc/fit/curve_plots.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_ESTIMATES_DRAWN = 12,
    MOST_CURVES_DRAWN = 200, /* as points; more make a histogram */
    MOST_JOINT_PLOTS = 64
};

static void plot_histogram(const char *name, const char *title, double *values, int64_t count, koshi_report *report) {
    enum { MOST_BINS = 60 };
    const double lower_quartile = koshi_fit_quantile(values, count, 0.25),
                 upper_quartile = koshi_fit_quantile(values, count, 0.75);
    const double reach = upper_quartile > lower_quartile ? 4 * (upper_quartile - lower_quartile) : INFINITY;
    const double low = fmax(koshi_fit_quantile(values, count, 0), lower_quartile - reach);
    const double high = fmin(koshi_fit_quantile(values, count, 1), upper_quartile + reach);
    if (!(high - low > 1e-9 * fabs(high)) || !isfinite(high - low))
        return;
    const int bins = koshi_clamp((int)sqrt((double)count), 5, MOST_BINS);
    double x[2 * MOST_BINS + 2], y[2 * MOST_BINS + 2] = {0};
    int64_t outside = 0;
    for (int64_t i = 0; i < count; i++)
        if (values[i] < low || values[i] > high)
            outside++;
        else
            y[2 * koshi_min((int)((values[i] - low) / (high - low) * bins), bins - 1) + 1]++;
    for (int edge = 0; edge <= bins; edge++) {
        x[2 * edge] = x[2 * edge + 1] = low + (high - low) * edge / bins;
        y[2 * edge] = edge ? y[2 * edge - 1] : 0;
    }
    char caption[80];
    snprintf(caption, sizeof caption, "Beyond the range shown: %" PRId64 " of %" PRId64 " curves.", outside, count);
    const koshi_series outline = {NULL, x, y, NULL, 2 * (size_t)bins + 2, KOSHI_LINE, 0};
    koshi_report_plot(report, name, &(koshi_plot){title, {title}, {"curves"}, &outline, 1},
                      outside > 0 ? caption : NULL);
}

/* Against the groups' labels where these are all numbers, such as temperatures. */
static void plot_by_curve(const koshi_fit_results *results, int estimate, const char *name, koshi_report *report) {
    const koshi_fit_problem *problem = results->problem;
    const int curves = (int)problem->plan.curves;
    const char *const *labels = problem->data.labels;
    double x[MOST_CURVES_DRAWN], y[MOST_CURVES_DRAWN], errors[MOST_CURVES_DRAWN];
    bool numeric = labels != NULL;
    for (int c = 0; numeric && c < curves; c++)
        numeric = koshi_cell_number((koshi_cell){labels[c], (int)strlen(labels[c])}, '.', false, &x[c]);
    for (int c = 0; c < curves; c++) {
        x[c] = numeric ? x[c] : c + (labels != NULL);
        y[c] = koshi_estimate(results, c, estimate, KOSHI_VALUE);
        errors[c] = koshi_estimate(results, c, estimate, KOSHI_ERROR);
    }
    const char *title = koshi_estimate_name(problem, estimate);
    const koshi_series points = {NULL, x, y, errors, (size_t)curves, KOSHI_MARKERS, 0};
    const char *axis = numeric ? problem->keys.data.group : labels ? "row of fits.csv" : "curve";
    koshi_report_plot(
        report, name,
        &(koshi_plot){title, {axis}, {title}, &points, 1, .setup = "set offsets graph 0.03, graph 0.03, 0, 0"}, NULL);
}

static koshi_status plot_example(const koshi_fit_results *results, const double *scatter, double wanted,
                                 const char *name, const char *description, koshi_report *report) {
    const koshi_fit_data *data = &results->problem->data;
    int64_t curve = 0;
    while (scatter[curve] != wanted)
        curve++;
    const char *title = data->labels ? koshi_format(results->arena, "%s: %s", description, data->labels[curve])
                                     : koshi_format(results->arena, "%s: curve %" PRId64, description, curve);
    KOSHI_NEED(title);
    return koshi_plot_curve(results, curve, name, title, report);
}

/* Curves that share unknowns are one fit, so each is shown. */
static koshi_status plot_each_curve(const koshi_fit_results *results, koshi_report *report) {
    const koshi_fit_data *data = &results->problem->data;
    const int curves = (int)fmin((double)data->curves, INT32_MAX);
    koshi_report_section(report, "Each curve");
    if (curves > MOST_JOINT_PLOTS)
        koshi_report_paragraph(report, "%d of the %d curves are drawn.", MOST_JOINT_PLOTS, curves);
    for (int curve = 0; curve < curves; curve++) {
        if (!koshi_is_shown(curve, curves, MOST_JOINT_PLOTS) ||
            koshi_state_of_curve(results, curve) >= KOSHI_CURVE_NOT_FINITE)
            continue;
        char name[40], title[200];
        snprintf(name, sizeof name, "curve_%d", curve + (data->labels != NULL));
        if (data->labels)
            snprintf(title, sizeof title, "%.60s: %.120s", data->keys->group, data->labels[curve]);
        else
            snprintf(title, sizeof title, "Curve %d", curve);
        KOSHI_TRY(koshi_plot_curve(results, curve, name, title, report));
    }
    return KOSHI_OK;
}

koshi_status koshi_plot_batch(const koshi_fit_results *results, koshi_report *report) {
    const koshi_fit_problem *problem = results->problem;
    const koshi_fit_plan *plan = &problem->plan;
    if (!report->with_plots)
        return KOSHI_OK;
    double *gathered, *scatter;
    int64_t count = 0;
    KOSHI_NEW(results->arena, gathered, plan->curves);
    KOSHI_NEW(results->arena, scatter, plan->curves);
    for (int64_t curve = 0; curve < plan->curves; curve++) {
        const bool has_values = koshi_state_of_curve(results, curve) < KOSHI_CURVE_NOT_FINITE;
        scatter[curve] =
            has_values ? results->solution.outcomes[curve].squares / (double)koshi_fit_points(plan, curve) : NAN;
        gathered[count] = scatter[curve];
        count += isfinite(scatter[curve]) != 0;
    }
    if (count == 0)
        return KOSHI_OK;
    koshi_report_section(report, "Curves");
    KOSHI_TRY(plot_example(results, scatter, koshi_fit_quantile(gathered, count, 0.5), "median_fit", "The median fit",
                           report));
    if (count > 2)
        KOSHI_TRY(plot_example(results, scatter, koshi_fit_quantile(gathered, count, 1), "worst_fit", "The worst fit",
                               report));
    if (count == 1)
        return KOSHI_OK;
    koshi_report_section(report, "Unknowns");
    for (int e = 0, drawn = 0; e < koshi_estimate_count(problem) && drawn < MOST_ESTIMATES_DRAWN; e++) {
        const bool is_unknown = e < problem->unknown_count;
        if (is_unknown && (problem->unknowns[e].index < 0 || problem->unknowns[e].is_shared))
            continue;
        char name[40];
        snprintf(name, sizeof name, "%s_%d", is_unknown ? "unknown" : "derived",
                 1 + (is_unknown ? problem->unknowns[e].index : e - problem->unknown_count));
        drawn++;
        if (plan->curves <= MOST_CURVES_DRAWN)
            plot_by_curve(results, e, name, report);
        else
            plot_histogram(name, koshi_estimate_name(problem, e), gathered,
                           koshi_gather_estimate(results, e, KOSHI_VALUE, gathered), report);
    }
    return plan->shared ? plot_each_curve(results, report) : KOSHI_OK;
}
