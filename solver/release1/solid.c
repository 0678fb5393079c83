#include "solver/release1/solid.h"

#include "common/numbers.h"

static bool within(double u, double low, double high, r1_slack slack) {
    low -= slack.distance;
    high += slack.distance;
    return low <= high && (u - low) * (u - high) <= 0;
}

static void to_own_axes(const r1_solid *solid, const double point[3], double own[3]) {
    for (int u = 0; u < 3; u++) {
        own[u] = 0;
        for (int a = 0; a < 3; a++)
            own[u] += solid->frame[u][a] * (point[a] - solid->origin[a]);
    }
}

static double half_width(const r1_solid *solid, int u, double along) {
    if (solid->half[0][u] == solid->half[1][u] || !(solid->length > 0))
        return solid->half[0][u];
    const double share = fmax(0, fmin(1, along / solid->length));
    return solid->half[0][u] + share * (solid->half[1][u] - solid->half[0][u]);
}

static void section_at(const r1_solid *solid, double along, double half[3]) {
    for (int u = 0; u < 3; u++)
        half[u] = half_width(solid, u, along);
}

/* Below 1 inside an ellipsoid, or inside a section of a cone or pyramid. A width of zero holds nothing. */
static double scaled_square(const r1_solid *solid, const double own[3], const double half[3]) {
    double sum = 0;
    for (int u = solid->kind == R1_SOLID_ELLIPSOID ? 0 : 1; u < 3; u++) {
        if (half[u] == 0 && solid->kind == R1_SOLID_ELLIPSOID)
            continue; /* a disc: its bounding box holds it flat */
        if (half[u] <= 0)
            return INFINITY;
        const double square = own[u] * own[u] / (half[u] * half[u]);
        sum = solid->kind == R1_SOLID_PYRAMID ? fmax(sum, square) : sum + square;
    }
    return sum;
}

/* The distance from (v, w) to a prism's outline, negative inside, and the normal of the nearest side. */
static double outline_distance(const r1_shape *prism, double v, double w, double normal[2]) {
    double nearest = INFINITY;
    bool inside = false;
    for (int c = 0, before = prism->corner_count - 1; c < prism->corner_count; before = c++) {
        const double *p = prism->corners[before], *q = prism->corners[c];
        const double dv = q[0] - p[0], dw = q[1] - p[1], square = dv * dv + dw * dw;
        if (square == 0)
            continue;
        if ((p[1] > w) != (q[1] > w) && v < p[0] + (w - p[1]) / dw * dv)
            inside = !inside;
        const double share = fmax(0, fmin(1, ((v - p[0]) * dv + (w - p[1]) * dw) / square));
        const double off_v = v - p[0] - share * dv, off_w = w - p[1] - share * dw;
        if (off_v * off_v + off_w * off_w < nearest) {
            nearest = off_v * off_v + off_w * off_w;
            normal[0] = dw;
            normal[1] = -dv;
        }
    }
    return inside ? -sqrt(nearest) : sqrt(nearest);
}

/* How far along its path a point is. Every step raises this. */
static double progress(const r1_solid *solid, const double point[3]) {
    double sum = 0;
    for (int a = 0; a < 3; a++)
        sum += solid->path[solid->steps][a] < solid->path[0][a] ? -point[a] : point[a];
    return sum;
}

static bool path_meets(const r1_solid *solid, const double low[3], const double high[3]) {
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

static bool body_contains(const r1_solid *solid, const double point[3], r1_slack slack) {
    double own[3], moved[3] = {point[0], point[1], point[2]};
    for (int a = 0; a < 3; a++)
        if (!within(point[a], solid->low[a], solid->high[a], slack))
            return false;
    if (solid->squashed)
        moved[solid->squashed - 1] = solid->low[solid->squashed - 1];
    to_own_axes(solid, moved, own);
    return solid->shape->body->contains(solid->shape->body, own, slack.distance);
}

bool r1_solid_contains(const r1_solid *solid, const double point[3], r1_slack slack) {
    const double near = slack.distance;
    if (solid->steps && near > 0 &&
        path_meets(solid, (double[]){point[0] - near, point[1] - near, point[2] - near},
                   (double[]){point[0] + near, point[1] + near, point[2] + near}))
        return true;
    if (solid->kind >= R1_SOLID_BODY)
        return solid->kind == R1_SOLID_BODY && body_contains(solid, point, slack);
    const bool bounded_by_box = solid->kind == R1_SOLID_BOX || (solid->kind == R1_SOLID_ELLIPSOID && solid->flat);
    for (int a = 0; bounded_by_box && a < 3; a++)
        if (!within(point[a], solid->low[a], solid->high[a], slack))
            return false;
    if (solid->kind == R1_SOLID_BOX)
        return true;
    double own[3], normal[2];
    to_own_axes(solid, point, own);
    if (solid->kind != R1_SOLID_ELLIPSOID && !within(own[0], 0, solid->length, slack))
        return false;
    if (solid->kind == R1_SOLID_PRISM)
        return solid->half[0][1] > 0 && outline_distance(solid->shape, own[1], own[2], normal) <
                                            slack.distance + slack.relative * solid->half[0][1];
    double half[3];
    section_at(solid, own[0], half);
    return scaled_square(solid, own, half) < 1 + (solid->kind == R1_SOLID_PYRAMID ? 2 : 1) * slack.relative;
}

/* A box, as the centre and half widths of its bounding box on the solid's own axes. */
static inline void box_on_own_axes(const r1_solid *solid, const double low[3], const double high[3], double centre[3],
                                   double reach[3]) {
    to_own_axes(solid, (double[]){(low[0] + high[0]) / 2, (low[1] + high[1]) / 2, (low[2] + high[2]) / 2}, centre);
    for (int u = 0; u < 3; u++) {
        reach[u] = 0;
        for (int a = 0; a < 3; a++)
            reach[u] += fabs(solid->frame[u][a]) * (high[a] - low[a]) / 2;
    }
}

static bool is_between_ends(const r1_solid *solid, const double centre[3], const double reach[3]) {
    return solid->kind == R1_SOLID_ELLIPSOID || (centre[0] - reach[0] > 0 && centre[0] + reach[0] < solid->length);
}

static r1_face own_box(const r1_solid *solid, const double low[3], const double high[3]) {
    double centre[3], reach[3];
    r1_face box = {0};
    box_on_own_axes(solid, low, high, centre, reach);
    for (int u = 0; u < 3; u++) {
        box.low[u] = centre[u] - reach[u];
        box.high[u] = centre[u] + reach[u];
    }
    return box;
}

bool r1_is_aligned(const r1_solid *solid) {
    return r1_axis_along(solid->frame[0]) >= 0 && r1_axis_along(solid->frame[1]) >= 0;
}

static void measure_outline(const r1_solid *solid, r1_width *along, r1_width *across) {
    const r1_shape *prism = solid->shape;
    double twice_area = 0, longest = 0, side[2] = {1, 0}, low = INFINITY, high = -INFINITY;
    for (int c = 0, before = prism->corner_count - 1; c < prism->corner_count; before = c++) {
        const double *p = prism->corners[before], *q = prism->corners[c], length = hypot(q[0] - p[0], q[1] - p[1]);
        twice_area += p[0] * q[1] - q[0] * p[1];
        if (length > longest)
            longest = length, side[0] = (q[0] - p[0]) / length, side[1] = (q[1] - p[1]) / length;
    }
    for (int c = 0; c < prism->corner_count; c++) {
        const double place = prism->corners[c][0] * side[0] + prism->corners[c][1] * side[1];
        low = fmin(low, place), high = fmax(high, place);
    }
    along->size = high - low;
    across->size = high > low ? fabs(twice_area) / 2 / (high - low) : 0;
    for (int a = 0; a < 3; a++) {
        along->direction[a] = side[0] * solid->frame[1][a] + side[1] * solid->frame[2][a];
        across->direction[a] = side[0] * solid->frame[2][a] - side[1] * solid->frame[1][a];
    }
}

void r1_measure_solid(const r1_solid *solid, r1_width widths[3]) {
    for (int u = 0; u < 3; u++)
        widths[u] = (r1_width){
            u == 0 && solid->kind > R1_SOLID_ELLIPSOID ? solid->length : 2 * fmax(solid->half[0][u], solid->half[1][u]),
            {solid->frame[u][0], solid->frame[u][1], solid->frame[u][2]}};
    if (solid->kind == R1_SOLID_PRISM)
        measure_outline(solid, &widths[1], &widths[2]);
    for (int n = 0; n < 3; n++) {
        const r1_width first = widths[n % 2], second = widths[n % 2 + 1];
        if (first.size > second.size)
            widths[n % 2] = second, widths[n % 2 + 1] = first;
    }
}

bool r1_may_bend(const r1_solid *solid) {
    const int count = solid->kind == R1_SOLID_PRISM ? solid->shape->corner_count : 0;
    bool left = false, right = false;
    for (int c = 0; c < count; c++) {
        const double *p = solid->shape->corners[c], *q = solid->shape->corners[(c + 1) % count],
                     *r = solid->shape->corners[(c + 2) % count];
        const double turn = (q[0] - p[0]) * (r[1] - q[1]) - (q[1] - p[1]) * (r[0] - q[0]);
        left = left || turn >= 0; /* a corner given twice hides which way the outline turns */
        right = right || turn <= 0;
    }
    return left && right;
}

bool r1_is_tilted_plate(const r1_solid *solid, r1_width *thickness) {
    if (solid->kind == R1_SOLID_BOX || solid->kind >= R1_SOLID_BODY)
        return false;
    r1_width widths[3];
    r1_measure_solid(solid, widths);
    *thickness = widths[0];
    return r1_axis_along(widths[0].direction) < 0 && widths[1].size > 2 * widths[0].size &&
           (!r1_may_bend(solid) || widths[0].size == solid->length);
}

typedef struct {
    const r1_solid *solid;
    r1_face_visitor *visit;
    void *context;
    bool any_tilted;
} face_relay;

static void relay_face(void *context, const r1_face *own) {
    face_relay *relay = context;
    const r1_solid *solid = relay->solid;
    r1_face face = {r1_axis_along(solid->frame[own->axis])};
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

bool r1_body_faces(const r1_solid *solid, const double low[3], const double high[3], r1_face_visitor *visit,
                   void *context) {
    const r1_face box = own_box(solid, low, high);
    face_relay relay = {solid, visit, context};
    return solid->shape->body->faces(solid->shape->body, box.low, box.high, relay_face, &relay) && !relay.any_tilted;
}

static double largest_cell_along(const r1_mesh *mesh, const r1_solid *solid, int a) {
    const r1_axis *axis = &mesh->axes[a];
    const double inset = fmin(r1_mesh_slack(mesh), (solid->high[a] - solid->low[a]) / 2);
    const int last = r1_nearest(axis, true, solid->high[a] - inset);
    double largest = 0;
    for (int cell = r1_nearest(axis, true, solid->low[a] + inset); cell <= last && axis->cells > 1; cell++)
        largest = fmax(largest, r1_cell_width(axis, cell));
    return largest;
}

double r1_largest_cell_in(const r1_mesh *mesh, const r1_solid *solid) {
    double largest = 0;
    for (int a = 0; a < 3; a++)
        largest = fmax(largest, largest_cell_along(mesh, solid, a));
    return largest;
}

void r1_nodes_around(const r1_mesh *mesh, const r1_solid *solid, int low[3], int high[3]) {
    for (int a = 0; a < 3; a++) {
        low[a] = koshi_max(0, r1_nearest(&mesh->axes[a], false, solid->low[a]) - 1);
        high[a] = koshi_min(mesh->axes[a].cells, r1_nearest(&mesh->axes[a], false, solid->high[a]) + 1) + 1;
    }
}

r1_relation r1_relate_within_bounds(const r1_solid *solid, const double low[3], const double high[3], bool in_bounds) {
    if (solid->kind == R1_SOLID_BODY) {
        const r1_face box = own_box(solid, low, high);
        return solid->flat ? R1_CUT : solid->shape->body->relate(solid->shape->body, box.low, box.high);
    }
    const r1_relation beside = solid->steps && path_meets(solid, low, high) ? R1_CUT : R1_OUTSIDE;
    if (solid->kind == R1_SOLID_PATH)
        return beside;

    double centre[3], reach[3], nearest[3], farthest[3], normal[2];
    box_on_own_axes(solid, low, high, centre, reach);
    if (solid->thin && solid->kind != R1_SOLID_ELLIPSOID &&
        fabs(centre[0] - solid->length / 2) > reach[0] + solid->length / 2)
        return R1_OUTSIDE; /* a tilted plate fills little of its bounds */
    const bool may_be_inside = in_bounds && is_between_ends(solid, centre, reach);
    if (solid->kind == R1_SOLID_PRISM) {
        const double distance = outline_distance(solid->shape, centre[1], centre[2], normal),
                     radius = hypot(reach[1], reach[2]);
        return distance > radius ? R1_OUTSIDE : distance < -radius && may_be_inside ? R1_INSIDE : R1_CUT;
    }
    for (int u = 0; u < 3; u++) {
        nearest[u] = fmax(0, fabs(centre[u]) - reach[u]);
        farthest[u] = fabs(centre[u]) + reach[u];
    }
    const double(*half)[3] = solid->half;
    if (half[0][0] == half[1][0] && half[0][1] == half[1][1] && half[0][2] == half[1][2]) /* it does not taper */
        return scaled_square(solid, nearest, half[0]) > 1.00001                     ? beside
               : may_be_inside && scaled_square(solid, farthest, half[0]) < 0.99999 ? R1_INSIDE
                                                                                    : R1_CUT;
    double ends[2][3], widest[3];
    section_at(solid, centre[0] - reach[0], ends[0]);
    section_at(solid, centre[0] + reach[0], ends[1]);
    for (int u = 0; u < 3; u++)
        widest[u] = fmax(ends[0][u], ends[1][u]);
    if (scaled_square(solid, nearest, widest) > 1.00001)
        return beside;
    return may_be_inside && scaled_square(solid, farthest, ends[0]) < 0.99999 &&
                   scaled_square(solid, farthest, ends[1]) < 0.99999
               ? R1_INSIDE
               : R1_CUT;
}

/* The gradient of scaled_square, to within a factor. */
static void surface_gradient(const r1_solid *solid, const double own[3], double gradient[3]) {
    double scaled[3] = {0, 0, 0};
    for (int u = 0; u < 3; u++)
        scaled[u] = half_width(solid, u, own[0]) > 0 ? own[u] / half_width(solid, u, own[0]) : 0;
    if (solid->kind == R1_SOLID_PYRAMID) /* only the nearer pair of sides counts */
        scaled[fabs(scaled[1]) < fabs(scaled[2]) ? 1 : 2] = 0;
    for (int u = 0; u < 3; u++)
        gradient[u] = scaled[u] != 0 ? scaled[u] / half_width(solid, u, own[0]) : 0;
    for (int u = 1; solid->length > 0 && u < 3; u++)
        gradient[0] -= gradient[u] * scaled[u] * (solid->half[1][u] - solid->half[0][u]) / solid->length;
}

bool r1_solid_normal(const r1_solid *solid, const double low[3], const double high[3], double normal[3]) {
    double centre[3], reach[3], own[3] = {0, 0, 0};
    if (solid->kind == R1_SOLID_BOX || solid->kind >= R1_SOLID_BODY)
        return false;
    box_on_own_axes(solid, low, high, centre, reach);
    if (!is_between_ends(solid, centre, reach))
        return false;
    if (solid->kind == R1_SOLID_PRISM)
        outline_distance(solid->shape, centre[1], centre[2], own + 1);
    else
        surface_gradient(solid, centre, own);
    const double size = sqrt(own[0] * own[0] + own[1] * own[1] + own[2] * own[2]);
    if (!(size > 0 && isfinite(size))) /* the gradient overflows beside a solid of next to no width */
        return false;
    for (int a = 0; a < 3; a++)
        normal[a] = (own[0] * solid->frame[0][a] + own[1] * solid->frame[1][a] + own[2] * solid->frame[2][a]) / size;
    return true;
}
