#include "mesher/geometry/slopes.h"

#include "common/numbers.h"
#include "mesher/geometry/crossings.h"
#include "mesher/geometry/trace.h"

#include <math.h>

/* The cosine of 25 degrees. Faces that part faster than that make a corner, and not a gap. */
static const double FACING = 0.9;

/* A span is even if it changes by less than this factor over a third of the lattice's spacing, or ends on
 * one side. */
static const double EVEN = 1.25;

enum { FEWEST_LINES = 2, MOST_LINES = 48, MOST_FOR_SHEETS = 400 };

typedef struct {
    const koshi_span_search *search;
    const koshi_solid *solid;
    int sheet_axis;
    double spacing[3];
    koshi_segment line; /* of the lattice */
    koshi_stack stack;
    koshi_status status;
} prober;

/* From `widest` behind a point to as far ahead of it. */
static void trace_through(prober *p, const double point[3], const double direction[3], koshi_trace *t) {
    const koshi_span_search *search = p->search;
    koshi_segment line;
    for (int a = 0; a < 3; a++) {
        line.from[a] = point[a] - search->widest * direction[a];
        line.run[a] = 2 * search->widest * direction[a];
    }
    if (koshi_gather_stack(search->arena, search->geometry, koshi_bounds_of_segment(&line, search->slack), &p->stack))
        p->status = KOSHI_ENOMEM, p->stack.count = 0;
    koshi_trace_metal(&p->stack, line, -1, search->slack, t);
}

/* The widths of the open space and of the metal that meet at the surface nearest a point, along its normal; infinite
 * where the next surface is far or does not face it. False if no surface lies within `near`. */
static bool measure(prober *p, const double point[3], const double normal[3], double near, double widths[2]) {
    const double length = 2 * p->search->widest;
    koshi_trace t;
    int own = -1;
    trace_through(p, point, normal, &t);
    for (int n = 0; n < t.count; n++)
        if (fabs(t.at[n].share - 0.5) * length < near)
            near = fabs(t.at[n].share - 0.5) * length, own = n;
    widths[0] = widths[1] = INFINITY;
    for (int other = own - 1; own >= 0 && other <= own + 1; other += 2)
        if (other >= 0 && other < t.count && koshi_dot(t.at[own].normal, t.at[other].normal) < -FACING)
            widths[t.metal[koshi_max(own, other)] != NULL] = fabs(t.at[other].share - t.at[own].share) * length;
    return own >= 0;
}

/* From the sheet to the next metal above or below a point. A sheet has no crossing, so each solid is asked. */
static double height_at(prober *p, const double point[3]) {
    const koshi_span_search *search = p->search;
    const int a = p->sheet_axis;
    const double faces[2] = {p->solid->low[a], p->solid->high[a]}, touch = 4 * search->slack;
    double least = search->widest;
    koshi_bounds column = koshi_bounds_of(point, point, search->slack);
    column.low[a] -= least;
    column.high[a] += least;
    for (int side = 0; side < 2; side++) {
        const double height = fabs(search->walls[a][side] - faces[side]);
        least = height > touch ? koshi_smaller(least, height) : least;
    }
    if (koshi_gather_stack(search->arena, search->geometry, column, &p->stack))
        p->status = KOSHI_ENOMEM, p->stack.count = 0;
    for (int n = 0; n < 2 * p->stack.count; n++) {
        const koshi_solid *other = koshi_stacked(&p->stack, n / 2);
        double there[3] = {point[0], point[1], point[2]};
        there[a] = n % 2 ? other->low[a] : other->high[a];
        const double height = (n % 2 ? 1 : -1) * (there[a] - faces[n % 2]);
        if (other->material == KOSHI_CONDUCTOR && height > touch && height < least &&
            koshi_metal_at(&p->stack, there, search->slack))
            least = height;
    }
    return least < search->widest ? least : INFINITY;
}

static void tell(prober *p, koshi_span span, koshi_span_kind kind, double width) {
    span.kind = kind;
    span.width = width;
    span.around = koshi_bounds_of(span.point, span.point, 0);
    for (int a = 0; a < 3; a++) {
        const double across =
            kind == KOSHI_SPAN_HEIGHT ? 0 : width * span.normal[a] * (kind == KOSHI_SPAN_STRIP ? -1 : 1);
        span.around.low[a] = koshi_larger(p->solid->low[a], span.point[a] - p->spacing[a]) + koshi_smaller(0, across);
        span.around.high[a] = koshi_smaller(p->solid->high[a], span.point[a] + p->spacing[a]) + koshi_larger(0, across);
    }
    if (isfinite(width) && p->status == KOSHI_OK)
        p->status = p->search->visit(p->search->context, &span);
}

static void probe(void *context, double share, const double normal[3]) {
    prober *p = context;
    const double slack = p->search->slack, sign = p->solid->material == KOSHI_CONDUCTOR ? 1 : -1;
    koshi_span span = {.solid = p->solid, .sheet_axis = p->sheet_axis, .is_even = true};
    double widths[2], tangent[3], step = INFINITY;
    koshi_point_on(&p->line, share, span.point);
    for (int a = 0; a < 3; a++) {
        span.normal[a] = normal[a];
        tangent[a] = p->line.run[a] - normal[a] * koshi_dot(normal, p->line.run);
        step = a == p->sheet_axis ? step : koshi_smaller(step, p->spacing[a] / 3);
    }
    if (koshi_axis_along(normal) >= 0 || koshi_norm(normal) == 0 || koshi_norm(tangent) == 0)
        return;
    double outside[3];
    for (int a = 0; a < 3; a++)
        outside[a] = span.point[a] + 4 * slack * normal[a];
    const bool is_reversed = koshi_solid_contains(p->solid, outside, (koshi_slack){slack / 4, 0, 0});
    for (int a = 0; a < 3; a++)
        span.normal[a] *= is_reversed ? -sign : sign;
    if (!measure(p, span.point, span.normal, 4 * slack, widths))
        return;
    if (p->sheet_axis >= 0)
        tell(p, span, KOSHI_SPAN_HEIGHT, height_at(p, span.point));
    for (int in_metal = 0; in_metal < 1 + (p->sheet_axis >= 0); in_metal++) {
        int even_sides = 0, ends = 0;
        for (int side = -1; side <= 1 && isfinite(widths[in_metal]); side += 2) {
            double beside[3], others[2];
            for (int a = 0; a < 3; a++)
                beside[a] = span.point[a] + side * step * tangent[a] / koshi_norm(tangent);
            measure(p, beside, span.normal, step, others);
            even_sides += fabs(log(others[in_metal] / widths[in_metal])) < log(EVEN);
            ends += isinf(others[in_metal]) != 0;
        }
        span.is_even = even_sides > 0 && even_sides + ends == 2;
        tell(p, span, in_metal ? KOSHI_SPAN_STRIP : KOSHI_SPAN_GAP, widths[in_metal]);
    }
}

koshi_status koshi_find_spans(const koshi_span_search *search, const koshi_solid *solid) {
    prober p = {search, solid, -1};
    int lines[3];
    if (!(solid->material == KOSHI_CONDUCTOR || solid->cuts_metal) || solid->kind == KOSHI_SOLID_PATH ||
        !koshi_has_slopes(solid))
        return KOSHI_OK;
    for (int a = 0; a < 3; a++)
        if (solid->high[a] - solid->low[a] <= search->foil &&
            (p.sheet_axis < 0 || solid->high[a] - solid->low[a] < solid->high[p.sheet_axis] - solid->low[p.sheet_axis]))
            p.sheet_axis = a;
    for (int a = 0; a < 3; a++) {
        const double extent = solid->high[a] - solid->low[a], most = p.sheet_axis < 0 ? MOST_LINES : MOST_FOR_SHEETS;
        lines[a] = a == p.sheet_axis ? 1 : (int)fmax(FEWEST_LINES, fmin(most, ceil(extent / search->cell)));
        p.spacing[a] = extent / lines[a];
    }
    for (int a = 0; a < 3; a++) {
        const int b = (a + 1) % 3, c = (a + 2) % 3, count = a == p.sheet_axis ? 0 : lines[b] * lines[c];
        for (int n = 0; n < count && p.status == KOSHI_OK; n++) {
            const int row = n / lines[c], column = n % lines[c];
            p.line = (koshi_segment){0};
            p.line.from[a] = solid->low[a] - p.spacing[a];
            p.line.run[a] = (lines[a] + 2) * p.spacing[a];
            p.line.from[b] = solid->low[b] + (row + 0.5) * p.spacing[b];
            p.line.from[c] = solid->low[c] + (column + 0.5) * p.spacing[c];
            koshi_cross_solid(solid, &p.line, search->slack, probe, &p);
        }
    }
    koshi_free(search->arena, p.stack.numbers);
    return p.status;
}
