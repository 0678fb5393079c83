#include "datalib/render.h"

#include "parser/load.h"
#include "postproc/files/npy.h"
#include "solver/export/ofd_writer.h"

#include <stdlib.h>
#include <string.h>

static koshi_status name_file(const koshi_item *item, const char *file, koshi_rendering *out, const char **name) {
    const char *base = koshi_base_name(file), *point = strrchr(base, '.');
    const size_t folder = (size_t)(base - file), stem = point ? (size_t)(point - base) : strlen(base);
    if (!item->array) {
        *name = item->text + (strncmp(item->text, file, folder) == 0 ? folder : 0);
        return KOSHI_OK;
    }
    KOSHI_NEED(*name = koshi_format(out->yaml.arena, "%.*s-%d.npy", (int)stem, base, out->arrays.count + 1));
    KOSHI_APPEND(out->yaml.arena, out->arrays.items, out->arrays.count, (koshi_array_file){*name, item->array});
    return KOSHI_OK;
}

/* Copies only the nodes on the way to a file's name. */
static koshi_status name_files(const koshi_node **node, const char *file, koshi_rendering *out) {
    const koshi_node *given = *node;
    koshi_node *copy = NULL;
    if (koshi_item_of(given)->names_file) {
        KOSHI_NEW(out->yaml.arena, copy, 1);
        KOSHI_TRY(name_file(koshi_item_of(given), file, out, &copy->text));
    }
    for (int e = 0; e < given->count; e++) {
        const koshi_node *value = given->entries[e].value;
        KOSHI_TRY(name_files(&value, file, out));
        if (value == given->entries[e].value)
            continue;
        if (!copy || !copy->entries) {
            KOSHI_NEW(out->yaml.arena, copy, 1);
            *copy = *given;
            KOSHI_NEW(out->yaml.arena, copy->entries, given->count);
            memcpy(copy->entries, given->entries, (size_t)given->count * sizeof *copy->entries);
        }
        copy->entries[e].value = value;
    }
    *node = copy ? copy : given;
    return KOSHI_OK;
}

koshi_status koshi_render(koshi_arena *arena, const koshi_document *document, const char *file, koshi_rendering *out) {
    const koshi_node *root = document->root;
    *out = (koshi_rendering){.yaml.arena = arena};
    KOSHI_TRY(name_files(&root, file, out));
    koshi_write_yaml(&out->yaml, root);
    return koshi_text_status(&out->yaml);
}

koshi_status koshi_write_arrays(const koshi_rendering *rendering, koshi_folder *folder) {
    for (int a = 0; a < rendering->arrays.count; a++) {
        const koshi_array_file *named = &rendering->arrays.items[a];
        const koshi_ndarray *array = named->array;
        const char type[] = {array->type[1] == '1' ? '|' : '<', array->type[0], array->type[1], '\0'};
        KOSHI_TRY(koshi_write_npy(folder, named->name, type, array->rank, array->shape, array->data));
    }
    return KOSHI_OK;
}

static void quote_line(const koshi_rendering *rendering, char message[KOSHI_MESSAGE_SIZE]) {
    enum { LONGEST = 200 };
    static const char prefix[] = KOSHI_DOCUMENT_NAME ":";
    if (!rendering->yaml.data || strncmp(message, prefix, strlen(prefix)) != 0)
        return;
    const char *line = rendering->yaml.data;
    long number = strtol(message + strlen(prefix), NULL, 10);
    if (number <= 1)
        return;
    while (line && --number > 0)
        line = strchr(line + 1, '\n');
    if (!line)
        return;
    line += strspn(line, "\n -");
    const size_t whole = strcspn(line, "\n"), used = strlen(message);
    size_t length = whole < LONGEST ? whole : LONGEST;
    while ((line[length] & 0xc0) == 0x80)
        length--;
    snprintf(message + used, KOSHI_MESSAGE_SIZE - used, "\n    %.*s%s", (int)length, line,
             length < whole ? " ..." : "");
}

koshi_status koshi_end_call_on(koshi_call *call, const koshi_rendering *rendering, koshi_status status,
                               koshi_error *error) {
    if (status != KOSHI_OK)
        quote_line(rendering, call->diag.error);
    return koshi_end_call(call, status, error);
}

static koshi_status translate_to_ofd(koshi_arena *arena, const koshi_text *yaml, koshi_text *out) {
    koshi_input input;
    KOSHI_TRY(koshi_parse_input(arena, KOSHI_DOCUMENT_NAME, yaml->data, yaml->length, &input));
    return koshi_write_ofd(arena, &input, out);
}

static koshi_status write_files(koshi_call *call, const koshi_document *document, const char *file,
                                koshi_rendering *rendering) {
    KOSHI_TRY(koshi_use_document(call, document));
    if (!file || !*koshi_base_name(file))
        return koshi_refuse(&call->diag, KOSHI_NOWHERE, "the file to write has no name; give one such as model.yaml");
    const char *absolute = koshi_anchor_path(&call->arena, file);
    KOSHI_NEED(absolute);
    const bool is_ofd = koshi_ends_with(file, ".ofd");
    KOSHI_TRY(koshi_render(&call->arena, document, is_ofd ? KOSHI_DOCUMENT_NAME : absolute, rendering));
    koshi_folder folder = {.arena = &call->arena};
    KOSHI_NEED(folder.path =
                   koshi_copy_text(&call->arena, absolute, (size_t)(koshi_base_name(absolute) - absolute - 1)));
    koshi_text text = rendering->yaml;
    KOSHI_TRY(is_ofd ? translate_to_ofd(&call->arena, &rendering->yaml, &text)
                     : koshi_write_arrays(rendering, &folder));
    return koshi_folder_write(&folder, koshi_base_name(file), &text);
}

koshi_status koshi_document_write(const koshi_document *document, const char *file, koshi_error *error) {
    koshi_call call;
    koshi_rendering rendering = {0};
    koshi_begin_call(&call);
    const koshi_status status = write_files(&call, document, file, &rendering);
    return koshi_end_call_on(&call, &rendering, status, error);
}

koshi_status koshi_document_text(const koshi_document *document, char *buffer, size_t size, size_t *length,
                                 koshi_error *error) {
    koshi_call call;
    koshi_rendering rendering = {0};
    koshi_begin_call(&call);
    koshi_status status = koshi_use_document(&call, document);
    if (status == KOSHI_OK)
        status = koshi_render(&call.arena, document, KOSHI_DOCUMENT_NAME, &rendering);
    if (buffer)
        snprintf(buffer, size, "%s", status == KOSHI_OK ? rendering.yaml.data : "");
    if (length)
        *length = status == KOSHI_OK ? rendering.yaml.length : 0;
    return koshi_end_call(&call, status, error);
}
