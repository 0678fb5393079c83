#include "solver/release1/shapes.h"

#include "common/numbers.h"
#include "solver/release1/staircase.h"

/* The thickness that a tilted sheet of metal is given, and a tilted flat cut-out of air, which must reach through it.
 * In units of the mesh's slack. */
enum { R1_TILTED_SHEET = 8, R1_TILTED_CUT = 12 };

typedef struct {
    const r1_model *model;
    const r1_mesh *mesh; /* NULL while nothing is to be snapped */
    const r1_shape *shape;
    double flatness; /* a thinner shape is flat */
} shaper;

static double snapped(const shaper *s, int axis, double position) {
    if (!s->mesh || !r1_within_mesh(s->mesh, axis, position))
        return position;
    return s->mesh->axes[axis].nodes[r1_nearest(&s->mesh->axes[axis], false, position)];
}

/* Metal that holds no plane of nodes would let the field through, so it becomes a sheet too. */
static bool is_thin_metal(const shaper *s, int axis, double low, double high) {
    const r1_axis *a = &s->mesh->axes[axis];
    const double nearest = a->nodes[r1_nearest(a, false, (low + high) / 2)], slack = r1_mesh_slack(s->mesh);
    return s->shape->material_number == KOSHI_CONDUCTOR && (nearest < low - slack || nearest > high + slack) &&
           r1_within_mesh(s->mesh, axis, (low + high) / 2);
}

/* A metal face whose line an automatic mesh merged with another goes with it, or it would lose a whole cell. */
static double merged(const shaper *s, int axis, double position) {
    const r1_axis *a = &s->mesh->axes[axis];
    const int node = r1_nearest(a, false, position);
    const bool near = fabs(a->nodes[node] - position) < 0.34 * r1_cell_width(a, node - (position < a->nodes[node]));
    return near && (s->shape->material_number == KOSHI_CONDUCTOR || s->shape->cuts_metal) ? a->nodes[node] : position;
}

/* Thin metal keeps its thickness, by which a later shape that covers it is told from one that only touches it. */
static void merge_faces(const shaper *s, int axis, double *first, double *second) {
    const double to_first = merged(s, axis, *first), to_second = merged(s, axis, *second);
    const bool first_is_nearer = fabs(to_first - *first) <= fabs(to_second - *second);
    const bool holds_line = to_first >= fmin(*first, *second) && to_first <= fmax(*first, *second);
    if (to_first != to_second || (first_is_nearer && !holds_line))
        *first = to_first;
    if (to_first != to_second || (!first_is_nearer && !holds_line))
        *second = to_second;
}

/* Moves both ends of a flat extent to a node, and says whether it is flat. */
static bool flatten(shaper *s, int axis, double *first, double *second) {
    if (fabs(*first - *second) < s->flatness)
        *first = *second = snapped(s, axis, *first);
    else if (s->mesh && is_thin_metal(s, axis, fmin(*first, *second), fmax(*first, *second)))
        *first = *second = snapped(s, axis, (*first + *second) / 2);
    else if (s->mesh && r1_is_automatic(s->model, axis) && s->shape->shape != R1_SHAPE_SPHERE &&
             s->shape->shape != R1_SHAPE_ELLIPSOID && !s->shape->body)
        merge_faces(s, axis, first, second);
    return *first == *second;
}

static void bound_box(shaper *s, double span[3][2], r1_solid *solid) {
    for (int a = 0; a < 3; a++) {
        solid->flat = flatten(s, a, &span[a][0], &span[a][1]) || solid->flat;
        solid->low[a] = fmin(span[a][0], span[a][1]);
        solid->high[a] = fmax(span[a][0], span[a][1]);
        solid->origin[a] = (span[a][0] + span[a][1]) / 2;
        solid->frame[a][a] = 1;
        solid->half[0][a] = solid->half[1][a] = (solid->high[a] - solid->low[a]) / 2;
    }
}

/* The one axis along which two points differ; -1 if several, and `fallback` if none. */
static int axis_between(const shaper *s, int fallback) {
    int axis = fallback, differing = 0;
    for (int a = 0; a < 3; a++)
        if (fabs(s->shape->to[a] - s->shape->from[a]) >= s->flatness) {
            axis = a;
            differing++;
        }
    return differing > 1 ? -1 : axis;
}

static void align_frame(int axis, double direction, r1_solid *solid) {
    solid->frame[0][axis] = direction;
    solid->frame[1][koshi_other_axis(axis, 0)] = 1;
    solid->frame[2][koshi_other_axis(axis, 1)] = 1;
}

static void tilt_frame(const double from[3], const double to[3], r1_solid *solid) {
    double(*frame)[3] = solid->frame;
    int least = 0;
    for (int a = 0; a < 3; a++) {
        frame[0][a] = (to[a] - from[a]) / solid->length;
        least = fabs(frame[0][a]) < fabs(frame[0][least]) ? a : least;
    }
    for (int a = 0; a < 3; a++)
        frame[1][a] = ((a == least) - frame[0][least] * frame[0][a]) / sqrt(1 - frame[0][least] * frame[0][least]);
    for (int a = 0; a < 3; a++)
        frame[2][a] = frame[0][(a + 1) % 3] * frame[1][(a + 2) % 3] - frame[0][(a + 2) % 3] * frame[1][(a + 1) % 3];
}

static void make_rod(shaper *s, r1_solid *solid) {
    const r1_shape *shape = s->shape;
    const bool pyramid = shape->shape == R1_SHAPE_PYRAMID, cylinder = shape->shape == R1_SHAPE_CYLINDER;
    double ends[2][3];
    for (int a = 0; a < 3; a++)
        ends[0][a] = shape->from[a], ends[1][a] = shape->to[a];
    solid->kind = pyramid ? R1_SOLID_PYRAMID : R1_SOLID_CONE;
    for (int u = 1; u < 3; u++) {
        solid->half[0][u] = pyramid ? shape->size[u - 1] / 2 : shape->radius[u - 1];
        solid->half[1][u] = pyramid    ? shape->end_size[u - 1] / 2
                            : cylinder ? shape->radius[u - 1]
                                       : shape->end_radius[u - 1];
    }
    const int axis = axis_between(s, shape->axis);
    if (axis >= 0)
        flatten(s, axis, &ends[0][axis], &ends[1][axis]);
    if (axis >= 0) {
        solid->length = fabs(ends[1][axis] - ends[0][axis]);
        align_frame(axis, ends[1][axis] < ends[0][axis] ? -1 : 1, solid);
    } else {
        solid->length = koshi_distance(ends[0], ends[1]);
        tilt_frame(ends[0], ends[1], solid);
    }
    solid->flat = solid->length == 0;
    for (int a = 0; a < 3; a++) {
        double reach[2];
        for (int end = 0; end < 2; end++)
            reach[end] = hypot(solid->frame[1][a] * solid->half[end][1], solid->frame[2][a] * solid->half[end][2]);
        solid->origin[a] = ends[0][a];
        solid->low[a] = fmin(ends[0][a] - reach[0], ends[1][a] - reach[1]);
        solid->high[a] = fmax(ends[0][a] + reach[0], ends[1][a] + reach[1]);
    }
}

static void make_prism(shaper *s, r1_solid *solid) {
    const r1_shape *shape = s->shape;
    const int axis = shape->axis;
    double ends[2] = {shape->along[0], shape->along[1]}, twice_area = 0, longest = 0;
    flatten(s, axis, &ends[0], &ends[1]);
    solid->kind = R1_SOLID_PRISM;
    solid->origin[axis] = solid->low[axis] = fmin(ends[0], ends[1]);
    solid->high[axis] = fmax(ends[0], ends[1]);
    solid->length = fabs(ends[1] - ends[0]);
    solid->flat = solid->length == 0;
    align_frame(axis, 1, solid);
    for (int c = 0, before = shape->corner_count - 1; c < shape->corner_count; before = c++) {
        const double *p = shape->corners[before], *q = shape->corners[c], *first = shape->corners[0];
        twice_area += (p[0] - first[0]) * (q[1] - first[1]) - (q[0] - first[0]) * (p[1] - first[1]);
        longest = fmax(longest, hypot(q[0] - p[0], q[1] - p[1]));
        for (int which = 0; which < 2; which++) {
            const int a = koshi_other_axis(axis, which);
            solid->low[a] = c ? fmin(solid->low[a], q[which]) : q[which];
            solid->high[a] = c ? fmax(solid->high[a], q[which]) : q[which];
        }
    }
    /* The scale of its relative slack, a triangle's least height; zero marks an empty one. The signed area of a
     * longer outline can vanish without it being empty. */
    const double height = shape->corner_count > 3 ? longest : fabs(twice_area) / longest;
    solid->half[0][1] = height > 1e-12 * longest ? height : 0;
}

/* The least width across a wire of the cells at its middle. */
static double cell_across(const shaper *s, int along) {
    double least = INFINITY;
    for (int a = 0; a < 3; a++) {
        const r1_axis *axis = &s->mesh->axes[a];
        const int node = r1_nearest(axis, false, (s->shape->from[a] + s->shape->to[a]) / 2);
        least = a == along ? least : fmin(least, (r1_cell_width(axis, node - 1) + r1_cell_width(axis, node)) / 2);
    }
    return least;
}

static koshi_status make_wire(shaper *s, int along, r1_solid *solid) {
    const r1_shape *wire = s->shape;
    *solid = (r1_solid){R1_SOLID_PATH, wire->material_number, true, .shape = wire};
    for (int a = 0; a < 3; a++) {
        solid->low[a] = fmin(wire->from[a], wire->to[a]);
        solid->high[a] = fmax(wire->from[a], wire->to[a]);
    }
    if (!s->mesh)
        return KOSHI_OK;
    if (wire->radius[0] > R1_THICKEST_THIN_WIRE * cell_across(s, along)) {
        r1_shape cylinder = *wire;
        shaper rod = *s;
        cylinder.shape = R1_SHAPE_CYLINDER;
        cylinder.radius[1] = wire->radius[0];
        rod.shape = &cylinder;
        make_rod(&rod, solid);
    }
    return r1_lay_path(s->model->scope.arena, s->mesh, wire->from, wire->to, solid);
}

/* Carries a solid, and its bounding box, by its shape's pose. */
static void apply_pose(const r1_pose *pose, r1_solid *solid) {
    const r1_solid old = *solid;
    for (int a = 0; a < 3; a++) {
        solid->origin[a] = solid->low[a] = solid->high[a] = pose->shift[a];
        solid->frame[0][a] = solid->frame[1][a] = solid->frame[2][a] = 0;
        for (int b = 0; b < 3; b++) {
            const double part = pose->turn[a][b];
            solid->origin[a] += part * old.origin[b];
            solid->low[a] += part * (part > 0 ? old.low : old.high)[b];
            solid->high[a] += part * (part > 0 ? old.high : old.low)[b];
            for (int u = 0; u < 3; u++)
                solid->frame[u][a] += part * old.frame[u][b];
        }
    }
}

static void make_body(shaper *s, r1_solid *solid) {
    solid->kind = R1_SOLID_BODY;
    memcpy(solid->low, s->shape->body->low, sizeof solid->low);
    memcpy(solid->high, s->shape->body->high, sizeof solid->high);
    align_frame(0, 1, solid);
    apply_pose(s->shape->pose, solid);
    for (int a = 0; a < 3 && !solid->flat; a++) {
        const double middle = (solid->low[a] + solid->high[a]) / 2;
        solid->flat = flatten(s, a, &solid->low[a], &solid->high[a]);
        solid->squashed = solid->flat ? 1 + a : 0;
        solid->origin[a] += solid->flat ? solid->low[a] - middle : 0;
    }
}

/* A tilted sheet of metal gets two faces, and enough between them to outlast a later solid that only touches it. */
static void thicken_sheet(double thickness, r1_solid *solid) {
    for (int a = 0; a < 3; a++) {
        solid->low[a] -= thickness / 2;
        solid->high[a] += thickness / 2;
        if (solid->kind == R1_SOLID_ELLIPSOID)
            solid->half[0][a] = solid->half[1][a] = fmax(solid->half[0][a], thickness / 2);
        else
            solid->origin[a] -= thickness / 2 * solid->frame[0][a];
    }
    solid->length += solid->kind == R1_SOLID_ELLIPSOID ? 0 : thickness;
}

static koshi_status make_solid(shaper *s, r1_solid *solid) {
    const r1_shape *shape = s->shape;
    double span[3][2];
    *solid = (r1_solid){.material = shape->material_number, .shape = shape};
    if (shape->body && shape->pose) {
        make_body(s, solid);
        return KOSHI_OK;
    }
    for (int a = 0; a < 3; a++) {
        const double radius = shape->shape == R1_SHAPE_SPHERE ? shape->radius[0] : shape->radii[a];
        const bool wire = shape->shape == R1_SHAPE_WIRE, box = shape->shape == R1_SHAPE_BOX;
        span[a][0] = box ? shape->span[a][0] : wire ? shape->from[a] : shape->center[a] - radius;
        span[a][1] = box ? shape->span[a][1] : wire ? shape->to[a] : shape->center[a] + radius;
    }
    switch (shape->shape) {
    case R1_SHAPE_WIRE:
        if (axis_between(s, 0) < 0 || shape->radius[0] > 0)
            return make_wire(s, axis_between(s, 0), solid);
        bound_box(s, span, solid);
        return KOSHI_OK;
    case R1_SHAPE_SPHERE:
    case R1_SHAPE_ELLIPSOID:
    case R1_SHAPE_BOX:
        solid->kind = shape->shape == R1_SHAPE_BOX ? R1_SOLID_BOX : R1_SOLID_ELLIPSOID;
        bound_box(s, span, solid);
        return KOSHI_OK;
    case R1_SHAPE_PRISM:
        make_prism(s, solid);
        return KOSHI_OK;
    default:
        make_rod(s, solid);
        return KOSHI_OK;
    }
}

static koshi_status make_posed_solid(shaper *s, r1_solid *solid) {
    if (!s->shape->pose || s->shape->body)
        return make_solid(s, solid);
    shaper unsnapped = *s;
    unsnapped.mesh = NULL;
    KOSHI_TRY(make_solid(&unsnapped, solid));
    apply_pose(s->shape->pose, solid);
    for (int a = 0; a < 3 && solid->flat; a++) /* turned within its own plane, it is still a sheet */
        if (solid->high[a] - solid->low[a] < s->flatness) {
            solid->origin[a] = solid->low[a] = solid->high[a] = snapped(s, a, solid->low[a]);
            return KOSHI_OK;
        }
    if (s->mesh && solid->material == KOSHI_CONDUCTOR && solid->flat)
        thicken_sheet(R1_TILTED_SHEET * s->flatness, solid);
    else if (s->mesh && solid->material == KOSHI_VACUUM && solid->flat)
        thicken_sheet(R1_TILTED_CUT * s->flatness, solid);
    solid->flat = false;
    return KOSHI_OK;
}

void r1_deepen_cut(r1_solid *solid, double reach) {
    for (int a = 0; a < 3; a++) {
        if (solid->low[a] != solid->high[a] || (solid->kind != R1_SOLID_BOX && solid->frame[0][a] == 0))
            continue;
        solid->low[a] -= reach;
        solid->high[a] += reach;
        solid->origin[a] -= solid->kind == R1_SOLID_BOX ? 0 : reach * solid->frame[0][a];
        solid->length = solid->kind == R1_SOLID_BOX ? 0 : 2 * reach;
    }
}

/* Thin metal that lies across an axis has a plane of nodes already, and a slender rod is no wall. */
static bool is_thin(const r1_mesh *mesh, const r1_solid *solid) {
    if (solid->kind == R1_SOLID_BODY)
        return solid->shape->body->cross && !solid->flat;
    if (solid->kind == R1_SOLID_BOX || solid->kind == R1_SOLID_PATH || solid->steps)
        return false;
    if (r1_may_bend(solid))
        return true;
    r1_width widths[3];
    r1_measure_solid(solid, widths);
    const double cell = r1_largest_cell_in(mesh, solid);
    for (int w = 0; w < 2; w++)
        if (widths[w].size < 2 * cell && r1_axis_along(widths[w].direction) < 0 &&
            widths[w + 1].size > 2 * widths[w].size)
            return true;
    return false;
}

/* Going by the box round all later cut-outs keeps this linear. It errs only towards more work. */
static void mark_walls(const r1_mesh *mesh, r1_solid *solids, int count) {
    const double slack = r1_mesh_slack(mesh);
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (int number = count - 1; number >= 0; number--) {
        r1_solid *solid = &solids[number];
        const bool metal = solid->material == KOSHI_CONDUCTOR;
        solid->thin = metal && is_thin(mesh, solid);
        solid->hollowed = metal && solid->kind != R1_SOLID_PATH;
        for (int a = 0; a < 3; a++) {
            const double overlap = solid->flat ? -slack : slack;
            solid->hollowed = solid->hollowed && solid->low[a] + overlap < high[a] && solid->high[a] - overlap > low[a];
            low[a] = metal ? low[a] : fmin(low[a], solid->low[a]);
            high[a] = metal ? high[a] : fmax(high[a], solid->high[a]);
        }
    }
}

koshi_status r1_make_solids(const r1_model *model, const r1_mesh *mesh, r1_solid **out) {
    KOSHI_NEW(model->scope.arena, *out, model->geometry.count);
    const double flatness = mesh ? r1_mesh_slack(mesh) : 1e-9 * KOSHI_C0 / model->band[1];
    for (int number = 0; number < model->geometry.count; number++) {
        shaper s = {model, mesh, &model->geometry.items[number], flatness};
        KOSHI_TRY(make_posed_solid(&s, &(*out)[number]));
        if (mesh && s.shape->cuts_metal && r1_is_flat_cut(&(*out)[number]))
            r1_deepen_cut(&(*out)[number], 4 * flatness);
    }
    if (mesh)
        mark_walls(mesh, *out, model->geometry.count);
    return KOSHI_OK;
}
