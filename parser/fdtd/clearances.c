/* Strips, gaps and substrates are all found the same way: as the distance from one feature of metal to the next.
 * Declared in features.h. */
#include "parser/fdtd/features.h"

#include "common/numbers.h"

#include <math.h>

static double gap_along(const koshi_face *f, const koshi_face *g, int axis) {
    return fmax(0, fmax(f->low[axis] - g->high[axis], g->low[axis] - f->high[axis]));
}

static double gap_between(const koshi_face *f, const koshi_face *g) {
    return hypot(gap_along(f, g, 0), hypot(gap_along(f, g, 1), gap_along(f, g, 2)));
}

/* The distance from a feature to another that the field between them must be resolved over; infinite if none. */
static double clearance(const koshi_feature *f, const koshi_feature *g, double touch) {
    const int a = f->face.axis;
    const double offset = g->face.low[g->face.axis] - f->face.low[g->face.axis];
    bool counts;
    if (f->kind == KOSHI_FEATURE_RIM && g->kind == KOSHI_FEATURE_FACE && g->face.axis == f->normal)
        counts = g->solid != f->solid && fabs(g->face.low[f->normal] - f->level) > touch;
    else if (g->face.axis != a || fabs(offset) <= touch)
        counts = false;
    else if (f->kind == KOSHI_FEATURE_RIM && g->kind == KOSHI_FEATURE_RIM) /* two rims that look one way are a step */
        counts = f->outward != g->outward;
    else if (f->kind == KOSHI_FEATURE_RIM || g->kind == KOSHI_FEATURE_RIM)
        counts = (f->kind == KOSHI_FEATURE_RIM ? f->outward * offset > 0 : g->outward * offset < 0) &&
                 f->kind != KOSHI_FEATURE_WIRE && g->kind != KOSHI_FEATURE_WIRE;
    else /* there is no field inside metal */
        counts = f->outward * offset >= 0 && g->outward * offset <= 0;
    if (!counts)
        return INFINITY;
    const double distance = gap_between(&f->face, &g->face);
    return g->face.axis == a ? distance : fmax(distance, fabs(g->face.low[f->normal] - f->level));
}

/* A sheet's plane needs cells as small as those at its rims, and a port on a wire those of the wire. */
static void inherit(koshi_feature *f, const koshi_feature *g, double touch) {
    const int a = f->face.axis;
    if (f->kind == KOSHI_FEATURE_FACE && g->kind == KOSHI_FEATURE_RIM && g->normal == a &&
        fabs(g->level - f->face.low[a]) <= touch)
        f->size = fmin(f->size, g->size);
    if (f->kind == KOSHI_FEATURE_WIRE && g->kind == KOSHI_FEATURE_WIRE && g->face.axis == a &&
        fabs(g->face.low[a] - f->face.low[a]) <= touch)
        f->size = fmax(f->size, g->least);
}

static double image_distance(const koshi_model *model, const koshi_survey *survey, int axis, int side, double to_wall,
                             double touch) {
    if (model->walls[axis][side] == KOSHI_WALL_PERIODIC)
        return koshi_wall_position(model, survey, axis, 1) - koshi_wall_position(model, survey, axis, 0);
    return model->walls[axis][side] == KOSHI_WALL_PMC && to_wall > touch ? 2 * to_wall : INFINITY;
}

/* The distance to the mesh's end, if that is a metal wall: a ground plane like any other. */
static double wall_clearance(const koshi_model *model, const koshi_survey *survey, const koshi_feature *f,
                             double touch) {
    const bool rim = f->kind == KOSHI_FEATURE_RIM;
    const int a = rim ? f->normal : f->face.axis;
    double least = INFINITY;
    for (int side = 0; side < 2; side++) {
        const double distance = fabs((rim ? f->level : f->face.low[a]) - koshi_wall_position(model, survey, a, side));
        if (model->walls[a][side] == KOSHI_WALL_PEC && distance > touch && (rim || f->outward != 1 - 2 * side))
            least = fmin(least, distance);
        if (f->kind == KOSHI_FEATURE_WIRE && f->solid >= 0) /* its image is a wire like any other */
            least = fmin(least, image_distance(model, survey, a, side, distance, touch));
    }
    return least;
}

double koshi_wall_between(const koshi_solid *outer, const koshi_solid *hollow, double touch) {
    double wall = INFINITY, start = 0, sense = 0;
    for (int a = 0; a < 3; a++) {
        const double left[2] = {hollow->low[a] - outer->low[a], outer->high[a] - hollow->high[a]};
        for (int side = 0; side < 2; side++)
            wall = left[side] > touch ? fmin(wall, left[side]) : wall;
        start += (hollow->origin[a] - outer->origin[a]) * outer->frame[0][a];
        sense += hollow->frame[0][a] * outer->frame[0][a];
    }
    const bool tapered = (outer->kind == KOSHI_SOLID_CONE || outer->kind == KOSHI_SOLID_PYRAMID) && fabs(sense) > 0.999;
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
static void surround_wire(const koshi_survey *survey, const koshi_strand *wire, double size) {
    size = fmax(size, wire->least);
    for (int f = wire->first_feature; f < wire->first_feature + wire->feature_count; f++)
        survey->features[f].size = fmin(survey->features[f].size, size);
    for (int a = 0; a < 3 && wire->oblique; a++)
        survey->stretches[wire->first_stretch + a].size = fmin(survey->stretches[wire->first_stretch + a].size, size);
}

static double distance_to_strand(const koshi_strand *wire, const double point[3]) {
    double along = 0, square = 0, nearest[3];
    for (int a = 0; a < 3; a++) {
        along += (point[a] - wire->from[a]) * (wire->to[a] - wire->from[a]);
        square += (wire->to[a] - wire->from[a]) * (wire->to[a] - wire->from[a]);
    }
    for (int a = 0; a < 3; a++)
        nearest[a] = wire->from[a] + (along <= 0 ? 0 : fmin(1, along / square)) * (wire->to[a] - wire->from[a]);
    return koshi_distance(point, nearest);
}

static bool is_within(const koshi_strand *wire, const double point[3], double reach) {
    for (int a = 0; a < 3; a++)
        if ((point[a] + reach < wire->from[a] && point[a] + reach < wire->to[a]) ||
            (point[a] - reach > wire->from[a] && point[a] - reach > wire->to[a]))
            return false;
    return true;
}

/* The distance from an oblique wire to a wire that runs beside it, or to its image in a flat conductor; at most
 * `least`. It is the larger of those a quarter of the way in from each end, so that what only meets the wire hardly
 * counts. */
static double oblique_clearance(const koshi_model *model, const koshi_survey *survey, const koshi_strand *wire,
                                double least, bool alone, double touch) {
    koshi_face points[2] = {0};
    for (int n = 0; n < 6; n++)
        points[n / 3].low[n % 3] = points[n / 3].high[n % 3] =
            wire->from[n % 3] + (n < 3 ? 0.25 : 0.75) * (wire->to[n % 3] - wire->from[n % 3]);
    for (int a = 0; a < 3; a++)
        for (int side = 0; side < 2; side++) {
            const double wall = koshi_wall_position(model, survey, a, side);
            const double distance = fmax(fabs(points[0].low[a] - wall), fabs(points[1].low[a] - wall));
            least = koshi_wall_reflects(model->walls[a][side]) && distance > touch ? fmin(least, 2 * distance) : least;
        }
    for (const koshi_feature *g = survey->features; !alone && g < survey->features + survey->feature_count; g++)
        if (g->kind == KOSHI_FEATURE_FACE && g->solid >= 0) {
            const double distance = fmax(gap_between(&points[0], &g->face), gap_between(&points[1], &g->face));
            least = gap_along(&points[0], &g->face, g->face.axis) > touch ? fmin(least, 2 * distance) : least;
        }
    const double length = koshi_distance(wire->from, wire->to);
    for (const koshi_strand *other = survey->strands; !alone && other < survey->strands + survey->strand_count; other++)
        if (is_within(other, points[0].low, least)) {
            const double distance =
                fmax(distance_to_strand(other, points[0].low), distance_to_strand(other, points[1].low));
            /* The next piece of a curve is three quarters of a length away, and must not count. */
            const double closeness = 1 - pow(distance / (0.7 * length), 2);
            least = distance > touch && closeness > 0 ? fmin(least, distance / closeness) : least;
        }
    return least;
}

void koshi_fit_clearances(const koshi_model *model, koshi_survey *survey) {
    const double across = model->mesh.cells_across * survey->refinement;
    const double touch = survey->largest * survey->refinement / 1000;
    koshi_feature *const first = survey->features, *const end = first + survey->feature_count;
    const bool alone = survey->feature_count > 4 * KOSHI_MOST_COMPARED;
    if (alone || model->geometry.count > KOSHI_MOST_COMPARED)
        koshi_warn(model->scope.arena->diag, koshi_where(model->origin.node, "geometry"),
                   "with so many shapes or faces, the automatic mesh does not look for the gaps between them; check "
                   "the cells, and set the mesh's 'largest' if they are too coarse");
    for (koshi_feature *f = first; f < end; f++) {
        if (f->kind > KOSHI_FEATURE_WIRE)
            continue;
        double least = wall_clearance(model, survey, f, touch);
        for (const koshi_feature *g = alone && f - first > 8 ? f - 8 : first; g < end && (!alone || g < f + 8); g++)
            least = g->kind <= KOSHI_FEATURE_WIRE ? fmin(least, clearance(f, g, touch)) : least;
        f->size = fmax(f->least, fmin(f->size, least / across));
        if (f->kind == KOSHI_FEATURE_WIRE)
            surround_wire(survey, &survey->strands[f->strand], least / across);
        if (least < 2 * survey->smallest && f->solid >= 0 && koshi_is_automatic(model, f->face.axis)) {
            const koshi_shape *shape = &model->geometry.items[f->solid];
            koshi_warn(model->scope.arena->diag, shape->origin.node->where,
                       "%s has a strip or gap of %s, under two of the smallest cells, so it may close or vanish; "
                       "lower the mesh's 'smallest'",
                       koshi_shape_label(shape).text, koshi_with_prefix(least, "m").text);
        }
    }
    for (int n = 0; n < survey->strand_count; n++) {
        const koshi_strand *wire = &survey->strands[n];
        const double usual = survey->stretches[wire->first_stretch].size * across;
        const bool crowded = alone || survey->strand_count > KOSHI_MOST_COMPARED;
        if (wire->oblique)
            surround_wire(survey, wire, oblique_clearance(model, survey, wire, usual, crowded, touch) / across);
    }
    for (koshi_feature *f = first; f < end && !alone; f++)
        for (const koshi_feature *g = first; g < end; g++)
            inherit(f, g, touch);
}
