/* Making, loading and looking into documents. */
#include "datalib/path.h"
#include "datalib/tree.h"
#include "parser/load.h"
#include "solver/job.h"

#include <string.h>

koshi_place koshi_root_place(const koshi_document *document) {
    return (koshi_place){KOSHI_AT_RECORD, koshi_driver_for(document->kind)->schema};
}

koshi_status koshi_use_document(koshi_call *call, const koshi_document *document) {
    if (!document)
        return koshi_refuse(&call->diag, KOSHI_NOWHERE, "the document is NULL; check the call that made it");
    call->diag.on_warning = document->on_warning;
    call->diag.listener = document->listener;
    snprintf(call->diag.error, sizeof call->diag.error, "%.*s", KOSHI_MESSAGE_SIZE - 1, document->failure.message);
    return document->failure.status;
}

static koshi_status allocate_document(koshi_kind kind, koshi_document **out) {
    koshi_arena arena = {0};
    KOSHI_NEW(&arena, *out, 1);
    (*out)->arena = arena;
    (*out)->kind = kind;
    (*out)->bytes.arena = &(*out)->arena;
    return KOSHI_OK;
}

static koshi_status remember_file(koshi_document *document, const char *file, const char *absolute,
                                  const koshi_text *bytes) {
    KOSHI_NEED(document->file = koshi_format(&document->arena, "%s", file));
    KOSHI_NEED(document->absolute_file = koshi_format(&document->arena, "%s", absolute));
    koshi_append_bytes(&document->bytes, bytes->data, bytes->length);
    return koshi_text_status(&document->bytes);
}

static koshi_status adopt_input(koshi_call *call, const koshi_input *input, koshi_document **out) {
    KOSHI_TRY(allocate_document(input->kind, out));
    const koshi_adopter adopter = {&(*out)->arena, &call->arena, input->path};
    return koshi_adopt(&adopter, koshi_root_place(*out), input->root, &(*out)->root);
}

static koshi_status hand_over(koshi_call *call, koshi_status status, koshi_document **out, koshi_error *error) {
    if (status != KOSHI_OK) {
        koshi_document_destroy(*out);
        *out = NULL;
    }
    return koshi_end_call(call, status, error);
}

static koshi_status create(koshi_call *call, const char *kind, koshi_document **out) {
    koshi_kind index;
    KOSHI_TRY(koshi_parse_kind(&call->arena, kind ? kind : "", &index));
    const char *text = koshi_format(&call->arena, "koshi: %d\nkind: %s", KOSHI_FORMAT_VERSION, koshi_kind_names[index]);
    KOSHI_NEED(text);
    koshi_input input;
    KOSHI_TRY(koshi_parse_input(&call->arena, "", text, strlen(text), &input));
    return adopt_input(call, &input, out);
}

koshi_status koshi_document_create(const char *kind, koshi_document **out, koshi_error *error) {
    koshi_call call;
    koshi_begin_call(&call);
    *out = NULL;
    return hand_over(&call, create(&call, kind, out), out, error);
}

static koshi_status load(koshi_call *call, const char *file, koshi_document **out) {
    koshi_input input;
    KOSHI_TRY(koshi_load_input(&call->arena, file, &input));
    KOSHI_TRY(adopt_input(call, &input, out));
    const char *absolute = koshi_anchor_path(&call->arena, file);
    KOSHI_NEED(absolute);
    return remember_file(*out, file, absolute, &input.bytes);
}

koshi_status koshi_document_load(const char *file, koshi_document **out, koshi_error *error) {
    koshi_call call;
    koshi_begin_call(&call);
    *out = NULL;
    return hand_over(&call, load(&call, file ? file : "", out), out, error);
}

static koshi_status copy(koshi_call *call, const koshi_document *document, koshi_document **out) {
    KOSHI_TRY(koshi_use_document(call, document));
    KOSHI_TRY(allocate_document(document->kind, out));
    koshi_document_on_warning(*out, document->on_warning, document->listener);
    KOSHI_TRY(koshi_copy_tree(&(*out)->arena, document->root, &(*out)->root));
    return document->file ? remember_file(*out, document->file, document->absolute_file, &document->bytes) : KOSHI_OK;
}

koshi_status koshi_document_copy(const koshi_document *document, koshi_document **out, koshi_error *error) {
    koshi_call call;
    koshi_begin_call(&call);
    *out = NULL;
    return hand_over(&call, copy(&call, document, out), out, error);
}

void koshi_document_destroy(koshi_document *document) {
    koshi_arena arena = document ? document->arena : (koshi_arena){0};
    koshi_arena_release(&arena);
}

koshi_status koshi_document_take_error(koshi_document *document, koshi_error *error) {
    koshi_call call;
    koshi_begin_call(&call);
    const koshi_status status = koshi_use_document(&call, document);
    if (document)
        document->failure = (koshi_error){KOSHI_OK};
    return koshi_end_call(&call, status, error);
}

void koshi_document_on_warning(koshi_document *document, void (*function)(void *listener, const char *text),
                               void *listener) {
    if (!document)
        return;
    document->on_warning = function;
    document->listener = listener;
}

static const koshi_node *find(const koshi_document *document, const char *path) {
    return document ? koshi_follow_path(document->root, path) : NULL;
}

int koshi_get_count(const koshi_document *document, const char *path) {
    const koshi_node *node = find(document, path);
    return node && node->kind != KOSHI_NODE_SCALAR ? node->count : -1;
}

bool koshi_is_map(const koshi_document *document, const char *path) {
    const koshi_node *node = find(document, path);
    return node && node->kind == KOSHI_NODE_MAP;
}

const char *koshi_get_key(const koshi_document *document, const char *path, int index) {
    const koshi_node *node = find(document, path);
    return node && index >= 0 && index < node->count ? node->entries[index].key : NULL;
}

const char *koshi_get_text(const koshi_document *document, const char *path) {
    const koshi_node *node = find(document, path);
    return node && !koshi_item_of(node)->array ? node->text : NULL;
}

const koshi_ndarray *koshi_get_array(const koshi_document *document, const char *path) {
    const koshi_node *node = find(document, path);
    return node ? koshi_item_of(node)->array : NULL;
}

static koshi_status evaluate(koshi_call *call, const koshi_document *document, const char *path, double *out) {
    const char *text = koshi_get_text(document, path);
    const koshi_position where = {path};
    if (!text)
        return koshi_refuse(&call->diag, where, "the model has no single value here; check the path");
    koshi_scope scope;
    koshi_quantity quantity;
    KOSHI_TRY(koshi_make_scope(&call->arena, &(koshi_input){.root = document->root}, NULL, 0, &scope));
    KOSHI_TRY(koshi_evaluate(&scope, text, where, &quantity));
    *out = quantity.value;
    return KOSHI_OK;
}

koshi_status koshi_get_number(const koshi_document *document, const char *path, double *out, koshi_error *error) {
    koshi_call call;
    koshi_begin_call(&call);
    return koshi_end_call(&call, evaluate(&call, document, path, out), error);
}
