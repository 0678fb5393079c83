/* Changing a document: koshi_set, koshi_add and koshi_remove. */
#include "datalib/path.h"
#include "datalib/template.h"

#include <string.h>

typedef enum { SET, ADD, REMOVE } action;

#define REFUSE(...) koshi_refuse(adopter->scratch->diag, KOSHI_NOWHERE, __VA_ARGS__)

static koshi_status wrap(koshi_arena *arena, const char *key, const koshi_node **value) {
    koshi_node *parent;
    KOSHI_NEW(arena, parent, 1);
    parent->kind = key ? KOSHI_NODE_MAP : KOSHI_NODE_LIST;
    if (key)
        KOSHI_NEED(key = koshi_copy_text(arena, key, strlen(key)));
    KOSHI_APPEND(arena, parent->entries, parent->count, (koshi_entry){.key = key, .value = *value});
    *value = parent;
    return KOSHI_OK;
}

/* Puts the value inside a map for each step of a path that does not exist yet. */
static koshi_status wrap_in_path(const koshi_adopter *adopter, const char *path, int depth, const koshi_node **value) {
    char step[KOSHI_STEP_SIZE];
    if (!*path)
        return KOSHI_OK;
    const char *rest = koshi_next_step(path, step);
    if (!rest || depth > KOSHI_MAX_NESTING)
        return REFUSE("the path is too long; use shorter names");
    KOSHI_TRY(wrap_in_path(adopter, rest, depth + 1, value));
    return wrap(adopter->scratch, step, value);
}

/* Replaces or adds each entry of `map` in `node`, or none. */
static koshi_status merge(const koshi_adopter *adopter, koshi_node *node, koshi_place place, const koshi_node *map) {
    koshi_node *given;
    KOSHI_TRY(koshi_adopt(adopter, place, map, &given));
    koshi_entry *entries =
        koshi_reserve(adopter->home, node->entries, (size_t)node->count + (size_t)given->count, sizeof *entries);
    node->entries = entries ? entries : node->entries;
    for (int e = 0; entries && e < given->count; e++) {
        const int index = koshi_find_step(node, given->entries[e].key);
        koshi_entry *slot = &entries[index < 0 ? node->count++ : index];
        const koshi_entry replaced = index < 0 ? (koshi_entry){0} : *slot;
        *slot = given->entries[e];
        given->entries[e] = replaced;
    }
    koshi_free_tree(adopter->home, given);
    return entries ? KOSHI_OK : KOSHI_ENOMEM;
}

static koshi_status append(const koshi_adopter *adopter, koshi_node *list, koshi_place place, const koshi_node *value) {
    if (list->kind != KOSHI_NODE_LIST)
        return REFUSE("this is not a list, so nothing can be added to it; set it, or a key within it");
    koshi_node *item;
    KOSHI_TRY(koshi_adopt(adopter, koshi_place_within(place, NULL), value, &item));
    return koshi_graft(adopter->home, list, NULL, item);
}

static koshi_status change(const koshi_adopter *adopter, action what, koshi_node *node, koshi_place place,
                           const char *path, const koshi_node *value) {
    char step[KOSHI_STEP_SIZE];
    const char *rest = koshi_next_step(path, step);
    const int index = rest ? koshi_find_step(node, step) : -1;
    if (index < 0 && (what == REMOVE || node->kind != KOSHI_NODE_MAP))
        return REFUSE("there is no '%.80s' %s; check the path", rest ? step : path,
                      node->kind == KOSHI_NODE_SCALAR ? "within a single value"
                      : node->kind == KOSHI_NODE_LIST ? "in this list, whose positions count from 0"
                                                      : "here");
    koshi_entry *entry = index < 0 ? NULL : &node->entries[index];
    koshi_node *inner = entry ? (koshi_node *)entry->value : NULL;
    const koshi_place within = koshi_place_within(place, entry ? entry->key : NULL);
    const bool is_blank = inner && inner->text && !inner->text[0] && what != REMOVE && entry->key;
    if (inner && !is_blank && *rest)
        return change(adopter, what, inner, within, rest, value);
    if (inner && !is_blank && what == ADD)
        return append(adopter, inner, within, value);
    if (!entry || (entry->key && what != REMOVE)) {
        if (what == ADD)
            KOSHI_TRY(wrap(adopter->scratch, NULL, &value));
        KOSHI_TRY(wrap_in_path(adopter, path, 0, &value));
        return merge(adopter, node, place, value);
    }
    if (what == SET) {
        koshi_node *item;
        KOSHI_TRY(koshi_adopt(adopter, within, value, &item));
        entry->value = item;
    } else {
        koshi_free(adopter->home, (void *)entry->key);
        memmove(entry, entry + 1, (size_t)(--node->count - index) * sizeof *entry);
    }
    koshi_free_tree(adopter->home, inner);
    return KOSHI_OK;
}

static koshi_status perform(koshi_document *document, koshi_adopter *adopter, action what, const char *path,
                            const char *format, va_list *arguments) {
    const koshi_node *value = NULL;
    if (!path || !format)
        return REFUSE("the path or the format is NULL; give both");
    if (what != REMOVE)
        KOSHI_TRY(koshi_parse_template(adopter, format, arguments, &value));
    if (!*path && (what != SET || value->kind != KOSHI_NODE_MAP))
        return REFUSE("the path is empty; name a key, or set a map of keys");
    char first[KOSHI_STEP_SIZE] = "";
    koshi_next_step(path, first);
    if (*path ? strncmp(first, "koshi", sizeof first) == 0 || strncmp(first, "kind", sizeof first) == 0
              : koshi_lookup(value, "koshi") || koshi_lookup(value, "kind"))
        return REFUSE("'koshi' and 'kind' are fixed when a model is made; make a new one");
    KOSHI_TRY(*path ? change(adopter, what, document->root, koshi_root_place(document), path, value)
                    : merge(adopter, document->root, koshi_root_place(document), value));
    document->file = NULL;
    return KOSHI_OK;
}

static koshi_status edit(koshi_document *document, action what, const char *path, const char *format,
                         va_list *arguments, const koshi_ndarray *arrays, int array_count) {
    if (!document)
        return KOSHI_EINPUT;
    koshi_call call;
    koshi_begin_call(&call);
    koshi_adopter adopter = {&document->arena, &call.arena, "", arrays, arrays ? array_count : 0};
    const koshi_status status = perform(document, &adopter, what, path, format, arguments);
    const char *reason = strstr(call.diag.error, "error: ");
    if (status != KOSHI_OK && reason && path && *path) { /* the path is the only position that a call has */
        char copy[KOSHI_MESSAGE_SIZE];
        snprintf(copy, sizeof copy, "%s", reason + strlen("error: "));
        koshi_set_error(&call.diag, (koshi_position){path}, "%s", copy);
    }
    return koshi_end_call(&call, status, document->failure.status == KOSHI_OK ? &document->failure : NULL);
}

koshi_status koshi_set(koshi_document *document, const char *path, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const koshi_status status = edit(document, SET, path, format, &arguments, NULL, 0);
    va_end(arguments);
    return status;
}

koshi_status koshi_add(koshi_document *document, const char *path, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const koshi_status status = edit(document, ADD, path, format, &arguments, NULL, 0);
    va_end(arguments);
    return status;
}

koshi_status koshi_set_with(koshi_document *document, const char *path, const char *format, const koshi_ndarray *arrays,
                            int array_count) {
    return edit(document, SET, path, format, NULL, arrays, array_count);
}

koshi_status koshi_add_with(koshi_document *document, const char *path, const char *format, const koshi_ndarray *arrays,
                            int array_count) {
    return edit(document, ADD, path, format, NULL, arrays, array_count);
}

koshi_status koshi_remove(koshi_document *document, const char *path) {
    return edit(document, REMOVE, path, "", NULL, NULL, 0);
}
