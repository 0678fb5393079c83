/* Where the shapes' files are. Declared in body.h. */
#include "parser/fdtd/body.h"

#include "common/files.h"

#include <string.h>

koshi_status koshi_attach(koshi_model *model, const koshi_shape *shape, koshi_attachment **out) {
    koshi_arena *arena = model->scope.arena;
    const char *ending = shape->shape == KOSHI_SHAPE_STL ? ".stl" : ".npy";
    for (int n = 0; n < model->attachments.count; n++) {
        *out = &model->attachments.items[n];
        if (strcmp((*out)->given, shape->file) == 0 && koshi_ends_with((*out)->copy, ending))
            return KOSHI_OK;
    }
    koshi_attachment file = {shape->file};
    const char *input = shape->origin.node->where.file ? shape->origin.node->where.file : "";
    KOSHI_NEED(file.copy = koshi_format(arena, "input_%d%s", model->attachments.count + 1, ending));
    KOSHI_NEED(file.path = koshi_path_beside(arena, input, shape->file));
    /* The models in a result folder can be solved again where it lies. */
    const bool is_stored =
        strcmp(koshi_base_name(input), "input.yaml") == 0 || strcmp(koshi_base_name(input), "best.yaml") == 0;
    const char *copy = model->variation.folder ? koshi_format(arena, "%s/%s", model->variation.folder, file.copy)
                                               : koshi_path_beside(arena, input, file.copy);
    KOSHI_NEED(copy);
    if (koshi_inspect_path(copy) == KOSHI_PATH_FILE &&
        (model->variation.folder || (is_stored && koshi_inspect_path(file.path) == KOSHI_PATH_ABSENT)))
        file.path = copy;
    KOSHI_APPEND(arena, model->attachments.items, model->attachments.count, file);
    *out = &model->attachments.items[model->attachments.count - 1];
    return KOSHI_OK;
}
