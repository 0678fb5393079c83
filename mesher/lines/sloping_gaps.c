#include "mesher/lines/sloping_gaps.h"

#include "common/numbers.h"
#include "mesher/geometry/slopes.h"

#include <math.h>

/* As shares of `cells_across`: the cells in a sheet's plane for its height over other metal, and those across a tip. */
static const double SHARE_FOR_HEIGHT = 0.5, SHARE_AT_TIPS = 2;

/* A span that narrows to nothing asks for no cell under this share of the largest. */
static const double LEAST_AT_WEDGES = 1.0 / 12;

typedef struct {
    koshi_arena *arena;
    koshi_survey *survey;
    double across;
} fitter;

static koshi_status add_stretches(void *context, const koshi_span *span) {
    const fitter *fit = context;
    koshi_survey *survey = fit->survey;
    const double size = fmax(span->width / ((span->kind == KOSHI_SPAN_HEIGHT ? SHARE_FOR_HEIGHT : 1) * fit->across),
                             span->is_even ? 0 : LEAST_AT_WEDGES * survey->largest);
    for (int a = 0; a < 3; a++) {
        /* A side that runs nearly along an axis bears longer cells there. */
        const double part = a == span->sheet_axis ? 1 : fmin(1, fabs(span->normal[a]) * sqrt(2));
        const double own =
            a == span->sheet_axis && span->kind == KOSHI_SPAN_HEIGHT ? span->width / fit->across : size / part;
        if (own < survey->largest)
            KOSHI_APPEND(fit->arena, survey->stretches, survey->stretch_count,
                         (koshi_stretch){a, span->around.low[a], span->around.high[a], own,
                                         span->is_even && span->kind != KOSHI_SPAN_HEIGHT});
    }
    return KOSHI_OK;
}

static bool goes_on(const koshi_polygon *outline, int n, int step) {
    if (n + step < 0 || n + step == outline->count)
        return false;
    const koshi_side *first = &outline->sides[koshi_min(n, n + step)];
    return first->to[0] == first[1].from[0] && first->to[1] == first[1].from[1];
}

/* The side before or after one, round its own ring. */
static const koshi_side *neighbour_of(const koshi_polygon *outline, int n, int step) {
    if (goes_on(outline, n, step))
        return &outline->sides[n + step];
    while (goes_on(outline, n, -step))
        n -= step;
    return &outline->sides[n];
}

/* Whether a side ends a strip: its neighbours are much longer, and leave it the same way. */
static bool is_tip(const koshi_side *before, const koshi_side *side, const koshi_side *after) {
    const double back[2] = {before->from[0] - side->from[0], before->from[1] - side->from[1]},
                 on[2] = {after->to[0] - side->to[0], after->to[1] - side->to[1]};
    const double lengths[2] = {hypot(back[0], back[1]), hypot(on[0], on[1])}, parallel = 0.9;
    return 2 * hypot(side->to[0] - side->from[0], side->to[1] - side->from[1]) < fmin(lengths[0], lengths[1]) &&
           back[0] * on[0] + back[1] * on[1] > parallel * lengths[0] * lengths[1];
}

/* The field at a sheet's corner is steeper than that at its rim, and is not corrected for. It sets a strip's length. */
static koshi_status refine_tips(const fitter *fit, const koshi_solid *sheet) {
    const koshi_polygon *outline = sheet->polygon;
    koshi_survey *survey = fit->survey;
    const int normal = koshi_axis_along(sheet->frame[0]);
    for (int n = 0; n < outline->count && normal >= 0; n++) {
        const koshi_side *side = &outline->sides[n];
        double ends[2][3], run[3];
        for (int a = 0; a < 3; a++) {
            ends[0][a] = sheet->origin[a] + side->from[0] * sheet->frame[1][a] + side->from[1] * sheet->frame[2][a];
            ends[1][a] = sheet->origin[a] + side->to[0] * sheet->frame[1][a] + side->to[1] * sheet->frame[2][a];
            run[a] = ends[1][a] - ends[0][a];
        }
        const double width = koshi_norm(run);
        if (width == 0 || koshi_axis_along((double[]){run[0] / width, run[1] / width, run[2] / width}) >= 0 ||
            !is_tip(neighbour_of(outline, n, -1), side, neighbour_of(outline, n, 1)))
            continue;
        for (int a = 0; a < 3; a++)
            KOSHI_APPEND(fit->arena, survey->stretches, survey->stretch_count,
                         (koshi_stretch){a, fmin(ends[0][a], ends[1][a]), fmax(ends[0][a], ends[1][a]),
                                         fmax(width / (SHARE_AT_TIPS * fit->across),
                                              LEAST_AT_WEDGES * survey->largest / SHARE_AT_TIPS)});
    }
    return KOSHI_OK;
}

/* A line sees no sheet that it passes through, so tilted ones get a thickness. */
static koshi_status thicken_tilted_sheets(koshi_arena *arena, double thickness, koshi_geometry *geometry) {
    const koshi_solid *given = geometry->solids;
    KOSHI_NEW(arena, geometry->solids, geometry->count);
    for (int s = 0; s < geometry->count; s++) {
        koshi_solid *solid = &geometry->solids[s];
        *solid = given[s];
        if (solid->material == KOSHI_CONDUCTOR && solid->shape->pose && !solid->flat && !solid->body)
            solid->length = fmax(solid->length, thickness);
    }
    return KOSHI_OK;
}

koshi_status koshi_fit_sloping_gaps(koshi_arena *arena, const koshi_model *model, const koshi_geometry *given,
                                    koshi_survey *survey) {
    const double cell = survey->largest * survey->refinement;
    koshi_geometry thickened = *given;
    const koshi_geometry *geometry = &thickened;
    fitter fit = {arena, survey, model->mesh.cells_across * survey->refinement};
    koshi_span_search search = {geometry,
                                arena,
                                cell / 2,
                                model->mesh.cells_across * cell / 2,
                                cell * KOSHI_THICKEST_SHEET,
                                cell * 1e-5,
                                .visit = add_stretches,
                                .context = &fit};
    KOSHI_TRY(thicken_tilted_sheets(arena, 6 * search.slack, &thickened));
    for (int wall = 0; wall < 6; wall++)
        search.walls[wall / 2][wall % 2] = model->walls[wall / 2][wall % 2] == KOSHI_WALL_PEC
                                               ? koshi_wall_position(model, survey, wall / 2, wall % 2)
                                               : INFINITY;
    for (const koshi_solid *solid = geometry->solids; solid < geometry->solids + geometry->count; solid++) {
        if (solid->shape->is_of_board)
            continue;
        KOSHI_TRY(koshi_find_spans(&search, solid));
        if (solid->polygon && solid->material == KOSHI_CONDUCTOR && solid->length <= search.foil)
            KOSHI_TRY(refine_tips(&fit, solid));
    }
    return KOSHI_OK;
}
