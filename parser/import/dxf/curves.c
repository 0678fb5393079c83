#include "parser/import/dxf/curves.h"

#include "common/numbers.h"

#include <math.h>

enum { SIDES_OF_CIRCLE = 96, SIDES_OF_SPAN = 16, MOST_DEGREE = 11 };

koshi_dxf_point koshi_dxf_point_of(koshi_dxf_span span, int code) {
    return (koshi_dxf_point){
        {koshi_dxf_number(span, code, 0), koshi_dxf_number(span, code + 10, 0), koshi_dxf_number(span, code + 20, 0)}};
}

koshi_status koshi_dxf_line_to(koshi_dxf_path *path, koshi_dxf_point point) {
    if (++path->drawn > KOSHI_MOST_DXF_POINTS)
        return koshi_refuse(path->arena->diag, path->where, "the drawing has over %d corners; export a part of it",
                            KOSHI_MOST_DXF_POINTS);
    if (!path->points.count || koshi_distance(path->points.items[path->points.count - 1].at, point.at) != 0)
        KOSHI_APPEND(path->arena, path->points.items, path->points.count, point);
    return KOSHI_OK;
}

koshi_status koshi_dxf_ellipse(koshi_dxf_path *path, koshi_dxf_point centre, koshi_dxf_point u, koshi_dxf_point v,
                               double start, double sweep) {
    const int count = (int)fmax(1, fmin(SIDES_OF_CIRCLE, ceil(fabs(sweep) / (2 * KOSHI_PI) * SIDES_OF_CIRCLE - 1e-6)));
    for (int n = 0; n <= count; n++) {
        const double angle = start + sweep * n / count;
        koshi_dxf_point point;
        for (int a = 0; a < 3; a++)
            point.at[a] = centre.at[a] + u.at[a] * cos(angle) + v.at[a] * sin(angle);
        KOSHI_TRY(koshi_dxf_line_to(path, point));
    }
    return KOSHI_OK;
}

koshi_status koshi_dxf_bulge(koshi_dxf_path *path, koshi_dxf_point from, koshi_dxf_point to, double bulge) {
    KOSHI_TRY(koshi_dxf_line_to(path, from));
    if (fabs(bulge) > 1e-6 && koshi_distance(from.at, to.at) > 0) {
        const double run[2] = {to.at[0] - from.at[0], to.at[1] - from.at[1]}, aside = (1 / bulge - bulge) / 4;
        const koshi_dxf_point u = {{-run[0] / 2 + aside * run[1], -run[1] / 2 - aside * run[0]}};
        const double sweep = 4 * atan(bulge);
        const int count = (int)fmax(2, ceil(fabs(sweep) / (2 * KOSHI_PI) * SIDES_OF_CIRCLE - 1e-6));
        for (int n = 1; n < count; n++) {
            const double c = cos(sweep * n / count) - 1, s = sin(sweep * n / count);
            KOSHI_TRY(koshi_dxf_line_to(path, (koshi_dxf_point){{from.at[0] + c * u.at[0] - s * u.at[1],
                                                                 from.at[1] + c * u.at[1] + s * u.at[0], from.at[2]}}));
        }
    }
    return koshi_dxf_line_to(path, to);
}

typedef struct {
    int degree;
    koshi_values knots, weights;
    KOSHI_LIST(koshi_dxf_point) controls, fits;
} spline;

/* De Boor's algorithm, in homogeneous coordinates, within the span that starts at knot `span`. */
static koshi_dxf_point evaluate(const spline *s, int span, double t) {
    double d[MOST_DEGREE + 1][4] = {{0}};
    const int first = span - s->degree;
    const double *knots = s->knots.values + first;
    for (int j = 0; j <= s->degree; j++) {
        d[j][3] = s->weights.count ? s->weights.values[first + j] : 1;
        for (int a = 0; a < 3; a++)
            d[j][a] = d[j][3] * s->controls.items[first + j].at[a];
    }
    for (int r = 1; r <= s->degree; r++)
        for (int j = s->degree; j >= r; j--) {
            const double share = (t - knots[j]) / (knots[j + s->degree + 1 - r] - knots[j]);
            for (int a = 0; a < 4; a++)
                d[j][a] = (1 - share) * d[j - 1][a] + share * d[j][a];
        }
    const double *last = d[s->degree];
    return (koshi_dxf_point){{last[0] / last[3], last[1] / last[3], last[2] / last[3]}};
}

static koshi_status follow_controls(koshi_dxf_path *path, const spline *s) {
    bool is_sound = s->degree >= 1 && s->degree <= MOST_DEGREE && s->controls.count > s->degree &&
                    s->knots.count == s->controls.count + s->degree + 1 &&
                    (s->weights.count == 0 || s->weights.count == s->controls.count);
    for (int k = 1; k < s->knots.count; k++)
        is_sound = is_sound && s->knots.values[k] >= s->knots.values[k - 1];
    for (int w = 0; w < s->weights.count; w++)
        is_sound = is_sound && s->weights.values[w] > 0;
    if (!is_sound || !s->knots.values)
        return koshi_refuse(path->arena->diag, path->where,
                            "this spline's degree, knots, weights and points do not fit together; export it as a "
                            "polyline");
    const int sides = s->degree == 1 ? 1 : SIDES_OF_SPAN * (s->controls.count < 8 ? 2 : 1);
    for (int span = s->degree; span < s->controls.count; span++) {
        const double from = s->knots.values[span], to = s->knots.values[span + 1];
        for (int n = path->points.count && span > s->degree; n <= sides && to > from; n++)
            KOSHI_TRY(koshi_dxf_line_to(path, evaluate(s, span, from + (to - from) * n / sides)));
    }
    return KOSHI_OK;
}

/* The slopes along one axis of the cubic spline through the points, against the length of their chords. An end has its
 * given tangent, or else no curvature. By Thomas's algorithm. */
static void find_slopes(const spline *s, const koshi_dxf_point tangents[2], int a, double (*rows)[4]) {
    const koshi_dxf_point *p = s->fits.items;
    const int last = s->fits.count - 1;
    for (int n = 0; n <= last; n++) {
        const double before = n ? 1 / koshi_distance(p[n - 1].at, p[n].at) : 0,
                     after = n < last ? 1 / koshi_distance(p[n].at, p[n + 1].at) : 0;
        const double *tangent = tangents[n > 0].at;
        if ((n == 0 || n == last) && koshi_norm(tangent) > 0) {
            rows[n][3] = 0;
            rows[n][a] = tangent[a] / koshi_norm(tangent);
            continue;
        }
        const double rise = (n ? (p[n].at[a] - p[n - 1].at[a]) * before * before : 0) +
                            (n < last ? (p[n + 1].at[a] - p[n].at[a]) * after * after : 0);
        const double pivot = 2 * (before + after) - (n ? before * rows[n - 1][3] : 0);
        rows[n][3] = after / pivot;
        rows[n][a] = (3 * rise - (n ? before * rows[n - 1][a] : 0)) / pivot;
    }
    for (int n = last - 1; n >= 0; n--)
        rows[n][a] -= rows[n][3] * rows[n + 1][a];
}

static koshi_status follow_fits(koshi_dxf_path *path, const spline *s, const koshi_dxf_point tangents[2]) {
    double(*slopes)[4];
    KOSHI_NEW(path->arena, slopes, s->fits.count);
    for (int a = 0; a < 3; a++)
        find_slopes(s, tangents, a, slopes);
    for (int span = 0; span + 1 < s->fits.count; span++) {
        const double *p = s->fits.items[span].at, *q = s->fits.items[span + 1].at, length = koshi_distance(p, q);
        for (int n = span > 0; n <= 2 * SIDES_OF_SPAN; n++) {
            const double t = n / (2.0 * SIDES_OF_SPAN), u = 1 - t;
            koshi_dxf_point point;
            for (int a = 0; a < 3; a++) /* Hermite's form */
                point.at[a] = u * u * ((1 + 2 * t) * p[a] + t * length * slopes[span][a]) +
                              t * t * ((1 + 2 * u) * q[a] - u * length * slopes[span + 1][a]);
            KOSHI_TRY(koshi_dxf_line_to(path, point));
        }
    }
    koshi_free(path->arena, slopes);
    return KOSHI_OK;
}

koshi_status koshi_dxf_spline(koshi_dxf_path *path, koshi_dxf_span groups, bool is_of_hatch) {
    koshi_arena *arena = path->arena;
    spline s = {koshi_dxf_integer(groups, is_of_hatch ? 94 : 71, 3)};
    for (const koshi_dxf_group *g = groups.first; g < groups.end; g++) {
        const koshi_dxf_point point =
            koshi_dxf_point_of((koshi_dxf_span){g, groups.end - g > 3 ? g + 3 : groups.end}, g->code);
        if (g->code == 40)
            KOSHI_APPEND(arena, s.knots.values, s.knots.count, g->number);
        else if (g->code == (is_of_hatch ? 42 : 41))
            KOSHI_APPEND(arena, s.weights.values, s.weights.count, g->number);
        else if (g->code == 10)
            KOSHI_APPEND(arena, s.controls.items, s.controls.count, point);
        else if (g->code == 11 && !(s.fits.count && koshi_distance(s.fits.items[s.fits.count - 1].at, point.at) == 0))
            KOSHI_APPEND(arena, s.fits.items, s.fits.count, point);
    }
    if (s.controls.count || s.fits.count < 2) {
        KOSHI_TRY(follow_controls(path, &s));
    } else {
        const koshi_dxf_point first = s.fits.items[0];
        if (!is_of_hatch && koshi_dxf_integer(groups, 70, 0) & 1 &&
            koshi_distance(first.at, s.fits.items[s.fits.count - 1].at) > 0)
            KOSHI_APPEND(arena, s.fits.items, s.fits.count, first);
        KOSHI_TRY(
            follow_fits(path, &s, (koshi_dxf_point[]){koshi_dxf_point_of(groups, 12), koshi_dxf_point_of(groups, 13)}));
    }
    void *const lists[] = {s.knots.values, s.weights.values, s.controls.items, s.fits.items};
    for (size_t n = 0; n < KOSHI_COUNT(lists); n++)
        koshi_free(arena, lists[n]);
    return KOSHI_OK;
}
