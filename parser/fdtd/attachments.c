#include "parser/fdtd/attachments.h"

#include "common/files.h"

#include <string.h>

#define COPY_NAME "input_%d%s"

/* By the kind of shape, from KOSHI_SHAPE_STL on. */
static const char *const endings[] = {".stl", ".npy", ".dxf", ".step"};

/* The models in a result folder can be solved again where it lies. */
static bool is_stored(const char *input) {
    return strcmp(koshi_base_name(input), "input.yaml") == 0 || strcmp(koshi_base_name(input), "best.yaml") == 0;
}

const char *koshi_locate_attachment(koshi_arena *arena, const char *input, const char *given, int number) {
    const char *path = koshi_path_beside(arena, input, given);
    if (!path || !is_stored(input) || koshi_inspect_path(path) != KOSHI_PATH_ABSENT)
        return path;
    for (size_t e = 0; e < KOSHI_COUNT(endings); e++) {
        const char *name = koshi_format(arena, COPY_NAME, number, endings[e]);
        const char *copy = name ? koshi_path_beside(arena, input, name) : NULL;
        if (!copy || koshi_inspect_path(copy) == KOSHI_PATH_FILE)
            return copy;
    }
    return path;
}

koshi_status koshi_read_file_unit(const koshi_model *model, const koshi_shape *shape, double *size) {
    koshi_unit unit = {KOSHI_LENGTH, *size};
    if (shape->unit && !(koshi_find_unit(shape->unit, strlen(shape->unit), &unit) && unit.dimension == KOSHI_LENGTH))
        return koshi_refuse(model->scope.arena->diag, koshi_where(shape->origin.node, "unit"),
                            "'%.80s' is not a unit of length; use one such as mm, um, mil or in", shape->unit);
    *size = unit.size;
    return KOSHI_OK;
}

koshi_status koshi_attach(koshi_model *model, const koshi_shape *shape, koshi_attachment **out) {
    koshi_arena *arena = model->scope.arena;
    const char *ending = endings[shape->shape - KOSHI_SHAPE_STL];
    for (int n = 0; n < model->attachments.count; n++) {
        *out = &model->attachments.items[n];
        if (strcmp((*out)->given, shape->file) == 0 && koshi_ends_with((*out)->copy, ending))
            return KOSHI_OK;
    }
    koshi_attachment file = {shape->file};
    const char *input = shape->origin.node->where.file ? shape->origin.node->where.file : "";
    KOSHI_NEED(file.copy = koshi_format(arena, COPY_NAME, model->attachments.count + 1, ending));
    KOSHI_NEED(file.path = koshi_locate_attachment(arena, input, shape->file, model->attachments.count + 1));
    if (model->variation.folder) {
        const char *copy = koshi_format(arena, "%s/%s", model->variation.folder, file.copy);
        KOSHI_NEED(copy);
        file.path = koshi_inspect_path(copy) == KOSHI_PATH_FILE ? copy : file.path;
    }
    KOSHI_APPEND(arena, model->attachments.items, model->attachments.count, file);
    *out = &model->attachments.items[model->attachments.count - 1];
    return KOSHI_OK;
}

const char *koshi_locate_copied(const koshi_model *model, const koshi_node *given, const char *copy) {
    koshi_arena *arena = model->scope.arena;
    const char *input = given->where.file ? given->where.file : "";
    const char *path = koshi_path_beside(arena, input, given->text), *stored = path;
    if (path && model->variation.folder)
        stored = koshi_format(arena, "%s/%s", model->variation.folder, copy);
    else if (path && is_stored(input) && koshi_inspect_path(path) == KOSHI_PATH_ABSENT)
        stored = koshi_path_beside(arena, input, copy);
    return !stored || koshi_inspect_path(stored) != KOSHI_PATH_ABSENT ? stored : path;
}

const char *koshi_locate_board(const koshi_model *model, const koshi_node *given) {
    const char *path = koshi_locate_copied(model, given, KOSHI_BOARD_COPY);
    const char *file = path ? koshi_format(model->scope.arena, "%s/%s", path, koshi_base_name(given->text)) : NULL;
    return !file || (koshi_ends_with(path, KOSHI_BOARD_COPY) && koshi_inspect_path(file) == KOSHI_PATH_FILE) ? file
                                                                                                             : path;
}
