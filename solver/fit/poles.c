/* Poles are added one at a time. Each kind is tried from many places in the band, as one batch of fits, and the best is
 * kept. Then each pole is taken out and placed again, since an early one may have stood in for a later. */
#include "solver/fit/poles.h"

#include "common/numbers.h"

#include <math.h>
#include <string.h>

enum { EVEN_PLACES = 14, PLACES = 2 * EVEN_PLACES + 2, STEPS_FOR_A_TRY = 300 };

typedef struct {
    koshi_pole_model model;
    double squares;
} candidate;

typedef struct {
    koshi_fit_problem *problem;
    const koshi_material_keys *keys;
    const koshi_progress *progress;
    bool automatic;
    double good_enough; /* sum of squares */
    double *misfit;     /* by point: fitted less measured, weighted */
} chooser;

/* Schwarz's information criterion, except that accuracy beyond what was asked for only breaks ties. */
static double score(const chooser *c, const candidate *tried) {
    const double points = (double)c->problem->plan.first[1], squares = fmax(tried->squares, 1e-300);
    const int unknowns = koshi_pole_offset(&tried->model, tried->model.pole_count);
    if (!c->automatic || !isfinite(tried->squares))
        return isfinite(tried->squares) ? squares : INFINITY;
    const double penalty = fmax(2 * log(points), 0.05 * points); /* in a long table, small gains are systematic error */
    return points * log(fmax(squares, c->good_enough)) + penalty * unknowns + 1e-6 * log(squares);
}

/* Fits models of one form from `count` starts, and replaces `best` if one of them does better. */
static koshi_status try_starts(const chooser *c, const koshi_pole_model *models, int count, candidate *best) {
    KOSHI_TRY(koshi_pose_pole_model(c->problem, models));
    koshi_arena *arena = c->problem->data.scope->arena;
    koshi_fit_plan plan = c->problem->plan;
    const size_t n = (size_t)plan.unknowns;
    int64_t first[PLACES + 1] = {0};
    double starts[PLACES * KOSHI_COUNT(models->values)];
    for (int m = 0; m < count; m++) {
        first[m + 1] = first[m] + plan.first[1];
        memcpy(starts + m * n, models[m].values, n * sizeof(double));
    }
    plan.curves = count;
    plan.first = first;
    plan.starts = starts;
    plan.max_steps = STEPS_FOR_A_TRY;
    plan.tolerance = 1e-5;
    koshi_fit_solution solution;
    KOSHI_TRY(koshi_fit_allocate_solution(arena, &plan, &solution));
    KOSHI_TRY(koshi_fit_on_host(arena, &plan, &(koshi_device){KOSHI_DEVICE_CPU, .threads = c->problem->data.threads},
                                &(koshi_progress){0}, &solution));
    for (int m = 0; m < count; m++) {
        candidate tried = {*models, solution.outcomes[m].squares};
        memcpy(tried.model.values, solution.values + m * n, n * sizeof(double));
        if (score(c, &tried) < score(c, best))
            *best = tried;
    }
    return koshi_report_progress(c->progress, 0, "placing poles") ? KOSHI_OK : koshi_fit_interrupted(arena->diag);
}

static koshi_status find_misfit(const chooser *c, const koshi_pole_model *model) {
    koshi_fit_problem *problem = c->problem;
    KOSHI_TRY(koshi_pose_pole_model(problem, model));
    return koshi_fit_tabulate(problem->data.scope->arena, &problem->plan.value, problem->plan.columns, 0, 0,
                              problem->plan.first[1], model->values, c->misfit);
}

/* The first point of a row: that nearest to a place in the band, or past the last place, that which fits worst. */
static int64_t find_row(const chooser *c, int place) {
    const koshi_fit_plan *plan = &c->problem->plan;
    double band[2], best = -INFINITY;
    koshi_permittivity_band(plan, band);
    const double wanted = band[0] * pow(band[1] / band[0], place / (EVEN_PLACES - 1.0));
    int64_t chosen = 0;
    for (int64_t i = 0; i < plan->first[1]; i += 2) {
        const double merit = place < EVEN_PLACES
                                 ? -fabs(log(plan->columns[KOSHI_MATERIAL_FREQUENCY].values[i] / wanted))
                                 : -c->misfit[i + 1];
        chosen = merit > best ? i : chosen;
        best = fmax(best, merit);
    }
    return chosen;
}

/* Each new pole starts about as strong as what is missing at its frequency. */
static koshi_status try_adding(const chooser *c, const koshi_pole_model *base, koshi_fitted_pole_kind kind,
                               candidate *best) {
    const koshi_fit_column *columns = c->problem->plan.columns;
    koshi_pole_model models[PLACES];
    KOSHI_TRY(find_misfit(c, base));
    for (int m = 0; m < PLACES; m++) {
        const int64_t row = find_row(c, m / 2);
        const double f = columns[KOSHI_MATERIAL_FREQUENCY].values[row];
        const double missing = hypot(c->misfit[row], c->misfit[row + 1]) / columns[KOSHI_MATERIAL_WEIGHT].values[row];
        const double width = m % 2 ? 0.5 : 0.05, rate = m % 2 ? f : m < EVEN_PLACES ? f / 5 : 5 * f;
        const double settings[KOSHI_POLE_KINDS][3] = {[KOSHI_DEBYE] = {missing, 1 / (2 * KOSHI_PI * rate)},
                                                      [KOSHI_DRUDE] = {f * sqrt(missing), rate},
                                                      [KOSHI_LORENTZ] = {missing * width, f, f * width}};
        models[m] = *base;
        memcpy(models[m].values + koshi_pole_offset(base, base->pole_count), settings[kind], sizeof settings[kind]);
        models[m].poles[models[m].pole_count++] = kind;
    }
    return try_starts(c, models, PLACES, best);
}

static koshi_pole_model without_pole(koshi_pole_model model, int pole) {
    const int from = koshi_pole_offset(&model, pole + 1), end = koshi_pole_offset(&model, model.pole_count);
    memmove(model.values + koshi_pole_offset(&model, pole), model.values + from, (size_t)(end - from) * sizeof(double));
    for (model.pole_count--; pole < model.pole_count; pole++)
        model.poles[pole] = model.poles[pole + 1];
    return model;
}

static koshi_status try_other_conductivity(const chooser *c, koshi_pole_model model, candidate *best) {
    if (!c->automatic || koshi_given(&c->keys->origin, "conductivity"))
        return KOSHI_OK;
    const size_t bytes =
        (size_t)(koshi_pole_offset(&model, model.pole_count) - koshi_pole_offset(&model, 0)) * sizeof(double);
    memmove(model.values + 2 - model.conductive, model.values + 1 + model.conductive, bytes);
    model.conductive = !model.conductive;
    model.values[1] = model.conductive ? 0 : model.values[1];
    return try_starts(c, &model, 1, best);
}

/* Tries each kind that may still be added to `base`. */
static koshi_status try_one_more(const chooser *c, const koshi_pole_model *base, candidate *best) {
    const int unknowns = koshi_pole_offset(base, base->pole_count);
    for (koshi_fitted_pole_kind kind = 0; kind < KOSHI_POLE_KINDS; kind++) {
        int present = 0;
        for (int p = 0; p < base->pole_count; p++)
            present += base->poles[p] == kind;
        const bool room =
            base->pole_count < c->keys->max_poles && unknowns + koshi_pole_size(kind) < c->problem->plan.first[1];
        if (c->automatic ? room : present < c->keys->poles[kind])
            KOSHI_TRY(try_adding(c, base, kind, best));
    }
    return KOSHI_OK;
}

static koshi_status grow(const chooser *c, candidate *best) {
    for (;;) {
        candidate next = {best->model, c->automatic ? best->squares : INFINITY};
        KOSHI_TRY(try_one_more(c, &best->model, &next));
        KOSHI_TRY(try_other_conductivity(c, best->model, &next));
        if (next.model.pole_count == best->model.pole_count && next.model.conductive == best->model.conductive)
            return KOSHI_OK;
        *best = next;
    }
}

static koshi_status place_again(const chooser *c, candidate *best) {
    for (int pole = best->model.pole_count - 1; pole >= 0; pole--) {
        const koshi_pole_model rest = without_pole(best->model, koshi_min(pole, best->model.pole_count - 1));
        if (c->automatic)
            KOSHI_TRY(try_starts(c, &rest, 1, best));
        KOSHI_TRY(try_other_conductivity(c, rest, best));
        KOSHI_TRY(try_one_more(c, &rest, best));
    }
    return KOSHI_OK;
}

koshi_status koshi_choose_poles(koshi_fit_problem *problem, const koshi_progress *progress, koshi_pole_model *out) {
    const koshi_fit_plan *plan = &problem->plan;
    chooser c = {problem, &problem->keys.material, progress, true};
    for (koshi_fitted_pole_kind kind = 0; kind < KOSHI_POLE_KINDS; kind++)
        c.automatic = c.automatic && !koshi_given(&c.keys->origin, koshi_fitted_pole_names[kind]);
    KOSHI_NEW(problem->data.scope->arena, c.misfit, plan->first[1]);
    for (int64_t i = 0; i < plan->first[1]; i++)
        c.good_enough += pow(c.keys->accuracy * plan->columns[KOSHI_MATERIAL_VALUE].values[i] *
                                 plan->columns[KOSHI_MATERIAL_WEIGHT].values[i],
                             2);
    const koshi_pole_model bare = {c.keys->conductivity, .values = {1}};
    candidate best = {bare, INFINITY};
    KOSHI_TRY(try_starts(&c, &bare, 1, &best));
    KOSHI_TRY(grow(&c, &best));
    for (int round = 0; round < 2; round++) {
        KOSHI_TRY(place_again(&c, &best));
        KOSHI_TRY(grow(&c, &best));
    }
    *out = best.model;
    return koshi_pose_pole_model(problem, out);
}
