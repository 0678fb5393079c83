#include "solver/job.h"

#include "common/numbers.h"
#include "parser/load.h"
#include "solver/checkpoint.h"
#include "solver/named_files.h"
#include "solver/resume.h"
#include "solver/sweep.h"

#include <math.h>
#include <string.h>

#define SETTINGS_FILE "settings.txt"

static const char *input_copy_name(bool is_ofd) {
    return is_ofd ? "input.ofd" : "input.yaml";
}

koshi_status koshi_job_load(koshi_arena *arena, const char *path, const koshi_options *options, koshi_job *job) {
    *job = (koshi_job){.arena = arena, .options = *options, .headline.arena = arena, .started = koshi_seconds()};
    KOSHI_TRY(options->text ? koshi_parse_input(arena, path, options->text->data, options->text->length, &job->input)
                            : koshi_load_input(arena, path, &job->input));
    KOSHI_TRY(koshi_make_scope(arena, &job->input, options->settings, options->setting_count, &job->scope));
    for (int s = 0; s < options->setting_count; s++) {
        const char *name = koshi_copy_text(arena, options->settings[s], strcspn(options->settings[s], "="));
        KOSHI_NEED(name);
        koshi_warn_if_unused(arena->diag, job->input.root, name, (koshi_position){"--set", 0, 0});
    }
    return KOSHI_OK;
}

/* The input comes last, so a folder that has it has the settings too. */
koshi_status koshi_job_store_input(koshi_job *job) {
    job->report = (koshi_report){.folder = &job->folder, .with_plots = job->options.plots};
    koshi_text settings = {.arena = job->arena};
    for (int s = 0; s < job->options.setting_count; s++)
        koshi_append(&settings, "%s\n", job->options.settings[s]);
    if (job->options.setting_count)
        KOSHI_TRY(koshi_folder_write(&job->folder, SETTINGS_FILE, &settings));
    else if (job->resumed)
        KOSHI_TRY(koshi_folder_remove(&job->folder, SETTINGS_FILE));
    return koshi_folder_write(&job->folder, input_copy_name(job->input.is_ofd), &job->input.bytes);
}

const char *koshi_job_results_path(const koshi_job *job) {
    const char *name = koshi_base_name(job->input.path), *dot = strrchr(name, '.');
    const int stem = (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name));
    return job->options.output ? job->options.output : koshi_format(job->arena, "%.*s-results", stem, name);
}

koshi_status koshi_job_take_up_earlier_run(koshi_job *job, bool *is_complete) {
    koshi_earlier_run found;
    const char *path = koshi_job_results_path(job);
    KOSHI_NEED(path);
    KOSHI_TRY(koshi_find_earlier_run(job, path, &found));
    job->resumed = found != KOSHI_NO_EARLIER_RUN;
    *is_complete = found == KOSHI_RUN_IS_COMPLETE;
    return KOSHI_OK;
}

koshi_status koshi_job_take_up_search(koshi_job *job) {
    const char *path = koshi_job_results_path(job);
    KOSHI_NEED(path);
    KOSHI_TRY(koshi_folder_reopen(job->arena, path, &job->folder));
    job->resumed = job->folder.manifest && !koshi_folder_has_mark(&job->folder, KOSHI_MARK_FINISHED);
    if (!job->resumed)
        koshi_folder_close(&job->folder);
    return KOSHI_OK;
}

static koshi_status remove_result(koshi_folder *folder, const char *name, void *context) {
    (void)context;
    static const char *const lasting[] = {"input",     SETTINGS_FILE, KOSHI_CHECKSUMS_FILE, KOSHI_SOURCES_FILE,
                                          "snapshot_", "search.txt",  "history.csv",        "best.yaml"};
    bool keep = strchr(name, '/'); /* checkpoints, and the points of a sweep */
    for (size_t n = 0; n < KOSHI_COUNT(lasting); n++)
        keep = keep || strncmp(name, lasting[n], strlen(lasting[n])) == 0;
    return keep ? KOSHI_OK : koshi_folder_remove(folder, name);
}

/* Those of a shorter run must not pass for this one's. A finished temperature's snapshot is not written again. */
static koshi_status remove_earlier_results(koshi_job *job) {
    const char *summary = koshi_format(job->arena, "%s/summary.json", job->folder.path);
    KOSHI_NEED(summary);
    if (koshi_inspect_path(summary) == KOSHI_PATH_ABSENT && job->sweep) /* which spares most points the search */
        return KOSHI_OK;
    KOSHI_TRY(koshi_folder_remove(&job->folder, "summary.json"));
    return koshi_folder_visit(&job->folder, remove_result, NULL);
}

static uint64_t hash_text(uint64_t hash, const char *text) {
    return koshi_hash(hash, text, strlen(text) + 1);
}

/* An input is known by its place, whatever edits it has had; one that has no place, by its text. */
static koshi_run_origin origin_of(const koshi_job *job) {
    char place[KOSHI_PATH_SIZE];
    const bool has_place = !job->options.is_nameless && koshi_file_size(job->input.path) >= 0 &&
                           koshi_absolute_path(job->input.path, place);
    koshi_run_origin origin = {has_place ? hash_text(KOSHI_HASH_START, place)
                                         : koshi_hash(KOSHI_HASH_START, job->input.bytes.data, job->input.bytes.length),
                               hash_text(KOSHI_HASH_START, job->study ? job->study : "run")};
    for (int s = 0; s < job->options.setting_count; s++)
        origin.variant += hash_text(KOSHI_HASH_START, job->options.settings[s]);
    return origin;
}

static koshi_status start_folder(koshi_job *job) {
    koshi_new_run run = {origin_of(job), job->only_draws};
    const char *path = koshi_job_results_path(job);
    KOSHI_NEED(path);
    KOSHI_TRY(koshi_list_inputs(job, &run.inputs, &run.input_count));
    KOSHI_TRY(koshi_folder_start(job->arena, path, &run, &job->folder));
    return koshi_store_named_files(job);
}

koshi_status koshi_job_open_results(koshi_job *job) {
    bool is_complete;
    if (job->sweep)
        KOSHI_TRY(koshi_sweep_open_point(job));
    else if (job->options.resume && !job->resumed)
        KOSHI_TRY(koshi_job_take_up_earlier_run(job, &is_complete));
    if (job->resumed) {
        KOSHI_TRY(koshi_folder_mark_resumed(&job->folder, origin_of(job)));
        KOSHI_TRY(remove_earlier_results(job));
    } else if (!job->sweep) {
        KOSHI_TRY(start_folder(job));
    }
    return koshi_job_store_input(job);
}

koshi_label koshi_rough_duration(double seconds) {
    const bool hours = seconds >= 99 * 60, minutes = seconds >= 99;
    const double value = fmax(seconds, 0.01) / (hours ? 3600 : minutes ? 60 : 1);
    koshi_label label;
    snprintf(label.text, sizeof label.text, value < 99 ? "%.2g %s" : "%.0f %s", value,
             hours     ? "h"
             : minutes ? "min"
                       : "s");
    return label;
}

void koshi_job_name_team(koshi_job *job, int ranks) {
    const size_t used = strlen(job->device);
    snprintf(job->device + used, sizeof job->device - used, " on %d %ss", ranks, job->options.team->noun);
}

koshi_status koshi_job_interrupted(koshi_diagnostics *diag, const char *at, bool has_checkpoint) {
    return koshi_fail(diag, KOSHI_EINTERRUPTED, KOSHI_NOWHERE, "interrupted at %s; %s", at,
                      has_checkpoint ? "run the same command with --resume to go on" : "earlier results are untouched");
}

static koshi_status write_summary(koshi_job *job, const char *status, const char *error,
                                  koshi_summary_fields *add_fields, const void *context) {
    const koshi_diagnostics *diag = job->arena->diag;
    koshi_json json = {.text.arena = job->arena};
    koshi_json_open(&json, NULL, '{');
    koshi_json_number(&json, "koshi", KOSHI_FORMAT_VERSION);
    koshi_json_text(&json, "version", KOSHI_VERSION);
    koshi_json_text(&json, "kind", koshi_kind_names[job->input.kind]);
    koshi_json_text(&json, "title", job->input.title);
    koshi_json_text(&json, "device", job->device);
    koshi_json_text(&json, "status", status);
    if (error)
        koshi_json_text(&json, "error", error);
    koshi_json_open(&json, "warnings", '[');
    for (int w = 0; w < diag->warning_count; w++)
        koshi_json_text(&json, NULL, diag->warnings[w]);
    koshi_json_close(&json, ']');
    koshi_json_open(&json, "timing", '{');
    koshi_json_number(&json, "setup_s", job->setup_s);
    koshi_json_number(&json, "solve_s", job->solve_s);
    koshi_json_number(&json, "post_s", fmax(0, koshi_seconds() - job->started - job->setup_s - job->solve_s));
    koshi_json_close(&json, '}');
    if (add_fields)
        add_fields(&json, context);
    koshi_json_close(&json, '}');
    KOSHI_TRY(koshi_folder_write(&job->folder, "summary.json", &json.text));
    job->has_summary = true;
    job->status = status;
    return KOSHI_OK;
}

koshi_status koshi_job_finish(koshi_job *job, const char *status, koshi_summary_fields *add_fields,
                              const void *context) {
    const bool interrupted = strcmp(status, "interrupted") == 0;
    if (interrupted)
        koshi_warn(job->arena->diag, KOSHI_NOWHERE, "the run was interrupted, so its results are partial");
    koshi_text input;
    KOSHI_TRY(koshi_decode_text(job->arena, job->input.path, job->input.bytes.data, job->input.bytes.length, &input));
    const char *subtitle = koshi_format(job->arena, "koshi " KOSHI_VERSION " \u00b7 %s", job->device);
    KOSHI_NEED(subtitle);
    KOSHI_TRY(koshi_report_write(&job->report, job->input.title, subtitle, input.data));
    koshi_append(&job->headline, "report: %s/report.html\n", job->folder.path);
    KOSHI_TRY(koshi_text_status(&job->headline));
    KOSHI_TRY(write_summary(job, status, NULL, add_fields, context));
    if (!interrupted)
        KOSHI_TRY(koshi_folder_mark(&job->folder, KOSHI_MARK_FINISHED));
    const bool done = strcmp(status, "complete") == 0 || strcmp(status, "converged") == 0;
    return done && !job->keeps_checkpoints ? koshi_remove_checkpoints(&job->folder) : KOSHI_OK;
}

const char *koshi_failure_name(koshi_status status) {
    return status == KOSHI_EDIVERGED ? "diverged" : status == KOSHI_EINTERRUPTED ? "interrupted" : "failed";
}

void koshi_job_record_failure(koshi_job *job, koshi_status status) {
    char error[KOSHI_MESSAGE_SIZE];
    memcpy(error, job->arena->diag->error, sizeof error);
    write_summary(job, koshi_failure_name(status), error, NULL, NULL);
    memcpy(job->arena->diag->error, error, sizeof error);
}

/* The --set options that the stored run was given. */
static koshi_status recall_settings(koshi_arena *arena, const koshi_folder *folder, koshi_options *options) {
    const char *path = koshi_format(arena, "%s/" SETTINGS_FILE, folder->path);
    KOSHI_NEED(path);
    if (koshi_inspect_path(path) != KOSHI_PATH_FILE)
        return KOSHI_OK;
    koshi_text text;
    KOSHI_TRY(koshi_read_file(arena, path, KOSHI_MAX_INPUT_BYTES, KOSHI_NOWHERE, &text));
    const char **settings = NULL;
    options->setting_count = 0;
    for (char *line = text.data, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        KOSHI_APPEND(arena, settings, options->setting_count, line);
    }
    options->settings = settings;
    return KOSHI_OK;
}

koshi_status koshi_job_load_stored(koshi_arena *arena, const koshi_folder *folder, const char *path,
                                   koshi_options options, koshi_job *job) {
    KOSHI_TRY(recall_settings(arena, folder, &options));
    return koshi_job_load(arena, path, &options, job);
}

koshi_status koshi_find_stored_input(koshi_arena *arena, const koshi_folder *folder, const char **path) {
    *path = NULL;
    for (int is_ofd = 0; !*path && is_ofd < 2; is_ofd++) {
        const char *copy = koshi_format(arena, "%s/%s", folder->path, input_copy_name(is_ofd));
        KOSHI_NEED(copy);
        *path = koshi_inspect_path(copy) == KOSHI_PATH_FILE ? copy : NULL;
    }
    return KOSHI_OK;
}
