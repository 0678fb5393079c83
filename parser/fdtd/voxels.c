/* An array of material numbers, as one body for each number. Declared in body.h. */
#include "parser/fdtd/body.h"

#include "common/numbers.h"
#include "kernels/fdtd/plan.h"
#include "parser/text/npy_reader.h"

#include <math.h>

typedef struct {
    const uint8_t *numbers; /* [x][y][z] */
    int size[3], largest;
    bool present[256];
} voxel_array;

typedef struct {
    koshi_body body; /* its detail is the size of a voxel */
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

const koshi_body *koshi_archive_voxels(koshi_archive *archive, const koshi_body *body, const koshi_body *before) {
    const voxel_array *known = before ? ((const voxel_body *)before)->array : NULL;
    voxel_body *v = koshi_archive_array(archive, body, 1, sizeof *v);
    if (!v)
        return NULL;
    v->body.contains = voxels_contain;
    v->body.relate = voxels_relate;
    v->body.faces = voxels_faces;
    bool is_known = v->array == known;
    KOSHI_ARCHIVE(archive, is_known);
    voxel_array *array = is_known ? NULL : koshi_archive_array(archive, v->array, 1, sizeof *array);
    if (array)
        array->numbers =
            koshi_archive_array(archive, array->numbers, (size_t)array->size[0] * array->size[1] * array->size[2], 1);
    v->array = is_known ? known : array;
    return &v->body;
}

static koshi_status read_array(koshi_arena *arena, koshi_attachment *file, koshi_position where) {
    koshi_array given;
    voxel_array *array;
    uint8_t *numbers;
    KOSHI_TRY(koshi_read_npy_volume(arena, file->path, where, &given));
    const int64_t count = given.rows * given.columns * given.layers;
    KOSHI_NEW(arena, array, 1);
    KOSHI_NEW(arena, numbers, count);
    *array = (voxel_array){numbers, {(int)given.rows, (int)given.columns, (int)given.layers}};
    for (int64_t n = 0; n < count; n++) {
        const double value = given.values[n];
        if (!(value >= 0 && value <= 255 && value == (int)value))
            return koshi_refuse(arena->diag, where, "'%s' holds %g; material numbers are whole, from 0 to 255",
                                file->path, value);
        numbers[n] = (uint8_t)value;
        array->present[numbers[n]] = true;
        array->largest = koshi_max(array->largest, numbers[n]);
    }
    koshi_free(arena, given.values);
    file->contents = array;
    return KOSHI_OK;
}

static koshi_status add_number(koshi_model *model, koshi_shape shape, const voxel_array *array, int number) {
    const koshi_node *entry = shape.materials->entries[number].value;
    KOSHI_TRY(koshi_read_value(&model->scope, &(koshi_key){"materials", KOSHI_KEY_TEXT}, entry, &shape.material));
    if (koshi_same_word(shape.material, "none"))
        return KOSHI_OK;
    KOSHI_TRY(koshi_assign_material(model, shape.material, entry->where, &shape));
    if (number > array->largest || !array->present[number])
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
    return koshi_move_shape(model, &shape);
}

koshi_status koshi_add_voxels(koshi_model *model, const koshi_shape *shape) {
    koshi_arena *arena = model->scope.arena;
    for (int a = 0; a < 3; a++)
        if (!(shape->span[a][0] < shape->span[a][1]))
            return koshi_refuse(arena->diag, koshi_where(shape->origin.node, koshi_axis_names[a]),
                                "voxels fill a box with a volume; write [low, high]");
    if (shape->materials->kind != KOSHI_NODE_LIST)
        return koshi_refuse(arena->diag, shape->materials->where,
                            "'materials' lists what 0, 1, 2 ... stand for; write [none, first, second]");
    koshi_attachment *file;
    KOSHI_TRY(koshi_attach(model, shape, &file));
    if (!file->contents)
        KOSHI_TRY(read_array(arena, file, koshi_where(shape->origin.node, "file")));
    const voxel_array *array = file->contents;
    if (array->largest >= shape->materials->count)
        return koshi_refuse(arena->diag, shape->materials->where,
                            "the array holds the number %d, but 'materials' names only %d, counting from 0; add more",
                            array->largest, shape->materials->count);
    for (int number = 0; number < shape->materials->count; number++)
        KOSHI_TRY(add_number(model, *shape, array, number));
    return KOSHI_OK;
}
