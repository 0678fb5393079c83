#include "mesher/geometry/geometry.h"

#include "common/catalogue.h"
#include "common/numbers.h"
#include "mesher/geometry/hull.h"
#include "mesher/geometry/voxel_body.h"

#include <math.h>
#include <string.h>

typedef struct {
    const koshi_model *model;
    double flatness;         /* a thinner shape is flat */
    koshi_catalogue sources; /* of bodies, which the copies of a shape share */
    const koshi_body **bodies;
} builder;

koshi_solid koshi_box_between(const koshi_shape *shape, const double from[3], const double to[3]) {
    koshi_solid solid = {KOSHI_SOLID_BOX, shape->material_number, .shape = shape};
    for (int a = 0; a < 3; a++) {
        solid.frame[a][a] = 1;
        koshi_set_extent(&solid, a, fmin(from[a], to[a]), fmax(from[a], to[a]));
    }
    return solid;
}

int koshi_axis_between(const koshi_shape *shape, double flatness, int fallback) {
    int axis = fallback, differing = 0;
    for (int a = 0; a < 3; a++)
        if (fabs(shape->to[a] - shape->from[a]) >= flatness) {
            axis = a;
            differing++;
        }
    return differing > 1 ? -1 : axis;
}

static void align_frame(int axis, double direction, koshi_solid *solid) {
    solid->frame[0][axis] = direction;
    solid->frame[1][koshi_other_axis(axis, 0)] = 1;
    solid->frame[2][koshi_other_axis(axis, 1)] = 1;
}

static void tilt_frame(const double from[3], const double to[3], koshi_solid *solid) {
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

/* A cone, cylinder or pyramid whose half widths are set. `axis` is -1 for an oblique one. */
static void place_rod(int axis, koshi_solid *solid) {
    const double *from = solid->shape->from, *to = solid->shape->to;
    solid->length = axis >= 0 ? fabs(to[axis] - from[axis]) : koshi_distance(from, to);
    if (axis >= 0)
        align_frame(axis, to[axis] < from[axis] ? -1 : 1, solid);
    else
        tilt_frame(from, to, solid);
    for (int a = 0; a < 3; a++) {
        double reach[2];
        for (int end = 0; end < 2; end++)
            reach[end] = hypot(solid->frame[1][a] * solid->half[end][1], solid->frame[2][a] * solid->half[end][2]);
        solid->origin[a] = from[a];
        solid->low[a] = fmin(from[a] - reach[0], to[a] - reach[1]);
        solid->high[a] = fmax(from[a] + reach[0], to[a] + reach[1]);
    }
}

/* Ends that were typed with six digits still lie along an axis. */
static int rod_axis(const koshi_shape *rod, double flatness) {
    return koshi_axis_between(rod, fmax(flatness, 1e-5 * koshi_distance(rod->from, rod->to)), rod->axis);
}

koshi_solid koshi_rod_of(const koshi_shape *wire) {
    const double radius = wire->radius[0];
    koshi_solid solid = {KOSHI_SOLID_CONE, wire->material_number, .half = {{0, radius, radius}, {0, radius, radius}},
                         .shape = wire};
    place_rod(rod_axis(wire, 1e-9 * radius), &solid);
    return solid;
}

static koshi_status make_rod(const builder *b, koshi_solid *solid) {
    const koshi_shape *shape = solid->shape;
    const bool pyramid = shape->shape == KOSHI_SHAPE_PYRAMID, cylinder = shape->shape == KOSHI_SHAPE_CYLINDER;
    solid->kind = pyramid ? KOSHI_SOLID_PYRAMID : KOSHI_SOLID_CONE;
    for (int u = 1; u < 3; u++) {
        solid->half[0][u] = pyramid ? shape->size[u - 1] / 2 : shape->radius[u - 1];
        solid->half[1][u] = pyramid    ? shape->end_size[u - 1] / 2
                            : cylinder ? shape->radius[u - 1]
                                       : shape->end_radius[u - 1];
    }
    const int axis = rod_axis(shape, b->flatness);
    if (axis < 0 && (pyramid || solid->half[0][1] != solid->half[0][2] || solid->half[1][1] != solid->half[1][2]))
        return koshi_refuse(
            b->model->scope.arena->diag, koshi_where(shape->origin.node, "to"),
            "%s is not round, so it must run along x, y or z; make 'from' and 'to' differ in one coordinate",
            koshi_shape_label(shape).text);
    place_rod(axis, solid);
    return KOSHI_OK;
}

static koshi_status make_prism(koshi_arena *arena, koshi_solid *solid) {
    const koshi_shape *shape = solid->shape;
    solid->kind = KOSHI_SOLID_PRISM;
    align_frame(shape->axis, 1, solid);
    koshi_set_extent(solid, shape->axis, fmin(shape->along[0], shape->along[1]),
                     fmax(shape->along[0], shape->along[1]));
    for (int c = 0; c < (shape->hole_count ? shape->hole_starts[0] : shape->corner_count); c++)
        for (int which = 0; which < 2; which++) {
            const int a = koshi_other_axis(shape->axis, which);
            solid->low[a] = c ? fmin(solid->low[a], shape->corners[c][which]) : shape->corners[c][which];
            solid->high[a] = c ? fmax(solid->high[a], shape->corners[c][which]) : shape->corners[c][which];
        }
    KOSHI_TRY(koshi_make_polygon(arena, shape, &solid->polygon));
    /* The scale of its relative slack, a triangle's least height; zero marks an empty one. The signed area of a
     * longer outline can vanish without it being empty. */
    const double longest = solid->polygon->longest;
    const double height = shape->corner_count > 3 ? longest : 2 * solid->polygon->area / longest;
    solid->half[0][1] = height > 1e-12 * longest ? height : 0;
    return KOSHI_OK;
}

static koshi_status make_body(builder *b, koshi_solid *solid) {
    const koshi_shape *shape = solid->shape;
    koshi_arena *arena = b->model->scope.arena;
    uint32_t number, known = b->sources.count;
    KOSHI_TRY(koshi_catalogue_add(&b->sources, (int[]){shape->number, shape->voxel_number}, &number));
    KOSHI_NEED(b->bodies = koshi_reserve(arena, b->bodies, b->sources.count, sizeof(koshi_body *)));
    if (number == known)
        KOSHI_TRY((shape->voxels ? koshi_make_voxel_body : koshi_make_hull)(arena, shape, &b->bodies[number]));
    solid->kind = KOSHI_SOLID_BODY;
    solid->body = b->bodies[number];
    memcpy(solid->low, solid->body->low, sizeof solid->low);
    memcpy(solid->high, solid->body->high, sizeof solid->high);
    align_frame(0, 1, solid);
    return KOSHI_OK;
}

static koshi_solid make_ellipsoid(const koshi_shape *shape) {
    koshi_bounds box;
    for (int a = 0; a < 3; a++) {
        const double radius = shape->shape == KOSHI_SHAPE_SPHERE ? shape->radius[0] : shape->radii[a];
        box.low[a] = shape->center[a] - radius;
        box.high[a] = shape->center[a] + radius;
    }
    koshi_solid solid = koshi_box_between(shape, box.low, box.high);
    solid.kind = KOSHI_SOLID_ELLIPSOID;
    return solid;
}

static koshi_status make_unposed(builder *b, koshi_solid *solid) {
    const koshi_shape *shape = solid->shape;
    const double(*span)[2] = shape->span;
    switch (shape->shape) {
    case KOSHI_SHAPE_BOX:
        *solid = koshi_box_between(shape, (double[]){span[0][0], span[1][0], span[2][0]},
                                   (double[]){span[0][1], span[1][1], span[2][1]});
        return KOSHI_OK;
    case KOSHI_SHAPE_WIRE: /* along an axis and without a radius, it is a box that is flat twice */
        *solid = koshi_box_between(shape, shape->from, shape->to);
        if (koshi_axis_between(shape, b->flatness, 0) < 0 || shape->radius[0] > 0)
            solid->kind = KOSHI_SOLID_PATH, solid->flat = true;
        return KOSHI_OK;
    case KOSHI_SHAPE_SPHERE:
    case KOSHI_SHAPE_ELLIPSOID:
        *solid = make_ellipsoid(shape);
        return KOSHI_OK;
    case KOSHI_SHAPE_PRISM:
        return make_prism(b->model->scope.arena, solid);
    case KOSHI_SHAPE_STL:
    case KOSHI_SHAPE_VOXELS:
        return make_body(b, solid);
    default:
        return make_rod(b, solid);
    }
}

/* Carries a solid, and its bounding box, by its shape's pose. */
static void apply_pose(const koshi_pose *pose, koshi_solid *solid) {
    const koshi_solid old = *solid;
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

/* Extents under the flatness become none. */
static void find_flat(double flatness, koshi_solid *solid) {
    for (int a = 0; a < 3 && solid->kind != KOSHI_SOLID_PATH; a++) {
        const bool is_own =
            solid->kind <= KOSHI_SOLID_ELLIPSOID || solid->kind == KOSHI_SOLID_BODY || fabs(solid->frame[0][a]) > 0.5;
        if (!is_own || solid->high[a] - solid->low[a] >= flatness)
            continue;
        solid->flat = true;
        if (solid->body || solid->shape->pose)
            solid->high[a] = solid->low[a];
        else
            koshi_set_extent(solid, a, solid->low[a], solid->low[a]);
    }
}

static bool is_foil(const koshi_model *model, const koshi_solid *metal, int a) {
    const double thickest = KOSHI_C0 / model->variation.band[1] / 100, thickness = metal->high[a] - metal->low[a];
    bool is_thin = thickness <= thickest;
    for (int turn = 1; turn < 3; turn++)
        is_thin = is_thin && 2 * thickness <= metal->high[(a + turn) % 3] - metal->low[(a + turn) % 3];
    return is_thin;
}

/* The axis across which a solid is a flat cut-out that could be made deeper, or -1. */
static int flat_cut_normal(const koshi_solid *solid) {
    for (int a = 0; a < 3 && solid->flat && solid->kind != KOSHI_SOLID_ELLIPSOID && solid->kind < KOSHI_SOLID_BODY; a++)
        if (solid->low[a] == solid->high[a] && (solid->kind == KOSHI_SOLID_BOX || fabs(solid->frame[0][a]) > 0.5))
            return a;
    return -1;
}

/* A flat cut-out goes right through foil that it touches, such as a board's copper. */
static void cut_into_metal(const builder *b, const koshi_geometry *geometry, koshi_solid *cut) {
    const int normal = b->model->openfdtd ? -1 : flat_cut_normal(cut);
    const koshi_bounds near = koshi_bounds_of(cut->low, cut->high, b->flatness);
    koshi_bounds through = koshi_bounds_of(cut->low, cut->high, 0);
    KOSHI_FOR_NEAR (n, &geometry->tree, near) {
        koshi_solid *metal = &geometry->solids[n];
        if (metal > cut || metal->material != KOSHI_CONDUCTOR || !koshi_bounds_meet(&near, metal->low, metal->high))
            continue;
        const koshi_bounds inner = koshi_bounds_of(metal->low, metal->high, metal->flat ? b->flatness : -b->flatness);
        cut->cuts_metal = true;
        metal->hollowed =
            metal->hollowed || (metal->kind != KOSHI_SOLID_PATH && koshi_bounds_meet(&inner, cut->low, cut->high));
        if (normal >= 0 && !metal->flat && is_foil(b->model, metal, normal))
            koshi_widen_bounds(&through, metal->low, metal->high);
    }
    if (normal >= 0 && through.high[normal] > through.low[normal])
        koshi_set_extent(cut, normal, through.low[normal], through.high[normal]);
}

const koshi_solid *koshi_wire_under(const koshi_geometry *geometry, const koshi_lumped *item) {
    const double length = koshi_distance(item->from, item->to);
    const koshi_solid *found = NULL;
    double middle[3];
    if (item->type != KOSHI_PORT_LUMPED || item->width > 0 || !(length > 0))
        return NULL;
    for (int a = 0; a < 3; a++)
        middle[a] = (item->from[a] + item->to[a]) / 2;
    KOSHI_FOR_NEAR (n, &geometry->tree, koshi_bounds_of(middle, middle, length)) {
        const koshi_solid *solid = &geometry->solids[n];
        const koshi_shape *wire = solid->shape;
        if (solid->material != KOSHI_CONDUCTOR || !(wire->shape == KOSHI_SHAPE_WIRE || koshi_is_pin(solid)))
            continue;
        const double span = koshi_distance(wire->from, wire->to), near = fmax(0.05 * length, wire->radius[0] / 2);
        double along[2];
        bool is_on_it = span > 0 && (!found || solid > found);
        for (int end = 0; end < 2 && is_on_it; end++) {
            double offset[3], run[3], aside[3];
            for (int a = 0; a < 3; a++) {
                offset[a] = (end ? item->to : item->from)[a] - wire->from[a];
                run[a] = (wire->to[a] - wire->from[a]) / span;
            }
            koshi_cross(offset, run, aside);
            along[end] = koshi_dot(offset, run);
            is_on_it = koshi_norm(aside) < near;
        }
        if (is_on_it && fabs(along[0] + along[1] - span) <= span + 1e-3 * length &&
            fabs(along[1] - along[0]) > 0.9 * length)
            found = solid;
    }
    return found;
}

koshi_status koshi_index_geometry(koshi_arena *arena, koshi_geometry *geometry) {
    koshi_bounds *boxes;
    koshi_free(arena, geometry->tree.nodes);
    koshi_free(arena, geometry->tree.items);
    KOSHI_NEW(arena, boxes, geometry->count);
    for (int n = 0; n < geometry->count; n++)
        boxes[n] = koshi_bounds_of(geometry->solids[n].low, geometry->solids[n].high, 0);
    KOSHI_TRY(koshi_grow_tree(arena, boxes, geometry->count, &geometry->tree));
    koshi_free(arena, boxes);
    return KOSHI_OK;
}

koshi_status koshi_make_geometry(const koshi_model *model, koshi_geometry *out) {
    koshi_arena *arena = model->scope.arena;
    builder b = {model, 1e-9 * KOSHI_C0 / model->variation.band[1], {arena, 2 * sizeof(int)}};
    *out = (koshi_geometry){.count = model->geometry.count};
    KOSHI_NEW(arena, out->solids, out->count);
    for (int n = 0; n < out->count; n++) {
        const koshi_shape *shape = &model->geometry.items[n];
        koshi_solid *solid = &out->solids[n];
        *solid = (koshi_solid){.material = shape->material_number, .shape = shape};
        KOSHI_TRY(make_unposed(&b, solid));
        if (shape->pose)
            apply_pose(shape->pose, solid);
        find_flat(b.flatness, solid);
    }
    KOSHI_TRY(koshi_index_geometry(arena, out));
    for (koshi_solid *solid = out->solids; solid < out->solids + out->count; solid++)
        if (solid->material != KOSHI_CONDUCTOR)
            cut_into_metal(&b, out, solid);
    return koshi_index_geometry(arena, out);
}
