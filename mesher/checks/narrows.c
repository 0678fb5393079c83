#include "mesher/checks/narrows.h"

#include "common/numbers.h"
#include "mesher/cells/fitting.h"
#include "mesher/geometry/crossings.h"
#include "mesher/geometry/stack.h"

enum { KOSHI_MOST_COMPARED = 4000 };

#include <math.h>
#include <stdio.h>
#include <string.h>

#define WARN(s, ...)                                                                                                   \
    koshi_warn(koshi_diagnostics_of(&(s)->problem->model), (s)->own->shape->origin.node->where, __VA_ARGS__)

/* A climbing gap has sides that face along an axis, but runs up the stairs of a tilted or curved wall. */
typedef enum { ROUND_GAP, GAP, CLIMBING_GAP, STRIP, KINDS } narrow_kind;

/* The cells across each from which nothing is said. A gap all round a conductor sets an impedance, which is off by
 * about a cell over the branch. The others set a length, which suffers less. */
static const double ENOUGH[KINDS] = {12, 6, 6, 3};

/* The cosine of 25 degrees. Faces that part faster than that make a corner, and not a branch. */
static const double FACING = 0.9;

static const double THIN_WALL = 3; /* cells */

enum { MOST_CROSSINGS = 48, FEWEST_LINES = 16, MOST_LINES = 96, STATIONS = 3, LISTED_NEAR = 8 };

/* Tests of a solid or of a side of one, for the whole model: about a second's worth. */
static const double MOST_WORK = 5e7;

/* Sums over the places where something narrow was found, each weighted by the length of side that it stands for. */
typedef struct {
    double length, width, cell;
    int places;
    const koshi_solid *metal, *opposite;
} tally;

typedef struct {
    const koshi_problem *problem;
    const koshi_solid *own;
    bool is_metal, bends, is_round; /* of it */
    koshi_stack around;             /* it and the solids near it */
    int *on_line;                   /* room for as many */
    bool *named;                    /* by a shape's number in the file */
    double slack, hair;             /* a line lies a hair off its face, clear of rounding */
    double cell;                    /* the largest in its bounds */
    double work;
    tally found[KINDS];
} searcher;

typedef struct {
    double share, normal[3];
    const koshi_solid *solid;
} crossing;

/* A line, cut into `count + 1` stretches. Stretch n ends at crossing n. */
typedef struct {
    koshi_segment line;
    const koshi_solid *solid; /* in hand */
    int count;
    crossing at[MOST_CROSSINGS];
    bool metal[MOST_CROSSINGS + 1];
} trace;

static void step_from(const double from[3], double distance, const double direction[3], double to[3]) {
    for (int a = 0; a < 3; a++)
        to[a] = from[a] + distance * direction[a];
}

static bool normalize(double v[3]) {
    const double size = koshi_norm(v);
    for (int a = 0; a < 3 && size > 0; a++)
        v[a] /= size;
    return size > 0 && isfinite(size);
}

static void to_model(const koshi_solid *solid, const double own[3], bool is_point, double out[3]) {
    for (int a = 0; a < 3; a++)
        out[a] = (is_point ? solid->origin[a] : 0) + own[0] * solid->frame[0][a] + own[1] * solid->frame[1][a] +
                 own[2] * solid->frame[2][a];
}

static double cell_at(const searcher *s, const double point[3], const double direction[3]) {
    double parts[3];
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &s->problem->mesh.axes[a];
        parts[a] = axis->cells > 1 ? direction[a] * koshi_cell_width(axis, koshi_nearest(axis, true, point[a])) : 0;
    }
    return koshi_norm(parts);
}

static bool holds(const searcher *s, const koshi_solid *solid, const double point[3]) {
    return koshi_solid_contains(solid, point, (koshi_slack){s->slack / 100, 0, 0});
}

/* How far behind a face to look for its metal: a hair, but not right through a film. */
static double inset(const searcher *s, const double out[3]) {
    const bool is_end = s->is_metal && s->own->length > 0 && fabs(koshi_dot(out, s->own->frame[0])) > 0.999;
    return is_end ? fmin(s->hair, s->own->length / 2) : s->hair;
}

static void note_crossing(void *context, double share, const double normal[3]) {
    trace *t = context;
    int place = t->count++;
    if (place >= MOST_CROSSINGS)
        return;
    for (; place > 0 && t->at[place - 1].share > share; place--)
        t->at[place] = t->at[place - 1];
    t->at[place] = (crossing){share, {normal[0], normal[1], normal[2]}, t->solid};
}

static double start_of(const trace *t, int stretch) {
    return stretch == 0 ? 0 : stretch > t->count ? 1 : t->at[stretch - 1].share;
}

/* False if the line crosses too much to tell. */
static bool follow(searcher *s, trace *t) {
    koshi_stack met = {s->around.solids, s->on_line};
    double low[3], high[3], cost = 0;
    for (int a = 0; a < 3; a++) {
        low[a] = t->line.from[a] + koshi_smaller(0, t->line.run[a]) - s->slack;
        high[a] = t->line.from[a] + koshi_larger(0, t->line.run[a]) + s->slack;
    }
    t->count = 0;
    for (int level = 0; level < s->around.count && t->count <= MOST_CROSSINGS; level++) {
        t->solid = koshi_stacked(&s->around, level);
        bool apart = false;
        for (int a = 0; a < 3; a++)
            apart = apart || high[a] < t->solid->low[a] || low[a] > t->solid->high[a];
        if (apart)
            continue;
        s->on_line[met.count++] = s->around.numbers[level];
        cost += 4 + t->solid->shape->corner_count;
        koshi_cross_solid(t->solid, &t->line, 0, note_crossing, t);
    }
    s->work += s->around.count + cost * (2 + t->count);
    for (int stretch = 0; stretch <= t->count && t->count <= MOST_CROSSINGS; stretch++) {
        double point[3];
        step_from(t->line.from, (start_of(t, stretch) + start_of(t, stretch + 1)) / 2, t->line.run, point);
        t->metal[stretch] = koshi_point_is_metal(&met, point, s->slack / 100);
    }
    return t->count <= MOST_CROSSINGS;
}

/* From a point on the surface of metal, out of it or into it, to a surface that faces it within `reach`; or 0. */
static double width_across(searcher *s, const double point[3], const double way[3], bool in_metal, double reach,
                           const koshi_solid **opposite) {
    trace t;
    step_from(point, s->hair, way, t.line.from);
    step_from((double[3]){0}, reach, way, t.line.run);
    if (!follow(s, &t) || t.metal[0] != in_metal)
        return 0;
    for (int n = 0; n < t.count; n++)
        if (t.metal[n + 1] != in_metal) {
            *opposite = t.at[n].solid;
            return fabs(koshi_dot(t.at[n].normal, way)) > FACING ? s->hair + t.at[n].share * reach : 0;
        }
    return 0;
}

static const koshi_solid *metal_at(searcher *s, const double point[3]) {
    s->work += s->around.count;
    for (int level = s->around.count - 1; level >= 0; level--) {
        const koshi_solid *solid = koshi_stacked(&s->around, level);
        if (solid->material == KOSHI_CONDUCTOR && holds(s, solid, point))
            return solid;
    }
    return NULL;
}

/* Measures from a place on the solid's face, whose normal `out` points away from the metal. `depth` is how far the
 * metal goes on along the face, and `length` how much of the side this place stands for. `wall` is the normal of a thin
 * wall that is cut through there, or NULL. */
static void measure_at(searcher *s, const double point[3], const double out[3], double depth, double length,
                       const double *wall) {
    double inside[3], way[3] = {out[0], out[1], out[2]}, middle[3];
    for (int a = 0; a < 3; a++)
        if (!koshi_within_mesh(&s->problem->mesh, a, point[a]))
            return;
    step_from(point, -inset(s, out), out, inside);
    const koshi_solid *metal = metal_at(s, inside), *opposite = NULL;
    if (!metal)
        return;
    koshi_width plate;
    if (koshi_is_tilted_plate(metal, &plate) && plate.size < THIN_WALL * cell_at(s, point, plate.direction))
        wall = plate.direction;
    const bool climbs = wall && fabs(koshi_dot(wall, out)) < 0.1 && koshi_axis_along(wall) < 0;
    const narrow_kind branch = koshi_axis_along(out) < 0 ? GAP : CLIMBING_GAP;
    if (branch == CLIMBING_GAP && !climbs)
        return;
    for (int a = 0; a < 3; a++) /* the way across stays in a level sheet, however that was cut */
        way[a] = metal->low[a] == metal->high[a] ? 0 : way[a];
    if (!normalize(way))
        return;
    const double stair = climbs ? cell_at(s, point, wall) : 0, near = fmax(stair, cell_at(s, point, way));
    for (narrow_kind kind = 0; kind < KINDS; kind++) {
        const bool may_be_strip = depth <= 2 * near && (!s->is_metal || s->bends);
        if (kind == ROUND_GAP ? !s->is_round : kind == STRIP ? !may_be_strip : kind != branch)
            continue;
        for (int a = 0; a < 3 && kind == STRIP; a++)
            way[a] = -way[a];
        const double width = width_across(s, point, way, kind == STRIP, 2 * ENOUGH[kind] * near, &opposite);
        step_from(point, width / 2, way, middle);
        const double cell = fmax(stair, cell_at(s, middle, way));
        if (width == 0 || width > 0.98 * ENOUGH[kind] * cell ||
            (kind == ROUND_GAP && (opposite == s->own || depth < width)))
            continue;
        tally *sum = &s->found[kind];
        const double weight = opposite == s->own ? length / 2 : length; /* it is met from both sides */
        *sum = (tally){sum->length + weight,
                       sum->width + weight * width,
                       sum->cell + weight * cell,
                       sum->places + 1,
                       metal,
                       opposite};
    }
}

/* Measures from the metal along a line on the solid's face. Its ends and the outward normal are on the solid's axes. */
static void search_line(searcher *s, const double from[3], const double to[3], const double normal[3], double length) {
    double start[3], end[3], along[3], out[3];
    to_model(s->own, from, true, start);
    to_model(s->own, to, true, end);
    to_model(s->own, normal, false, out);
    step_from(end, -1, start, along);
    const double size = koshi_norm(along), overshoot = s->slack, whole = size + 2 * overshoot;
    if (!normalize(along))
        memcpy(along, s->own->frame[0], sizeof along);
    if (!normalize(out) || s->work > MOST_WORK)
        return;
    for (int a = 0; a < 3 && !s->is_metal; a++)
        out[a] = -out[a];
    trace t;
    step_from(start, -overshoot, along, start);
    step_from(start, -inset(s, out), out, t.line.from);
    step_from((double[3]){0}, whole, along, t.line.run);
    if (!follow(s, &t))
        return;
    for (int first = 0, last = 0; first <= t.count; first = last + 1) {
        for (last = first; last < t.count && t.metal[last + 1] == t.metal[first];)
            last++;
        const double begins = whole * start_of(&t, first), depth = whole * start_of(&t, last + 1) - begins;
        const double *wall = !s->is_metal && first > 0 && last < t.count ? t.at[first - 1].normal : NULL;
        if (wall && (depth * fabs(koshi_dot(wall, along)) > THIN_WALL * s->cell ||
                     fabs(koshi_dot(wall, t.at[last].normal)) < FACING))
            wall = NULL;
        const int stations = depth > s->cell ? STATIONS : 1;
        for (int n = 0; n < stations && t.metal[first]; n++) {
            double point[3], within[3];
            step_from(start, begins + depth * (n + 0.5) / stations, along, point);
            step_from(point, s->is_metal ? -inset(s, out) : s->hair, out, within);
            if (holds(s, s->own, within))
                measure_at(s, point, out, depth, length / stations, wall);
        }
    }
}

/* To two digits, since it is a mean. */
static double rounded(double size) {
    const double unit = pow(10, floor(log10(size)) - 1);
    return round(size / unit) * unit;
}

static void warn_of(const searcher *s, narrow_kind kind, double width, double cell) {
    const tally *sum = &s->found[kind];
    const koshi_solid *other = sum->opposite != s->own ? sum->opposite : s->is_metal ? s->own : sum->metal;
    char who[2 * sizeof koshi_shape_label(other->shape).text + 16];
    if (other == s->own)
        snprintf(who, sizeof who, "%s has", koshi_shape_label(other->shape).text);
    else
        snprintf(who, sizeof who, "%s and %s leave", koshi_shape_label((other < s->own ? other : s->own)->shape).text,
                 koshi_shape_label((other < s->own ? s->own : other)->shape).text);
    const double cells = width / cell;
    const double error = fmin(30, 55 / cells); /* in per cent, of a slot's resonance: a bound on measured ones */
    if (kind == ROUND_GAP)
        WARN(s,
             "%s a round gap %s wide, which is %.1f cells, so its staircase %s put its impedance or capacitance off by "
             "about %.0f %%; use cells of %s there for 5 %%, or draw a coaxial line as a square one of the same "
             "impedance",
             who, koshi_with_prefix(width, "m").text, cells, cells < 1.5 ? "may short it, or" : "can",
             fmin(100, 100 / cells), koshi_with_prefix(width / 20, "m").text);
    else if (kind == GAP)
        WARN(s,
             "%s a sloping or curved gap %s wide, which is %.1f cells, so its staircase %s change its capacitance and "
             "move a resonance along it by up to %.0f %%; turn the model so that the gap lies along the axes, or use "
             "cells of %s there for 5 %%",
             who, koshi_with_prefix(width, "m").text, cells, cells < 1.5 ? "may close and short it, or" : "can", error,
             koshi_with_prefix(width / 10, "m").text);
    else if (kind == CLIMBING_GAP)
        WARN(s,
             "%s a gap %s wide in tilted or curved metal, whose stairs are %s high, so it acts too long, and a "
             "resonance along it can be up to %.0f %% low; turn the model so that the metal lies along the axes, or "
             "use cells of %s there, on every axis, for 5 %%",
             who, koshi_with_prefix(width, "m").text, koshi_with_prefix(cell, "m").text, error,
             koshi_with_prefix(width / 10, "m").text);
    else
        WARN(s,
             "%s a sloping or curved strip %s wide, which is %.1f cells, so its staircase acts too long, and can lower "
             "a resonance by up to 20 %%; draw it as wires with a radius of a quarter of its width, or use cells of %s "
             "or less there",
             who, koshi_with_prefix(width, "m").text, cells, koshi_with_prefix(width / 4, "m").text);
}

/* Ends the search of a side of this length. A gap is far longer than it is wide, unlike a hole or a near miss. */
static void conclude(searcher *s, double side) {
    for (narrow_kind kind = 0; kind < KINDS && !s->named[s->own->shape->number]; kind++) {
        const tally *sum = &s->found[kind];
        if (sum->places < 2 || !(sum->length > 0))
            continue;
        const double width = sum->width / sum->length, cell = sum->cell / sum->length;
        if (kind == ROUND_GAP ? sum->length < side / 2 : sum->length < 4 * width || sum->length < 3 * cell)
            continue;
        /* Its width is right, so a short one, such as the feed of a tilted dipole, does no harm. */
        if (kind == CLIMBING_GAP && sum->length < KOSHI_C0 / s->problem->model.variation.band[1] / 8)
            continue;
        warn_of(s, kind, rounded(width), rounded(cell));
        s->named[s->own->shape->number] = s->named[sum->opposite->shape->number] = true;
    }
    memset(s->found, 0, sizeof s->found);
}

static int lines_over(const searcher *s, double length) {
    return (int)fmax(FEWEST_LINES, fmin(MOST_LINES, length / s->cell));
}

/* The solid's bounds on its own axes. */
static koshi_face own_bounds(const koshi_solid *solid) {
    koshi_face box = {0, {0, INFINITY, INFINITY}, {solid->length, -INFINITY, -INFINITY}};
    for (int u = solid->kind == KOSHI_SOLID_BOX ? 0 : 1; u < 3; u++) {
        for (int c = 0; solid->kind == KOSHI_SOLID_PRISM && c < solid->shape->corner_count; c++) {
            box.low[u] = fmin(box.low[u], solid->shape->corners[c][u - 1]);
            box.high[u] = fmax(box.high[u], solid->shape->corners[c][u - 1]);
        }
        if (solid->kind != KOSHI_SOLID_PRISM)
            box.low[u] = -(box.high[u] = fmax(solid->half[0][u], solid->half[1][u]));
    }
    return box;
}

/* The two faces of those bounds across one axis. A sheet may meet them either way, so lines are drawn both ways. */
static void search_faces(searcher *s, int u) {
    const koshi_face box = own_bounds(s->own);
    for (int turn = 1; turn < 3; turn++) {
        const int v = (u + turn) % 3, w = (u + 3 - turn) % 3;
        const double side = box.high[v] - box.low[v];
        for (int n = 0; n < 2 * FEWEST_LINES && side > s->cell; n++) {
            const int row = n / 2;
            double from[3], to[3], normal[3] = {0, 0, 0};
            from[u] = to[u] = (n % 2 ? box.high : box.low)[u];
            from[v] = to[v] = box.low[v] + side * (row + 0.5) / FEWEST_LINES;
            from[w] = box.low[w], to[w] = box.high[w];
            normal[u] = n % 2 ? 1 : -1;
            search_line(s, from, to, normal, side / FEWEST_LINES);
        }
        conclude(s, INFINITY);
    }
}

static void search_outline(searcher *s) {
    const koshi_shape *prism = s->own->shape;
    double girth = 0, twice_area = 0, passed = 0;
    for (int c = 0; c < prism->corner_count; c++) {
        const double *p = prism->corners[c], *q = prism->corners[(c + 1) % prism->corner_count];
        girth += hypot(q[0] - p[0], q[1] - p[1]);
        twice_area += p[0] * q[1] - q[0] * p[1];
    }
    const int lines = lines_over(s, girth);
    const double spacing = girth / lines, sign = twice_area < 0 ? -1 : 1;
    for (int c = 0, n = 0; c < prism->corner_count; c++) {
        const double *p = prism->corners[c], *q = prism->corners[(c + 1) % prism->corner_count];
        const double dv = q[0] - p[0], dw = q[1] - p[1], side = hypot(dv, dw);
        for (; n < lines && (n + 0.5) * spacing < passed + side; n++) {
            const double share = ((n + 0.5) * spacing - passed) / side, v = p[0] + share * dv, w = p[1] + share * dw;
            search_line(s, (double[]){0, v, w}, (double[]){s->own->length, v, w}, (double[]){0, sign * dw, -sign * dv},
                        spacing);
        }
        passed += side;
    }
    conclude(s, girth);
}

static void search_pyramid(searcher *s) {
    const double(*half)[3] = s->own->half, length = s->own->length;
    for (int side = 0; side < 4; side++) {
        const int u = 1 + side / 2, v = 3 - u;
        const double sign = side % 2 ? 1 : -1;
        for (int n = 0; n < FEWEST_LINES; n++) {
            double ends[2][3] = {{0}, {length}}, normal[3] = {length > 0 ? (half[0][u] - half[1][u]) / length : 0};
            for (int end = 0; end < 2; end++)
                ends[end][u] = sign * half[end][u], ends[end][v] = half[end][v] * ((2 * n + 1.0) / FEWEST_LINES - 1);
            normal[u] = sign;
            search_line(s, ends[0], ends[1], normal, (half[0][v] + half[1][v]) / FEWEST_LINES);
        }
    }
    conclude(s, INFINITY);
}

/* Round the side of a cone, or round the ellipse in which an ellipsoid meets the plane across its axis `u`. */
static void search_round(searcher *s, int u) {
    const koshi_solid *own = s->own;
    const int v = (u + 1) % 3, w = (u + 2) % 3;
    const double(*half)[3] = own->half;
    const double mean[2] = {(half[0][v] + half[1][v]) / 2, (half[0][w] + half[1][w]) / 2};
    if (!(mean[0] > 0 && mean[1] > 0))
        return;
    const int lines = lines_over(s, KOSHI_PI * (mean[0] + mean[1]));
    double girth = 0;
    s->is_round = true;
    for (int n = 0; n < lines; n++) {
        const double angle = 2 * KOSHI_PI * (n + 0.4) / lines, cosine = cos(angle), sine = sin(angle);
        double ends[2][3], normal[3], way[3];
        for (int end = 0; end < 2; end++)
            ends[end][u] = end * own->length, ends[end][v] = half[end][v] * cosine, ends[end][w] = half[end][w] * sine;
        normal[u] = 0, normal[v] = mean[1] * cosine, normal[w] = mean[0] * sine;
        const double length = 2 * KOSHI_PI / lines * koshi_norm(normal);
        girth += length;
        if (own->kind == KOSHI_SOLID_CONE) {
            step_from(ends[1], -1, ends[0], way);
            normal[u] = own->length > 0 ? -koshi_dot(normal, way) / own->length : 0;
            search_line(s, ends[0], ends[1], normal, length);
            continue;
        }
        double point[3];
        to_model(own, ends[0], true, point);
        to_model(own, normal, false, way);
        step_from((double[3]){0}, s->is_metal ? 1 : -1, way, way);
        if (normalize(way) && s->work < MOST_WORK)
            measure_at(s, point, way, 2 * half[0][u], length, NULL);
    }
    s->is_round = false;
    conclude(s, girth);
}

/* A tilted cut-out with no thickness goes through a sheet with none only, and only if it is of air. */
static void check_flat_cut(searcher *s) {
    const koshi_solid *own = s->own;
    const koshi_face box = own_bounds(own);
    int left = 0;
    for (int n = 0; n < 13; n++) { /* a lattice that no two points of share a row or a column */
        double point[3], beside[3];
        to_model(own,
                 (double[]){own->length / 2, box.low[1] + (box.high[1] - box.low[1]) * (n + 0.5) / 13,
                            box.low[2] + (box.high[2] - box.low[2]) * (n * 5 % 13 + 0.5) / 13},
                 true, point);
        for (int side = -1; side <= 1 && holds(s, own, point); side += 2) {
            step_from(point, side * (own->length / 2 + 2 * s->slack), own->frame[0], beside);
            const koshi_solid *metal = metal_at(s, beside);
            if (metal && metal < own && koshi_point_is_metal(&s->around, beside, s->slack / 100) && ++left == 3) {
                WARN(s, "%s is flat and tilted, so it does not cut through %s; give it a thickness that does",
                     koshi_shape_label(own->shape).text, koshi_shape_label(metal->shape).text);
                s->named[own->shape->number] = true;
            }
        }
    }
}

/* Gathers the solids within reach, and says whether they can make anything narrow with the one in hand. Among very
 * many, only the first in the list and those listed near it are looked at. */
static bool gather(searcher *s, int *numbers) {
    const koshi_solid *solids = s->problem->scene.geometry.solids, *own = s->own;
    const int count = s->problem->model.geometry.count, number = (int)(own - solids);
    const bool is_round = own->kind == KOSHI_SOLID_CONE || own->kind == KOSHI_SOLID_ELLIPSOID;
    const double reach = 2 * ENOUGH[is_round ? ROUND_GAP : GAP] * s->cell;
    bool matters = s->is_metal && s->bends;
    s->around.count = 0;
    for (int n = 0; n < (count > KOSHI_MOST_COMPARED ? koshi_min(count, number + LISTED_NEAR + 1) : count); n++) {
        n = count > KOSHI_MOST_COMPARED && n == LISTED_NEAR ? koshi_max(n, number - LISTED_NEAR) : n;
        const koshi_solid *other = &solids[n];
        double apart = 0;
        for (int a = 0; a < 3; a++)
            apart = koshi_larger(apart, koshi_larger(other->low[a] - own->high[a], own->low[a] - other->high[a]));
        if (apart > reach || other->shape->shape == KOSHI_SHAPE_WIRE)
            continue;
        numbers[s->around.count++] = n;
        if (other->material == KOSHI_CONDUCTOR && other != own && (s->is_metal || (other < own && apart < s->slack)))
            matters = matters || own->kind != KOSHI_SOLID_BOX || other->kind != KOSHI_SOLID_BOX;
    }
    return matters;
}

static void search_solid(searcher *s) {
    const koshi_solid *own = s->own;
    if (own->kind == KOSHI_SOLID_ELLIPSOID) {
        for (int u = 0; u < 3; u++)
            search_round(s, u);
        return;
    }
    if (!s->is_metal && koshi_axis_along(own->frame[0]) < 0 && own->length < (12 + 0.01) * s->slack)
        check_flat_cut(s);
    if (own->kind == KOSHI_SOLID_CONE)
        search_round(s, 0);
    else if (own->kind == KOSHI_SOLID_PRISM)
        search_outline(s);
    else if (own->kind == KOSHI_SOLID_PYRAMID)
        search_pyramid(s);
    const bool may_be_box = own->kind != KOSHI_SOLID_CONE && own->shape->corner_count <= 4;
    for (int u = 0; u < (may_be_box ? 3 : 1) && !own->flat; u++)
        search_faces(s, u);
}

koshi_status koshi_check_narrows(const koshi_problem *problem) {
    const int count = problem->model.geometry.count;
    if (problem->model.openfdtd || count == 0)
        return KOSHI_OK;
    koshi_arena *arena = problem->model.scope.arena;
    const size_t room = (size_t)koshi_min(count, KOSHI_MOST_COMPARED);
    int listed = 0;
    for (int n = 0; n < count; n++)
        listed = koshi_max(listed, problem->scene.geometry.solids[n].shape->number + 1);
    int *numbers = koshi_allocate(arena, 2 * room, sizeof *numbers);
    searcher s = {problem, .around = {problem->scene.geometry.solids, numbers},
                  .named = koshi_allocate(arena, (size_t)listed, sizeof(bool)),
                  .slack = koshi_mesh_slack(&problem->mesh)};
    if (!numbers || !s.named)
        return KOSHI_ENOMEM;
    s.on_line = numbers + room;
    s.hair = 2 * s.slack + 4e-6 * koshi_mesh_diagonal(&problem->mesh);
    /* The first copy of every shape comes before the others, so that a large array cannot use up all the work. */
    for (int pass = 0; pass < 2; pass++)
        for (int n = 0; n < count && s.work < MOST_WORK; n++) {
            const koshi_solid *own = s.own = &problem->scene.geometry.solids[n];
            const bool is_copy = n > 0 && own[-1].shape->number == own->shape->number;
            s.is_metal = own->material == KOSHI_CONDUCTOR;
            if (is_copy != pass || own->kind >= KOSHI_SOLID_BODY || own->shape->shape == KOSHI_SHAPE_WIRE ||
                s.named[own->shape->number] || (s.is_metal && own->kind == KOSHI_SOLID_BOX))
                continue;
            s.bends = koshi_may_bend(own);
            s.cell = koshi_largest_cell_in(&problem->mesh, own);
            if (s.cell > 0 && gather(&s, numbers))
                search_solid(&s);
        }
    return KOSHI_OK;
}
