#include "parser/load.h"

#include "common/files.h"
#include "parser/import/ofd/ofd.h"

/* `key` is missing: either it is misspelt, or it was left out. */
static koshi_status refuse_missing(koshi_diagnostics *diag, const koshi_node *root, const char *key,
                                   const char *example) {
    for (int e = 0; e < root->count; e++) {
        koshi_speller speller = {.word = root->entries[e].key};
        koshi_consider_spelling(&speller, key);
        if (speller.best)
            return koshi_refuse(diag, root->entries[e].where, "unknown key '%s'; did you mean '%s'?", speller.word,
                                key);
    }
    return koshi_refuse(diag, root->where, "the file needs '%s'; add the line '%s: %s'", key, key, example);
}

static koshi_status read_envelope(koshi_arena *arena, koshi_input *input) {
    const koshi_node *root = input->root;
    if (root->kind != KOSHI_NODE_MAP)
        return koshi_refuse(arena->diag, root->where,
                            "this is not a koshi input; write 'key: value' lines, starting with 'koshi: 1'");
    const koshi_node *version = koshi_lookup(root, "koshi"), *kind = koshi_lookup(root, "kind");
    const koshi_node *title = koshi_lookup(root, "title");
    if (!version)
        return refuse_missing(arena->diag, root, "koshi", "1");
    if (!kind)
        return refuse_missing(arena->diag, root, "kind", "fdtd");

    const koshi_scope scope = koshi_empty_scope(arena);
    int number;
    KOSHI_TRY(koshi_read_value(&scope, &(koshi_key){.name = "koshi", .type = KOSHI_KEY_INTEGER}, version, &number));
    if (number != KOSHI_FORMAT_VERSION)
        return koshi_refuse(arena->diag, version->where,
                            "this koshi reads format %d, not %d; write 'koshi: %d', or install a newer koshi",
                            KOSHI_FORMAT_VERSION, number, KOSHI_FORMAT_VERSION);
    const koshi_key kind_key = {.name = "kind", .type = KOSHI_KEY_WORD, .words = koshi_kind_names};
    KOSHI_TRY(koshi_read_value(&scope, &kind_key, kind, &input->kind));
    if (title)
        KOSHI_TRY(
            koshi_read_value(&scope, &(koshi_key){.name = "title", .type = KOSHI_KEY_TEXT}, title, &input->title));
    if (!input->title || !input->title[0])
        input->title = koshi_base_name(input->path);
    return KOSHI_OK;
}

koshi_status koshi_parse_input(koshi_arena *arena, const char *path, const char *bytes, size_t size, koshi_input *out) {
    *out = (koshi_input){.path = path, .bytes.arena = arena};
    koshi_append_bytes(&out->bytes, bytes, size);
    KOSHI_TRY(koshi_text_status(&out->bytes));
    koshi_text text;
    KOSHI_TRY(koshi_decode_text(arena, path, bytes, size, &text));
    out->is_ofd = koshi_ends_with(path, ".ofd") || koshi_has_ofd_header(text.data);
    KOSHI_TRY(out->is_ofd ? koshi_read_ofd(arena, path, &text, &out->root)
                          : koshi_read_yaml(arena, path, &text, &out->root));
    return read_envelope(arena, out);
}

koshi_status koshi_load_input(koshi_arena *arena, const char *path, koshi_input *out) {
    koshi_text bytes;
    KOSHI_TRY(koshi_read_file(arena, path, KOSHI_MAX_INPUT_BYTES, KOSHI_NOWHERE, &bytes));
    KOSHI_TRY(koshi_parse_input(arena, path, bytes.data, bytes.length, out));
    koshi_free(arena, bytes.data);
    return KOSHI_OK;
}
