#include "mesher/geometry/solid.h"

#include "common/numbers.h"

#include <math.h>

static bool within(double u, double low, double high, koshi_slack slack) {
    low -= slack.distance;
    high += slack.distance;
    return low <= high && (u - low) * (u - high) <= slack.square;
}

static void to_own_axes(const koshi_solid *solid, const double point[3], double own[3]) {
    for (int u = 0; u < 3; u++) {
        own[u] = 0;
        for (int a = 0; a < 3; a++)
            own[u] += solid->frame[u][a] * (point[a] - solid->origin[a]);
    }
}

static double half_width(const koshi_solid *solid, int u, double along) {
    if (solid->half[0][u] == solid->half[1][u] || !(solid->length > 0))
        return solid->half[0][u];
    const double share = koshi_larger(0, koshi_smaller(1, along / solid->length));
    return solid->half[0][u] + share * (solid->half[1][u] - solid->half[0][u]);
}

static void section_at(const koshi_solid *solid, double along, double half[3]) {
    for (int u = 0; u < 3; u++)
        half[u] = half_width(solid, u, along);
}

/* Below 1 inside an ellipsoid, or inside a section of a cone or pyramid. A width of zero holds nothing. */
static double scaled_square(const koshi_solid *solid, const double own[3], const double half[3]) {
    double sum = 0;
    for (int u = solid->kind == KOSHI_SOLID_ELLIPSOID ? 0 : 1; u < 3; u++) {
        if (half[u] == 0 && solid->kind == KOSHI_SOLID_ELLIPSOID)
            continue; /* a disc: its bounding box holds it flat */
        if (half[u] <= 0)
            return INFINITY;
        const double square = own[u] * own[u] / (half[u] * half[u]);
        sum = solid->kind == KOSHI_SOLID_PYRAMID ? koshi_larger(sum, square) : sum + square;
    }
    return sum;
}

/* To a rectangle, given by its centre and half widths on a prism's own axes. */
static koshi_relation relate_to_polygon(const koshi_polygon *polygon, const double centre[3], const double reach[3]) {
    const koshi_bounds box = {{0, centre[1] - reach[1], centre[2] - reach[2]},
                              {0, centre[1] + reach[1], centre[2] + reach[2]}};
    KOSHI_FOR_NEAR (s, &polygon->tree, box) {
        const double *p = polygon->sides[s].from, *q = polygon->sides[s].to;
        const koshi_segment side = {{0, p[0], p[1]}, {0, q[0] - p[0], q[1] - p[1]}};
        const koshi_bounds own = koshi_bounds_of_segment(&side, 0);
        if (koshi_bounds_meet(&box, own.low, own.high) && koshi_line_meets(&side, &box))
            return KOSHI_CUT;
    }
    return koshi_polygon_encloses(polygon, centre + 1) ? KOSHI_INSIDE : KOSHI_OUTSIDE;
}

/* How far along its path a point is. Every step raises this. */
static double progress(const koshi_solid *solid, const double point[3]) {
    double sum = 0;
    for (int a = 0; a < 3; a++)
        sum += solid->path[solid->steps][a] < solid->path[0][a] ? -point[a] : point[a];
    return sum;
}

static bool path_meets(const koshi_solid *solid, const double low[3], const double high[3]) {
    double nearest[3], farthest[3];
    for (int a = 0; a < 3; a++) {
        const bool falls = solid->path[solid->steps][a] < solid->path[0][a];
        nearest[a] = falls ? high[a] : low[a];
        farthest[a] = falls ? low[a] : high[a];
    }
    const double from = progress(solid, nearest), to = progress(solid, farthest);
    int step = 0;
    for (int end = solid->steps; end - step > 1;) {
        const int middle = (step + end) / 2;
        *(progress(solid, solid->path[middle]) < from ? &step : &end) = middle;
    }
    for (; step < solid->steps && progress(solid, solid->path[step]) <= to; step++) {
        bool meets = true;
        for (int a = 0; a < 3 && meets; a++) {
            const double p = solid->path[step][a], q = solid->path[step + 1][a];
            meets = (p >= low[a] || q >= low[a]) && (p <= high[a] || q <= high[a]);
        }
        if (meets)
            return true;
    }
    return false;
}

static bool body_contains(const koshi_solid *solid, const double point[3], koshi_slack slack) {
    double own[3], moved[3] = {point[0], point[1], point[2]};
    for (int a = 0; a < 3; a++)
        if (!within(point[a], solid->low[a], solid->high[a], slack))
            return false;
    if (solid->squashed)
        moved[solid->squashed - 1] = solid->low[solid->squashed - 1];
    to_own_axes(solid, moved, own);
    return solid->body->contains(solid->body, own, slack.distance + sqrt(slack.square));
}

bool koshi_solid_contains(const koshi_solid *solid, const double point[3], koshi_slack slack) {
    const double near = slack.distance;
    if (solid->steps && near > 0 &&
        path_meets(solid, (double[]){point[0] - near, point[1] - near, point[2] - near},
                   (double[]){point[0] + near, point[1] + near, point[2] + near}))
        return true;
    if (solid->kind >= KOSHI_SOLID_BODY)
        return solid->kind == KOSHI_SOLID_BODY && body_contains(solid, point, slack);
    const bool bounded_by_box = solid->kind == KOSHI_SOLID_BOX || (solid->kind == KOSHI_SOLID_ELLIPSOID && solid->flat);
    for (int a = 0; bounded_by_box && a < 3; a++)
        if (!within(point[a], solid->low[a], solid->high[a], slack))
            return false;
    if (solid->kind == KOSHI_SOLID_BOX)
        return true;
    double own[3];
    to_own_axes(solid, point, own);
    if (solid->kind != KOSHI_SOLID_ELLIPSOID && !within(own[0], 0, solid->length, slack))
        return false;
    if (solid->kind == KOSHI_SOLID_PRISM)
        return solid->half[0][1] > 0 &&
               koshi_polygon_contains(solid->polygon, own + 1, slack.distance + slack.relative * solid->half[0][1]);
    double half[3];
    section_at(solid, own[0], half);
    return scaled_square(solid, own, half) < 1 + (solid->kind == KOSHI_SOLID_PYRAMID ? 2 : 1) * slack.relative;
}

/* A box, as the centre and half widths of its bounding box on the solid's own axes. */
static inline void box_on_own_axes(const koshi_solid *solid, const double low[3], const double high[3],
                                   double centre[3], double reach[3]) {
    to_own_axes(solid, (double[]){(low[0] + high[0]) / 2, (low[1] + high[1]) / 2, (low[2] + high[2]) / 2}, centre);
    for (int u = 0; u < 3; u++) {
        reach[u] = 0;
        for (int a = 0; a < 3; a++)
            reach[u] += fabs(solid->frame[u][a]) * (high[a] - low[a]) / 2;
    }
}

static bool is_between_ends(const koshi_solid *solid, const double centre[3], const double reach[3]) {
    return solid->kind == KOSHI_SOLID_ELLIPSOID || (centre[0] - reach[0] > 0 && centre[0] + reach[0] < solid->length);
}

static koshi_face own_box(const koshi_solid *solid, const double low[3], const double high[3]) {
    double centre[3], reach[3];
    koshi_face box = {0};
    box_on_own_axes(solid, low, high, centre, reach);
    for (int u = 0; u < 3; u++) {
        box.low[u] = centre[u] - reach[u];
        box.high[u] = centre[u] + reach[u];
    }
    return box;
}

bool koshi_has_slopes(const koshi_solid *solid) {
    if (solid->kind == KOSHI_SOLID_PATH)
        return (solid->shape->from[0] != solid->shape->to[0]) + (solid->shape->from[1] != solid->shape->to[1]) +
                   (solid->shape->from[2] != solid->shape->to[2]) >
               1;
    if (solid->kind == KOSHI_SOLID_BOX || !koshi_is_aligned(solid))
        return solid->kind != KOSHI_SOLID_BOX;
    if (solid->kind == KOSHI_SOLID_PYRAMID)
        return solid->half[0][1] != solid->half[1][1] || solid->half[0][2] != solid->half[1][2];
    for (int n = 0; solid->polygon && n < solid->polygon->count; n++) {
        const koshi_side *side = &solid->polygon->sides[n];
        if (side->from[0] != side->to[0] && side->from[1] != side->to[1])
            return true;
    }
    return solid->body ? !solid->shape->voxels && isfinite(solid->body->detail[0]) : !solid->polygon;
}

bool koshi_is_pin(const koshi_solid *solid) {
    const koshi_shape *shape = solid->shape;
    return shape->shape == KOSHI_SHAPE_CYLINDER && solid->material == KOSHI_CONDUCTOR && !shape->pose &&
           !solid->hollowed && shape->radius[0] == shape->radius[1] && shape->radius[0] > 0 &&
           solid->length >= 2 * shape->radius[0];
}

bool koshi_is_aligned(const koshi_solid *solid) {
    return koshi_axis_along(solid->frame[0]) >= 0 && koshi_axis_along(solid->frame[1]) >= 0;
}

void koshi_set_extent(koshi_solid *solid, int axis, double low, double high) {
    solid->low[axis] = low;
    solid->high[axis] = high;
    if (solid->kind <= KOSHI_SOLID_ELLIPSOID) {
        solid->origin[axis] = (low + high) / 2;
        solid->half[0][axis] = solid->half[1][axis] = (high - low) / 2;
    } else {
        solid->origin[axis] = solid->frame[0][axis] > 0 ? low : high;
        solid->length = high - low;
    }
}

static void measure_outline(const koshi_solid *solid, koshi_width *along, koshi_width *across) {
    const koshi_polygon *polygon = solid->polygon;
    const double *side = polygon->heading;
    along->size = polygon->length;
    across->size = polygon->length > 0 ? polygon->area / polygon->length : 0;
    for (int a = 0; a < 3; a++) {
        along->direction[a] = side[0] * solid->frame[1][a] + side[1] * solid->frame[2][a];
        across->direction[a] = side[0] * solid->frame[2][a] - side[1] * solid->frame[1][a];
    }
}

void koshi_measure_solid(const koshi_solid *solid, koshi_width widths[3]) {
    for (int u = 0; u < 3; u++)
        widths[u] = (koshi_width){u == 0 && solid->kind > KOSHI_SOLID_ELLIPSOID
                                      ? solid->length
                                      : 2 * koshi_larger(solid->half[0][u], solid->half[1][u]),
                                  {solid->frame[u][0], solid->frame[u][1], solid->frame[u][2]}};
    if (solid->kind == KOSHI_SOLID_PRISM)
        measure_outline(solid, &widths[1], &widths[2]);
    for (int n = 0; n < 3; n++) {
        const koshi_width first = widths[n % 2], second = widths[n % 2 + 1];
        if (first.size > second.size)
            widths[n % 2] = second, widths[n % 2 + 1] = first;
    }
}

bool koshi_is_tilted_plate(const koshi_solid *solid, koshi_width *thickness) {
    if (solid->kind == KOSHI_SOLID_BOX || solid->kind >= KOSHI_SOLID_BODY)
        return false;
    koshi_width widths[3];
    koshi_measure_solid(solid, widths);
    *thickness = widths[0];
    return koshi_axis_along(widths[0].direction) < 0 && widths[1].size > 2 * widths[0].size &&
           (!koshi_may_bend(solid) || widths[0].size == solid->length);
}

typedef struct {
    const koshi_solid *solid;
    koshi_face_visitor *visit;
    void *context;
    bool any_tilted;
} face_relay;

static void relay_face(void *context, const koshi_face *own) {
    face_relay *relay = context;
    const koshi_solid *solid = relay->solid;
    koshi_face face = {koshi_axis_along(solid->frame[own->axis])};
    for (int a = 0; a < 3; a++) {
        face.low[a] = face.high[a] = solid->origin[a];
        for (int u = 0; u < 3; u++) {
            face.low[a] += solid->frame[u][a] * (solid->frame[u][a] > 0 ? own->low : own->high)[u];
            face.high[a] += solid->frame[u][a] * (solid->frame[u][a] > 0 ? own->high : own->low)[u];
        }
    }
    relay->any_tilted = relay->any_tilted || face.axis < 0;
    if (face.axis >= 0)
        relay->visit(relay->context, &face);
}

bool koshi_body_faces(const koshi_solid *solid, const double low[3], const double high[3], koshi_face_visitor *visit,
                      void *context) {
    const koshi_face box = own_box(solid, low, high);
    face_relay relay = {solid, visit, context};
    return solid->body->faces(solid->body, box.low, box.high, relay_face, &relay) && !relay.any_tilted;
}

koshi_relation koshi_relate_within_bounds(const koshi_solid *solid, const double low[3], const double high[3],
                                          bool in_bounds) {
    if (solid->kind == KOSHI_SOLID_BODY) {
        const koshi_face box = own_box(solid, low, high);
        return solid->flat ? KOSHI_CUT : solid->body->relate(solid->body, box.low, box.high);
    }
    const koshi_relation beside = solid->steps && path_meets(solid, low, high) ? KOSHI_CUT : KOSHI_OUTSIDE;
    if (solid->kind == KOSHI_SOLID_PATH)
        return beside;

    double centre[3], reach[3], nearest[3], farthest[3];
    box_on_own_axes(solid, low, high, centre, reach);
    if (solid->thin && solid->kind != KOSHI_SOLID_ELLIPSOID &&
        fabs(centre[0] - solid->length / 2) > reach[0] + solid->length / 2)
        return KOSHI_OUTSIDE; /* a tilted plate fills little of its bounds */
    const bool may_be_inside = in_bounds && is_between_ends(solid, centre, reach);
    if (solid->kind == KOSHI_SOLID_PRISM) {
        const koshi_relation relation = relate_to_polygon(solid->polygon, centre, reach);
        return relation == KOSHI_INSIDE && !may_be_inside ? KOSHI_CUT : relation;
    }
    for (int u = 0; u < 3; u++) {
        nearest[u] = koshi_larger(0, fabs(centre[u]) - reach[u]);
        farthest[u] = fabs(centre[u]) + reach[u];
    }
    const double(*half)[3] = solid->half;
    if (half[0][0] == half[1][0] && half[0][1] == half[1][1] && half[0][2] == half[1][2]) /* it does not taper */
        return scaled_square(solid, nearest, half[0]) > 1.00001                     ? beside
               : may_be_inside && scaled_square(solid, farthest, half[0]) < 0.99999 ? KOSHI_INSIDE
                                                                                    : KOSHI_CUT;
    double ends[2][3], widest[3];
    section_at(solid, centre[0] - reach[0], ends[0]);
    section_at(solid, centre[0] + reach[0], ends[1]);
    for (int u = 0; u < 3; u++)
        widest[u] = koshi_larger(ends[0][u], ends[1][u]);
    if (scaled_square(solid, nearest, widest) > 1.00001)
        return beside;
    return may_be_inside && scaled_square(solid, farthest, ends[0]) < 0.99999 &&
                   scaled_square(solid, farthest, ends[1]) < 0.99999
               ? KOSHI_INSIDE
               : KOSHI_CUT;
}

/* The gradient of scaled_square, to within a factor. */
static void surface_gradient(const koshi_solid *solid, const double own[3], double gradient[3]) {
    double scaled[3] = {0, 0, 0};
    for (int u = 0; u < 3; u++)
        scaled[u] = half_width(solid, u, own[0]) > 0 ? own[u] / half_width(solid, u, own[0]) : 0;
    if (solid->kind == KOSHI_SOLID_PYRAMID) /* only the nearer pair of sides counts */
        scaled[fabs(scaled[1]) < fabs(scaled[2]) ? 1 : 2] = 0;
    for (int u = 0; u < 3; u++)
        gradient[u] = scaled[u] != 0 ? scaled[u] / half_width(solid, u, own[0]) : 0;
    for (int u = 1; solid->length > 0 && u < 3; u++)
        gradient[0] -= gradient[u] * scaled[u] * (solid->half[1][u] - solid->half[0][u]) / solid->length;
}

bool koshi_solid_normal(const koshi_solid *solid, const double low[3], const double high[3], double normal[3]) {
    double centre[3], reach[3], own[3] = {0, 0, 0};
    if (solid->kind == KOSHI_SOLID_BOX || solid->kind >= KOSHI_SOLID_BODY)
        return false;
    box_on_own_axes(solid, low, high, centre, reach);
    if (!is_between_ends(solid, centre, reach))
        return false;
    const koshi_side *side =
        solid->polygon ? koshi_nearest_side(solid->polygon, centre + 1, hypot(reach[1], reach[2])) : NULL;
    if (side)
        own[1] = side->to[1] - side->from[1], own[2] = side->from[0] - side->to[0];
    else if (!solid->polygon)
        surface_gradient(solid, centre, own);
    const double size = sqrt(own[0] * own[0] + own[1] * own[1] + own[2] * own[2]);
    if (!(size > 0 && isfinite(size))) /* the gradient overflows beside a solid of next to no width */
        return false;
    for (int a = 0; a < 3; a++)
        normal[a] = (own[0] * solid->frame[0][a] + own[1] * solid->frame[1][a] + own[2] * solid->frame[2][a]) / size;
    return true;
}
