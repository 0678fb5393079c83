#include "solver/release1/crossings.h"

#include "common/numbers.h"

typedef struct {
    const r1_solid *solid;
    r1_segment own; /* on the solid's axes */
    r1_crossing_visitor *visit;
    void *context;
} tracer;

static void report(void *context, double share, const double own_normal[3]) {
    const tracer *t = context;
    if (!(share > 0 && share < 1))
        return;
    const double size = koshi_norm(own_normal);
    double normal[3] = {0, 0, 0};
    for (int n = 0; n < 9 && size > 0 && isfinite(size); n++)
        normal[n % 3] += own_normal[n / 3] / size * t->solid->frame[n / 3][n % 3];
    t->visit(t->context, share, normal);
}

/* The plane in which normal . point = level. */
static void cross_plane(tracer *t, const double normal[3], double level) {
    const double rate = r1_dot(normal, t->own.run);
    if (rate != 0)
        report(t, (level - r1_dot(normal, t->own.from)) / rate, normal);
}

static void cross_outline(tracer *t) {
    const r1_shape *prism = t->solid->shape;
    const double *from = t->own.from + 1, *run = t->own.run + 1;
    const double *p = prism->corners[prism->corner_count - 1];
    bool was_left = run[0] * (p[1] - from[1]) > run[1] * (p[0] - from[0]);
    for (int c = 0; c < prism->corner_count; c++) {
        const double *q = prism->corners[c];
        const bool is_left = run[0] * (q[1] - from[1]) > run[1] * (q[0] - from[0]);
        if (is_left != was_left)
            cross_plane(t, (double[]){0, q[1] - p[1], p[0] - q[0]}, p[0] * q[1] - p[1] * q[0]);
        p = q, was_left = is_left;
    }
}

static double taper(const r1_solid *rod, int u) {
    return rod->length > 0 ? (rod->half[1][u] - rod->half[0][u]) / rod->length : 0;
}

static void cross_pyramid(tracer *t) {
    for (int side = 0; side < 4; side++) {
        const int u = 1 + side / 2;
        double normal[3] = {-taper(t->solid, u), 0, 0};
        normal[u] = side % 2 ? 1 : -1;
        cross_plane(t, normal, t->solid->half[0][u]);
    }
}

/* Solved about the line's nearest approach to the centre, which keeps the two sides of a very flat one apart. */
static void cross_ellipsoid(tracer *t) {
    double scale[3], from[3], run[3], nearest[3], normal[3];
    for (int u = 0; u < 3; u++) {
        scale[u] = t->solid->half[0][u] > 0 ? 1 / t->solid->half[0][u] : 0;
        from[u] = t->own.from[u] * scale[u];
        run[u] = t->own.run[u] * scale[u];
    }
    const double square = r1_dot(run, run), middle = square > 0 ? -r1_dot(from, run) / square : 0;
    for (int u = 0; u < 3; u++)
        nearest[u] = from[u] + middle * run[u];
    const double room = 1 - r1_dot(nearest, nearest);
    for (int side = -1; side <= 1 && square > 0 && room > 0; side += 2) {
        const double past = side * sqrt(room / square);
        for (int u = 0; u < 3; u++)
            normal[u] = (nearest[u] + past * run[u]) * scale[u];
        report(t, middle + past, normal);
    }
}

/* Negative inside a cone that goes on past its ends. Also gives its gradient, to within a factor. */
static double cone_excess(const tracer *t, const double slope[3], double share, double gradient[3]) {
    const double along = t->own.from[0] + share * t->own.run[0];
    double sum = -1;
    gradient[0] = 0;
    for (int u = 1; u < 3; u++) {
        const double half = fmax(t->solid->half[0][u] + slope[u] * along, 1e-30);
        const double scaled = (t->own.from[u] + share * t->own.run[u]) / half;
        sum += scaled * scaled;
        gradient[u] = scaled / half;
        gradient[0] -= gradient[u] * scaled * slope[u];
    }
    return sum;
}

/* A cone whose ends differ in proportion is no quadric, so its side is found by halving. */
static void cross_cone(tracer *t) {
    enum { PIECES = 8, HALVINGS = 24 };
    const double slope[3] = {0, taper(t->solid, 1), taper(t->solid, 2)};
    double gradient[3];
    bool inside = cone_excess(t, slope, 0, gradient) < 0;
    for (int piece = 1; piece <= PIECES; piece++) {
        double before = (piece - 1.0) / PIECES, after = (double)piece / PIECES;
        if ((cone_excess(t, slope, after, gradient) < 0) == inside)
            continue;
        for (int n = 0; n < HALVINGS; n++) {
            const double middle = (before + after) / 2;
            *((cone_excess(t, slope, middle, gradient) < 0) == inside ? &before : &after) = middle;
        }
        report(t, (before + after) / 2, gradient);
        inside = !inside;
    }
}

static void cross_box(tracer *t) {
    for (int face = 0; face < 6; face++) {
        const int a = face / 2;
        cross_plane(t, t->solid->frame[a], (face % 2 ? t->solid->high : t->solid->low)[a] - t->solid->origin[a]);
    }
}

void r1_cross_solid(const r1_solid *solid, const r1_segment *line, r1_crossing_visitor *visit, void *context) {
    tracer t = {solid, .visit = visit, .context = context};
    for (int n = 0; n < 9; n++) {
        t.own.from[n / 3] += solid->frame[n / 3][n % 3] * (line->from[n % 3] - solid->origin[n % 3]);
        t.own.run[n / 3] += solid->frame[n / 3][n % 3] * line->run[n % 3];
    }
    const r1_body *body = solid->shape->body;
    switch (solid->kind) {
    case R1_SOLID_PATH:
        return;
    case R1_SOLID_BODY:
        if (body->cross && !solid->flat)
            body->cross(body, &t.own, report, &t);
        return;
    case R1_SOLID_BOX:
        cross_box(&t);
        return;
    case R1_SOLID_ELLIPSOID:
        cross_ellipsoid(&t);
        return;
    case R1_SOLID_CONE:
        cross_cone(&t);
        break;
    case R1_SOLID_PYRAMID:
        cross_pyramid(&t);
        break;
    case R1_SOLID_PRISM:
        cross_outline(&t);
        break;
    }
    for (int end = 0; end < 2; end++)
        cross_plane(&t, (double[]){1, 0, 0}, end * solid->length);
}
