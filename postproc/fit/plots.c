/* Declared in results.h. */
#include "common/numbers.h"
#include "postproc/fit/results.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_POINTS = KOSHI_PREDICTION_POINTS, MOST_MARKERS = 400, CURVE_POINTS = 800, MOST_UNKNOWNS_DRAWN = 12 };
enum { MOST_CURVES_DRAWN = 200 }; /* one by one; more make a histogram */

/* Standard errors to either side that hold 95 %: Student's t, by its series about the normal value. */
static double coverage_factor(double dof) {
    const double z = 1.959963985, z2 = z * z;
    if (dof < 3)
        return dof < 2 ? 12.706 : 4.303;
    return z * (1 + ((z2 + 1) / 4 +
                     (((5 * z2 + 16) * z2 + 3) / 96 + (((3 * z2 + 19) * z2 + 17) * z2 - 15) / 384 / dof) / dof) /
                        dof);
}

/* As many of a curve's points as a plot can show. */
typedef struct {
    koshi_fit_column *columns;
    size_t count;
    double model[MOST_POINTS], errors[MOST_POINTS], residuals[MOST_POINTS], sigma[MOST_POINTS];
} sample;

static koshi_status take_sample(const koshi_fit_results *results, int64_t curve, sample *out) {
    const koshi_fit_problem *problem = results->problem;
    const koshi_fit_plan *plan = &problem->plan;
    const int64_t points = koshi_fit_points(plan, curve), count = points < MOST_POINTS ? points : MOST_POINTS;
    out->count = (size_t)count;
    KOSHI_NEW(results->arena, out->columns, plan->column_count);
    for (int c = 0; c < plan->column_count; c++) {
        double *values;
        KOSHI_NEW(results->arena, values, count);
        for (int64_t i = 0; i < count; i++) { /* one from each stretch, unevenly, so that periodic data do not alias */
            const int64_t begin = i * points / count, length = (i + 1) * points / count - begin;
            const int64_t point = begin + (int64_t)(koshi_hash(KOSHI_HASH_START, &i, sizeof i) >> 20) % length;
            values[i] = plan->columns[c].values[point + (plan->columns[c].shared ? 0 : plan->first[curve])];
        }
        out->columns[c].values = values;
    }
    KOSHI_TRY(koshi_predict(results, curve, out->columns, 0, count, out->model, out->errors));
    for (int64_t i = 0; i < count; i++) {
        out->sigma[i] = problem->has_sigma ? 1 / out->columns[problem->residual.weight].values[i] : 1;
        out->residuals[i] = (out->columns[problem->residual.response].values[i] - out->model[i]) / out->sigma[i];
    }
    return KOSHI_OK;
}

/* Values that span decades and crowd at the low end want a logarithmic axis. */
static bool find_range(const double *values, size_t count, double range[2]) {
    range[0] = INFINITY;
    range[1] = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        range[0] = fmin(range[0], values[i]);
        range[1] = fmax(range[1], values[i]);
    }
    size_t crowded = 0;
    for (size_t i = 0; i < count; i++)
        crowded += values[i] < range[1] / 20;
    return range[0] > 0 && range[1] > 200 * range[0] && 5 * crowded > 2 * count;
}

koshi_status koshi_plot_curve(const koshi_fit_results *results, int64_t curve, const char *name, const char *title,
                              koshi_report *report) {
    const koshi_fit_problem *problem = results->problem;
    if (!report->with_plots)
        return KOSHI_OK;
    sample *s;
    KOSHI_NEW(results->arena, s, 1);
    KOSHI_TRY(take_sample(results, curve, s));
    /* With several variables no one axis will do, and the data are drawn against the model. */
    const bool one_variable = problem->variable_count == 1;
    const double *x = one_variable ? s->columns[0].values : s->model;
    double range[2], along[CURVE_POINTS], line[CURVE_POINTS], band[CURVE_POINTS] = {NAN};
    const koshi_plot_axis axis = {one_variable ? problem->variable_labels[0] : "model",
                                  .logarithmic = find_range(x, s->count, range)};
    for (int i = 0; i < CURVE_POINTS; i++) {
        const double share = i / (CURVE_POINTS - 1.0);
        along[i] = line[i] =
            axis.logarithmic ? range[0] * pow(range[1] / range[0], share) : range[0] + (range[1] - range[0]) * share;
    }
    if (one_variable)
        KOSHI_TRY(koshi_predict(results, curve, &(koshi_fit_column){along}, 0, CURVE_POINTS, line, band));
    const bool has_band = one_variable && isfinite(band[CURVE_POINTS / 2]), few = s->count <= MOST_MARKERS;
    for (int i = 0; i < CURVE_POINTS; i++)
        band[i] *= coverage_factor(problem->has_sigma ? INFINITY : (double)results->dof);

    const koshi_series_style style = few ? KOSHI_MARKERS : KOSHI_DOTS;
    const koshi_series series[] = {{"95 % confidence band", along, line, band, CURVE_POINTS, KOSHI_BAND, 1},
                                   {"data", x, s->columns[problem->residual.response].values,
                                    problem->has_sigma && few ? s->sigma : NULL, s->count, style, 0},
                                   {"model", along, line, NULL, CURVE_POINTS, KOSHI_LINE, 1}};
    const int64_t points = koshi_fit_points(&problem->plan, curve);
    char caption[80], residual_name[80];
    snprintf(caption, sizeof caption, "%zu of the %" PRId64 " points are drawn.", s->count, points);
    koshi_report_plot(report, name,
                      &(koshi_plot){title, axis, {problem->response_label}, series + !has_band, 2 + has_band},
                      points > MOST_POINTS ? caption : NULL);

    const koshi_series residuals[] = {{NULL, range, (const double[]){0, 0}, NULL, 2, KOSHI_DASHES, KOSHI_INK},
                                      {NULL, x, s->residuals, NULL, s->count, style, 0}};
    snprintf(residual_name, sizeof residual_name, "%s_residuals", name);
    koshi_report_plot(
        report, residual_name,
        &(koshi_plot){
            "Residuals", axis, {problem->has_sigma ? "(data - model) / sigma" : "data - model"}, residuals, 2},
        NULL);
    return KOSHI_OK;
}

static void plot_histogram(const koshi_fit_unknown *unknown, double *values, int64_t count, koshi_report *report) {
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
    char name[40];
    snprintf(name, sizeof name, "unknown_%d", unknown->index + 1);
    char caption[80];
    snprintf(caption, sizeof caption, "Beyond the range shown: %" PRId64 " of %" PRId64 " curves.", outside, count);
    const koshi_series outline = {NULL, x, y, NULL, 2 * (size_t)bins + 2, KOSHI_LINE, 0};
    koshi_report_plot(report, name, &(koshi_plot){unknown->name, {unknown->name}, {"curves"}, &outline, 1},
                      outside > 0 ? caption : NULL);
}

/* Against the groups' labels where these are all numbers, such as temperatures. */
static void plot_by_curve(const koshi_fit_results *results, const koshi_fit_unknown *unknown, koshi_report *report) {
    const koshi_fit_problem *problem = results->problem;
    const int curves = (int)problem->plan.curves;
    const char *const *labels = problem->data.labels;
    double x[MOST_CURVES_DRAWN], y[MOST_CURVES_DRAWN], errors[MOST_CURVES_DRAWN];
    bool numeric = labels != NULL;
    for (int c = 0; numeric && c < curves; c++)
        numeric = koshi_cell_number((koshi_cell){labels[c], (int)strlen(labels[c])}, '.', false, &x[c]);
    for (int c = 0; c < curves; c++) {
        const int at = c * problem->plan.unknowns + unknown->index;
        x[c] = numeric ? x[c] : c + (labels != NULL);
        y[c] = koshi_state_of_curve(results, c) < KOSHI_CURVE_NOT_FINITE ? results->solution.values[at] : NAN;
        errors[c] = sqrt(results->solution.variances[at] * koshi_variance_scale(results, c));
    }
    char name[40];
    snprintf(name, sizeof name, "unknown_%d", unknown->index + 1);
    const koshi_series points = {NULL, x, y, errors, (size_t)curves, KOSHI_MARKERS, 0};
    const char *axis = numeric ? problem->keys.data.group : labels ? "row of fits.csv" : "curve";
    koshi_report_plot(
        report, name,
        &(koshi_plot){
            unknown->name, {axis}, {unknown->name}, &points, 1, .setup = "set offsets graph 0.03, graph 0.03, 0, 0"},
        NULL);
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
    for (const koshi_fit_unknown *u = problem->unknowns; u < problem->unknowns + problem->unknown_count; u++) {
        if (u->index < 0 || u->index >= MOST_UNKNOWNS_DRAWN)
            continue;
        if (plan->curves <= MOST_CURVES_DRAWN)
            plot_by_curve(results, u, report);
        else
            plot_histogram(u, gathered, koshi_gather_unknown(results, u->index, false, gathered), report);
    }
    return KOSHI_OK;
}
