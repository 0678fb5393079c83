#include "postproc/fit/curve_plots.h"

#include "common/numbers.h"
#include "postproc/fit/student.h"

#include <inttypes.h>

enum { MOST_POINTS = KOSHI_PREDICTION_POINTS, MOST_MARKERS = 400, CURVE_POINTS = 800 };

/* As many of a curve's points as a plot can show, and the model along them. */
typedef struct {
    const koshi_fit_results *results;
    koshi_report *report;
    int64_t curve;
    const char *name, *title;
    koshi_fit_column *columns;
    int64_t points;
    size_t rows;
    const double *response;
    koshi_series_style style;
    bool has_axis; /* with several variables no one axis will do */
    koshi_plot_axis axis;
    char axis_label[200], caption[80];
    double range[2];
    double x[MOST_POINTS], model[MOST_POINTS], errors[MOST_POINTS], residuals[MOST_POINTS], sigma[MOST_POINTS];
    double along[2 * CURVE_POINTS], part[2 * CURVE_POINTS], line[2 * CURVE_POINTS], band[2 * CURVE_POINTS];
    double shown[4][MOST_POINTS];
} drawing;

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

/* Without a variable for it, the axis is the model itself, or for a complex one the number of the point. A narrow band,
 * such as that of a resonance, is drawn about a round number, since its ticks would otherwise all read alike. */
static koshi_status lay_out_axis(drawing *d) {
    const koshi_fit_problem *problem = d->results->problem;
    const int parts = koshi_parts(problem);
    d->has_axis = problem->variable_count == parts;
    for (size_t row = 0; row < d->rows; row++)
        d->x[row] = d->has_axis ? d->columns[0].values[row * parts] : parts == 1 ? d->model[row] : (double)row + 1;
    const bool logarithmic = find_range(d->x, d->rows, d->range);
    const double low = d->range[0], high = d->range[1], middle = (low + high) / 2;
    for (int i = 0; i < parts * CURVE_POINTS; i++) {
        const int place = i / parts;
        const double share = place / (CURVE_POINTS - 1.0);
        d->along[i] = d->line[i] = logarithmic ? low * pow(high / low, share) : low + (high - low) * share;
        d->part[i] = i % parts;
        d->band[i] = NAN;
    }
    if (d->has_axis)
        KOSHI_TRY(koshi_predict(d->results, d->curve, (koshi_fit_column[]){{d->along}, {d->part}}, 0,
                                parts * CURVE_POINTS, d->line, d->band));
    const double grain = pow(10, floor(log10(high - low)));
    const double offset =
        d->has_axis && high > low && high - low < 1e-3 * fabs(middle) ? grain * round(middle / grain) : 0;
    const char *label = d->has_axis ? problem->variable_labels[0] : parts == 1 ? "model" : "point";
    snprintf(d->axis_label, sizeof d->axis_label, offset == 0 ? "%.150s" : "%.150s, less %.15g", label, offset);
    d->axis = (koshi_plot_axis){d->axis_label, .logarithmic = logarithmic};
    for (int i = 0; i < CURVE_POINTS; i++)
        d->along[i] = d->along[i * parts] - offset;
    for (size_t row = 0; row < d->rows; row++)
        d->x[row] -= offset;
    d->range[0] -= offset;
    d->range[1] -= offset;
    return KOSHI_OK;
}

static koshi_status take_sample(drawing *d) {
    const koshi_fit_results *results = d->results;
    const koshi_fit_problem *problem = results->problem;
    const int parts = koshi_parts(problem);
    KOSHI_TRY(koshi_sample_curve(results->arena, problem, d->curve, MOST_POINTS / parts, &d->columns, &d->points));
    d->rows = (size_t)(d->points / parts);
    d->response = d->columns[problem->residual.response].values;
    d->style = d->rows <= MOST_MARKERS ? KOSHI_MARKERS : KOSHI_DOTS;
    if (d->points < koshi_fit_points(&problem->plan, d->curve))
        snprintf(d->caption, sizeof d->caption, "%zu of the %" PRId64 " points are drawn.", d->rows,
                 koshi_fit_points(&problem->plan, d->curve) / parts);
    KOSHI_TRY(koshi_predict(results, d->curve, d->columns, 0, d->points, d->model, d->errors));
    koshi_fit_residual plain = problem->residual;
    koshi_fit_program program;
    plain.loss = KOSHI_LOSS_SQUARES;
    KOSHI_TRY(koshi_fit_translate(results->arena, &plain, false, &program));
    KOSHI_TRY(koshi_fit_tabulate(results->arena, &program, d->columns, 0, 0, d->points,
                                 results->solution.values + d->curve * problem->plan.unknowns, d->residuals));
    for (int64_t i = 0; i < d->points; i++) {
        d->sigma[i] = problem->has_sigma ? 1 / d->columns[problem->residual.weight].values[i] : 1;
        d->residuals[i] *= -1;
    }
    return lay_out_axis(d);
}

static void show(const drawing *d, const char *ending, const koshi_plot *plot) {
    char name[80];
    snprintf(name, sizeof name, "%s%s", d->name, ending);
    koshi_report_plot(d->report, name, plot, !*ending && *d->caption ? d->caption : NULL);
}

static void plot_real(drawing *d) {
    const koshi_fit_problem *problem = d->results->problem;
    const int64_t dof = problem->plan.shared ? d->results->dof : koshi_curve_dof(&problem->plan, d->curve);
    const double factor = koshi_coverage_factor(0.95, koshi_knows_its_noise(problem) ? INFINITY : (double)dof);
    const bool few = d->style == KOSHI_MARKERS;
    koshi_series series[4];
    int count = 0;
    for (int i = 0; i < CURVE_POINTS; i++)
        d->band[i] *= factor;
    if (isfinite(d->band[CURVE_POINTS / 2]))
        series[count++] =
            (koshi_series){"95 % confidence band", d->along, d->line, d->band, CURVE_POINTS, KOSHI_BAND, 1};
    if (problem->residual.has_sigma_x && d->has_axis && few) {
        for (size_t i = 0; i < 3 * d->rows; i++) { /* two ends and a break */
            d->shown[0][i] = d->x[i / 3] + (i % 3 ? 1 : -1) * d->columns[problem->residual.sigma_x].values[i / 3];
            d->shown[1][i] = i % 3 < 2 ? d->response[i / 3] : NAN;
        }
        series[count++] = (koshi_series){"errors in x", d->shown[0], d->shown[1], NULL, 3 * d->rows, KOSHI_LINE, 5};
    }
    series[count++] =
        (koshi_series){"data", d->x, d->response, problem->has_sigma && few ? d->sigma : NULL, d->rows, d->style, 0};
    series[count++] = (koshi_series){"model", d->along, d->line, NULL, CURVE_POINTS, KOSHI_LINE, 1};
    show(d, "", &(koshi_plot){d->title, d->axis, {problem->response_label}, series, count});
}

/* The model's phase is unwrapped along the axis, and each point is put on the turn that is nearest to it. */
static void find_phases(const drawing *d, const double *fitted, size_t count, double *of_data, double *of_model) {
    for (size_t i = 0; i < count; i++) {
        const double phase = atan2(fitted[2 * i + 1], fitted[2 * i]) / KOSHI_DEGREE,
                     before = i && d->has_axis ? of_model[i - 1] : NAN;
        of_model[i] = isfinite(before) ? before + remainder(phase - before, 360) : phase;
    }
    for (size_t row = 0; row < d->rows; row++) {
        size_t near = d->has_axis ? 0 : row;
        while (d->has_axis && near + 1 < count && d->along[near] < d->x[row])
            near++;
        const double phase = atan2(d->response[2 * row + 1], d->response[2 * row]) / KOSHI_DEGREE;
        of_data[row] = of_model[near] + remainder(phase - of_model[near], 360);
    }
}

static void plot_complex(drawing *d) {
    const char *response = d->results->problem->response_label;
    const double *fitted = d->has_axis ? d->line : d->model;
    const size_t count = d->has_axis ? CURVE_POINTS : d->rows;
    double *data = d->shown[0], *model = d->shown[1], range[2];
    koshi_series series[] = {
        {"data", d->x, data, NULL, d->rows, d->style, 0},
        {"model", d->has_axis ? d->along : d->x, model, NULL, count, d->has_axis ? KOSHI_LINE : KOSHI_DOTS, 1}};
    char labels[2][200];
    for (size_t row = 0; row < d->rows; row++)
        data[row] = hypot(d->response[2 * row], d->response[2 * row + 1]);
    for (size_t i = 0; i < count; i++)
        model[i] = hypot(fitted[2 * i], fitted[2 * i + 1]);
    snprintf(labels[0], sizeof labels[0], "magnitude of %.150s", response);
    show(d, "",
         &(koshi_plot){d->title, d->axis, {labels[0], .logarithmic = find_range(data, d->rows, range)}, series, 2});

    find_phases(d, fitted, count, data, model);
    snprintf(labels[0], sizeof labels[0], "phase of %.150s (degrees)", response);
    show(d, "_phase", &(koshi_plot){"Phase", d->axis, {labels[0]}, series, 2});

    for (int part = 0; part < 2; part++) {
        for (size_t row = 0; row < d->rows; row++)
            d->shown[2 * part][row] = d->response[2 * row + part];
        for (size_t i = 0; i < count; i++)
            d->shown[2 * part + 1][i] = fitted[2 * i + part];
        series[part].x = d->shown[part];
        series[part].y = d->shown[2 + part];
        snprintf(labels[part], sizeof labels[part], "%s part of %.150s", part ? "imaginary" : "real", response);
    }
    show(d, "_plane",
         &(koshi_plot){"The complex plane",
                       {labels[0]},
                       {labels[1]},
                       series,
                       2,
                       .setup = "set size ratio -1\nset offsets graph 0.03, graph 0.03, graph 0.03, graph 0.03"});
}

static void plot_residuals(drawing *d) {
    const koshi_fit_problem *problem = d->results->problem;
    const int parts = koshi_parts(problem);
    koshi_series series[3] = {{NULL, d->range, (const double[]){0, 0}, NULL, 2, KOSHI_DASHES, KOSHI_INK}};
    for (int part = 0; part < parts; part++) {
        for (size_t row = 0; row < d->rows; row++)
            d->shown[part][row] = d->residuals[row * parts + part];
        series[1 + part] = (koshi_series){parts == 1 ? NULL : part ? "imaginary part" : "real part",
                                          d->x,
                                          d->shown[part],
                                          NULL,
                                          d->rows,
                                          d->style,
                                          2 * part};
    }
    const char *label = problem->residual.likelihood == KOSHI_POISSON ? "(data - model) / sqrt(model)"
                        : problem->residual.has_sigma_x               ? "distance from the curve, in errors"
                        : problem->has_sigma                          ? "(data - model) / sigma"
                                                                      : "data - model";
    show(d, "_residuals", &(koshi_plot){"Residuals", d->axis, {label}, series, 1 + parts});
}

koshi_status koshi_plot_curve(const koshi_fit_results *results, int64_t curve, const char *name, const char *title,
                              koshi_report *report) {
    if (!report->with_plots)
        return KOSHI_OK;
    drawing *d;
    KOSHI_NEW(results->arena, d, 1);
    d->results = results;
    d->report = report;
    d->curve = curve;
    d->name = name;
    d->title = title;
    KOSHI_TRY(take_sample(d));
    (results->problem->is_complex ? plot_complex : plot_real)(d);
    plot_residuals(d);
    koshi_free(results->arena, d);
    return KOSHI_OK;
}
