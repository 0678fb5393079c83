#include "solver/release1/clearances.h"

#include "solver/release1/routes.h"
#include "solver/release1/shapes.h"

static double gap_along(const r1_face *f, const r1_face *g, int axis) {
    return fmax(0, fmax(f->low[axis] - g->high[axis], g->low[axis] - f->high[axis]));
}

static double gap_between(const r1_face *f, const r1_face *g) {
    return hypot(gap_along(f, g, 0), hypot(gap_along(f, g, 1), gap_along(f, g, 2)));
}

/* The distance from a feature to another that the field between them must be resolved over; infinite if none. */
static double clearance(const r1_feature *f, const r1_feature *g, double touch) {
    const int a = f->face.axis;
    const double offset = g->face.low[g->face.axis] - f->face.low[g->face.axis];
    bool counts;
    if (f->kind == R1_FEATURE_RIM && g->kind == R1_FEATURE_FACE && g->face.axis == f->normal)
        counts = g->solid != f->solid && fabs(g->face.low[f->normal] - f->level) > touch;
    else if (g->face.axis != a || fabs(offset) <= touch)
        counts = false;
    else if (f->kind == R1_FEATURE_RIM && g->kind == R1_FEATURE_RIM) /* two rims that look one way are a step */
        counts = f->outward != g->outward;
    else if (f->kind == R1_FEATURE_RIM || g->kind == R1_FEATURE_RIM)
        counts = (f->kind == R1_FEATURE_RIM ? f->outward * offset > 0 : g->outward * offset < 0) &&
                 f->kind != R1_FEATURE_WIRE && g->kind != R1_FEATURE_WIRE;
    else /* there is no field inside metal */
        counts = f->outward * offset >= 0 && g->outward * offset <= 0;
    if (!counts)
        return INFINITY;
    const double distance = gap_between(&f->face, &g->face);
    return g->face.axis == a ? distance : fmax(distance, fabs(g->face.low[f->normal] - f->level));
}

/* A sheet's plane needs cells as small as those at its rims, and a port on a wire those of the wire. */
static void inherit(r1_feature *f, const r1_feature *g, double touch) {
    const int a = f->face.axis;
    if (f->kind == R1_FEATURE_FACE && g->kind == R1_FEATURE_RIM && g->normal == a &&
        fabs(g->level - f->face.low[a]) <= touch)
        f->size = fmin(f->size, g->size);
    if (f->kind == R1_FEATURE_WIRE && g->kind == R1_FEATURE_WIRE && g->face.axis == a &&
        fabs(g->face.low[a] - f->face.low[a]) <= touch)
        f->size = fmax(f->size, g->least);
}

static double image_distance(const r1_model *model, const r1_survey *survey, int axis, int side, double to_wall,
                             double touch) {
    if (model->walls[axis][side] == KOSHI_WALL_PERIODIC)
        return r1_wall_position(model, survey, axis, 1) - r1_wall_position(model, survey, axis, 0);
    return model->walls[axis][side] == KOSHI_WALL_PMC && to_wall > touch ? 2 * to_wall : INFINITY;
}

/* The distance to the mesh's end, if that is a metal wall: a ground plane like any other. */
static double wall_clearance(const r1_model *model, const r1_survey *survey, const r1_feature *f, double touch) {
    const bool rim = f->kind == R1_FEATURE_RIM;
    const int a = rim ? f->normal : f->face.axis;
    double least = INFINITY;
    for (int side = 0; side < 2; side++) {
        const double wall = r1_wall_position(model, survey, a, side);
        const double distance = (1 - 2 * side) * ((rim ? f->level : f->face.low[a]) - wall); /* negative outside */
        const double thickness = rim ? 2 * fabs(f->face.low[a] - f->level) : 0;
        const bool lies_on_wall = rim && fabs(f->face.low[a] - wall) <= thickness / 2 + touch;
        if (model->walls[a][side] == KOSHI_WALL_PEC && distance > touch &&
            (rim ? !lies_on_wall : f->outward != 1 - 2 * side))
            least = fmin(least, distance);
        if (f->kind == R1_FEATURE_WIRE && f->solid >= 0) /* its image is a wire like any other */
            least = fmin(least, image_distance(model, survey, a, side, fabs(distance), touch));
    }
    return least;
}

double r1_wall_between(const r1_solid *outer, const r1_solid *hollow, double touch) {
    double wall = INFINITY, start = 0, sense = 0;
    for (int a = 0; a < 3; a++) {
        const double left[2] = {hollow->low[a] - outer->low[a], outer->high[a] - hollow->high[a]};
        for (int side = 0; side < 2; side++)
            wall = left[side] > touch ? fmin(wall, left[side]) : wall;
        start += (hollow->origin[a] - outer->origin[a]) * outer->frame[0][a];
        sense += hollow->frame[0][a] * outer->frame[0][a];
    }
    const bool tapered = (outer->kind == R1_SOLID_CONE || outer->kind == R1_SOLID_PYRAMID) && fabs(sense) > 0.999;
    for (int n = 0; n < 4 && tapered; n++) {
        const int end = n / 2, u = 1 + n % 2;
        const double slope = (outer->half[1][u] - outer->half[0][u]) / outer->length;
        const double left = outer->half[0][u] + slope * (start + end * sense * hollow->length) - hollow->half[end][u];
        wall = left > touch ? fmin(wall, left / hypot(1, slope)) : wall;
    }
    return wall;
}

/* The field between a wire and its neighbour reaches as far to the sides, and past the wire's ends, as it does across
 * the gap. */
static void surround_wire(const r1_survey *survey, const r1_strand *wire, double size) {
    size = fmax(size, wire->least);
    for (int f = wire->first_feature; f < wire->first_feature + wire->feature_count; f++)
        survey->features[f].size = fmin(survey->features[f].size, size);
    for (int a = 0; a < 3 && wire->oblique; a++)
        survey->stretches[wire->first_stretch + a].size = fmin(survey->stretches[wire->first_stretch + a].size, size);
}

static bool is_within(const r1_strand *wire, const double point[3], double reach) {
    for (int a = 0; a < 3; a++)
        if ((point[a] + reach < wire->from[a] && point[a] + reach < wire->to[a]) ||
            (point[a] - reach > wire->from[a] && point[a] - reach > wire->to[a]))
            return false;
    return true;
}

static koshi_status link_strands(koshi_arena *arena, const r1_survey *survey, double touch, r1_routes *routes) {
    KOSHI_NEW(arena, routes->legs, survey->strand_count + 1);
    for (; routes->count < survey->strand_count; routes->count++) {
        const r1_strand *wire = &survey->strands[routes->count];
        r1_leg *leg = &routes->legs[routes->count];
        memcpy(leg->from, wire->from, sizeof leg->from);
        memcpy(leg->to, wire->to, sizeof leg->to);
        leg->reach = touch + 0.9 * R1_THICKEST_THIN_WIRE * wire->least;
    }
    return r1_link_legs(arena, routes);
}

static bool is_lumped(const r1_survey *survey, const r1_strand *strand) {
    return strand->feature_count && survey->features[strand->first_feature].solid < 0;
}

/* The larger of the distances from two points on a wire to another wire; at most `least`. */
static double strand_clearance(const r1_survey *survey, r1_routes *routes, int own, const double first[3],
                               const double second[3], double least, double touch) {
    const r1_strand *wire = &survey->strands[own];
    const double length = koshi_distance(wire->from, wire->to);
    const double middle[3] = {(first[0] + second[0]) / 2, (first[1] + second[1]) / 2, (first[2] + second[2]) / 2};
    /* With three cells from turn to turn, the staircase moves a coil's resonance by up to 6 %. */
    const double fullest = 4.0 / 3;
    r1_follow_wires(routes, own, middle, (2 + fullest) * fullest * least);
    for (int n = 0; n < survey->strand_count; n++) {
        if (!is_within(&survey->strands[n], first, fullest * least))
            continue;
        double nearest[3];
        const double distance = fmax(r1_nearest_on_leg(&routes->legs[n], first, nearest),
                                     r1_nearest_on_leg(&routes->legs[n], second, nearest));
        /* The next piece of a curve is three quarters of a length away, and must not count. */
        double closeness = 1 - pow(distance / (0.7 * length), 2);
        /* Another turn is much farther along the wire than through space. Round a right angle the ratio is up to 1.41,
         * and across a ring 1.57. The weight rises steadily from there, so that the mesh does not jump. */
        if (distance < fullest * least && !is_lumped(survey, &survey->strands[n]) && !r1_legs_touch(routes, own, n))
            closeness = fmax(closeness, fmin(fullest, r1_route_length(routes, n, middle) / distance - 2));
        least = distance > touch && closeness > 0 ? fmin(least, distance / closeness) : least;
    }
    return least;
}

/* The distance from an oblique wire to a wire that runs beside it, or to its image in a flat conductor; at most
 * `least`. It is the larger of those a quarter of the way in from each end, so that what only meets the wire hardly
 * counts. Without routes, only the walls do. */
static double oblique_clearance(const r1_model *model, const r1_survey *survey, r1_routes *routes,
                                const r1_strand *wire, double least, double touch) {
    const bool alone = !routes->count;
    r1_face points[2] = {0};
    for (int n = 0; n < 6; n++)
        points[n / 3].low[n % 3] = points[n / 3].high[n % 3] =
            wire->from[n % 3] + (n < 3 ? 0.25 : 0.75) * (wire->to[n % 3] - wire->from[n % 3]);
    for (int a = 0; a < 3; a++)
        for (int side = 0; side < 2; side++) {
            const double wall = r1_wall_position(model, survey, a, side);
            const double distance = fmax(fabs(points[0].low[a] - wall), fabs(points[1].low[a] - wall));
            least = koshi_wall_reflects(model->walls[a][side]) && distance > touch ? fmin(least, 2 * distance) : least;
        }
    for (const r1_feature *g = survey->features; !alone && g < survey->features + survey->feature_count; g++)
        if (g->kind == R1_FEATURE_FACE && g->solid >= 0) {
            const double distance = fmax(gap_between(&points[0], &g->face), gap_between(&points[1], &g->face));
            least = gap_along(&points[0], &g->face, g->face.axis) > touch ? fmin(least, 2 * distance) : least;
        }
    return alone ? least
                 : strand_clearance(survey, routes, (int)(wire - survey->strands), points[0].low, points[1].low, least,
                                    touch);
}

static koshi_status fit_oblique_wires(const r1_model *model, r1_survey *survey, bool alone, double touch) {
    const double across = model->mesh.cells_across * survey->refinement;
    koshi_arena scratch = {.diag = model->scope.arena->diag};
    r1_routes routes = {0};
    const bool crowded = alone || survey->strand_count > R1_MOST_COMPARED;
    const koshi_status status = crowded ? KOSHI_OK : link_strands(&scratch, survey, touch, &routes);
    for (int n = 0; n < survey->strand_count && status == KOSHI_OK; n++) {
        const r1_strand *wire = &survey->strands[n];
        const double usual = survey->stretches[wire->first_stretch].size * across;
        if (wire->oblique)
            surround_wire(survey, wire, oblique_clearance(model, survey, &routes, wire, usual, touch) / across);
    }
    koshi_arena_release(&scratch);
    return status;
}

/* The plane of the sheet in whose thickness a port's or load's feature lies; or where the feature is. */
static double level_under(const r1_survey *survey, const r1_solid *solids, const r1_feature *f, double touch) {
    const int a = f->face.axis;
    const r1_strand *strand = &survey->strands[f->strand];
    const double run = fabs(strand->to[a] - strand->from[a]);
    for (const r1_feature *g = survey->features; g < survey->features + survey->feature_count; g++) {
        if (g->kind != R1_FEATURE_FACE || g->outward || g->solid < 0 || g->face.axis != a)
            continue;
        r1_face sheet = g->face;
        sheet.low[a] = solids[g->solid].low[a];
        sheet.high[a] = solids[g->solid].high[a];
        if (gap_between(&f->face, &sheet) <= touch && (run <= touch || run > 4 * (sheet.high[a] - sheet.low[a])))
            return g->face.low[a];
    }
    return f->face.low[a];
}

/* About the smallest cell that the features and stretches will leave beside a plane. */
static double cell_beside(const r1_model *model, const r1_survey *survey, int axis, double level, double touch) {
    const double slope = log(model->mesh.growth) / survey->refinement;
    double least = survey->largest;
    for (const r1_feature *g = survey->features; g < survey->features + survey->feature_count; g++) {
        const double away = fabs(g->face.low[axis] - level);
        if (g->face.axis == axis)
            least =
                fmin(least, fmin(g->size + slope * away, away > touch && g->kind != R1_FEATURE_SOFT ? away : INFINITY));
    }
    for (const koshi_stretch *s = survey->stretches; s < survey->stretches + survey->stretch_count; s++)
        if (s->axis == axis)
            least = fmin(least, s->size + slope * fmax(0, fmax(s->low - level, level - s->high)));
    return least;
}

static koshi_status fit_features(const r1_model *model, r1_survey *survey, double touch) {
    const double across = model->mesh.cells_across * survey->refinement;
    r1_feature *const first = survey->features, *const end = first + survey->feature_count;
    const bool alone = survey->feature_count > 4 * R1_MOST_COMPARED;
    for (r1_feature *f = first; f < end; f++) {
        if (f->kind > R1_FEATURE_WIRE)
            continue;
        double least = wall_clearance(model, survey, f, touch);
        for (const r1_feature *g = alone && f - first > 8 ? f - 8 : first; g < end && (!alone || g < f + 8); g++)
            least = g->kind <= R1_FEATURE_WIRE ? fmin(least, clearance(f, g, touch)) : least;
        f->size = fmax(f->least, fmin(f->size, least / across));
        if (f->kind == R1_FEATURE_WIRE)
            surround_wire(survey, &survey->strands[f->strand], least / across);
    }
    KOSHI_TRY(fit_oblique_wires(model, survey, alone, touch));
    for (r1_feature *f = first; f < end && !alone; f++)
        for (const r1_feature *g = first; g < end; g++)
            inherit(f, g, touch);
    return KOSHI_OK;
}

/* A port or load on top of a board's copper belongs to the sheet that the copper becomes, and there is no gap between
 * them. It keeps a line of its own only where the cells are so small that it might snap to a node above the copper. */
static koshi_status fit_with_sheets(koshi_arena *scratch, const r1_model *model, r1_survey *survey) {
    const double touch = survey->largest * survey->refinement / 1000;
    const int count = survey->feature_count > 4 * R1_MOST_COMPARED ? 0 : survey->feature_count;
    r1_model unmeshed = *model;
    r1_solid *solids;
    double *given;
    unmeshed.scope.arena = scratch;
    KOSHI_TRY(r1_make_solids(&unmeshed, NULL, &solids));
    KOSHI_NEW(scratch, given, count + 1);
    for (int n = 0; n < count; n++) {
        r1_feature *f = &survey->features[n];
        const int a = f->face.axis;
        given[n] = f->face.low[a];
        if (f->solid < 0 && (f->kind == R1_FEATURE_WIRE || f->kind == R1_FEATURE_END) && r1_is_automatic(model, a))
            f->face.low[a] = f->face.high[a] = level_under(survey, solids, f, touch);
    }
    KOSHI_TRY(fit_features(model, survey, touch));
    for (int n = 0; n < count; n++) {
        r1_face *face = &survey->features[n].face;
        const double level = face->low[face->axis], moved = fabs(given[n] - level);
        if (moved <= touch || cell_beside(model, survey, face->axis, level, touch) < 3.5 * moved)
            face->low[face->axis] = face->high[face->axis] = given[n];
    }
    return KOSHI_OK;
}

koshi_status r1_fit_clearances(const r1_model *model, r1_survey *survey) {
    koshi_arena scratch = {.diag = model->scope.arena->diag};
    const koshi_status status = fit_with_sheets(&scratch, model, survey);
    koshi_arena_release(&scratch);
    return status;
}
