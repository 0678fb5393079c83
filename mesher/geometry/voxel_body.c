#include "mesher/geometry/voxel_body.h"

#include "kernels/fdtd/plan.h"

#include <math.h>

typedef struct {
    koshi_body body;
    const koshi_voxels *array;
    int number;
} voxel_body;

/* The voxels that a box meets, from `first` up to but not including `end`. False if it also reaches outside. */
static bool voxels_in(const voxel_body *v, const double low[3], const double high[3], int first[3], int end[3]) {
    bool within = true;
    for (int a = 0; a < 3; a++) {
        const double size = v->array->size[a], from = floor((low[a] - v->body.low[a]) / v->body.detail[a]),
                     to = floor((high[a] - v->body.low[a]) / v->body.detail[a]) + 1;
        within = within && from >= 0 && to <= size;
        first[a] = (int)(from < 0 ? 0 : from > size ? size : from);
        end[a] = (int)(to < 0 ? 0 : to > size ? size : to);
    }
    return within;
}

static koshi_relation voxels_relate(const koshi_body *body, const double low[3], const double high[3]) {
    const voxel_body *v = (const voxel_body *)body;
    int first[3], end[3];
    bool seen[2] = {!voxels_in(v, low, high, first, end), false};
    KOSHI_FOR_BOX (at, first, end) {
        seen[v->array->numbers[((size_t)at[0] * v->array->size[1] + at[1]) * v->array->size[2] + at[2]] == v->number] =
            true;
        if (seen[0] && seen[1])
            return KOSHI_CUT;
    }
    return seen[1] ? KOSHI_INSIDE : KOSHI_OUTSIDE;
}

static bool voxels_contain(const koshi_body *body, const double point[3], double slack) {
    const double reach = fabs(slack);
    const koshi_relation relation =
        voxels_relate(body, (double[]){point[0] - reach, point[1] - reach, point[2] - reach},
                      (double[]){point[0] + reach, point[1] + reach, point[2] + reach});
    return relation == KOSHI_CUT ? slack > 0 : relation == KOSHI_INSIDE;
}

/* Every plane between voxels counts as a face, while there are few in the box. */
static bool voxels_faces(const koshi_body *body, const double low[3], const double high[3], koshi_face_visitor *visit,
                         void *context) {
    enum { MOST_ACROSS = 6 };
    int first[3], end[3];
    voxels_in((const voxel_body *)body, low, high, first, end);
    for (int a = 0; a < 3; a++)
        if (end[a] - first[a] > MOST_ACROSS)
            return false;
    for (int a = 0; a < 3; a++)
        for (int plane = first[a]; plane <= end[a]; plane++) {
            koshi_face face = {
                a, {body->low[0], body->low[1], body->low[2]}, {body->high[0], body->high[1], body->high[2]}};
            face.low[a] = face.high[a] = body->low[a] + plane * body->detail[a];
            visit(context, &face);
        }
    return true;
}

static void voxels_cross(const koshi_body *body, const koshi_segment *line, double slack, koshi_crossing_visitor *visit,
                         void *context) {
    const koshi_bounds box = koshi_bounds_of_segment(line, slack);
    int first[3], end[3];
    voxels_in((const voxel_body *)body, box.low, box.high, first, end);
    for (int a = 0; a < 3; a++)
        for (int plane = first[a]; plane <= end[a] && fabs(line->run[a]) > slack; plane++)
            visit(context, (body->low[a] + plane * body->detail[a] - line->from[a]) / line->run[a],
                  (double[]){a == 0, a == 1, a == 2});
}

koshi_status koshi_make_voxel_body(koshi_arena *arena, const koshi_shape *shape, const koshi_body **out) {
    voxel_body *v;
    KOSHI_NEW(arena, v, 1);
    *v = (voxel_body){
        {.contains = voxels_contain, .relate = voxels_relate, .faces = voxels_faces, .cross = voxels_cross},
        shape->voxels,
        shape->voxel_number};
    for (int a = 0; a < 3; a++) {
        v->body.low[a] = shape->span[a][0];
        v->body.high[a] = shape->span[a][1];
        v->body.detail[a] = (shape->span[a][1] - shape->span[a][0]) / v->array->size[a];
    }
    *out = &v->body;
    return KOSHI_OK;
}
