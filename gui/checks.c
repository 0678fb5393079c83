/* Quick questions to koshi: what devices there are, and what it makes of the text in the editor. */
#include "gui/workspace.h"
#include "parser/load.h"
#include "parser/text/input.h"
#include "solver/job.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum { MOST_OUTPUT = 8 << 20 /* the largest sweep has 9999 headlines */, MOST_FIELDS = 200 };

koshi_status describe_setup(request *call) {
    const launcher *app = call->app;
    char devices[4096];
    koshi_run_program((const char *const[]){app->solver, "devices", NULL}, app->root, "", devices, sizeof devices);
    koshi_json_open(&call->body, NULL, '{');
    koshi_json_text(&call->body, "version", KOSHI_VERSION);
    koshi_json_text(&call->body, "folder", app->root);
    koshi_json_text(&call->body, "file", app->first_file);
    koshi_json_text(&call->body, "devices", devices);
    koshi_json_number(&call->body, "threads", koshi_processor_count());
    koshi_json_close(&call->body, '}');
    return KOSHI_OK;
}

static koshi_status parse_upload(request *call, koshi_input *input) {
    return koshi_parse_input(&call->arena, argument(call, "path"), call->upload.data, call->upload.length, input);
}

/* The kind, and where each parameter's value stands in the text; null while the text cannot be parsed. */
koshi_status outline_document(request *call) {
    koshi_json *json = &call->body;
    koshi_input input;
    if (parse_upload(call, &input) != KOSHI_OK) {
        koshi_append(&json->text, "null");
        return KOSHI_OK;
    }
    koshi_json_open(json, NULL, '{');
    koshi_json_text(json, "kind", koshi_kind_names[input.kind]);
    koshi_json_flag(json, "optimize", koshi_lookup(input.root, "optimize") != NULL);
    koshi_json_open(json, "parameters", '[');
    const koshi_node *parameters = koshi_lookup(input.root, "parameters"), *sweep = koshi_lookup(input.root, "sweep");
    for (int p = 0; parameters && p < parameters->count && p < MOST_FIELDS; p++) {
        const koshi_entry *entry = &parameters->entries[p];
        if (!entry->key || entry->value->kind != KOSHI_NODE_SCALAR)
            continue;
        koshi_json_open(json, NULL, '{');
        koshi_json_text(json, "name", entry->key);
        koshi_json_text(json, "value", entry->value->text);
        koshi_json_number(json, "line", entry->value->where.line);
        koshi_json_number(json, "column", entry->value->where.column);
        koshi_json_flag(json, "swept", koshi_lookup(sweep, entry->key) != NULL);
        koshi_json_close(json, '}');
    }
    koshi_json_close(json, ']');
    koshi_json_close(json, '}');
    return KOSHI_OK;
}

/* The unsaved text, as a hidden file beside the real one so that it finds the same data files. */
typedef struct {
    const char *folder;   /* absolute */
    const char *prefix;   /* makes the hidden names */
    const char *name;     /* of the hidden file */
    const char *pictures; /* the name of a hidden folder; NULL if the model is not to be drawn */
    int number;           /* among the checks begun */
} draft;

static koshi_status compose_check(request *call, const draft *text, const char ***out) {
    koshi_arena *arena = &call->arena;
    const char **words = NULL;
    int count = 0;
    const char *device = argument(call, "device"), *threads = argument(call, "threads");
    const char *const start[][2] = {{call->app->solver, "check"},
                                    {"--device", device[0] ? device : NULL},
                                    {"--threads", threads[0] ? threads : NULL},
                                    {"-o", text->pictures}};
    for (size_t w = 0; w < 2 * KOSHI_COUNT(start); w++)
        if (start[w / 2][1])
            KOSHI_APPEND(arena, words, count, start[w / 2][w % 2]);
    /* A sweep is drawn once, with the values under `parameters`. */
    koshi_input input;
    const koshi_node *sweep =
        text->pictures && parse_upload(call, &input) == KOSHI_OK ? koshi_lookup(input.root, "sweep") : NULL;
    for (int s = 0; sweep && s < sweep->count; s++) {
        const char *name = sweep->entries[s].key, *setting;
        const koshi_node *value = name ? koshi_lookup(koshi_lookup(input.root, "parameters"), name) : NULL;
        if (!value || !value->text)
            continue;
        KOSHI_NEED(setting = koshi_format(arena, "--set=%s=%s", name, value->text));
        KOSHI_APPEND(arena, words, count, setting);
    }
    KOSHI_APPEND(arena, words, count, text->name);
    KOSHI_APPEND(arena, words, count, NULL);
    *out = words;
    return KOSHI_OK;
}

static bool is_superseded(const launcher *app, const draft *text) {
    return app->checks_begun != text->number || app->quitting;
}

static void remove_all(char *text, const char *word) {
    const size_t length = strlen(word);
    char *kept = text;
    while (*text)
        if (strncmp(text, word, length) == 0)
            text += length;
        else
            *kept++ = *text++;
    *kept = '\0';
}

/* Gives way to any later check: only the latest text matters, and a large model takes long to mesh. */
static koshi_status run_check(request *call, const draft *text, char *output, int *exit_status) {
    const char **arguments;
    KOSHI_TRY(compose_check(call, text, &arguments));
    FILE *printed = koshi_open_scratch_file();
    koshi_process child;
    const bool started =
        printed && koshi_start_process(&(koshi_launch){arguments, text->folder, NULL, printed, true}, &child);
    const int problem = errno;
    while (started && (*exit_status = koshi_process_status(&child, false)) == KOSHI_PROGRAM_RUNNING) {
        if (is_superseded(call->app, text))
            koshi_kill_process(&child);
        koshi_sleep(5);
    }
    if (printed) {
        rewind(printed);
        output[fread(output, 1, MOST_OUTPUT - 1, printed)] = '\0';
        fclose(printed);
    }
    remove_all(output, text->prefix); /* messages should name the real file */
    return started ? KOSHI_OK
                   : koshi_fail(&call->diag, KOSHI_EIO, KOSHI_NOWHERE,
                                "cannot start '%s': %s; check that it is still there", arguments[0], strerror(problem));
}

static bool keep_preview(request *call, const draft *text) {
    static const char *const reports[] = {"points/0001/report.html", "report.html"};
    launcher *app = call->app;
    koshi_text report = {0};
    bool found = false;
    for (size_t r = 0; !found && r < KOSHI_COUNT(reports); r++) {
        const char *path = koshi_format(&call->arena, "%s/%s/%s", text->folder, text->pictures, reports[r]);
        found = path && koshi_read_file(&call->arena, path, SIZE_MAX, KOSHI_NOWHERE, &report) == KOSHI_OK;
    }
    pthread_mutex_lock(&app->lock);
    if (found && !is_superseded(app, text)) {
        koshi_arena_release(&app->preview_arena);
        app->preview = (koshi_text){.arena = &app->preview_arena};
        koshi_append_bytes(&app->preview, report.data, report.length);
    }
    pthread_mutex_unlock(&app->lock);
    return found;
}

static koshi_status name_draft(request *call, draft *out) {
    koshi_arena *arena = &call->arena;
    const char *name = argument(call, "path"), *base = koshi_base_name(name);
    place file, folder;
    KOSHI_TRY(workspace_find(call, name, &file));
    const char *folder_name = koshi_copy_text(arena, name, base > name ? (size_t)(base - name - 1) : 0);
    KOSHI_NEED(folder_name);
    KOSHI_TRY(workspace_need(call, folder_name, ENTRY_FOLDER, &folder));
    uint32_t mark;
    if (!desktop_random(&mark, sizeof mark))
        return koshi_fail(&call->diag, KOSHI_EIO, KOSHI_NOWHERE, "the system gave no random numbers; try again");
    *out = (draft){.number = ++call->app->checks_begun};
    KOSHI_NEED(out->folder = koshi_format(arena, "%s", folder.path));
    KOSHI_NEED(out->prefix = koshi_format(arena, ".koshi-%08" PRIx32 "-", mark));
    KOSHI_NEED(out->name = koshi_format(arena, "%s%s", out->prefix, base));
    if (argument(call, "draw")[0])
        KOSHI_NEED(out->pictures = koshi_format(arena, "%s%s.d", out->prefix, base));
    return KOSHI_OK;
}

koshi_status check_document(request *call) {
    koshi_arena *arena = &call->arena;
    draft text;
    char *output;
    KOSHI_TRY(name_draft(call, &text));
    KOSHI_NEW(arena, output, MOST_OUTPUT);
    const char *path = koshi_format(arena, "%s/%s", text.folder, text.name);
    KOSHI_NEED(path);
    KOSHI_TRY(workspace_write(&call->diag, path, call->upload.data, call->upload.length));
    int exit_status = 0;
    const koshi_status status = run_check(call, &text, output, &exit_status);
    const bool drawn = status == KOSHI_OK && exit_status == 0 && text.pictures && keep_preview(call, &text);
    workspace_erase(arena, path);
    if (text.pictures)
        workspace_erase(arena, koshi_format(arena, "%s/%s", text.folder, text.pictures));
    KOSHI_TRY(status);
    koshi_json_open(&call->body, NULL, '{');
    koshi_json_flag(&call->body, "superseded", is_superseded(call->app, &text));
    koshi_json_number(&call->body, "exit_status", exit_status);
    koshi_json_text(&call->body, "output", output);
    koshi_json_flag(&call->body, "drawn", drawn);
    koshi_json_close(&call->body, '}');
    return KOSHI_OK;
}

/* The report of the check, restyled so that its 3D view fills the frame: the page shows the rest in its own way. */
koshi_status show_preview(request *call) {
    launcher *app = call->app;
    pthread_mutex_lock(&app->lock);
    koshi_append_bytes(&call->body.text, app->preview.data, app->preview.length);
    pthread_mutex_unlock(&app->lock);
    call->policy = POLICY_REPORT;
    return append_page_file(call, "preview.html");
}
