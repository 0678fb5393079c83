#include "mesher/lines/clearances.h"

#include "common/catalogue.h"
#include "common/numbers.h"
#include "mesher/geometry/routes.h"

#include <math.h>
#include <string.h>

typedef struct {
    koshi_arena *arena;
    const koshi_model *model;
    const koshi_geometry *geometry;
    koshi_survey *survey;
    double touch;  /* nearer than this, things touch */
    double across; /* cells over a clearance */
    koshi_box_tree features, strands;
    koshi_routes routes;
} fitter;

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
        const double wall = koshi_wall_position(model, survey, a, side);
        const double distance = (1 - 2 * side) * ((rim ? f->level : f->face.low[a]) - wall); /* negative outside */
        const double thickness = rim ? 2 * fabs(f->face.low[a] - f->level) : 0;
        const bool lies_on_wall = rim && fabs(f->face.low[a] - wall) <= thickness / 2 + touch;
        if (model->walls[a][side] == KOSHI_WALL_PEC && distance > touch &&
            (rim ? !lies_on_wall : f->outward != 1 - 2 * side))
            least = fmin(least, distance);
        if (f->kind == KOSHI_FEATURE_WIRE && f->solid >= 0) /* its image is a wire like any other */
            least = fmin(least, image_distance(model, survey, a, side, fabs(distance), touch));
    }
    return least;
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

static koshi_status link_strands(fitter *fit) {
    const koshi_survey *survey = fit->survey;
    koshi_routes *routes = &fit->routes;
    koshi_bounds *boxes;
    KOSHI_NEW(fit->arena, routes->legs, survey->strand_count + 1);
    KOSHI_NEW(fit->arena, boxes, survey->strand_count);
    for (; routes->count < survey->strand_count; routes->count++) {
        const koshi_strand *wire = &survey->strands[routes->count];
        koshi_leg *leg = &routes->legs[routes->count];
        memcpy(leg->from, wire->from, sizeof leg->from);
        memcpy(leg->to, wire->to, sizeof leg->to);
        leg->reach = fit->touch + wire->radius;
        boxes[routes->count] = koshi_bounds_of(wire->from, wire->from, 0);
        koshi_widen_bounds(&boxes[routes->count], wire->to, wire->to);
    }
    KOSHI_TRY(koshi_grow_tree(fit->arena, boxes, routes->count, &fit->strands));
    return koshi_link_legs(fit->arena, routes);
}

static bool is_lumped(const koshi_survey *survey, const koshi_strand *strand) {
    return strand->feature_count && survey->features[strand->first_feature].solid < 0;
}

/* The larger of the distances from two points on a wire to another wire; at most `least`. */
static double strand_clearance(fitter *fit, int own, const double first[3], const double second[3], double least) {
    const koshi_survey *survey = fit->survey;
    koshi_routes *routes = &fit->routes;
    const koshi_strand *wire = &survey->strands[own];
    const double length = koshi_distance(wire->from, wire->to);
    const double middle[3] = {(first[0] + second[0]) / 2, (first[1] + second[1]) / 2, (first[2] + second[2]) / 2};
    /* With three cells from turn to turn, the staircase moves a coil's resonance by up to 6 %. */
    const double fullest = 4.0 / 3;
    koshi_follow_wires(routes, own, middle, (2 + fullest) * fullest * least);
    KOSHI_FOR_NEAR (n, &fit->strands, koshi_bounds_of(first, first, fullest * least)) {
        double nearest[3];
        const double distance = fmax(koshi_nearest_on_leg(&routes->legs[n], first, nearest),
                                     koshi_nearest_on_leg(&routes->legs[n], second, nearest));
        /* The next piece of a curve is three quarters of a length away, and must not count. */
        double closeness = 1 - pow(distance / (0.7 * length), 2);
        /* Another turn is much farther along the wire than through space. Round a right angle the ratio is up to 1.41,
         * and across a ring 1.57. The weight rises steadily from there, so that the mesh does not jump. */
        if (distance < fullest * least && !is_lumped(survey, &survey->strands[n]) && !koshi_legs_touch(routes, own, n))
            closeness = fmax(closeness, fmin(fullest, koshi_route_length(routes, n, middle) / distance - 2));
        least = distance > fit->touch && closeness > 0 ? fmin(least, distance / closeness) : least;
    }
    return least;
}

/* The distance from an oblique wire to a wire that runs beside it, or to its image in a flat conductor; at most
 * `least`. It is the larger of those a quarter of the way in from each end, so that what only meets the wire hardly
 * counts. */
static double oblique_clearance(fitter *fit, const koshi_strand *wire, double least) {
    const koshi_survey *survey = fit->survey;
    koshi_face points[2] = {0};
    for (int n = 0; n < 6; n++)
        points[n / 3].low[n % 3] = points[n / 3].high[n % 3] =
            wire->from[n % 3] + (n < 3 ? 0.25 : 0.75) * (wire->to[n % 3] - wire->from[n % 3]);
    for (int a = 0; a < 3; a++)
        for (int side = 0; side < 2; side++) {
            const double wall = koshi_wall_position(fit->model, survey, a, side);
            const double distance = fmax(fabs(points[0].low[a] - wall), fabs(points[1].low[a] - wall));
            if (koshi_wall_reflects(fit->model->walls[a][side]) && distance > fit->touch)
                least = fmin(least, 2 * distance);
        }
    KOSHI_FOR_NEAR (n, &fit->features, koshi_bounds_of(points[0].low, points[0].high, least / 2)) {
        const koshi_feature *g = &survey->features[n];
        if (g->kind == KOSHI_FEATURE_FACE && g->solid >= 0 &&
            gap_along(&points[0], &g->face, g->face.axis) > fit->touch)
            least = fmin(least, 2 * fmax(gap_between(&points[0], &g->face), gap_between(&points[1], &g->face)));
    }
    return strand_clearance(fit, (int)(wire - survey->strands), points[0].low, points[1].low, least);
}

/* The plane of the sheet in whose thickness a port's or load's feature lies; or where the feature is. */
static double level_under(const fitter *fit, const koshi_feature *f) {
    const int a = f->face.axis;
    const koshi_strand *strand = &fit->survey->strands[f->strand];
    const double run = fabs(strand->to[a] - strand->from[a]);
    const koshi_feature *first = NULL;
    KOSHI_FOR_NEAR (n, &fit->features,
                    koshi_bounds_of(f->face.low, f->face.high, fit->survey->largest * fit->survey->refinement)) {
        const koshi_feature *g = &fit->survey->features[n];
        if (g->kind != KOSHI_FEATURE_FACE || g->outward || g->solid < 0 || g->face.axis != a || (first && first < g))
            continue;
        koshi_face sheet = g->face;
        sheet.low[a] = fit->geometry->solids[g->solid].low[a];
        sheet.high[a] = fit->geometry->solids[g->solid].high[a];
        if (gap_between(&f->face, &sheet) <= fit->touch &&
            (run <= fit->touch || run > 4 * (sheet.high[a] - sheet.low[a])))
            first = g;
    }
    return (first ? first : f)->face.low[a];
}

static koshi_status index_features(fitter *fit) {
    const koshi_survey *survey = fit->survey;
    koshi_bounds *boxes;
    KOSHI_NEW(fit->arena, boxes, survey->feature_count);
    for (int n = 0; n < survey->feature_count; n++)
        boxes[n] = koshi_bounds_of(survey->features[n].face.low, survey->features[n].face.high, 0);
    return koshi_grow_tree(fit->arena, boxes, survey->feature_count, &fit->features);
}

/* Whether a port or load lies along a wire, which must then stay a row of edges. */
static bool carries_gap(const fitter *fit, const koshi_strand *wire) {
    const koshi_survey *survey = fit->survey;
    for (const koshi_strand *gap = survey->strands + survey->strand_count - 1; gap > wire && is_lumped(survey, gap);
         gap--) {
        const koshi_leg leg = {{wire->from[0], wire->from[1], wire->from[2]}, {wire->to[0], wire->to[1], wire->to[2]}};
        double middle[3], nearest[3];
        for (int a = 0; a < 3; a++)
            middle[a] = (gap->from[a] + gap->to[a]) / 2;
        if (koshi_nearest_on_leg(&leg, middle, nearest) <= fit->touch)
            return true;
    }
    return false;
}

/* Whether the cells that keep a wire thin would, along their lines, be too coarse for a sloping gap or strip. */
static bool starves_gap(const koshi_survey *survey, const koshi_feature *f) {
    const double place = f->face.low[f->face.axis];
    const koshi_stretch *after_wires = survey->stretches + survey->strands[survey->strand_count - 1].first_stretch;
    for (const koshi_stretch *s = after_wires; s < survey->stretches + survey->stretch_count; s++)
        if (s->is_vital && s->axis == f->face.axis && 2 * s->size < f->least && s->low < place && place < s->high)
            return true;
    return false;
}

/* A thin wire's current is even all round, so one that is close to other metal gets the cells to be a cylinder. */
static void release_crowded(const fitter *fit, const koshi_feature *f, double clearance) {
    const double crowded = 4; /* radii */
    koshi_strand *wire = &fit->survey->strands[f->strand];
    if (wire->least == 0 || (clearance > crowded * wire->radius && !starves_gap(fit->survey, f)) ||
        carries_gap(fit, wire))
        return;
    wire->least = 0;
    for (int n = wire->first_feature; n < wire->first_feature + wire->feature_count; n++) {
        koshi_feature *own = &fit->survey->features[n];
        own->least = 0;
        own->size = fmin(own->size, fmin(wire->radius, fmax(clearance - 2 * wire->radius, wire->radius / 2)) / 1.5 /
                                        fit->survey->refinement);
    }
}

static void fit_feature(const fitter *fit, koshi_feature *f) {
    koshi_survey *survey = fit->survey;
    double least = wall_clearance(fit->model, survey, f, fit->touch);
    const double reach = fmax(survey->largest * fit->across, 2 * survey->smallest);
    KOSHI_FOR_NEAR (n, &fit->features, koshi_bounds_of(f->face.low, f->face.high, fmin(least, reach)))
        if (survey->features[n].kind <= KOSHI_FEATURE_WIRE)
            least = fmin(least, clearance(f, &survey->features[n], fit->touch));
    if (f->kind == KOSHI_FEATURE_WIRE)
        release_crowded(fit, f, least);
    f->size = fmax(f->least, fmin(f->size, least / fit->across));
    if (f->kind == KOSHI_FEATURE_WIRE)
        surround_wire(survey, &survey->strands[f->strand], least / fit->across);
    if (least < 2 * survey->smallest && f->solid >= 0 && koshi_is_automatic(fit->model, f->face.axis)) {
        const koshi_shape *shape = &fit->model->geometry.items[f->solid];
        koshi_warn(fit->arena->diag, shape->origin.node->where,
                   "%s has a strip or gap of %s, under two of the smallest cells, so it may close or vanish; "
                   "lower the mesh's 'smallest'",
                   koshi_shape_label(shape).text, koshi_with_prefix(least, "m").text);
    }
}

/* A sheet's plane needs cells as small as those at its rims, and a port on a wire those of the wire. */
static koshi_status share_sizes_in_planes(const fitter *fit) {
    koshi_feature *const first = fit->survey->features, *const end = first + fit->survey->feature_count;
    koshi_catalogue planes = {fit->arena, 2 * sizeof(int64_t)};
    struct {
        double at_rims, for_wires; /* the first is 0 for none */
    } * sizes;
    uint32_t *plane_of;
    KOSHI_NEW(fit->arena, sizes, end - first);
    KOSHI_NEW(fit->arena, plane_of, end - first);
    for (const koshi_feature *f = first; f < end; f++) {
        const bool is_rim = f->kind == KOSHI_FEATURE_RIM;
        const double place = (is_rim ? f->level : f->face.low[f->face.axis]) / fit->touch;
        const int64_t key[2] = {is_rim ? f->normal : f->face.axis,
                                (int64_t)fmax(-1e18, fmin(1e18, floor(place + 0.37)))};
        KOSHI_TRY(koshi_catalogue_add(&planes, key, &plane_of[f - first]));
        double *at_rims = &sizes[plane_of[f - first]].at_rims, *for_wires = &sizes[plane_of[f - first]].for_wires;
        *at_rims = is_rim && (*at_rims == 0 || f->size < *at_rims) ? f->size : *at_rims;
        *for_wires = f->kind == KOSHI_FEATURE_WIRE ? fmax(*for_wires, f->least) : *for_wires;
    }
    for (koshi_feature *f = first; f < end; f++) {
        if (f->kind == KOSHI_FEATURE_FACE && sizes[plane_of[f - first]].at_rims > 0)
            f->size = fmin(f->size, sizes[plane_of[f - first]].at_rims);
        if (f->kind == KOSHI_FEATURE_WIRE)
            f->size = fmax(f->size, sizes[plane_of[f - first]].for_wires);
    }
    return KOSHI_OK;
}

static koshi_status fit_features(fitter *fit) {
    koshi_survey *survey = fit->survey;
    for (koshi_feature *f = survey->features; f < survey->features + survey->feature_count; f++)
        if (f->kind <= KOSHI_FEATURE_WIRE)
            fit_feature(fit, f);
    KOSHI_TRY(link_strands(fit));
    for (const koshi_strand *wire = survey->strands; wire < survey->strands + survey->strand_count; wire++)
        if (wire->oblique)
            surround_wire(survey, wire,
                          oblique_clearance(fit, wire, survey->stretches[wire->first_stretch].size * fit->across) /
                              fit->across);
    return share_sizes_in_planes(fit);
}

/* A port or load on top of a board's copper belongs to the sheet that the copper becomes, and there is no gap between
 * them. */
koshi_status koshi_fit_clearances(koshi_arena *arena, const koshi_model *model, const koshi_geometry *geometry,
                                  koshi_survey *survey) {
    fitter fit = {arena,
                  model,
                  geometry,
                  survey,
                  survey->largest * survey->refinement / 1000,
                  model->mesh.cells_across * survey->refinement};
    KOSHI_TRY(index_features(&fit));
    for (int n = 0; n < survey->feature_count; n++) {
        koshi_feature *f = &survey->features[n];
        const int a = f->face.axis;
        if (f->solid < 0 && (f->kind == KOSHI_FEATURE_WIRE || f->kind == KOSHI_FEATURE_END) &&
            koshi_is_automatic(model, a))
            f->face.low[a] = f->face.high[a] = level_under(&fit, f);
    }
    return fit_features(&fit);
}
