#include "solver/release1/voxels.h"

#include "kernels/fdtd/plan.h"
#include "parser/text/npy_reader.h"
#include "solver/release1/materials.h"
#include "solver/release1/moves.h"

typedef struct {
    const uint8_t *numbers; /* [x][y][z] */
    int size[3];
    bool present[256];
} voxel_array;

typedef struct {
    r1_body body; /* its detail is the size of a voxel */
    const voxel_array *array;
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

static r1_relation voxels_relate(const r1_body *body, const double low[3], const double high[3]) {
    const voxel_body *v = (const voxel_body *)body;
    int first[3], end[3];
    bool seen[2] = {!voxels_in(v, low, high, first, end), false};
    KOSHI_FOR_BOX (at, first, end) {
        seen[v->array->numbers[((size_t)at[0] * v->array->size[1] + at[1]) * v->array->size[2] + at[2]] == v->number] =
            true;
        if (seen[0] && seen[1])
            return R1_CUT;
    }
    return seen[1] ? R1_INSIDE : R1_OUTSIDE;
}

static bool voxels_contain(const r1_body *body, const double point[3], double slack) {
    const double reach = fabs(slack);
    const r1_relation relation = voxels_relate(body, (double[]){point[0] - reach, point[1] - reach, point[2] - reach},
                                               (double[]){point[0] + reach, point[1] + reach, point[2] + reach});
    return relation == R1_CUT ? slack > 0 : relation == R1_INSIDE;
}

/* Every plane between voxels counts as a face, while there are few in the box. */
static bool voxels_faces(const r1_body *body, const double low[3], const double high[3], r1_face_visitor *visit,
                         void *context) {
    enum { MOST_ACROSS = 6 };
    int first[3], end[3];
    voxels_in((const voxel_body *)body, low, high, first, end);
    for (int a = 0; a < 3; a++)
        if (end[a] - first[a] > MOST_ACROSS)
            return false;
    for (int a = 0; a < 3; a++)
        for (int plane = first[a]; plane <= end[a]; plane++) {
            r1_face face = {
                a, {body->low[0], body->low[1], body->low[2]}, {body->high[0], body->high[1], body->high[2]}};
            face.low[a] = face.high[a] = body->low[a] + plane * body->detail[a];
            visit(context, &face);
        }
    return true;
}

static koshi_status read_array(koshi_arena *arena, const char *path, const voxel_array **out) {
    koshi_array given;
    voxel_array *array;
    uint8_t *numbers;
    KOSHI_TRY(koshi_read_npy_volume(arena, path, KOSHI_NOWHERE, &given));
    const int64_t count = given.rows * given.columns * given.layers;
    KOSHI_NEW(arena, array, 1);
    KOSHI_NEW(arena, numbers, count);
    *array = (voxel_array){numbers, {(int)given.rows, (int)given.columns, (int)given.layers}};
    for (int64_t n = 0; n < count; n++) {
        numbers[n] = (uint8_t)(int)given.values[n];
        array->present[numbers[n]] = true;
    }
    koshi_free(arena, given.values);
    *out = array;
    return KOSHI_OK;
}

static koshi_status add_number(r1_model *model, r1_shape shape, const voxel_array *array, int number) {
    const koshi_node *entry = shape.materials->entries[number].value;
    KOSHI_TRY(koshi_read_value(&model->scope, &(koshi_key){"materials", KOSHI_KEY_TEXT}, entry, &shape.material));
    if (koshi_same_word(shape.material, "none"))
        return KOSHI_OK;
    KOSHI_TRY(r1_assign_material(model, shape.material, &shape));
    if (number > UINT8_MAX || !array->present[number])
        return KOSHI_OK;
    voxel_body *v;
    KOSHI_NEW(model->scope.arena, v, 1);
    *v = (voxel_body){{.contains = voxels_contain, .relate = voxels_relate, .faces = voxels_faces}, array, number};
    for (int a = 0; a < 3; a++) {
        v->body.low[a] = shape.span[a][0];
        v->body.high[a] = shape.span[a][1];
        v->body.detail[a] = (shape.span[a][1] - shape.span[a][0]) / array->size[a];
    }
    shape.body = &v->body;
    return r1_move_shape(model, &shape);
}

koshi_status r1_add_voxels(r1_model *model, const r1_shape *shape) {
    const char *path = r1_file_of(model, shape);
    const voxel_array *array = NULL;
    KOSHI_TRY(path ? read_array(model->scope.arena, path, &array) : KOSHI_EINPUT);
    for (int number = 0; number < shape->materials->count; number++)
        KOSHI_TRY(add_number(model, *shape, array, number));
    return KOSHI_OK;
}
