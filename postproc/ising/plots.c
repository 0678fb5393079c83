#include "postproc/ising/plots.h"

#include "postproc/ising/exact.h"
#include "postproc/ising/tables.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CURVES = 8 /* the palette's colours */, EXACT_POINTS = 401, MOST_HISTORIES = 4, LARGEST_EXACT_SIDE = 4096 };
enum { AUTOCORRELATION = KOSHI_ISING_QUANTITIES };

typedef struct {
    const char *file, *title, *axis;
    int quantity;
    bool logarithmic;
} figure;

static const figure figures[] = {
    {"magnetisation", "Magnetisation", "⟨|m|⟩", KOSHI_ISING_ABS_M},
    {"signed_magnetisation", "Magnetisation with its sign", "⟨m⟩", KOSHI_ISING_M},
    {"energy", "Energy per spin", "e", KOSHI_ISING_E},
    {"specific_heat", "Specific heat per spin", "c / k", KOSHI_ISING_C},
    {"susceptibility", "Susceptibility per spin", "χ = β N (⟨m²⟩ − ⟨|m|⟩²)", KOSHI_ISING_CHI, true},
    {"binder", "Binder cumulant", "1 − ⟨m⁴⟩ / 3⟨m²⟩²", KOSHI_ISING_BINDER},
    {"autocorrelation", "Autocorrelation time of |m|", "τ (steps)", AUTOCORRELATION, true}};

typedef struct {
    double x, y, error;
} mark;

/* The series of one plot, in memory that is released once the plot is in the report. */
typedef struct {
    koshi_arena arena;
    koshi_series *series;
    int count;
    double x_min, x_max, y_min, y_max; /* of the measurements */
} canvas;

static canvas blank_canvas(const koshi_report *report) {
    return (canvas){.arena.diag = report->folder->arena->diag,
                    .x_min = INFINITY,
                    .x_max = -INFINITY,
                    .y_min = INFINITY,
                    .y_max = -INFINITY};
}

static int by_x(const void *a, const void *b) {
    return (((const mark *)a)->x > ((const mark *)b)->x) - (((const mark *)a)->x < ((const mark *)b)->x);
}

/* Leaves out marks that are not finite, and the whole series if none is left. */
static koshi_status add_series(canvas *page, mark *marks, int count, koshi_series series, bool measured) {
    double *columns;
    KOSHI_NEW(&page->arena, columns, 3 * count);
    qsort(marks, (size_t)count, sizeof *marks, by_x);
    double *x = columns, *y = columns + count, *error = columns + 2 * count;
    for (const mark *at = marks; at < marks + count; at++) {
        if (!isfinite(at->x) || !isfinite(at->y))
            continue;
        x[series.count] = at->x;
        y[series.count] = at->y;
        error[series.count++] = at->error;
        if (measured) {
            page->x_min = fmin(page->x_min, at->x);
            page->x_max = fmax(page->x_max, at->x);
            page->y_min = fmin(page->y_min, at->y);
            page->y_max = fmax(page->y_max, at->y);
        }
    }
    series.x = x;
    series.y = y;
    series.error = series.style == KOSHI_MARKERS || series.style == KOSHI_LINE_WITH_MARKERS ? error : NULL;
    if (series.count)
        KOSHI_APPEND(&page->arena, page->series, page->count, series);
    return KOSHI_OK;
}

static koshi_status finish(koshi_report *report, canvas *page, koshi_status status, const char *file, koshi_plot plot,
                           const char *caption) {
    const double margin = 0.03 * (page->x_max - page->x_min);
    char setup[400];
    snprintf(setup, sizeof setup, "set key outside right top vertical\n%s", plot.setup ? plot.setup : "");
    plot.setup = setup;
    plot.series = page->series;
    plot.series_count = page->count;
    plot.x.min = page->x_min - margin;
    plot.x.max = page->x_max + margin;
    plot.y.logarithmic = plot.y.logarithmic && page->y_min > 0 && page->y_max > 20 * page->y_min;
    if (status == KOSHI_OK && page->x_max > page->x_min)
        koshi_report_plot(report, file, &plot, caption);
    koshi_arena_release(&page->arena);
    return status;
}

/* Infinite temperature has no place on an axis, so beta stands in if any row has it. */
static bool needs_beta_axis(const koshi_ising_curve *curves, int count) {
    for (int c = 0; c < count; c++)
        for (int r = 0; r < curves[c].count; r++)
            if (!isfinite(curves[c].rows[r]->temperature))
                return true;
    return false;
}

typedef double exact_solution(const koshi_ising_setting *setting, koshi_ising_quantity quantity);

static koshi_status add_exact(canvas *page, const koshi_ising_result *row, bool beta_axis, exact_solution *solution,
                              int quantity, koshi_series series) {
    mark marks[EXACT_POINTS];
    koshi_ising_setting setting = row->setting;
    for (int p = 0; p < EXACT_POINTS; p++) {
        const double x = page->x_min + (page->x_max - page->x_min) * p / (EXACT_POINTS - 1);
        setting.beta = beta_axis ? x : row->setting.beta * row->temperature / x;
        marks[p] = (mark){x, solution(&setting, quantity)};
    }
    return add_series(page, marks, EXACT_POINTS, series, false);
}

static bool is_same_model(const koshi_ising_result *a, const koshi_ising_result *b, bool with_lattice) {
    return a->setting.coupling == b->setting.coupling && a->setting.field == b->setting.field &&
           a->lattice.dimensions == b->lattice.dimensions &&
           (!with_lattice || (a->lattice.sites == b->lattice.sites && a->lattice.size[0] == b->lattice.size[0]));
}

static bool has_exact_line(const koshi_ising_curve *curve, int quantity) {
    const koshi_ising_result *first = curve->rows[0];
    bool exact = false;
    for (int r = 0; r < curve->count; r++) {
        if (curve->x || !is_same_model(curve->rows[r], first, true) || first->lattice.size[0] > LARGEST_EXACT_SIDE)
            return false;
        exact = exact || isfinite(koshi_ising_exact_finite(&curve->rows[r]->setting, quantity));
    }
    return exact;
}

static koshi_status draw_quantity(canvas *page, const koshi_ising_curve *curves, int count, int quantity,
                                  bool *has_lines) {
    const bool beta_axis = needs_beta_axis(curves, count);
    bool one_model = !curves->x;
    for (int c = 0, colour = 0; c < count; c++) {
        const koshi_ising_curve *curve = &curves[c];
        if (!koshi_is_shown(c, count, MOST_CURVES))
            continue;
        mark *marks;
        KOSHI_NEW(&page->arena, marks, curve->count);
        for (int r = 0; r < curve->count; r++) {
            const koshi_ising_result *row = curve->rows[r];
            const double x = curve->x ? curve->x[r] : beta_axis ? row->setting.beta : row->temperature;
            marks[r] = quantity == AUTOCORRELATION ? (mark){x, row->tau_m, 0}
                                                   : (mark){x, row->value[quantity], row->error[quantity]};
            one_model = one_model && is_same_model(row, curves->rows[0], false);
        }
        const bool exact = has_exact_line(curve, quantity);
        KOSHI_TRY(add_series(
            page, marks, curve->count,
            (koshi_series){curve->label, .style = exact ? KOSHI_MARKERS : KOSHI_LINE_WITH_MARKERS, .colour = colour},
            true));
        if (exact)
            KOSHI_TRY(add_exact(page, curve->rows[0], beta_axis, koshi_ising_exact_finite, quantity,
                                (koshi_series){.style = KOSHI_LINE, .colour = colour}));
        *has_lines = *has_lines || exact;
        colour++;
    }
    const koshi_series infinite = {"L = ∞, exact", .style = KOSHI_DASHES, .colour = KOSHI_INK};
    return one_model && page->count
               ? add_exact(page, curves->rows[0], beta_axis, koshi_ising_exact_infinite, quantity, infinite)
               : KOSHI_OK;
}

koshi_status koshi_ising_plot_quantities(koshi_report *report, const koshi_ising_curve *curves, int count,
                                         const char *x_label) {
    bool has_field = false;
    for (int c = 0; c < count; c++)
        for (int r = 0; r < curves[c].count; r++)
            has_field = has_field || curves[c].rows[r]->setting.field != 0;
    for (const figure *one = figures; report->with_plots && one < figures + KOSHI_COUNT(figures); one++) {
        if (one->quantity == KOSHI_ISING_M && !has_field)
            continue;
        canvas page = blank_canvas(report);
        bool has_lines = false;
        const koshi_status status = draw_quantity(&page, curves, count, one->quantity, &has_lines);
        koshi_plot plot = {one->title,
                           {curves->x                        ? x_label
                            : needs_beta_axis(curves, count) ? "β"
                                                             : "temperature"},
                           {one->axis, .logarithmic = one->logarithmic}};
        if (one->quantity == KOSHI_ISING_C) /* that of the infinite lattice diverges */
            plot.y.max = 1.25 * page.y_max;
        KOSHI_TRY(finish(report, &page, status, one->file, plot,
                         has_lines ? "Solid lines are exact for each finite lattice." : NULL));
    }
    return KOSHI_OK;
}

static koshi_status draw_collapse(canvas *page, const koshi_ising_curve *curves, int count,
                                  const koshi_ising_scaling *scaling, int quantity, double power) {
    for (int c = 0, colour = 0; c < count; c++) {
        if (!koshi_is_shown(c, count, MOST_CURVES))
            continue;
        mark *marks;
        KOSHI_NEW(&page->arena, marks, curves[c].count);
        for (int r = 0; r < curves[c].count; r++) {
            const koshi_ising_result *row = curves[c].rows[r];
            const double x = koshi_ising_scaled_distance(row, scaling->value),
                         factor = pow(koshi_ising_linear_size(row), power);
            marks[r] = (mark){x, fabs(x) <= 2 * scaling->window ? factor * row->value[quantity] : NAN,
                              factor * row->error[quantity]};
        }
        KOSHI_TRY(add_series(page, marks, curves[c].count,
                             (koshi_series){curves[c].label, .style = KOSHI_MARKERS, .colour = colour++}, true));
    }
    return KOSHI_OK;
}

koshi_status koshi_ising_plot_collapse(koshi_report *report, const koshi_ising_curve *curves, int count,
                                       const koshi_ising_scaling *scaling) {
    static const figure collapses[] = {
        {"collapse_binder", "Collapse of the Binder cumulant", "Binder cumulant", KOSHI_ISING_BINDER},
        {"collapse_susceptibility", "Collapse of the susceptibility", "χ / L^(γ/ν)", KOSHI_ISING_CHI},
        {"collapse_magnetisation", "Collapse of the magnetisation", "⟨|m|⟩ L^(β/ν)", KOSHI_ISING_ABS_M}};
    const double powers[] = {0, -scaling->value[KOSHI_ISING_GAMMA_OVER_NU], scaling->value[KOSHI_ISING_BETA_OVER_NU]};
    for (size_t f = 0; f < KOSHI_COUNT(collapses); f++) {
        canvas page = blank_canvas(report);
        const koshi_status status = draw_collapse(&page, curves, count, scaling, collapses[f].quantity, powers[f]);
        KOSHI_TRY(finish(report, &page, status, collapses[f].file,
                         (koshi_plot){collapses[f].title, {"x = (Tc / T − 1) L^(1/ν)"}, {collapses[f].axis}}, NULL));
    }
    return KOSHI_OK;
}

static koshi_status draw_history(canvas *page, const koshi_ising_series *series, const koshi_ising_result *rows,
                                 int count, int signal) {
    const int length = series->warmup_bin_count + series->bin_count;
    mark *marks;
    KOSHI_NEW(&page->arena, marks, length);
    for (int t = 0, colour = 0; t < count; t++) {
        if (!koshi_is_shown(t, count, MOST_HISTORIES))
            continue;
        for (int bin = 0; bin < length; bin++) {
            const koshi_ising_moment moment = koshi_ising_history(&series[t], bin);
            marks[bin] = (mark){moment.last_step, moment.mean[signal]};
        }
        const char *label = koshi_format(&page->arena, "T = %.5g", rows[t].temperature);
        KOSHI_NEED(label);
        KOSHI_TRY(
            add_series(page, marks, length, (koshi_series){label, .style = KOSHI_LINE, .colour = colour++}, true));
    }
    return KOSHI_OK;
}

koshi_status koshi_ising_plot_histories(koshi_report *report, const koshi_ising_series *series,
                                        const koshi_ising_result *rows, int count) {
    static const figure histories[] = {
        {"history_energy", "History of the energy", "e", KOSHI_ISING_SIGNAL_E},
        {"history_magnetisation", "History of the magnetisation", "|m|", KOSHI_ISING_SIGNAL_ABS_M}};
    char shading[200], caption[200];
    snprintf(shading, sizeof shading,
             "set object rect from 0, graph 0 to %lld, graph 1 behind fc rgb '#e8e8e8' fs solid noborder",
             (long long)series->setting.warmup);
    snprintf(caption, sizeof caption, "The warm-up is shaded. After it, each point is the mean of %lld step%s.",
             (long long)series->bin_steps, series->bin_steps > 1 ? "s" : "");
    for (const figure *one = histories; report->with_plots && one < histories + KOSHI_COUNT(histories); one++) {
        canvas page = blank_canvas(report);
        const koshi_status status = draw_history(&page, series, rows, count, one->quantity);
        KOSHI_TRY(finish(report, &page, status, one->file,
                         (koshi_plot){one->title, {"step"}, {one->axis}, .setup = shading}, caption));
    }
    return KOSHI_OK;
}
