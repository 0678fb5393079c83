/* The files built into the launcher: its page, the examples and the starter files. */
#include "common/embedded.h"
#include "gui/workspace.h"
#include "parser/load.h"
#include "parser/text/input.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* gui.mk writes each file as its path, a zero byte, its size in digits, a line end, its bytes and a zero byte. */
KOSHI_EMBEDDED(launcher_bundle);

typedef struct {
    const char *path, *bytes;
    size_t size;
} bundled;

/* Start from all zeros. */
static bool next_file(bundled *file) {
    file->path = file->path ? file->bytes + file->size + 1 : koshi_embedded_launcher_bundle;
    if (!file->path[0])
        return false;
    char *end;
    file->size = strtoul(file->path + strlen(file->path) + 1, &end, 10);
    file->bytes = end + 1;
    return true;
}

static koshi_status find_file(request *call, const char *folder, const char *name, bundled *file) {
    for (*file = (bundled){0}; next_file(file);)
        if (strncmp(file->path, folder, strlen(folder)) == 0 && strcmp(file->path + strlen(folder), name) == 0)
            return KOSHI_OK;
    return deny(call, NOT_FOUND, "the launcher has no '%s'", name);
}

koshi_status show_page(request *call) {
    static const char blank[] = "VIEW_KEY";
    bundled page;
    KOSHI_TRY(find_file(call, "gui/page/", "index.html", &page));
    const char *rest = page.bytes;
    for (const char *found; (found = strstr(rest, blank)); rest = found + strlen(blank))
        koshi_append(&call->body.text, "%.*s%s", (int)(found - rest), rest, call->app->view_key);
    koshi_append(&call->body.text, "%s", rest);
    call->type = media_type(page.path);
    call->policy = POLICY_PAGE;
    return KOSHI_OK;
}

koshi_status append_page_file(request *call, const char *name) {
    bundled file;
    KOSHI_TRY(find_file(call, "gui/page/", name, &file));
    koshi_append_bytes(&call->body.text, file.bytes, file.size);
    call->type = media_type(file.path);
    return KOSHI_OK;
}

koshi_status show_page_file(request *call) {
    return append_page_file(call, call->rest);
}

koshi_status list_examples(request *call) {
    koshi_json_open(&call->body, NULL, '[');
    for (bundled file = {0}; next_file(&file);) {
        koshi_input input;
        if (!is_model_name(file.path) ||
            koshi_parse_input(&call->arena, file.path, file.bytes, file.size, &input) != KOSHI_OK)
            continue;
        koshi_json_open(&call->body, NULL, '{');
        koshi_json_text(&call->body, "name", file.path);
        koshi_json_text(&call->body, "kind", koshi_kind_names[input.kind]);
        koshi_json_text(&call->body, "title", input.title);
        koshi_json_close(&call->body, '}');
    }
    koshi_json_close(&call->body, ']');
    return KOSHI_OK;
}

/* STEM, or else STEM-2 and so on. */
static koshi_status make_fresh_folder(request *call, const char *file_name, const char **name) {
    const int stem = (int)strcspn(file_name, ".");
    for (int number = 1;; number++) {
        KOSHI_NEED(*name = koshi_format(&call->arena, number > 1 ? "%.*s-%d" : "%.*s", stem, file_name, number));
        const char *path = koshi_format(&call->arena, "%s/%s", call->app->root, *name);
        KOSHI_NEED(path);
        if (koshi_make_folder(path))
            return KOSHI_OK;
        if (errno != EEXIST)
            return koshi_fail(&call->diag, KOSHI_EIO, KOSHI_NOWHERE,
                              "cannot create '%s': %s; start koshi gui in a folder of your own", path, strerror(errno));
    }
}

/* An example gets a folder of its own, with the data files that it mentions, so that nothing is written over. */
koshi_status copy_example(request *call) {
    bundled example;
    KOSHI_TRY(find_file(call, "", argument(call, "name"), &example));
    if (!is_model_name(example.path))
        return deny(call, NOT_FOUND, "'%s' is not an example", example.path);
    const char *name = koshi_base_name(example.path), *folder;
    KOSHI_TRY(make_fresh_folder(call, name, &folder));
    for (bundled file = {0}; next_file(&file);) {
        const char *base = koshi_base_name(file.path);
        const bool beside = strncmp(file.path, example.path, (size_t)(name - example.path)) == 0;
        if (file.path != example.path && !(beside && !is_model_name(base) && strstr(example.bytes, base)))
            continue;
        const char *path = koshi_format(&call->arena, "%s/%s/%s", call->app->root, folder, base);
        KOSHI_NEED(path);
        KOSHI_TRY(workspace_write(&call->diag, path, file.bytes, file.size));
    }
    KOSHI_NEED(name = koshi_format(&call->arena, "%s/%s", folder, name));
    koshi_json_text(&call->body, NULL, name);
    return KOSHI_OK;
}
