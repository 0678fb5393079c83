#include "solver/release1/moves.h"

#include "common/numbers.h"

#include <string.h>

static const r1_pose STILL = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

static void carry(const r1_pose *pose, double point[3]) {
    const double old[3] = {point[0], point[1], point[2]};
    for (int a = 0; a < 3; a++)
        point[a] = pose->turn[a][0] * old[0] + pose->turn[a][1] * old[1] + pose->turn[a][2] * old[2] + pose->shift[a];
}

/* Follows `pose` with `times` the rotation, and then `times` the step. */
static r1_pose then(r1_pose pose, const r1_rotation *rotation, const double step[3], int times) {
    const int b = (rotation->axis + 1) % 3, c = (rotation->axis + 2) % 3;
    const double angle = fmod(rotation->angle * times, 360) * KOSHI_DEGREE;
    const double cosine = fabs(cos(angle)) < 1e-12 ? 0 : cos(angle), sine = fabs(sin(angle)) < 1e-12 ? 0 : sin(angle);
    for (int column = 0; column < 4; column++) {
        double *u = column < 3 ? &pose.turn[b][column] : &pose.shift[b],
               *v = column < 3 ? &pose.turn[c][column] : &pose.shift[c];
        const double u0 = column < 3 ? 0 : rotation->center[b], v0 = column < 3 ? 0 : rotation->center[c];
        const double du = *u - u0, dv = *v - v0;
        *u = u0 + cosine * du - sine * dv;
        *v = v0 + sine * du + cosine * dv;
    }
    for (int a = 0; a < 3; a++)
        pose.shift[a] += step[a] * times;
    return pose;
}

/* The first repetition runs fastest. */
static r1_pose pose_of_copy(const r1_moves *moves, int copy) {
    r1_pose pose = STILL;
    for (int r = 0; r < moves->rotate.count; r++)
        pose = then(pose, &moves->rotate.items[r], STILL.shift, 1);
    pose = then(pose, &(r1_rotation){0}, moves->translate, 1);
    for (int r = 0; r < moves->repeat.count; r++) {
        const r1_repetition *repetition = &moves->repeat.items[r];
        pose = then(pose, &repetition->rotate, repetition->step, copy % repetition->count);
        copy /= repetition->count;
    }
    return pose;
}

static int count_copies(const r1_moves *moves) {
    int count = 1;
    for (int r = 0; r < moves->repeat.count; r++)
        count *= moves->repeat.items[r].count;
    return count;
}

static bool stays(const koshi_origin *origin) {
    return !koshi_given(origin, "rotate") && !koshi_given(origin, "translate") && !koshi_given(origin, "repeat");
}

static int image_of(const r1_pose *pose, int axis) {
    return r1_axis_along((double[]){pose->turn[0][axis], pose->turn[1][axis], pose->turn[2][axis]});
}

static bool keeps_axes(const r1_pose *pose) {
    return image_of(pose, 0) >= 0 && image_of(pose, 1) >= 0;
}

static koshi_status move_prism(koshi_arena *arena, const r1_pose *pose, r1_shape *shape) {
    const r1_shape old = *shape;
    shape->axis = image_of(pose, old.axis);
    KOSHI_NEW(arena, shape->corners, old.corner_count);
    for (int c = 0; c < old.corner_count; c++) {
        double point[3];
        point[old.axis] = old.along[c % 2];
        for (int which = 0; which < 2; which++)
            point[koshi_other_axis(old.axis, which)] = old.corners[c][which];
        carry(pose, point);
        shape->along[c % 2] = point[shape->axis];
        for (int which = 0; which < 2; which++)
            shape->corners[c][which] = point[koshi_other_axis(shape->axis, which)];
    }
    return KOSHI_OK;
}

/* A box that leaves the axes is a wire if it is flat twice, and otherwise a prism along its best axis. */
static koshi_status recast_box(koshi_arena *arena, const r1_pose *pose, r1_shape *shape) {
    int flat_axes = 0;
    for (int a = 0; a < 3; a++) {
        const bool flat = shape->span[a][0] == shape->span[a][1];
        shape->axis = flat || (!flat_axes && image_of(pose, a) >= 0) ? a : shape->axis;
        flat_axes += flat;
        shape->from[a] = shape->span[a][0];
        shape->to[a] = shape->span[a][1];
    }
    shape->shape = flat_axes > 1 ? R1_SHAPE_WIRE : R1_SHAPE_PRISM;
    memcpy(shape->along, shape->span[shape->axis], sizeof shape->along);
    shape->corner_count = 4;
    KOSHI_NEW(arena, shape->corners, 4);
    for (int c = 0; c < 4; c++) {
        shape->corners[c][0] = shape->span[koshi_other_axis(shape->axis, 0)][c == 1 || c == 2];
        shape->corners[c][1] = shape->span[koshi_other_axis(shape->axis, 1)][c >= 2];
    }
    return KOSHI_OK;
}

static bool is_round(const r1_shape *rod) {
    return rod->shape != R1_SHAPE_PYRAMID && rod->radius[0] == rod->radius[1] &&
           rod->end_radius[0] == rod->end_radius[1];
}

static bool has_length(const r1_shape *rod) {
    return rod->from[0] != rod->to[0] || rod->from[1] != rod->to[1] || rod->from[2] != rod->to[2];
}

/* Pairs across a rod go in x, y, z order, which a turn may reverse. */
static void turn_section(const r1_pose *pose, r1_shape *rod) {
    const int along =
        r1_axis_along((double[]){rod->to[0] - rod->from[0], rod->to[1] - rod->from[1], rod->to[2] - rod->from[2]});
    const int axis = along < 0 ? rod->axis : along;
    double *const pairs[] = {rod->radius, rod->end_radius, rod->size, rod->end_size};
    for (int p = 0; p < 4 && image_of(pose, koshi_other_axis(axis, 0)) > image_of(pose, koshi_other_axis(axis, 1));
         p++) {
        const double first = pairs[p][0];
        pairs[p][0] = pairs[p][1];
        pairs[p][1] = first;
    }
    rod->axis = koshi_max(0, image_of(pose, axis));
}

static koshi_status apply_pose(koshi_arena *arena, const r1_pose *pose, r1_shape *shape) {
    if (shape->shape == R1_SHAPE_BOX && !keeps_axes(pose))
        KOSHI_TRY(recast_box(arena, pose, shape));
    if (shape->shape == R1_SHAPE_PRISM && image_of(pose, shape->axis) >= 0)
        return move_prism(arena, pose, shape);
    const bool rod = shape->shape >= R1_SHAPE_CYLINDER && shape->shape <= R1_SHAPE_PYRAMID;
    const bool any_way = shape->shape == R1_SHAPE_WIRE || shape->shape == R1_SHAPE_SPHERE ||
                         (rod && is_round(shape) && (has_length(shape) || image_of(pose, shape->axis) >= 0));
    if (shape->body || !(any_way || keeps_axes(pose))) {
        r1_pose *kept;
        KOSHI_NEW(arena, kept, 1);
        *kept = *pose;
        shape->pose = kept;
        return KOSHI_OK;
    }
    if (rod)
        turn_section(pose, shape);
    const r1_shape old = *shape;
    for (int a = 0; a < 3 && keeps_axes(pose); a++) {
        const int image = koshi_max(0, image_of(pose, a));
        shape->radii[image] = old.radii[a];
        for (int end = 0; end < 2; end++)
            shape->span[image][end] = pose->turn[image][a] * old.span[a][end] + pose->shift[image];
    }
    carry(pose, shape->from);
    carry(pose, shape->to);
    carry(pose, shape->center);
    return KOSHI_OK;
}

koshi_status r1_move_shape(r1_model *model, const r1_shape *shape) {
    for (int copy = 0; copy < count_copies(&shape->moves); copy++) {
        r1_shape moved = *shape;
        if (!stays(&shape->origin) || shape->body) {
            const r1_pose pose = pose_of_copy(&shape->moves, copy);
            KOSHI_TRY(apply_pose(model->scope.arena, &pose, &moved));
        }
        KOSHI_APPEND(model->scope.arena, model->geometry.items, model->geometry.count, moved);
    }
    return KOSHI_OK;
}

static r1_lumped moved_lumped(const r1_pose *pose, r1_lumped item) {
    const int along = image_of(pose, item.travel / 2);
    carry(pose, item.at);
    carry(pose, item.from);
    carry(pose, item.to);
    item.axis = koshi_max(0, image_of(pose, item.axis));
    if (along >= 0)
        item.travel = 2 * along + (item.travel % 2 != (pose->turn[along][item.travel / 2] < 0));
    return item;
}

koshi_status r1_move_lumped(koshi_arena *arena, r1_lumped **items, int *count) {
    const r1_lumped *given = *items;
    const int given_count = *count;
    *items = NULL;
    *count = 0;
    for (int n = 0; n < given_count; n++)
        for (int copy = 0; copy < count_copies(&given[n].moves); copy++) {
            const r1_pose pose = pose_of_copy(&given[n].moves, copy);
            KOSHI_APPEND(arena, *items, *count, moved_lumped(&pose, given[n]));
        }
    return KOSHI_OK;
}
