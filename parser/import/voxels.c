#include "parser/import/voxels.h"

#include "common/numbers.h"
#include "parser/fdtd/attachments.h"
#include "parser/fdtd/materials.h"
#include "parser/fdtd/moves.h"
#include "parser/text/npy_reader.h"

static koshi_status read_array(koshi_arena *arena, koshi_attachment *file, koshi_position where) {
    koshi_array given;
    koshi_voxels *array;
    uint8_t *numbers;
    KOSHI_TRY(koshi_read_npy_volume(arena, file->path, where, &given));
    const int64_t count = given.rows * given.columns * given.layers;
    KOSHI_NEW(arena, array, 1);
    KOSHI_NEW(arena, numbers, count);
    *array = (koshi_voxels){numbers, {(int)given.rows, (int)given.columns, (int)given.layers}};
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

static koshi_status add_number(koshi_model *model, koshi_shape shape, const koshi_voxels *array, int number) {
    const koshi_node *entry = shape.materials->entries[number].value;
    KOSHI_TRY(koshi_read_value(&model->scope, &(koshi_key){"materials", KOSHI_KEY_TEXT}, entry, &shape.material));
    if (koshi_same_word(shape.material, "none"))
        return KOSHI_OK;
    KOSHI_TRY(koshi_assign_material(model, shape.material, entry->where, &shape));
    if (number > array->largest || !array->present[number])
        return KOSHI_OK;
    shape.voxels = array;
    shape.voxel_number = number;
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
    const koshi_voxels *array = file->contents;
    if (array->largest >= shape->materials->count)
        return koshi_refuse(arena->diag, shape->materials->where,
                            "the array holds the number %d, but 'materials' names only %d, counting from 0; add more",
                            array->largest, shape->materials->count);
    for (int number = 0; number < shape->materials->count; number++)
        KOSHI_TRY(add_number(model, *shape, array, number));
    return KOSHI_OK;
}
