#include "mesher/geometry/crossings.h"

#include "common/numbers.h"

#include <math.h>

typedef struct {
    const koshi_solid *solid;
    koshi_segment own; /* on the solid's axes */
    koshi_crossing_visitor *visit;
    void *context;
} tracer;

static void report(void *context, double share, const double own_normal[3]) {
    const tracer *t = context;
    if (!(share > 0 && share < 1))
        return;
    const double size = sqrt(koshi_dot(own_normal, own_normal));
    double normal[3] = {0, 0, 0};
    for (int n = 0; n < 9 && size > 0 && isfinite(size); n++)
        normal[n % 3] += own_normal[n / 3] / size * t->solid->frame[n / 3][n % 3];
    t->visit(t->context, share, normal);
}

/* The plane in which normal . point = level. */
static void cross_plane(tracer *t, const double normal[3], double level) {
    const double rate = koshi_dot(normal, t->own.run);
    if (rate != 0)
        report(t, (level - koshi_dot(normal, t->own.from)) / rate, normal);
}

static double taper(const koshi_solid *rod, int u) {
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
    const double square = koshi_dot(run, run), middle = square > 0 ? -koshi_dot(from, run) / square : 0;
    for (int u = 0; u < 3; u++)
        nearest[u] = from[u] + middle * run[u];
    const double room = 1 - koshi_dot(nearest, nearest);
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
        const double half = koshi_larger(t->solid->half[0][u] + slope[u] * along, 1e-30);
        const double scaled = (t->own.from[u] + share * t->own.run[u]) / half;
        sum += scaled * scaled;
        gradient[u] = scaled / half;
        gradient[0] -= gradient[u] * scaled * slope[u];
    }
    return sum;
}

/* The roots of (v / a)^2 + (w / b)^2 = (r + slope u)^2, for a cone whose wider end has the half widths a and b. */
static void cross_quadric_cone(tracer *t, const double slope[3], const double widest[3]) {
    const double from[3] = {(t->solid->half[0][1] + slope[1] * t->own.from[0]) / widest[1], t->own.from[1] / widest[1],
                            t->own.from[2] / widest[2]};
    const double run[3] = {slope[1] * t->own.run[0] / widest[1], t->own.run[1] / widest[1], t->own.run[2] / widest[2]};
    const double a = koshi_dot(run, run) - 2 * run[0] * run[0], b = koshi_dot(from, run) - 2 * from[0] * run[0],
                 c = koshi_dot(from, from) - 2 * from[0] * from[0];
    if (b * b - a * c <= 0)
        return;
    const double q = -(b + copysign(sqrt(b * b - a * c), b));
    const double roots[2] = {c / q, a != 0 ? q / a : -1};
    for (int n = 0; n < 2; n++) {
        double gradient[3];
        if (roots[n] > 0 && roots[n] < 1 && isfinite(cone_excess(t, slope, roots[n], gradient)))
            report(t, roots[n], gradient);
    }
}

/* A cone whose ends differ in proportion is no quadric, so its side is found by bisection. */
static void cross_cone(tracer *t) {
    enum { PIECES = 8, HALVINGS = 24 };
    const double(*half)[3] = t->solid->half, *widest = half[half[1][1] > half[0][1]];
    const double slope[3] = {0, taper(t->solid, 1), taper(t->solid, 2)};
    if (half[0][1] * half[1][2] == half[0][2] * half[1][1] && widest[1] > 0 && widest[2] > 0) {
        cross_quadric_cone(t, slope, widest);
        return;
    }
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

void koshi_cross_solid(const koshi_solid *solid, const koshi_segment *line, double slack, koshi_crossing_visitor *visit,
                       void *context) {
    tracer t = {solid, .visit = visit, .context = context};
    for (int n = 0; n < 9; n++) {
        t.own.from[n / 3] += solid->frame[n / 3][n % 3] * (line->from[n % 3] - solid->origin[n % 3]);
        t.own.run[n / 3] += solid->frame[n / 3][n % 3] * line->run[n % 3];
    }
    switch (solid->kind) {
    case KOSHI_SOLID_PATH:
        return;
    case KOSHI_SOLID_BODY:
        solid->body->cross(solid->body, &t.own, slack, report, &t);
        return;
    case KOSHI_SOLID_BOX:
        cross_box(&t);
        return;
    case KOSHI_SOLID_ELLIPSOID:
        cross_ellipsoid(&t);
        return;
    case KOSHI_SOLID_CONE:
        cross_cone(&t);
        break;
    case KOSHI_SOLID_PYRAMID:
        cross_pyramid(&t);
        break;
    case KOSHI_SOLID_PRISM:
        koshi_cross_polygon(solid->polygon, &t.own, slack, report, &t);
        break;
    }
    for (int end = 0; end < 2; end++)
        cross_plane(&t, (double[]){1, 0, 0}, end * solid->length);
}
