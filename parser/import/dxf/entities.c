#include "parser/import/dxf/entities.h"

#include "common/numbers.h"

#include <math.h>

koshi_pose koshi_join_poses(const koshi_pose *outer, const koshi_pose *inner) {
    koshi_pose both = {.shift = {outer->shift[0], outer->shift[1], outer->shift[2]}};
    for (int a = 0; a < 3; a++)
        for (int k = 0; k < 3; k++) {
            both.shift[a] += outer->turn[a][k] * inner->shift[k];
            for (int b = 0; b < 3; b++)
                both.turn[a][b] += outer->turn[a][k] * inner->turn[k][b];
        }
    return both;
}

static koshi_dxf_point cross(const double p[3], const double q[3], double scale) {
    koshi_dxf_point product;
    for (int a = 0; a < 3; a++)
        product.at[a] = scale * (p[(a + 1) % 3] * q[(a + 2) % 3] - p[(a + 2) % 3] * q[(a + 1) % 3]);
    return product;
}

static koshi_dxf_point normal_of(koshi_dxf_span entity) {
    koshi_dxf_point normal = koshi_dxf_point_of(entity, 210);
    const double size = koshi_norm(normal.at);
    for (int a = 0; a < 3; a++)
        normal.at[a] = size > 0 ? normal.at[a] / size : a == 2;
    return normal;
}

koshi_pose koshi_dxf_axes(koshi_dxf_span entity) {
    const koshi_dxf_point z = normal_of(entity);
    const bool is_upright = fabs(z.at[0]) < 1.0 / 64 && fabs(z.at[1]) < 1.0 / 64;
    const double world[3] = {0, is_upright, !is_upright};
    const koshi_dxf_point x = cross(world, z.at, 1 / koshi_norm(cross(world, z.at, 1).at)), y = cross(z.at, x.at, 1);
    koshi_pose pose = {0};
    for (int a = 0; a < 3; a++) {
        pose.turn[a][0] = x.at[a];
        pose.turn[a][1] = y.at[a];
        pose.turn[a][2] = z.at[a];
    }
    return pose;
}

static void use_own_axes(koshi_dxf_plotter *p, koshi_dxf_span entity) {
    const koshi_pose axes = koshi_dxf_axes(entity);
    p->pose = koshi_join_poses(&p->block, &axes);
}

/* Makes a stroke of the path, and empties it. */
static koshi_status lift(koshi_dxf_plotter *p, bool is_closed, int group) {
    koshi_dxf_path *path = &p->path;
    koshi_stroke stroke = {.is_closed = is_closed, group, path->where.line};
    const int count = path->points.count;
    double heights[2] = {INFINITY, -INFINITY};
    path->points.count = 0;
    KOSHI_NEW(path->arena, stroke.area.corners, count);
    for (int n = 0; n < count; n++) {
        const double *own = path->points.items[n].at;
        double at[3];
        for (int a = 0; a < 3; a++)
            at[a] = p->pose.shift[a] + p->pose.turn[a][0] * own[0] + p->pose.turn[a][1] * own[1] +
                    p->pose.turn[a][2] * own[2];
        if (!(fabs(at[0]) + fabs(at[1]) + fabs(at[2]) < 1e15))
            return koshi_refuse(path->arena->diag, path->where, "this reaches past 1e15; export the file again");
        heights[0] = fmin(heights[0], at[2]);
        heights[1] = fmax(heights[1], at[2]);
        stroke.area.corners[stroke.area.corner_count++] = (koshi_xy){at[0], at[1]};
    }
    if (count < 2)
        return KOSHI_OK;
    koshi_bound_area(&stroke.area);
    const koshi_xy *corners = stroke.area.corners, low = stroke.area.low, high = stroke.area.high;
    const double size = hypot(high.x - low.x, high.y - low.y);
    if (is_closed && hypot(corners[count - 1].x - corners->x, corners[count - 1].y - corners->y) <= 1e-9 * size)
        stroke.area.corner_count--;
    if (heights[1] - heights[0] > 1e-3 * size && !p->has_tilt) {
        p->has_tilt = true;
        koshi_warn(path->arena->diag, path->where,
                   "this is tilted out of the drawing's xy plane, and is read as seen from above; export a flat view");
    }
    KOSHI_APPEND(path->arena, p->strokes.items, p->strokes.count, stroke);
    return KOSHI_OK;
}

/* Up to a whole turn, which may have been written with six digits. */
static double sweep_between(double start, double end) {
    const double sweep = fmod(fmod(end - start, 2 * KOSHI_PI) + 2 * KOSHI_PI, 2 * KOSHI_PI);
    return sweep < 1e-5 && fabs(end - start) > 1 ? 2 * KOSHI_PI : sweep;
}

/* A hatch measures a clockwise arc's angles clockwise. */
static koshi_status follow_arc(koshi_dxf_plotter *p, koshi_dxf_span arc, bool is_clockwise) {
    const double radius = koshi_dxf_number(arc, 40, 0), start = koshi_dxf_number(arc, 50, 0) * KOSHI_DEGREE;
    return koshi_dxf_ellipse(&p->path, koshi_dxf_point_of(arc, 10), (koshi_dxf_point){{radius}},
                             (koshi_dxf_point){{0, is_clockwise ? -radius : radius}}, start,
                             sweep_between(start, koshi_dxf_number(arc, 51, 360) * KOSHI_DEGREE));
}

typedef struct {
    koshi_dxf_point place;
    double bulge, widths[2]; /* of the piece that starts there */
} vertex;

typedef struct {
    KOSHI_LIST(vertex) vertices;
    bool is_closed, is_wide;
} polyline;

static koshi_status add_vertex(koshi_dxf_plotter *p, koshi_dxf_span groups, double height, const double widths[2],
                               polyline *line) {
    vertex v = {koshi_dxf_point_of(groups, 10),
                koshi_dxf_number(groups, 42, 0),
                {koshi_dxf_number(groups, 40, widths[0]), koshi_dxf_number(groups, 41, widths[1])}};
    v.place.at[2] = isnan(height) ? v.place.at[2] : height;
    line->is_wide = line->is_wide || v.widths[0] > 0 || v.widths[1] > 0;
    KOSHI_APPEND(p->path.arena, line->vertices.items, line->vertices.count, v);
    return KOSHI_OK;
}

/* The direction of a piece at a share of its length, as an angle. */
static double heading(const vertex *from, const vertex *to, double share) {
    return atan2(to->place.at[1] - from->place.at[1], to->place.at[0] - from->place.at[0]) +
           4 * atan(from->bulge) * (share - 0.5);
}

static koshi_dxf_point beside(koshi_dxf_point point, double angle, double left) {
    return (koshi_dxf_point){{point.at[0] - left * sin(angle), point.at[1] + left * cos(angle), point.at[2]}};
}

/* The band along one piece, with square ends. */
static koshi_status plot_band(koshi_dxf_plotter *p, const vertex *from, const vertex *to) {
    koshi_dxf_path *path = &p->path;
    KOSHI_TRY(koshi_dxf_bulge(path, from->place, to->place, from->bulge));
    const int count = path->points.count;
    for (int n = count - 1; n >= 0; n--) {
        const double share = n / fmax(1, count - 1), angle = heading(from, to, share);
        const double half = (from->widths[0] + share * (from->widths[1] - from->widths[0])) / 2;
        const koshi_dxf_point middle = path->points.items[n];
        path->points.items[n] = beside(middle, angle, -half);
        KOSHI_TRY(koshi_dxf_line_to(path, beside(middle, angle, half)));
    }
    return lift(p, true, KOSHI_SOLID_STROKE);
}

/* The wedge on the outside of a bend: mitred, or bevelled if that would be long. */
static koshi_status plot_joint(koshi_dxf_plotter *p, const vertex *before, const vertex *at, const vertex *after) {
    const double in = heading(before, at, 1), turn = remainder(heading(at, after, 0) - in, 2 * KOSHI_PI);
    const double outwards = -copysign(fmin(before->widths[1], at->widths[0]) / 2, turn);
    if (fabs(turn) < 1e-6 || outwards == 0)
        return KOSHI_OK;
    KOSHI_TRY(koshi_dxf_line_to(&p->path, at->place));
    KOSHI_TRY(koshi_dxf_line_to(&p->path, beside(at->place, in, outwards)));
    if (cos(turn / 2) > 0.25)
        KOSHI_TRY(koshi_dxf_line_to(&p->path, beside(at->place, in + turn / 2, outwards / cos(turn / 2))));
    KOSHI_TRY(koshi_dxf_line_to(&p->path, beside(at->place, in + turn, outwards)));
    return lift(p, true, KOSHI_SOLID_STROKE);
}

static koshi_status plot_polyline(koshi_dxf_plotter *p, polyline *line, int group) {
    vertex *v = line->vertices.items;
    int count = 0;
    for (int n = 0; n < line->vertices.count; n++) { /* of vertices in one place, the last says how it goes on */
        count -= count && koshi_distance(v[count - 1].place.at, v[n].place.at) == 0;
        v[count++] = v[n];
    }
    if (count > 2 && koshi_distance(v[0].place.at, v[count - 1].place.at) == 0) {
        line->is_closed = true;
        count--;
    }
    for (int n = 0; count > 1 && n < count - !line->is_closed; n++) {
        const vertex *next = &v[(n + 1) % count];
        KOSHI_TRY(line->is_wide ? plot_band(p, &v[n], next)
                                : koshi_dxf_bulge(&p->path, v[n].place, next->place, v[n].bulge));
        if (line->is_wide && (n > 0 || line->is_closed))
            KOSHI_TRY(plot_joint(p, &v[(n + count - 1) % count], &v[n], next));
    }
    koshi_free(p->path.arena, v);
    return lift(p, line->is_closed, group);
}

/* An LWPOLYLINE, or a hatch's boundary of that kind. */
static koshi_status plot_light_polyline(koshi_dxf_plotter *p, koshi_dxf_span groups, bool is_closed, int group) {
    const double width = koshi_dxf_number(groups, 43, 0), height = koshi_dxf_number(groups, 38, 0);
    polyline line = {.is_closed = is_closed};
    for (koshi_dxf_span own; koshi_take_span(&groups, 10, &own);)
        KOSHI_TRY(add_vertex(p, own, height, (double[]){0, 0}, &line));
    for (int n = 0; n < 2 * line.vertices.count && width > 0 && !line.is_wide; n++)
        line.vertices.items[n / 2].widths[n % 2] = width;
    line.is_wide = line.is_wide || width > 0;
    return plot_polyline(p, &line, group);
}

static koshi_status plot_heavy_polyline(koshi_dxf_plotter *p, koshi_dxf_span entity, koshi_dxf_span rest) {
    enum { CLOSED = 1, IN_SPACE = 8, CONTROL_POINT = 16 };
    const int flags = koshi_dxf_integer(entity, 70, 0);
    const double widths[2] = {koshi_dxf_number(entity, 40, 0), koshi_dxf_number(entity, 41, 0)};
    polyline line = {.is_closed = flags & CLOSED};
    if (!(flags & IN_SPACE))
        use_own_axes(p, entity);
    for (koshi_dxf_span own; koshi_take_span(&rest, 0, &own) && koshi_dxf_is(own, "VERTEX");)
        if (!(koshi_dxf_integer(own, 70, 0) & CONTROL_POINT))
            KOSHI_TRY(add_vertex(p, own, flags & IN_SPACE ? NAN : koshi_dxf_number(entity, 30, 0), widths, &line));
    return plot_polyline(p, &line, p->group);
}

static koshi_status follow_hatch_edge(koshi_dxf_plotter *p, koshi_dxf_span edge) {
    enum { LINE = 1, ARC, ELLIPSE };
    const int kind = koshi_dxf_integer(edge, 72, 0);
    const bool is_clockwise = koshi_dxf_integer(edge, 73, 1) == 0;
    if (kind == LINE)
        return koshi_dxf_bulge(&p->path, koshi_dxf_point_of(edge, 10), koshi_dxf_point_of(edge, 11), 0);
    if (kind != ELLIPSE)
        return kind == ARC ? follow_arc(p, edge, is_clockwise) : koshi_dxf_spline(&p->path, edge, true);
    const koshi_dxf_point major = koshi_dxf_point_of(edge, 11);
    const double ratio = koshi_dxf_number(edge, 40, 1);
    double ends[2]; /* these are angles, and not the ellipse's parameter */
    for (int end = 0; end < 2; end++) {
        const double angle = koshi_dxf_number(edge, 50 + end, 360 * end) * KOSHI_DEGREE;
        ends[end] = angle + remainder(atan2(sin(angle), ratio * cos(angle)) - angle, 2 * KOSHI_PI);
    }
    return koshi_dxf_ellipse(&p->path, koshi_dxf_point_of(edge, 10), major,
                             cross((double[]){0, 0, 1}, major.at, is_clockwise ? -ratio : ratio), ends[0],
                             sweep_between(ends[0], ends[1]));
}

static koshi_status plot_hatch(koshi_dxf_plotter *p, koshi_dxf_span entity) {
    enum { IS_POLYLINE = 2 };
    const int group = KOSHI_SOLID_STROKE - ++p->hatches;
    koshi_dxf_span loops = {koshi_find_group(entity, 91), entity.end}, loop, edge;
    loops.end = koshi_find_group(loops, 75); /* the pattern follows */
    while (koshi_take_span(&loops, 92, &loop)) {
        if (koshi_dxf_integer(loop, 92, 0) & IS_POLYLINE) {
            KOSHI_TRY(plot_light_polyline(p, loop, true, group));
            continue;
        }
        while (koshi_take_span(&loop, 72, &edge))
            KOSHI_TRY(follow_hatch_edge(p, edge));
        KOSHI_TRY(lift(p, true, group));
    }
    return KOSHI_OK;
}

/* A SOLID or a TRACE gives its corners in zigzag, and a 3DFACE in turn. */
static koshi_status plot_quadrilateral(koshi_dxf_plotter *p, koshi_dxf_span entity, bool is_zigzag) {
    for (int n = 0; n < 4; n++) {
        const int code = 10 + (is_zigzag && n > 1 ? 5 - n : n);
        if (koshi_find_group(entity, code) < entity.end)
            KOSHI_TRY(koshi_dxf_line_to(&p->path, koshi_dxf_point_of(entity, code)));
    }
    return lift(p, true, KOSHI_SOLID_STROKE);
}

/* Those whose points are given in the coordinates of their block. */
static koshi_status plot_in_space(koshi_dxf_plotter *p, koshi_dxf_span entity, bool *is_known) {
    const koshi_dxf_point first = koshi_dxf_point_of(entity, 10), second = koshi_dxf_point_of(entity, 11);
    const double start = koshi_dxf_number(entity, 41, 0);
    if (koshi_dxf_is(entity, "3DFACE"))
        return plot_quadrilateral(p, entity, false);
    if (koshi_dxf_is(entity, "LINE"))
        KOSHI_TRY(koshi_dxf_bulge(&p->path, first, second, 0));
    else if (koshi_dxf_is(entity, "SPLINE"))
        KOSHI_TRY(koshi_dxf_spline(&p->path, entity, false));
    else if (koshi_dxf_is(entity, "ELLIPSE"))
        KOSHI_TRY(koshi_dxf_ellipse(&p->path, first, second,
                                    cross(normal_of(entity).at, second.at, koshi_dxf_number(entity, 40, 1)), start,
                                    sweep_between(start, koshi_dxf_number(entity, 42, 2 * KOSHI_PI))));
    else
        *is_known = false;
    return lift(p, false, p->group);
}

koshi_status koshi_plot_entity(koshi_dxf_plotter *p, koshi_dxf_span entity, koshi_dxf_span rest, bool *is_known) {
    enum { MESH = 16 | 64 };
    *is_known = true;
    p->pose = p->block;
    if (koshi_dxf_is(entity, "POLYLINE") && !(koshi_dxf_integer(entity, 70, 0) & MESH))
        return plot_heavy_polyline(p, entity, rest);
    use_own_axes(p, entity);
    if (koshi_dxf_is(entity, "LWPOLYLINE"))
        return plot_light_polyline(p, entity, koshi_dxf_integer(entity, 70, 0) & 1, p->group);
    if (koshi_dxf_is(entity, "HATCH"))
        return plot_hatch(p, entity);
    if (koshi_dxf_is(entity, "SOLID") || koshi_dxf_is(entity, "TRACE"))
        return plot_quadrilateral(p, entity, true);
    if (koshi_dxf_is(entity, "ARC") || koshi_dxf_is(entity, "CIRCLE")) {
        KOSHI_TRY(follow_arc(p, entity, false));
        return lift(p, koshi_dxf_is(entity, "CIRCLE"), p->group);
    }
    p->pose = p->block;
    return plot_in_space(p, entity, is_known);
}
