#include "parser/fdtd/moves.h"

#include "common/numbers.h"

#include <math.h>
#include <string.h>

enum { MOST_CORNERS = 20000000 };

static const koshi_pose STILL = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

static void carry(const koshi_pose *pose, double point[3]) {
    const double old[3] = {point[0], point[1], point[2]};
    for (int a = 0; a < 3; a++)
        point[a] = pose->turn[a][0] * old[0] + pose->turn[a][1] * old[1] + pose->turn[a][2] * old[2] + pose->shift[a];
}

/* Follows `pose` with `times` the rotation, and then `times` the step. */
static koshi_pose then(koshi_pose pose, const koshi_rotation *rotation, const double step[3], int times) {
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
static koshi_pose pose_of_copy(const koshi_moves *moves, int copy) {
    koshi_pose pose = STILL;
    for (int r = 0; r < moves->rotate.count; r++)
        pose = then(pose, &moves->rotate.items[r], STILL.shift, 1);
    pose = then(pose, &(koshi_rotation){0}, moves->translate, 1);
    for (int r = 0; r < moves->repeat.count; r++) {
        const koshi_repetition *repetition = &moves->repeat.items[r];
        pose = then(pose, &repetition->rotate, repetition->step, copy % repetition->count);
        copy /= repetition->count;
    }
    return pose;
}

static koshi_status count_copies(const koshi_model *model, const koshi_moves *moves, int earlier, int *count) {
    *count = 1;
    for (int r = 0; r < moves->repeat.count; r++) {
        const koshi_repetition *repetition = &moves->repeat.items[r];
        if (!koshi_given(&repetition->origin, "step") && !koshi_given(&repetition->origin, "rotate"))
            return koshi_refuse(model->scope.arena->diag, repetition->origin.node->where,
                                "these copies would all lie in one place; give 'step' or 'rotate'");
        if ((double)*count * repetition->count + earlier > KOSHI_MAX_RECORDS)
            return koshi_refuse(model->scope.arena->diag, repetition->origin.node->where,
                                "the copies come to over %d; use fewer, or 'boundary: periodic'", KOSHI_MAX_RECORDS);
        *count *= repetition->count;
    }
    return KOSHI_OK;
}

static bool stays(const koshi_origin *origin) {
    return !koshi_given(origin, "rotate") && !koshi_given(origin, "translate") && !koshi_given(origin, "repeat");
}

static int image_of(const koshi_pose *pose, int axis) {
    return koshi_axis_along((double[]){pose->turn[0][axis], pose->turn[1][axis], pose->turn[2][axis]});
}

static bool keeps_axes(const koshi_pose *pose) {
    return image_of(pose, 0) >= 0 && image_of(pose, 1) >= 0;
}

static koshi_status move_prism(koshi_arena *arena, const koshi_pose *pose, koshi_shape *shape) {
    const koshi_shape old = *shape;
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
static koshi_status recast_box(koshi_arena *arena, const koshi_pose *pose, koshi_shape *shape) {
    int flat_axes = 0;
    for (int a = 0; a < 3; a++) {
        const bool flat = shape->span[a][0] == shape->span[a][1];
        shape->axis = flat || (!flat_axes && image_of(pose, a) >= 0) ? a : shape->axis;
        flat_axes += flat;
        shape->from[a] = shape->span[a][0];
        shape->to[a] = shape->span[a][1];
    }
    shape->shape = flat_axes > 1 ? KOSHI_SHAPE_WIRE : KOSHI_SHAPE_PRISM;
    memcpy(shape->along, shape->span[shape->axis], sizeof shape->along);
    shape->corner_count = 4;
    KOSHI_NEW(arena, shape->corners, 4);
    for (int c = 0; c < 4; c++) {
        shape->corners[c][0] = shape->span[koshi_other_axis(shape->axis, 0)][c == 1 || c == 2];
        shape->corners[c][1] = shape->span[koshi_other_axis(shape->axis, 1)][c >= 2];
    }
    return KOSHI_OK;
}

static bool is_round(const koshi_shape *rod) {
    return rod->shape != KOSHI_SHAPE_PYRAMID && rod->radius[0] == rod->radius[1] &&
           rod->end_radius[0] == rod->end_radius[1];
}

static bool has_length(const koshi_shape *rod) {
    return rod->from[0] != rod->to[0] || rod->from[1] != rod->to[1] || rod->from[2] != rod->to[2];
}

/* Pairs across a rod go in x, y, z order, which a turn may reverse. */
static void turn_section(const koshi_pose *pose, koshi_shape *rod) {
    const int along =
        koshi_axis_along((double[]){rod->to[0] - rod->from[0], rod->to[1] - rod->from[1], rod->to[2] - rod->from[2]});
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

static koshi_status apply_pose(koshi_arena *arena, const koshi_pose *pose, koshi_shape *shape) {
    if (shape->shape == KOSHI_SHAPE_BOX && !keeps_axes(pose))
        KOSHI_TRY(recast_box(arena, pose, shape));
    if (shape->shape == KOSHI_SHAPE_PRISM && image_of(pose, shape->axis) >= 0)
        return move_prism(arena, pose, shape);
    const bool rod = shape->shape >= KOSHI_SHAPE_CYLINDER && shape->shape <= KOSHI_SHAPE_PYRAMID;
    const bool any_way = shape->shape == KOSHI_SHAPE_WIRE || shape->shape == KOSHI_SHAPE_SPHERE ||
                         (rod && is_round(shape) && (has_length(shape) || image_of(pose, shape->axis) >= 0));
    if (koshi_is_imported(shape) || !(any_way || keeps_axes(pose))) {
        koshi_pose *kept;
        KOSHI_NEW(arena, kept, 1);
        *kept = *pose;
        shape->pose = kept;
        return KOSHI_OK;
    }
    if (rod)
        turn_section(pose, shape);
    const koshi_shape old = *shape;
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

koshi_status koshi_count_shapes(const koshi_model *model, int *total) {
    double corners = 0;
    *total = 0;
    for (int s = 0, copies; s < model->geometry.count; s++, *total += copies) {
        const koshi_shape *shape = &model->geometry.items[s];
        KOSHI_TRY(count_copies(model, &shape->moves, *total + (model->geometry.count - 1 - s), &copies));
        corners += shape->points ? (double)copies * shape->points->count : 0;
        for (int h = 0; shape->holes && shape->holes->kind == KOSHI_NODE_LIST && h < shape->holes->count; h++)
            corners += (double)copies * shape->holes->entries[h].value->count;
        if (corners > MOST_CORNERS)
            return koshi_refuse(model->scope.arena->diag, koshi_where(shape->origin.node, "points"),
                                "the prisms and their copies have over %d corners; use fewer", MOST_CORNERS);
    }
    return KOSHI_OK;
}

koshi_status koshi_move_shape(koshi_model *model, const koshi_shape *shape) {
    int count;
    KOSHI_TRY(count_copies(model, &shape->moves, model->geometry.count, &count));
    for (int copy = 0; copy < count; copy++) {
        koshi_shape moved = *shape;
        if (!stays(&shape->origin) || koshi_is_imported(shape)) {
            const koshi_pose pose = pose_of_copy(&shape->moves, copy);
            KOSHI_TRY(apply_pose(model->scope.arena, &pose, &moved));
        }
        KOSHI_APPEND(model->scope.arena, model->geometry.items, model->geometry.count, moved);
    }
    return KOSHI_OK;
}

static koshi_status move_one(const koshi_model *model, const koshi_pose *pose, koshi_lumped *item) {
    const bool single = koshi_given(&item->origin, "at"), travels = koshi_given(&item->origin, "travel");
    const int axis = image_of(pose, item->axis), along = image_of(pose, item->travel / 2);
    if ((single && axis < 0) || (travels && along < 0))
        return koshi_refuse(model->scope.arena->diag, item->origin.node->where,
                            "once turned, this no longer runs along x, y or z; turn it by right angles%s",
                            single ? ", or give 'from' and 'to'" : "");
    carry(pose, item->at);
    carry(pose, item->from);
    carry(pose, item->to);
    koshi_pose turn = *pose;
    memset(turn.shift, 0, sizeof turn.shift);
    carry(&turn, item->across);
    for (int a = 0; a < 3; a++) {
        item->own_axes[a][a] = 1;
        carry(&turn, item->own_axes[a]);
    }
    if (single) {
        item->reversed = pose->turn[axis][item->axis] < 0;
        item->axis = axis;
    }
    if (travels)
        item->travel = 2 * along + (item->travel % 2 != (pose->turn[along][item->travel / 2] < 0));
    return KOSHI_OK;
}

koshi_status koshi_move_lumped(koshi_model *model, koshi_lumped **items, int *count) {
    int total = 0;
    for (int n = 0, copies; n < *count; n++, total += copies)
        KOSHI_TRY(count_copies(model, &(*items)[n].moves, total + (*count - 1 - n), &copies));
    koshi_lumped *all = NULL;
    total = 0;
    for (int n = 0, copies; n < *count; n++) {
        const koshi_lumped *item = &(*items)[n];
        KOSHI_TRY(count_copies(model, &item->moves, total, &copies));
        for (int copy = 0; copy < copies; copy++) {
            koshi_lumped moved = *item;
            const koshi_pose pose = pose_of_copy(&item->moves, copy);
            KOSHI_TRY(move_one(model, &pose, &moved));
            if (copies > 1 && item->name)
                KOSHI_NEED(moved.name = koshi_format(model->scope.arena, "%s %d", item->name, copy + 1));
            KOSHI_APPEND(model->scope.arena, all, total, moved);
        }
    }
    *items = all;
    *count = total;
    return KOSHI_OK;
}
