/* The top folder of a sweep: the points' curves together, and the critical point if the sweep is over sizes. */
#include "parser/ising/keys.h"
#include "postproc/ising/doubts.h"
#include "postproc/ising/plots.h"
#include "postproc/ising/tables.h"
#include "solver/ising/results.h"

#include <math.h>

static const struct {
    const char *key, *label;
    double accepted[2]; /* in two and three dimensions; beta_c in units of 1 / J */
} critical_numbers[KOSHI_ISING_CRITICAL_NUMBERS] = {{"beta_c", "critical beta", {0.44068679, 0.22165463}},
                                                    {"one_over_nu", "1/nu", {1, 1.58737}},
                                                    {"gamma_over_nu", "gamma/nu", {1.75, 1.96370}},
                                                    {"beta_over_nu", "beta/nu", {0.125, 0.51815}}};

/* From one value of the axis to the next, in points. */
static int stride_of(const koshi_sweep_grid *grid, int axis) {
    int stride = 1;
    for (int later = axis + 1; later < grid->axis_count; later++)
        stride *= grid->axes[later].values.count;
    return stride;
}

/* The point with the same values but the first of `axis`; the point itself if `axis` is -1. */
static int curve_of(const koshi_sweep_grid *grid, int point, int axis) {
    return axis < 0 ? point
                    : point - point / stride_of(grid, axis) % grid->axes[axis].values.count * stride_of(grid, axis);
}

static bool sets_temperature(const koshi_sweep_grid *grid, const koshi_ising_sweep_results *results, int axis) {
    for (int r = 1; r < results->row_count; r++)
        if (curve_of(grid, results->point_of_row[r], axis) == curve_of(grid, results->point_of_row[0], axis) &&
            results->rows[r].setting.beta != results->rows[0].setting.beta)
            return true;
    return false;
}

/* Where each point has one temperature, curves run along the parameter with the most values. Otherwise each point is a
 * curve, and this gives -1. */
static int choose_axis(const koshi_sweep_grid *grid, const koshi_ising_sweep_results *results) {
    for (int r = 1; r < results->row_count; r++)
        if (results->point_of_row[r] == results->point_of_row[r - 1])
            return -1;
    int along = 0;
    for (int axis = 1; axis < grid->axis_count; axis++)
        along = grid->axes[axis].values.count >= grid->axes[along].values.count ? axis : along;
    return along;
}

typedef struct {
    koshi_ising_curve *items;
    int count;
    const char *x_label;
} curve_list;

static koshi_ising_results reweighted_of(const koshi_ising_sweep_results *results, int point) {
    koshi_ising_results own = {0};
    for (int r = 0; r < results->reweighted.count; r++)
        if (results->point_of_reweighted[r] == point && own.count++ == 0)
            own.items = &results->reweighted.items[r];
    return own;
}

static koshi_status gather_curves(const koshi_sweep *sweep, curve_list *curves) {
    const koshi_sweep_grid *grid = &sweep->grid;
    const koshi_ising_sweep_results *results = sweep->results;
    koshi_arena *arena = sweep->job->arena;
    const int along = choose_axis(grid, results);
    const bool follows_schedule = along < 0 && results->rows->stage;
    const bool against_temperature = along < 0 ? !follows_schedule : sets_temperature(grid, results, along);
    const koshi_ising_result **rows =
        koshi_allocate(arena, (size_t)results->row_count, sizeof(const koshi_ising_result *));
    double *x, *path;
    KOSHI_NEED(rows);
    KOSHI_NEW(arena, x, results->row_count);
    KOSHI_NEW(arena, path, results->row_count);
    curves->x_label = along < 0 ? koshi_ising_path_of(results->rows, results->row_count, path) : grid->axes[along].name;
    for (int point = 0; point < grid->point_count; point++) {
        koshi_ising_curve curve = {
            .rows = rows, .x = against_temperature ? NULL : x, .reweighted = reweighted_of(results, point)};
        for (int r = 0; curve_of(grid, point, along) == point && r < results->row_count; r++)
            if (curve_of(grid, results->point_of_row[r], along) == point) {
                rows[curve.count] = &results->rows[r];
                x[curve.count++] = along < 0 ? path[r] : koshi_sweep_value(grid, results->point_of_row[r], along);
            }
        if (curve.count == 0)
            continue;
        koshi_text label = {.arena = arena};
        for (int axis = 0; axis < grid->axis_count; axis++)
            if (axis != along)
                koshi_append(&label, "%s%s = %.6g", label.length ? ", " : "", grid->axes[axis].name,
                             koshi_sweep_value(grid, point, axis));
        KOSHI_TRY(koshi_text_status(&label));
        curve.label = label.data;
        KOSHI_APPEND(arena, curves->items, curves->count, curve);
        rows += curve.count;
        x += curve.count;
    }
    return KOSHI_OK;
}

/* T beta is the same in every row that has a temperature. */
static double critical_temperature(const koshi_ising_sweep_results *results) {
    const koshi_ising_result *row = results->rows;
    while (row->setting.beta == 0)
        row++;
    return row->temperature * row->setting.beta / results->scaling.value[KOSHI_ISING_BETA_C];
}

static double critical_temperature_error(const koshi_ising_sweep_results *results) {
    return critical_temperature(results) * results->scaling.error[KOSHI_ISING_BETA_C] /
           results->scaling.value[KOSHI_ISING_BETA_C];
}

static void tell_critical_point(koshi_job *job, const koshi_ising_sweep_results *results) {
    const koshi_ising_scaling *scaling = &results->scaling;
    koshi_report *report = &job->report;
    const koshi_label temperature =
        koshi_with_error(critical_temperature(results), critical_temperature_error(results));
    koshi_report_fact(report, "Critical temperature", "%s", temperature.text);
    koshi_append(&job->headline, "%-15s %s\n", "critical T", temperature.text);
    koshi_report_section(report, "Critical point");
    koshi_report_paragraph(
        report,
        "From %d sizes from L = %.4g up, %d of them reweighted, each where its Binder cumulant is %.4f. The worst of "
        "the "
        "four fits has χ² = %.2f per degree of freedom. They include corrections to scaling in powers of L^−%g; the "
        "finite-size error is what those add.",
        scaling->size_count, scaling->smallest_size, scaling->reweighted_count, scaling->binder, scaling->chi2_per_dof,
        scaling->omega);
    const koshi_ising_setting *setting = &results->rows->setting;
    const double beta_unit = setting->field == 0 ? 1 / fabs(setting->coupling) : NAN; /* a field moves the transition */
    koshi_report_row(report, "quantity\tfitted\tstatistical error\tfinite-size error\taccepted value");
    for (int n = 0; n < KOSHI_ISING_CRITICAL_NUMBERS; n++) {
        const koshi_label fitted = koshi_with_error(scaling->value[n], scaling->error[n]);
        const double accepted = critical_numbers[n].accepted[results->rows->lattice.dimensions - 2];
        koshi_append(&job->headline, "%-15s %s\n", critical_numbers[n].label, fitted.text);
        koshi_report_row(report, "%s\t%s\t%.2g\t%.2g\t%s", critical_numbers[n].label, fitted.text,
                         scaling->statistical[n], scaling->systematic[n],
                         koshi_with_error(n == KOSHI_ISING_BETA_C ? accepted * beta_unit : accepted, 0).text);
    }
    const koshi_position where = koshi_where(job->input.root, "sweep");
    const double chance_spread = sqrt(2.0 / (scaling->size_count - 2)); /* of chi-square per degree of freedom */
    if (scaling->chi2_per_dof > 1 + 4 * chance_spread)
        koshi_warn(
            job->arena->diag, where,
            "the sizes do not scale within their errors (chi-square %.3g per degree of freedom), so the critical "
            "point and exponents are rough; use larger lattices",
            scaling->chi2_per_dof);
}

/* A sweep repeats each warning only once, so this names all the rows that they are about. */
static void list_doubts(const koshi_sweep *sweep) {
    enum { PAGEFUL = 500 };
    const koshi_ising_sweep_results *results = sweep->results;
    koshi_report *report = &sweep->job->report;
    int count = 0;
    for (int r = 0; r < results->row_count; r++) {
        const koshi_ising_result *row = &results->rows[r];
        if (!row->doubts || row->stage)
            continue;
        if (count == 0) {
            koshi_report_section(report, "Rows in doubt");
            koshi_report_row(report, "point\tT\tdoubt");
        }
        if (count++ < PAGEFUL)
            koshi_report_row(report, "%s\t%.6g\t%s", sweep->points[results->point_of_row[r]].label, row->temperature,
                             koshi_ising_reasons_of(row).text);
    }
    if (count > PAGEFUL)
        koshi_report_paragraph(report, "These are the first %d of %d; observables.csv has all.", PAGEFUL, count);
    if (count)
        koshi_append(&sweep->job->headline,
                     "%d of %d rows are in doubt; the column 'doubt' of observables.csv says why\n", count,
                     results->row_count);
}

koshi_status koshi_ising_compare_points(koshi_sweep *sweep) {
    koshi_job *job = sweep->job;
    koshi_ising_sweep_results *results = sweep->results;
    curve_list curves = {0};
    KOSHI_TRY(gather_curves(sweep, &curves));
    KOSHI_TRY(koshi_ising_fit_scaling(job->arena, (koshi_ising_results){results->rows, results->row_count},
                                      results->reweighted, &results->scaling));
    koshi_report_fact(&job->report, "Algorithm", "%s", koshi_ising_algorithm_names[results->rows->setting.algorithm]);
    koshi_ising_tell_speed(job, results->flips);
    if (results->scaling.found) {
        tell_critical_point(job, results);
        KOSHI_TRY(koshi_ising_plot_collapse(&job->report, curves.items, curves.count, &results->scaling));
    } else if (results->scaling.obstacle) {
        koshi_report_paragraph(&job->report, "No critical point was fitted: %s.", results->scaling.obstacle);
        koshi_append(&job->headline, "no critical point was fitted: %s\n", results->scaling.obstacle);
    }
    list_doubts(sweep);
    if (job->options.plots)
        koshi_report_section(&job->report, "Averages");
    return koshi_ising_plot_quantities(&job->report, curves.items, curves.count, curves.x_label);
}

static void add_estimate(koshi_json *json, const char *key, double value, double error) {
    koshi_json_open(json, key, '{');
    koshi_json_number(json, "value", value);
    koshi_json_number(json, "error", error);
    koshi_json_close(json, '}');
}

void koshi_ising_add_sweep_fields(koshi_json *json, const void *context) {
    const koshi_sweep *sweep = context;
    const koshi_ising_sweep_results *results = sweep->results;
    const koshi_ising_scaling *scaling = &results->scaling;
    koshi_json_number(json, "flips_per_ns", 1e-9 * results->flips / sweep->job->solve_s);
    koshi_json_number(json, "flips", results->flips);
    koshi_json_text(json, "algorithm", koshi_ising_algorithm_names[results->rows->setting.algorithm]);
    if (!scaling->found)
        return;
    koshi_json_open(json, "critical", '{');
    add_estimate(json, "temperature_c", critical_temperature(results), critical_temperature_error(results));
    for (int n = 0; n < KOSHI_ISING_CRITICAL_NUMBERS; n++)
        add_estimate(json, critical_numbers[n].key, scaling->value[n], scaling->error[n]);
    koshi_json_number(json, "chi2_per_dof", scaling->chi2_per_dof);
    koshi_json_number(json, "smallest_size", scaling->smallest_size);
    koshi_json_close(json, '}');
}
