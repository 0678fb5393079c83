#include "datalib/tree.h"

#include "common/files.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static koshi_place place_of(const koshi_key *key) {
    if (key->type == KOSHI_KEY_RECORDS || key->type == KOSHI_KEY_NAMED)
        return (koshi_place){key->type == KOSHI_KEY_NAMED ? KOSHI_AT_NAMED : KOSHI_AT_RECORDS, key->table};
    if (koshi_key_holds_record(key))
        return (koshi_place){KOSHI_AT_RECORD, key->table};
    if (koshi_key_names_files(key))
        return (koshi_place){key->type == KOSHI_KEY_TEXT ? KOSHI_AT_FILE : KOSHI_AT_FILES, .is_file = key->is_file};
    return (koshi_place){KOSHI_AT_VALUE};
}

koshi_place koshi_place_within(koshi_place place, const char *key) {
    if (place.form == KOSHI_AT_RECORDS || place.form == KOSHI_AT_NAMED)
        return (koshi_place){KOSHI_AT_RECORD, place.table};
    for (size_t k = 0; key && place.table && k < place.table->key_count; k++)
        if (strcmp(place.table->keys[k].name, key) == 0)
            return place_of(&place.table->keys[k]);
    return (koshi_place){place.form == KOSHI_AT_FILES ? KOSHI_AT_FILE : KOSHI_AT_VALUE, .is_file = place.is_file};
}

static koshi_status make_node(koshi_arena *home, koshi_node_kind kind, const char *text, koshi_node **out) {
    const size_t size = text ? strlen(text) + 1 : 0;
    koshi_item *item = koshi_allocate(home, 1, sizeof *item + size);
    KOSHI_NEED(item);
    item->node = (koshi_node){.kind = kind, .text = text ? memcpy(item->text, text, size) : NULL};
    *out = &item->node;
    return KOSHI_OK;
}

void koshi_free_tree(koshi_arena *home, const koshi_node *node) {
    if (!node)
        return;
    for (int e = 0; e < node->count; e++) {
        koshi_free(home, (void *)node->entries[e].key);
        koshi_free_tree(home, node->entries[e].value);
    }
    koshi_free(home, node->entries);
    koshi_free(home, koshi_item_of(node)->array);
    koshi_free(home, (void *)node);
}

koshi_status koshi_graft(koshi_arena *home, koshi_node *parent, const char *key, koshi_node *value) {
    koshi_entry *entries = koshi_reserve(home, parent->entries, (size_t)parent->count + 1, sizeof *entries);
    const char *copy = entries && key ? koshi_copy_text(home, key, strlen(key)) : NULL;
    parent->entries = entries ? entries : parent->entries;
    if (!entries || (key && !copy)) {
        koshi_free_tree(home, value);
        return KOSHI_ENOMEM;
    }
    entries[parent->count++] = (koshi_entry){.key = copy, .value = value};
    return KOSHI_OK;
}

size_t koshi_element_size(const char *type) {
    static const char *const types[] = {"f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "c8"};
    for (size_t t = 0; type && t < KOSHI_COUNT(types); t++)
        if (strcmp(types[t], type) == 0)
            return (size_t)(type[1] - '0');
    return 0;
}

static size_t array_bytes(const koshi_ndarray *array, int first_axis) {
    size_t bytes = koshi_element_size(array->type);
    for (int axis = first_axis; axis < array->rank; axis++)
        bytes *= array->shape[axis];
    return bytes;
}

static koshi_status keep_array(koshi_arena *home, const koshi_ndarray *given, koshi_node *node) {
    struct {
        koshi_ndarray array;
        char type[8];
        double data[];
    } *kept = koshi_allocate(home, 1, sizeof *kept + array_bytes(given, 0));
    KOSHI_NEED(kept);
    kept->array = *given;
    kept->array.type = memcpy(kept->type, given->type, strlen(given->type));
    kept->array.data = memcpy(kept->data, given->data, array_bytes(given, 0));
    koshi_item_of(node)->array = &kept->array;
    return KOSHI_OK;
}

static koshi_label element_text(const char *type, const char *bytes, bool *finite) {
    union {
        double f8;
        float f4;
        uint64_t bits;
    } element = {.bits = 0};
    const size_t size = koshi_element_size(type), unused = 64 - 8 * size;
    koshi_label label;
    memcpy(&element, bytes, size);
    *finite = type[0] != 'f' || isfinite(size == 8 ? element.f8 : element.f4);
    if (type[0] == 'f')
        return koshi_shortest_number(size == 8 ? element.f8 : element.f4);
    if (type[0] == 'i' && unused < 64)
        snprintf(label.text, sizeof label.text, "%" PRId64, (int64_t)(element.bits << unused) >> unused);
    else
        snprintf(label.text, sizeof label.text, "%" PRIu64, element.bits);
    return label;
}

/* The functions that build a tree leave a part of one in *out when they fail. */
static koshi_status list_array(const koshi_adopter *adopter, const koshi_ndarray *array, int axis, const char *bytes,
                               koshi_node **out) {
    if (axis == array->rank) {
        bool finite;
        const koshi_label number = element_text(array->type, bytes, &finite);
        return finite ? make_node(adopter->home, KOSHI_NODE_SCALAR, number.text, out)
                      : koshi_refuse(adopter->scratch->diag, KOSHI_NOWHERE, "the array holds %s; give finite numbers",
                                     number.text);
    }
    KOSHI_TRY(make_node(adopter->home, KOSHI_NODE_LIST, NULL, out));
    for (size_t index = 0; index < array->shape[axis]; index++) {
        koshi_node *part = NULL;
        const koshi_status status = list_array(adopter, array, axis + 1, bytes, &part);
        if (part)
            KOSHI_TRY(koshi_graft(adopter->home, *out, NULL, part));
        KOSHI_TRY(status);
        bytes += array_bytes(array, axis + 1);
    }
    return KOSHI_OK;
}

static bool is_absolute(const char *path) {
    return path[0] == '/' || (path[0] && path[1] == ':' && (path[2] == '/' || path[2] == '\\'));
}

const char *koshi_anchor_path(koshi_arena *arena, const char *path) {
    char absolute[KOSHI_PATH_SIZE];
    const char *name = koshi_base_name(path), *folder = koshi_path_beside(arena, path, ".");
    if (folder && koshi_absolute_path(folder, absolute))
        return koshi_format(arena, "%s/%s", strcmp(absolute, "/") == 0 ? "" : absolute, name);
    if (folder && !is_absolute(path) && koshi_absolute_path(".", absolute))
        return koshi_format(arena, "%s/%s", absolute, path);
    return folder ? path : NULL;
}

static koshi_status adopt_scalar(const koshi_adopter *adopter, koshi_place place, const char *text, koshi_node **out) {
    const long index = text[0] == KOSHI_ARRAY_MARK ? strtol(text + 1, NULL, 10) : -1;
    const koshi_ndarray *array = index >= 0 && index < adopter->array_count ? &adopter->arrays[index] : NULL;
    if (place.form != KOSHI_AT_FILE || !text[0] || (place.is_file && !place.is_file(text)))
        return array ? list_array(adopter, array, 0, array->data, out)
                     : make_node(adopter->home, KOSHI_NODE_SCALAR, text, out);
    if (!array && !is_absolute(text)) {
        KOSHI_NEED(text = koshi_path_beside(adopter->scratch, adopter->source, text));
        KOSHI_NEED(text = koshi_anchor_path(adopter->scratch, text));
    }
    KOSHI_TRY(make_node(adopter->home, KOSHI_NODE_SCALAR, array ? "" : text, out));
    koshi_item_of(*out)->names_file = true;
    return array ? keep_array(adopter->home, array, *out) : KOSHI_OK;
}

static koshi_status adopt(const koshi_adopter *adopter, koshi_place place, const koshi_node *node, koshi_node **out) {
    const bool blank = node->kind == KOSHI_NODE_SCALAR && !node->text[0];
    koshi_entry only = {NULL, node->where, node};
    koshi_node written_out = {.kind = KOSHI_NODE_MAP, .where = node->where, .entries = &only, .count = !blank};
    if (place.form == KOSHI_AT_RECORDS && node->kind != KOSHI_NODE_LIST) {
        written_out.kind = KOSHI_NODE_LIST;
        node = &written_out;
    } else if (place.table && node->kind != KOSHI_NODE_MAP &&
               (blank || (place.form == KOSHI_AT_RECORD && place.table->shorthand))) {
        only.key = place.table->shorthand;
        node = &written_out;
    }
    if (place.form == KOSHI_AT_RECORD)
        KOSHI_TRY(koshi_check_spelling(adopter->scratch, place.table, node));
    if (node->kind == KOSHI_NODE_SCALAR)
        return adopt_scalar(adopter, place, node->text, out);
    KOSHI_TRY(make_node(adopter->home, node->kind, NULL, out));
    KOSHI_NEW(adopter->home, (*out)->entries, node->count);
    for (const koshi_entry *entry = node->entries; entry && entry < node->entries + node->count; entry++) {
        koshi_node *value;
        KOSHI_TRY(koshi_adopt(adopter, koshi_place_within(place, entry->key), entry->value, &value));
        KOSHI_TRY(koshi_graft(adopter->home, *out, entry->key, value));
    }
    return KOSHI_OK;
}

koshi_status koshi_adopt(const koshi_adopter *adopter, koshi_place place, const koshi_node *node, koshi_node **out) {
    *out = NULL;
    const koshi_status status = adopt(adopter, place, node, out);
    if (status != KOSHI_OK)
        koshi_free_tree(adopter->home, *out);
    return status;
}

koshi_status koshi_copy_tree(koshi_arena *home, const koshi_node *node, koshi_node **out) {
    const koshi_item *item = koshi_item_of(node);
    KOSHI_TRY(make_node(home, node->kind, node->text, out));
    koshi_item_of(*out)->names_file = item->names_file;
    if (node->count)
        KOSHI_NEW(home, (*out)->entries, node->count);
    for (int e = 0; e < node->count; e++) {
        koshi_node *value;
        KOSHI_TRY(koshi_copy_tree(home, node->entries[e].value, &value));
        KOSHI_TRY(koshi_graft(home, *out, node->entries[e].key, value));
    }
    return item->array ? keep_array(home, item->array, *out) : KOSHI_OK;
}
