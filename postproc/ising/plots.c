#include "postproc/ising/plots.h"

#include "postproc/ising/canvas.h"
#include "postproc/ising/exact.h"

#include <math.h>

enum {
    MOST_CURVES = 8 /* the palette's colours */,
    EXACT_POINTS = 401,
    WIDEST_COLLAPSE = 4,
    LARGEST_EXACT_SIDE = 4096
};
enum { AUTOCORRELATION = KOSHI_ISING_QUANTITIES };

enum { IN_FIELD = 1, STAGGERED = 2 };

typedef struct {
    const char *file, *title, *axis;
    int quantity;
    bool logarithmic;
    unsigned needs; /* of the rows, as bits */
} figure;

static const figure figures[] = {
    {"magnetisation", "Magnetisation", "⟨|m|⟩", KOSHI_ISING_ABS_M},
    {"signed_magnetisation", "Magnetisation with its sign", "⟨m⟩", KOSHI_ISING_M, .needs = IN_FIELD},
    {"staggered_magnetisation", "Staggered magnetisation", "⟨|m|⟩, staggered", KOSHI_ISING_ORDER, .needs = STAGGERED},
    {"energy", "Energy per spin", "e", KOSHI_ISING_E},
    {"specific_heat", "Specific heat per spin", "c / k", KOSHI_ISING_C},
    {"susceptibility", "Susceptibility per spin", "χ = β N (⟨m²⟩ − ⟨|m|⟩²)", KOSHI_ISING_CHI, true},
    {"connected_susceptibility", "Connected susceptibility per spin", "β N (⟨m²⟩ − ⟨m⟩²)", KOSHI_ISING_CHI_CONNECTED,
     true, IN_FIELD},
    {"staggered_susceptibility", "Staggered susceptibility per spin", "χ, staggered", KOSHI_ISING_ORDER_CHI, true,
     STAGGERED},
    {"binder", "Binder cumulant", "1 − ⟨m⁴⟩ / 3⟨m²⟩²", KOSHI_ISING_BINDER},
    {"staggered_binder", "Binder cumulant of the staggered magnetisation", "1 − ⟨m⁴⟩ / 3⟨m²⟩², staggered",
     KOSHI_ISING_ORDER_BINDER, .needs = STAGGERED},
    {"correlation_length", "Second-moment correlation length", "ξ / L", KOSHI_ISING_XI, true},
    {"autocorrelation", "Autocorrelation time of the order", "τ (steps)", AUTOCORRELATION, true}};

/* Infinite temperature has no place on an axis, so beta stands in if any row has it. */
static bool needs_beta_axis(const koshi_ising_curve *curves, int count) {
    for (int c = 0; c < count; c++)
        for (int r = 0; r < curves[c].count; r++)
            if (!isfinite(curves[c].rows[r]->temperature))
                return true;
    return false;
}

typedef double exact_solution(const koshi_ising_setting *setting, koshi_ising_quantity quantity);

static koshi_status add_exact(koshi_ising_canvas *page, const koshi_ising_result *row, bool beta_axis,
                              const double span[2], exact_solution *solution, int quantity, koshi_series series) {
    koshi_ising_point marks[EXACT_POINTS];
    koshi_ising_setting setting = row->setting;
    for (int p = 0; p < EXACT_POINTS; p++) {
        const double x = span[0] + (span[1] - span[0]) * p / (EXACT_POINTS - 1);
        setting.beta = beta_axis ? x : row->setting.beta * row->temperature / x;
        marks[p] = (koshi_ising_point){x, solution(&setting, quantity)};
    }
    return koshi_ising_add_series(page, marks, EXACT_POINTS, series, false);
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

/* Each piece of a reweighted curve, as a band of one error. It holds the order, which is a ferromagnet's |m|. */
static koshi_status add_bands(koshi_ising_canvas *page, const koshi_ising_curve *curve, bool beta_axis, int quantity,
                              int colour) {
    const koshi_ising_result *rows = curve->reweighted.items;
    const int count = curve->reweighted.count;
    if (count == 0 || quantity == AUTOCORRELATION)
        return KOSHI_OK;
    if (rows->setting.coupling >= 0)
        quantity = quantity == KOSHI_ISING_ABS_M    ? KOSHI_ISING_ORDER
                   : quantity == KOSHI_ISING_CHI    ? KOSHI_ISING_ORDER_CHI
                   : quantity == KOSHI_ISING_BINDER ? KOSHI_ISING_ORDER_BINDER
                                                    : quantity;
    koshi_ising_point *marks;
    KOSHI_NEW(&page->arena, marks, count);
    for (int r = 0, first = 0; r < count; r++) {
        marks[r] = (koshi_ising_point){beta_axis ? rows[r].setting.beta : rows[r].temperature, rows[r].value[quantity],
                                       rows[r].error[quantity]};
        if (r + 1 < count && rows[r + 1].piece == rows[r].piece)
            continue;
        KOSHI_TRY(koshi_ising_add_series(page, marks + first, r + 1 - first,
                                         (koshi_series){.style = KOSHI_BAND, .colour = colour}, true));
        if (!has_exact_line(curve, quantity))
            KOSHI_TRY(koshi_ising_add_series(page, marks + first, r + 1 - first,
                                             (koshi_series){.style = KOSHI_LINE, .colour = colour}, true));
        first = r + 1;
    }
    return KOSHI_OK;
}

static koshi_ising_point mark_of(const koshi_ising_curve *curve, int r, bool beta_axis, int quantity) {
    const koshi_ising_result *row = curve->rows[r];
    const double x = curve->x ? curve->x[r] : beta_axis ? row->setting.beta : row->temperature;
    if (quantity == AUTOCORRELATION)
        return (koshi_ising_point){x, row->tau_order};
    const double unit = quantity == KOSHI_ISING_XI ? row->lattice.size[row->lattice.longest_axis] : 1;
    return (koshi_ising_point){x, row->value[quantity] / unit, row->error[quantity] / unit};
}

/* Also those of the curves that are not shown. */
static koshi_status ring_doubts(koshi_ising_canvas *page, const koshi_ising_curve *curves, int count, bool beta_axis,
                                int quantity) {
    koshi_ising_point *marks = NULL;
    int doubtful = 0;
    for (int c = 0; c < count; c++)
        for (int r = 0; r < curves[c].count; r++)
            if (curves[c].rows[r]->doubts)
                KOSHI_APPEND(&page->arena, marks, doubtful, mark_of(&curves[c], r, beta_axis, quantity));
    const koshi_series rings = {curves->rows[0]->stage ? "not in equilibrium" : "in doubt", .style = KOSHI_RINGS,
                                .colour = KOSHI_INK};
    return doubtful ? koshi_ising_add_series(page, marks, doubtful, rings, true) : KOSHI_OK;
}

typedef struct {
    bool exact, bands;
} overlays;

static koshi_status draw_quantity(koshi_ising_canvas *page, const koshi_ising_curve *curves, int count, int quantity,
                                  overlays *shown) {
    const bool beta_axis = needs_beta_axis(curves, count);
    bool one_model = !curves->x;
    page->keeps_order = curves->rows[0]->stage;
    for (int c = 0, colour = 0; c < count; c++) {
        const koshi_ising_curve *curve = &curves[c];
        if (!koshi_is_shown(c, count, MOST_CURVES))
            continue;
        koshi_ising_point *marks;
        KOSHI_NEW(&page->arena, marks, curve->count);
        double span[2] = {INFINITY, -INFINITY};
        for (int r = 0; r < curve->count; r++) {
            marks[r] = mark_of(curve, r, beta_axis, quantity);
            span[0] = fmin(span[0], marks[r].x);
            span[1] = fmax(span[1], marks[r].x);
            one_model = one_model && is_same_model(curve->rows[r], curves->rows[0], false);
        }
        const int before = page->count;
        KOSHI_TRY(add_bands(page, curve, beta_axis, quantity, colour));
        const bool exact = has_exact_line(curve, quantity), bands = page->count > before;
        const koshi_series points = {curve->label, .style = exact || bands ? KOSHI_MARKERS : KOSHI_LINE_WITH_MARKERS,
                                     .colour = colour};
        KOSHI_TRY(koshi_ising_add_series(page, marks, curve->count, points, true));
        if (exact)
            KOSHI_TRY(add_exact(page, curve->rows[0], beta_axis, span, koshi_ising_exact_finite, quantity,
                                (koshi_series){.style = KOSHI_LINE, .colour = colour}));
        *shown = (overlays){shown->exact || exact, shown->bands || bands};
        colour++;
    }
    KOSHI_TRY(ring_doubts(page, curves, count, beta_axis, quantity));
    const koshi_series infinite = {"L = ∞, exact", .style = KOSHI_DASHES, .colour = KOSHI_INK};
    return one_model && page->count
               ? add_exact(page, curves->rows[0], beta_axis, (const double[]){page->x_min, page->x_max},
                           koshi_ising_exact_infinite, quantity, infinite)
               : KOSHI_OK;
}

koshi_status koshi_ising_plot_quantities(koshi_report *report, const koshi_ising_curve *curves, int count,
                                         const char *x_label) {
    static const char *const captions[2][2] = {
        {NULL, "Lines are reweighted from the points, and bands give their error."},
        {"Solid lines are exact for each finite lattice.",
         "Solid lines are exact for each finite lattice. Bands are reweighted from the points, to one error."}};
    unsigned traits = 0;
    for (int c = 0; c < count; c++)
        for (int r = 0; r < curves[c].count; r++) {
            const koshi_ising_result *row = curves[c].rows[r];
            traits |=
                (row->setting.field != 0 || row->stage ? IN_FIELD : 0) | (row->setting.coupling < 0 ? STAGGERED : 0);
        }
    for (const figure *one = figures; report->with_plots && one < figures + KOSHI_COUNT(figures); one++) {
        if (one->needs & ~traits)
            continue;
        koshi_ising_canvas page = koshi_ising_blank_canvas(report);
        overlays shown = {0};
        const koshi_status status = draw_quantity(&page, curves, count, one->quantity, &shown);
        koshi_plot plot = {one->title,
                           {curves->x                        ? x_label
                            : needs_beta_axis(curves, count) ? "β"
                                                             : "temperature"},
                           {one->axis, .logarithmic = one->logarithmic}};
        if (one->quantity == KOSHI_ISING_C) /* that of the infinite lattice diverges */
            plot.y.max = 1.25 * page.y_max;
        KOSHI_TRY(koshi_ising_finish_plot(report, &page, status, one->file, plot, captions[shown.exact][shown.bands]));
    }
    return KOSHI_OK;
}

static koshi_status draw_collapse(koshi_ising_canvas *page, const koshi_ising_curve *curves, int count,
                                  const koshi_ising_scaling *scaling, int quantity, double power) {
    for (int c = 0, colour = 0; c < count; c++) {
        if (!koshi_is_shown(c, count, MOST_CURVES))
            continue;
        koshi_ising_point *marks;
        KOSHI_NEW(&page->arena, marks, curves[c].count);
        for (int r = 0; r < curves[c].count; r++) {
            const koshi_ising_result *row = curves[c].rows[r];
            const double x = koshi_ising_scaled_distance(row, scaling->value),
                         factor = pow(koshi_ising_linear_size(row), power);
            marks[r] = (koshi_ising_point){
                x,
                fabs(x) <= WIDEST_COLLAPSE && koshi_ising_is_in_equilibrium(row) ? factor * row->value[quantity] : NAN,
                factor * row->error[quantity]};
        }
        KOSHI_TRY(koshi_ising_add_series(page, marks, curves[c].count,
                                         (koshi_series){curves[c].label, .style = KOSHI_MARKERS, .colour = colour++},
                                         true));
    }
    return KOSHI_OK;
}

koshi_status koshi_ising_plot_collapse(koshi_report *report, const koshi_ising_curve *curves, int count,
                                       const koshi_ising_scaling *scaling) {
    static const figure collapses[] = {
        {"collapse_binder", "Collapse of the Binder cumulant", "Binder cumulant", KOSHI_ISING_ORDER_BINDER},
        {"collapse_susceptibility", "Collapse of the susceptibility", "χ / L^(γ/ν)", KOSHI_ISING_ORDER_CHI},
        {"collapse_magnetisation", "Collapse of the magnetisation", "⟨|m|⟩ L^(β/ν)", KOSHI_ISING_ORDER}};
    const double powers[] = {0, -scaling->value[KOSHI_ISING_GAMMA_OVER_NU], scaling->value[KOSHI_ISING_BETA_OVER_NU]};
    for (size_t f = 0; f < KOSHI_COUNT(collapses); f++) {
        koshi_ising_canvas page = koshi_ising_blank_canvas(report);
        const koshi_status status = draw_collapse(&page, curves, count, scaling, collapses[f].quantity, powers[f]);
        KOSHI_TRY(koshi_ising_finish_plot(
            report, &page, status, collapses[f].file,
            (koshi_plot){collapses[f].title, {"x = (Tc / T − 1) L^(1/ν)"}, {collapses[f].axis}}, NULL));
    }
    return KOSHI_OK;
}
