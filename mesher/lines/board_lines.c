#include "mesher/lines/board_lines.h"

#include "common/numbers.h"
#include "mesher/lines/board_signals.h"
#include "parser/fdtd/materials.h"

#include <stdlib.h>

/* Cells over a strip or gap, over a height, and over a strip whose height is small; as shares of `cells_across`. */
static const double OVER_SPAN = 0.8, OVER_HEIGHT = 0.5, OVER_LOW_STRIP = 2.5;

/* As shares of the cell that the wavelength asks for: the largest at a signal's rim, and the least at any other. */
static const double AT_LIVE_RIM = 0.5, AT_IDLE_RIM = 1.0 / 3;

/* Each gap that a signal crosses allows cells larger by this share. */
static const double PER_HOP = 0.1;

/* In millimetres. No maker etches a strip or gap of under twice the finest cell; what looks so is a sliver. */
static const double FINEST = 0.035, WIDEST_SPACING = 0.2;

typedef struct {
    koshi_arena *arena;
    const koshi_model *model;
    const koshi_artwork *artwork;
    koshi_survey *survey;
    koshi_board_rims rims;
    double cell, across, finest;
    double at_layer[KOSHI_MOST_COPPER]; /* the least cell at its rims */
} planner;

static koshi_status add_stretch(const planner *p, int axis, double from, double to, double size) {
    KOSHI_APPEND(p->arena, p->survey->stretches, p->survey->stretch_count,
                 (koshi_stretch){axis, 1e-3 * fmin(from, to), 1e-3 * fmax(from, to), 1e-3 * size});
    return KOSHI_OK;
}

/* A face gets its line unless another is within a tenth of its size; an end or a soft feature, within about half. */
static koshi_status add_line(const planner *p, koshi_feature_kind kind, int axis, double position, double size) {
    koshi_feature line = {kind, {axis}, .normal = -1, .size = 1e-3 * size, .solid = -1};
    line.face.low[axis] = line.face.high[axis] = 1e-3 * position;
    KOSHI_APPEND(p->arena, p->survey->features, p->survey->feature_count, line);
    return KOSHI_OK;
}

static double need_of(const planner *p, const koshi_rim_sample *s) {
    const double for_height = fmax(s->height / OVER_HEIGHT, fmin(s->width, 16 * s->height) / OVER_LOW_STRIP);
    return fmin(fmin(s->width, s->gap) / OVER_SPAN, for_height) / p->across;
}

/* What holds for one sample only is a sliver. Sizes go in steps, so that a change of a micrometre moves no line. */
static double size_at(const planner *p, const koshi_rim_sample *s) {
    const koshi_rim_sample *all = p->rims.samples;
    const double need = fmax(need_of(p, s), fmin(need_of(p, &all[s->beside[0]]), need_of(p, &all[s->beside[1]])));
    const double size = s->hops < 0 ? fmax(need, AT_IDLE_RIM * p->cell)
                                    : fmin(fmax(need * (1 + PER_HOP * s->hops), p->finest), AT_LIVE_RIM * p->cell);
    return size >= p->cell ? p->cell : p->cell * exp2(round(8 * log2(size / p->cell)) / 8);
}

/* The end of a strip sets its length, and has no side across it; it takes the size of the rims round the corner. */
static double size_round(const planner *p, const koshi_rim_sample *s) {
    enum { STEPS = 6 };
    double size = size_at(p, s);
    for (int way = 0; way < 2 && s->hops >= 0; way++) {
        const koshi_rim_sample *other = s;
        for (int step = 0; step < STEPS; step++) {
            other = &p->rims.samples[other->beside[way]];
            if (other->normal.x * s->normal.x + other->normal.y * s->normal.y < 0.5)
                size = fmin(size, 1.2 * size_at(p, other));
        }
    }
    return size;
}

static koshi_status size_rim(planner *p, const koshi_rim_sample *s) {
    const double size = size_round(p, s), at[2] = {s->at.x, s->at.y}, normal[2] = {s->normal.x, s->normal.y};
    const double inwards = fmin(s->width / 2, size), outwards = fmin(s->gap, 1.5 * size);
    for (int a = 0; a < 2; a++) {
        /* A rim that runs nearly along an axis bears longer cells there. */
        const double own = size / fmin(1, 1.2 * fabs(normal[a]));
        if (own < p->cell)
            KOSHI_TRY(add_stretch(p, a, at[a] - inwards * normal[a], at[a] + outwards * normal[a], own));
    }
    p->at_layer[s->layer] = fmin(p->at_layer[s->layer], size);
    return KOSHI_OK;
}

/* The cell at the nearest rim that carries a signal; or infinity. */
static double size_near(const planner *p, koshi_xy at, int layer, int island, double reach) {
    const int n = koshi_nearest_rim(&p->rims, at, layer, island, reach, true);
    return n < 0 ? INFINITY : size_at(p, &p->rims.samples[n]);
}

static int compare_numbers(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A via is a wire on the nearest lines. Those in a signal's copper or beside it get their own, and so do straight rows,
 * which may be the walls of a guide. */
static koshi_status line_vias(const planner *p, int axis) {
    enum { ROW = 4 };
    const double idle = AT_IDLE_RIM * p->cell;
    const int count = p->artwork->vias.count;
    double *places;
    KOSHI_NEW(p->arena, places, count + 1);
    for (int v = 0; v < count; v++) {
        const koshi_via *via = &p->artwork->vias.items[v];
        double in_signal = INFINITY, beside_signal = INFINITY;
        places[v] = axis ? via->at.y : via->at.x;
        for (int layer = via->first; layer <= via->last; layer++) {
            const int island = via->islands[layer];
            beside_signal = fmin(beside_signal, size_near(p, via->at, layer, -1, via->radius + 1));
            if (island >= 0 && !p->artwork->islands.items[island].is_plane)
                in_signal = fmin(in_signal, size_near(p, via->at, layer, island, via->radius + p->cell));
        }
        if (isfinite(beside_signal) || isfinite(in_signal))
            KOSHI_TRY(add_line(p, KOSHI_FEATURE_END, axis, places[v], fmin(idle, fmax(in_signal, 1.3 * via->radius))));
    }
    qsort(places, (size_t)count, sizeof *places, compare_numbers);
    for (int v = 0; v + ROW <= count; v++)
        if (places[v + ROW - 1] - places[v] < idle / 20)
            KOSHI_TRY(add_line(p, KOSHI_FEATURE_SOFT, axis, places[v + ROW / 2], 2 * idle));
    return KOSHI_OK;
}

/* Its ends get lines of this kind. Across, it takes one that is near enough to stay on its pad. */
static koshi_status line_lumped(const planner *p, const koshi_lumped *item, koshi_feature_kind kind) {
    const koshi_xy at = {1e3 * item->to[0], 1e3 * item->to[1]};
    const double length = 1e3 * hypot(item->to[0] - item->from[0], item->to[1] - item->from[1]);
    double across = AT_IDLE_RIM * p->cell;
    const double along = fmax(p->finest, fmin(across, length * 2 / p->across));
    for (int layer = 0; layer < p->artwork->layer_count; layer++)
        if (fabs(p->artwork->layers[layer].level - 1e3 * item->to[2]) < KOSHI_CHORD_ERROR)
            across = fmin(across, size_near(p, at, layer, -1, p->cell));
    for (int a = 0; a < 2 && item->is_on_board; a++) {
        const bool runs_along = item->from[a] != item->to[a];
        KOSHI_TRY(
            add_line(p, runs_along ? kind : KOSHI_FEATURE_END, a, 1e3 * item->from[a], runs_along ? along : across));
        if (runs_along)
            KOSHI_TRY(add_line(p, kind, a, 1e3 * item->to[a], along));
    }
    return KOSHI_OK;
}

static koshi_status line_layers(const planner *p) {
    const koshi_artwork *artwork = p->artwork;
    const double low[3] = {artwork->low.x, artwork->low.y, artwork->layers[artwork->layer_count - 1].level};
    const double high[3] = {artwork->high.x, artwork->high.y, artwork->layers[0].level};
    for (int n = 0; n < artwork->layer_count; n++) {
        const koshi_copper_layer *layer = &artwork->layers[n];
        const double thickness = layer->top - layer->bottom;
        double size = fmax(p->at_layer[n], fmin(2 * thickness, p->cell));
        for (int other = 0; other < artwork->layer_count; other++) /* or two layers could share a line */
            size = other == n ? size : fmin(size, fabs(layer->level - artwork->layers[other].level));
        KOSHI_TRY(add_line(p, KOSHI_FEATURE_LAYER, 2, layer->level, size));
    }
    for (int a = 0; a < 3; a++) {
        KOSHI_TRY(add_stretch(p, a, low[a], high[a], p->cell));
        for (int end = 0; end < 2 && a < 2; end++)
            KOSHI_TRY(add_line(p, KOSHI_FEATURE_SOFT, a, (end ? high : low)[a], p->cell));
    }
    return KOSHI_OK;
}

static double shortest_wavelength(const koshi_model *model) {
    const double top = model->variation.band[1];
    double densest = 1;
    for (const koshi_shape *s = model->geometry.items; s < model->geometry.items + model->geometry.count; s++) {
        const koshi_material *material = &model->materials.items[s->material_number];
        if (s->is_of_board)
            densest = fmax(densest, creal(koshi_permittivity(material, top)) * material->permeability);
    }
    return 1e3 * KOSHI_C0 / (top * sqrt(densest));
}

koshi_status koshi_survey_board(koshi_arena *arena, const koshi_model *model, const koshi_geometry *geometry,
                                koshi_survey *survey) {
    planner p = {arena, model, model->board.artwork, survey, .across = model->mesh.cells_across * survey->refinement};
    if (!p.artwork)
        return KOSHI_OK;
    bool *live_loads;
    /* A board that is small against the wavelength is all near field, on its own scale. */
    const double size = hypot(p.artwork->high.x - p.artwork->low.x, p.artwork->high.y - p.artwork->low.y);
    const double wavelength = fmin(shortest_wavelength(model), 2 * size);
    p.cell = fmin(1e3 * survey->largest, wavelength / (model->mesh.cells_per_wavelength * survey->refinement));
    p.finest = model->mesh.smallest > 0 ? 1e3 * survey->smallest : fmin(FINEST / survey->refinement, p.cell / 8);
    KOSHI_NEW(arena, live_loads, model->loads.count + 1);
    KOSHI_TRY(koshi_sample_rims(arena, p.artwork, fmin(WIDEST_SPACING, wavelength / 200), wavelength / 6, &p.rims));
    KOSHI_TRY(koshi_follow_signals(arena, model, geometry, wavelength, &p.rims, live_loads));
    for (int n = 0; n < p.artwork->layer_count; n++)
        p.at_layer[n] = p.cell;
    for (int n = 0; n < p.rims.count; n++)
        KOSHI_TRY(size_rim(&p, &p.rims.samples[n]));
    for (int a = 0; a < 2; a++)
        KOSHI_TRY(line_vias(&p, a));
    for (int n = 0; n < model->ports.count; n++)
        KOSHI_TRY(line_lumped(&p, &model->ports.items[n], KOSHI_FEATURE_FACE));
    for (int n = 0; n < model->loads.count; n++)
        if (live_loads[n])
            KOSHI_TRY(line_lumped(&p, &model->loads.items[n], KOSHI_FEATURE_END));
    return line_layers(&p);
}
