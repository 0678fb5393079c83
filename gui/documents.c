/* Browsing the working folder, opening and saving input files, and reading results. */
#include "common/numbers.h"
#include "gui/workspace.h"

#include <inttypes.h>
#include <string.h>

koshi_status list_folder(request *call) {
    const char **paths;
    int count;
    KOSHI_TRY(workspace_list(call, argument(call, "path"), &paths, &count));
    koshi_json_open(&call->body, NULL, '[');
    for (int p = 0; p < count; p++) {
        const entry_facts facts = workspace_inspect(call, paths[p]);
        if (facts.kind != ENTRY_FILE && facts.kind != ENTRY_FOLDER)
            continue;
        koshi_json_open(&call->body, NULL, '{');
        koshi_json_text(&call->body, "path", paths[p]);
        koshi_json_text(&call->body, "type",
                        facts.kind == ENTRY_FOLDER ? "folder"
                        : is_model_name(paths[p])  ? "model"
                                                   : "file");
        koshi_json_number(&call->body, "bytes", (double)facts.bytes);
        koshi_json_close(&call->body, '}');
    }
    koshi_json_close(&call->body, ']');
    return KOSHI_OK;
}

/* Names the bytes of a file, so that a change by anyone shows, however soon it follows the last. */
static koshi_label version_of(const koshi_text *bytes) {
    koshi_label label;
    snprintf(label.text, sizeof label.text, "%016" PRIx64, koshi_hash(KOSHI_HASH_START, bytes->data, bytes->length));
    return label;
}

typedef struct {
    place where;
    koshi_text bytes;
    koshi_label version; /* empty if there is no such file */
} document;

static koshi_status load(request *call, document *out) {
    const char *name = argument(call, "path");
    *out = (document){0};
    KOSHI_TRY(workspace_find(call, name, &out->where));
    if (!is_model_name(name))
        return deny(call, FORBIDDEN, "'%s' is not named as an input file; end it in .yaml, .yml, .json or .ofd", name);
    if (out->where.facts.kind == ENTRY_ABSENT)
        return KOSHI_OK;
    if (out->where.facts.kind != ENTRY_FILE)
        return deny(call, FORBIDDEN, "'%s' is not an ordinary file; choose another", name);
    KOSHI_TRY(koshi_read_file(&call->arena, out->where.path, MOST_REQUEST_BYTES, KOSHI_NOWHERE, &out->bytes));
    out->version = version_of(&out->bytes);
    return KOSHI_OK;
}

/* The text is left out when the caller has this version already. */
koshi_status read_document(request *call) {
    document file;
    KOSHI_TRY(load(call, &file));
    koshi_json_open(&call->body, NULL, '{');
    koshi_json_text(&call->body, "version", file.version.text);
    if (file.version.text[0] && strcmp(file.version.text, argument(call, "version")) != 0) {
        koshi_text text;
        KOSHI_TRY(koshi_decode_text(&call->arena, argument(call, "path"), file.bytes.data, file.bytes.length, &text));
        koshi_json_text(&call->body, "text", text.data);
    }
    koshi_json_close(&call->body, '}');
    return KOSHI_OK;
}

static koshi_status replace(request *call) {
    document old;
    KOSHI_TRY(load(call, &old));
    const bool clash = old.version.text[0] && strcmp(old.version.text, argument(call, "version")) != 0;
    koshi_text bytes = {.arena = &call->arena};
    const char *line_end = old.bytes.data && strstr(old.bytes.data, "\r\n") ? "\r\n" : "\n";
    for (const char *line = call->upload.data; *line;) {
        const size_t length = strcspn(line, "\n");
        koshi_append(&bytes, "%.*s%s", (int)length, line, line[length] ? line_end : "");
        line += length + (line[length] != '\0');
    }
    KOSHI_TRY(koshi_text_status(&bytes));
    if (!clash)
        KOSHI_TRY(workspace_write(&call->diag, old.where.path, bytes.data, bytes.length));
    koshi_json_open(&call->body, NULL, '{');
    koshi_json_flag(&call->body, "saved", !clash);
    koshi_json_text(&call->body, "version", clash ? old.version.text : version_of(&bytes).text);
    koshi_json_close(&call->body, '}');
    return KOSHI_OK;
}

/* Replaces only the version that the caller names. The file keeps its kind of line ends, and becomes UTF-8. */
koshi_status save_document(request *call) {
    if (strlen(call->upload.data) != call->upload.length)
        return deny(call, BAD_REQUEST, "the text holds a zero byte; remove it");
    pthread_mutex_lock(&call->app->lock);
    const koshi_status status = replace(call);
    pthread_mutex_unlock(&call->app->lock);
    return status;
}

/* Whether one of the folders that lead to `name` holds a run's results. */
static bool is_result(request *call, const char *name) {
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++) {
        const char *summary = koshi_format(&call->arena, "%.*s/summary.json", (int)(slash - name), name);
        if (workspace_inspect(call, summary).kind == ENTRY_FILE)
            return true;
    }
    return false;
}

koshi_status show_result_file(request *call) {
    enum { LARGEST = 1 << 30 };
    place file;
    KOSHI_TRY(workspace_need(call, call->rest, ENTRY_FILE, &file));
    if (!is_result(call, call->rest))
        return deny(call, FORBIDDEN, "'%s' is not in a result folder", call->rest);
    call->type = media_type(call->rest);
    call->policy = koshi_ends_with(call->rest, ".html") ? POLICY_REPORT : POLICY_DATA;
    return koshi_read_file(&call->arena, file.path, LARGEST, KOSHI_NOWHERE, &call->body.text);
}
