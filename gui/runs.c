/* Runs, which belong to the launcher and not to a page. Each has a folder, koshi-runs/NUMBER-STEM, that holds
 * run.json (how it was started and how it ended), log.txt and results/. */
#include "gui/workspace.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { RECORD_FORMAT = 1, MOST_LISTED = 200 };

static active_run *find_active(launcher *app, const char *folder) {
    for (active_run *run = app->runs; run < app->runs + MOST_ACTIVE_RUNS; run++)
        if (strcmp(run->folder, folder) == 0)
            return run;
    return NULL;
}

/* Finds the folder anew each time: by the end of a long run it may have been moved. */
static koshi_status write_record(request *call, const active_run *run, int exit_status) {
    koshi_json json = {.text.arena = &call->arena};
    koshi_json_open(&json, NULL, '{');
    koshi_json_number(&json, "koshi_run", RECORD_FORMAT);
    koshi_json_text(&json, "file", run->file);
    koshi_json_text(&json, "command", run->command);
    koshi_json_text(&json, "device", run->device);
    koshi_json_text(&json, "threads", run->threads);
    koshi_json_number(&json, "started", run->started);
    if (exit_status != KOSHI_PROGRAM_RUNNING) {
        koshi_json_number(&json, "ended", (double)time(NULL));
        koshi_json_number(&json, "exit_status", exit_status);
        koshi_json_flag(&json, "stopped", run->stopping);
    }
    koshi_json_close(&json, '}');
    KOSHI_TRY(koshi_text_status(&json.text));
    const char *name = koshi_format(&call->arena, "%s/run.json", run->folder);
    KOSHI_NEED(name);
    place record;
    KOSHI_TRY(workspace_find(call, name, &record));
    return workspace_write(&call->diag, record.path, json.text.data, json.text.length);
}

static void record_end(launcher *app, active_run *run, int exit_status) {
    request own = {.app = app, .arena.diag = &own.diag};
    if (write_record(&own, run, exit_status) != KOSHI_OK)
        fprintf(stderr, "%s\n", own.diag.error);
    koshi_arena_release(&own.arena);
    run->folder[0] = '\0';
}

static void interrupt(active_run *run) {
    if (!run->stopping)
        koshi_interrupt_process(&run->process);
    run->stopping = true;
}

int tend_runs(launcher *app, bool stop_all) {
    int running = 0;
    pthread_mutex_lock(&app->lock);
    for (active_run *run = app->runs; run < app->runs + MOST_ACTIVE_RUNS; run++) {
        if (!run->folder[0])
            continue;
        const int exit_status = koshi_process_status(&run->process, false);
        running += exit_status == KOSHI_PROGRAM_RUNNING;
        if (exit_status != KOSHI_PROGRAM_RUNNING)
            record_end(app, run, exit_status);
        else if (stop_all)
            interrupt(run);
    }
    pthread_mutex_unlock(&app->lock);
    return running;
}

static koshi_status make_folder(request *call, const char *name) {
    place folder;
    KOSHI_TRY(workspace_find(call, name, &folder));
    return koshi_make_folder(folder.path)
               ? KOSHI_OK
               : koshi_fail(&call->diag, KOSHI_EIO, KOSHI_NOWHERE,
                            "cannot create '%s': %s; check the permissions and the free disk space", folder.path,
                            strerror(errno));
}

static koshi_status make_run_folder(request *call, active_run *run) {
    if (workspace_inspect(call, RUNS_FOLDER).kind != ENTRY_FOLDER)
        KOSHI_TRY(make_folder(call, RUNS_FOLDER));
    const char **paths, *name = koshi_base_name(run->file);
    int count;
    KOSHI_TRY(workspace_list(call, RUNS_FOLDER, &paths, &count));
    long last = 0;
    for (int p = 0; p < count; p++) {
        const long number = strtol(koshi_base_name(paths[p]), NULL, 10);
        last = number > last && number < 1000000000 ? number : last;
    }
    snprintf(run->folder, sizeof run->folder, RUNS_FOLDER "/%04ld-%.*s", last + 1, (int)(strrchr(name, '.') - name),
             name);
    return make_folder(call, run->folder);
}

static koshi_status take(request *call, const char *name, const char *usual, char *out, size_t size) {
    const char *value = argument(call, name);
    return (size_t)snprintf(out, size, "%s", value[0] ? value : usual) < size
               ? KOSHI_OK
               : deny(call, BAD_REQUEST, "the %s is too long; choose another", name);
}

static koshi_status read_wishes(request *call, active_run *run) {
    place file;
    KOSHI_TRY(take(call, "path", "", run->file, sizeof run->file));
    KOSHI_TRY(take(call, "command", "run", run->command, sizeof run->command));
    KOSHI_TRY(take(call, "device", "auto", run->device, sizeof run->device));
    KOSHI_TRY(
        take(call, "threads", koshi_shortest_number(koshi_processor_count()).text, run->threads, sizeof run->threads));
    KOSHI_TRY(take(call, "resume", "", run->folder, sizeof run->folder));
    KOSHI_TRY(workspace_need(call, run->file, ENTRY_FILE, &file));
    if (!is_model_name(run->file))
        return deny(call, FORBIDDEN, "'%s' is not named as an input file; choose another", run->file);
    if (strcmp(run->command, "run") != 0 && strcmp(run->command, "optimize") != 0 &&
        strcmp(run->command, "refine") != 0)
        return deny(call, BAD_REQUEST, "'%s' is not a way to solve; choose run, optimize or refine", run->command);
    return KOSHI_OK;
}

static koshi_status find_in_run(request *call, const char *folder, const char *name, place *out) {
    const char *path = koshi_format(&call->arena, "%s/%s", folder, name);
    KOSHI_NEED(path);
    if (strncmp(folder, RUNS_FOLDER "/", sizeof RUNS_FOLDER) != 0)
        return deny(call, FORBIDDEN, "'%s' is not one of the launcher's runs", folder);
    return workspace_find(call, path, out);
}

/* koshi would write through a link that someone had put among the results of a stopped run. */
static koshi_status refuse_links(request *call, const char *folder) {
    const char **names;
    int count;
    KOSHI_TRY(desktop_list(&call->arena, folder, &names, &count));
    for (int n = 0; n < count; n++) {
        const char *path = koshi_format(&call->arena, "%s/%s", folder, names[n]);
        KOSHI_NEED(path);
        const entry_kind kind = desktop_inspect(path).kind;
        if (kind == ENTRY_FOLDER)
            KOSHI_TRY(refuse_links(call, path));
        else if (kind != ENTRY_FILE)
            return deny(call, FORBIDDEN, "'%s' is a link or a device; remove it, or start a new run", path);
    }
    return KOSHI_OK;
}

static koshi_status launch(request *call, active_run *run, bool resume) {
    place folder, log;
    KOSHI_TRY(find_in_run(call, run->folder, "log.txt", &log));
    KOSHI_TRY(workspace_need(call, run->folder, ENTRY_FOLDER, &folder));
    KOSHI_TRY(refuse_links(call, folder.path));
    const char *results = koshi_format(&call->arena, "%s/results", run->folder);
    KOSHI_NEED(results);
    const char *const arguments[] = {call->app->solver,
                                     run->command,
                                     "-o",
                                     results,
                                     "--device",
                                     run->device,
                                     "--threads",
                                     run->threads,
                                     resume ? "--resume" : "--",
                                     resume ? "--" : run->file,
                                     resume ? run->file : NULL,
                                     NULL};
    KOSHI_TRY(write_record(call, run, KOSHI_PROGRAM_RUNNING));
    FILE *output = koshi_open_file(log.path, "ab");
    if (output) {
        fprintf(output, "$ koshi");
        for (const char *const *word = arguments + 1; *word; word++)
            fprintf(output, " %s", *word);
        fprintf(output, "\n");
        fflush(output);
    }
    const bool started =
        output && koshi_start_process(&(koshi_launch){arguments, call->app->root, NULL, output, true}, &run->process);
    const int problem = errno;
    if (output)
        fclose(output);
    return started ? KOSHI_OK
                   : koshi_fail(&call->diag, KOSHI_EIO, KOSHI_NOWHERE,
                                "cannot start '%s': %s; check that it is still there", arguments[0], strerror(problem));
}

static koshi_status start_in_free_slot(request *call, active_run *run) {
    const bool resume = run->folder[0];
    active_run *slot = find_active(call->app, "");
    if (call->app->quitting)
        return deny(call, CONFLICT, "the launcher is quitting; start it again");
    if (!slot)
        return deny(call, CONFLICT, "%d runs are going already; wait for one, or stop it", MOST_ACTIVE_RUNS);
    if (resume && find_active(call->app, run->folder))
        return deny(call, CONFLICT, "'%s' is still running; wait for it", run->folder);
    if (!resume)
        KOSHI_TRY(make_run_folder(call, run));
    KOSHI_TRY(launch(call, run, resume));
    *slot = *run;
    koshi_json_text(&call->body, NULL, run->folder);
    return KOSHI_OK;
}

koshi_status start_run(request *call) {
    active_run run = {.started = (double)time(NULL)};
    KOSHI_TRY(read_wishes(call, &run));
    pthread_mutex_lock(&call->app->lock);
    const koshi_status status = start_in_free_slot(call, &run);
    pthread_mutex_unlock(&call->app->lock);
    return status;
}

/* The first request lets koshi save its state; with `force` it is ended at once. */
koshi_status stop_run(request *call) {
    const char *folder = argument(call, "run");
    pthread_mutex_lock(&call->app->lock);
    active_run *run = folder[0] ? find_active(call->app, folder) : NULL;
    if (run)
        interrupt(run);
    if (run && argument(call, "force")[0])
        koshi_kill_process(&run->process);
    pthread_mutex_unlock(&call->app->lock);
    koshi_json_flag(&call->body, NULL, run != NULL);
    return KOSHI_OK;
}

/* Whole lines, from byte `from` on. */
koshi_status read_log(request *call) {
    enum { MOST_AT_ONCE = 1 << 20 };
    place log;
    char *text;
    KOSHI_TRY(find_in_run(call, argument(call, "run"), "log.txt", &log));
    KOSHI_NEW(&call->arena, text, MOST_AT_ONCE + 1);
    const long from = strtol(argument(call, "from"), NULL, 10);
    FILE *file = log.facts.kind == ENTRY_FILE ? koshi_open_file(log.path, "rb") : NULL;
    size_t length = file && fseek(file, from, SEEK_SET) == 0 ? fread(text, 1, MOST_AT_ONCE, file) : 0;
    if (file)
        fclose(file);
    const bool more = length == MOST_AT_ONCE;
    while (length > 0 && text[length - 1] != '\n')
        length--;
    text[length] = '\0';
    koshi_json_open(&call->body, NULL, '{');
    koshi_json_text(&call->body, "text", text);
    koshi_json_number(&call->body, "next", (double)from + (double)length);
    koshi_json_flag(&call->body, "more", more && length > 0);
    koshi_json_close(&call->body, '}');
    return KOSHI_OK;
}

/* Adds a run of the launcher's or a result folder from the command line, if `folder` is either. */
static koshi_status describe_run(request *call, const char *folder, bool launched) {
    koshi_arena *arena = &call->arena;
    const char *results = launched ? koshi_format(arena, "%s/results", folder) : folder;
    KOSHI_NEED(results);
    const entry_facts summary = workspace_inspect(call, koshi_format(arena, "%s/summary.json", results));
    const entry_facts report = workspace_inspect(call, koshi_format(arena, "%s/report.html", results));
    place where;
    koshi_text record = {0};
    const bool known = launched ? find_in_run(call, folder, "run.json", &where) == KOSHI_OK &&
                                      where.facts.kind == ENTRY_FILE &&
                                      koshi_read_file(arena, where.path, 1 << 20, KOSHI_NOWHERE, &record) == KOSHI_OK
                                : summary.kind == ENTRY_FILE && report.kind == ENTRY_FILE;
    call->code = 0;
    if (!known)
        return KOSHI_OK;
    const active_run *run = find_active(call->app, folder);
    koshi_json *json = &call->body;
    koshi_json_open(json, NULL, '{');
    koshi_json_text(json, "folder", folder);
    koshi_json_text(json, "results", results);
    koshi_json_text(json, "activity", !run ? "" : run->stopping ? "stopping" : "running");
    koshi_json_text(json, "record", record.data ? record.data : "");
    koshi_json_number(json, "summary_time", summary.kind == ENTRY_FILE ? summary.modified : 0);
    koshi_json_flag(json, "has_report", report.kind == ENTRY_FILE);
    koshi_json_close(json, '}');
    return KOSHI_OK;
}

static koshi_status describe_runs_in(request *call, const char *folder, bool launched) {
    const char **paths;
    int count;
    if (workspace_inspect(call, folder).kind != ENTRY_FOLDER)
        return KOSHI_OK;
    KOSHI_TRY(workspace_list(call, folder, &paths, &count));
    for (int p = count - 1, folders = 0; p >= 0 && folders < MOST_LISTED; p--)
        if (workspace_inspect(call, paths[p]).kind == ENTRY_FOLDER) {
            folders++;
            KOSHI_TRY(describe_run(call, paths[p], launched));
        }
    return KOSHI_OK;
}

/* The launcher's runs, and the result folders in the working folder and in the folder `beside`. */
koshi_status list_runs(request *call) {
    const char *beside = argument(call, "beside");
    koshi_json_open(&call->body, NULL, '[');
    pthread_mutex_lock(&call->app->lock); /* so that no run ends between reading its files and its activity */
    const koshi_status status = describe_runs_in(call, RUNS_FOLDER, true);
    pthread_mutex_unlock(&call->app->lock);
    KOSHI_TRY(status);
    KOSHI_TRY(describe_runs_in(call, "", false));
    if (beside[0])
        KOSHI_TRY(describe_runs_in(call, beside, false));
    koshi_json_close(&call->body, ']');
    return KOSHI_OK;
}
