#include "solver/fdtd/findings.h"

#include "solver/fdtd/refine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static koshi_status read_summary(koshi_arena *arena, const char *path, const koshi_node **root) {
    koshi_text bytes, text;
    KOSHI_TRY(koshi_read_file(arena, path, KOSHI_MAX_INPUT_BYTES, KOSHI_NOWHERE, &bytes));
    KOSHI_TRY(koshi_decode_text(arena, path, bytes.data, bytes.length, &text));
    return koshi_read_yaml(arena, path, &text, root);
}

/* NULL if the folder has none, or a damaged one, which is one more thing to write again. */
static koshi_status find_summary(const koshi_job *job, const koshi_node **summary) {
    *summary = NULL;
    if (!job->folder.path)
        return KOSHI_OK;
    const char *path = koshi_format(job->arena, "%s/summary.json", job->folder.path);
    KOSHI_NEED(path);
    const koshi_status status =
        koshi_inspect_path(path) == KOSHI_PATH_FILE ? read_summary(job->arena, path, summary) : KOSHI_OK;
    if (status != KOSHI_EINPUT)
        return status;
    job->arena->diag->error[0] = '\0';
    *summary = NULL;
    return KOSHI_OK;
}

koshi_status koshi_recall_findings(const koshi_job *job, koshi_findings *out) {
    const koshi_node *summary = NULL;
    KOSHI_TRY(job->sweep ? KOSHI_OK : find_summary(job, &summary));
    *out = (koshi_findings){koshi_lookup(summary, "optimize"), koshi_lookup(summary, "refine")};
    out->warnings = out->search || out->refinement ? koshi_lookup(summary, "warnings") : NULL;
    return KOSHI_OK;
}

double koshi_stored_number(const koshi_node *node) {
    char *end = NULL;
    const double value = node && node->kind == KOSHI_NODE_SCALAR ? strtod(node->text, &end) : NAN;
    return end && end != node->text && !*end ? value : NAN;
}

static koshi_status show_picture(koshi_job *job, const char *name) {
    const char *path = koshi_format(job->arena, "%s/%s.png", job->folder.path, name);
    KOSHI_NEED(path);
    if (koshi_inspect_path(path) == KOSHI_PATH_FILE)
        koshi_report_picture(&job->report, name, NULL);
    return KOSHI_OK;
}

static koshi_status report_search(koshi_job *job, const koshi_node *search) {
    const koshi_node *best = koshi_lookup(search, "parameters");
    koshi_report_section(&job->report, "The search");
    koshi_report_fact(&job->report, "Objective", "%.6g", koshi_stored_number(koshi_lookup(search, "objective")));
    for (int v = 0; best && best->kind == KOSHI_NODE_MAP && v < best->count; v++)
        koshi_report_fact(&job->report, best->entries[v].key, "%.12g", koshi_stored_number(best->entries[v].value));
    koshi_report_fact(&job->report, "Models solved", "%.0f", koshi_stored_number(koshi_lookup(search, "evaluations")));
    KOSHI_TRY(show_picture(job, "history"));
    koshi_report_section(&job->report, "The best model");
    return KOSHI_OK;
}

koshi_status koshi_report_findings(koshi_job *job, const koshi_model *model, const koshi_findings *findings) {
    if (!findings->refinement)
        return findings->search ? report_search(job, findings->search) : KOSHI_OK;
    KOSHI_TRY(koshi_retabulate_refinement(job, model, findings->refinement));
    KOSHI_TRY(show_picture(job, "refinement"));
    koshi_report_section(&job->report, "The finest mesh");
    return KOSHI_OK;
}

void koshi_repeat_warnings(koshi_diagnostics *diag, const koshi_findings *findings) {
    for (int e = 0; findings->warnings && e < findings->warnings->count; e++)
        koshi_repeat_warning(diag, findings->warnings->entries[e].value->text);
}

koshi_status koshi_repeat_summary_warnings(const koshi_job *job) {
    const koshi_node *summary;
    KOSHI_TRY(find_summary(job, &summary));
    koshi_repeat_warnings(job->arena->diag, &(koshi_findings){.warnings = koshi_lookup(summary, "warnings")});
    return KOSHI_OK;
}

/* The place of a warning differs, since `post` reads the folder's copy of the input. */
void koshi_repeat_warning(koshi_diagnostics *diag, const char *whole) {
    static const char marker[] = ": warning: ";
    const char *said = whole ? strstr(whole, marker) : NULL;
    bool is_new = said != NULL;
    for (int w = 0; is_new && w < diag->warning_count; w++)
        is_new = !strstr(diag->warnings[w], said);
    if (!is_new)
        return;
    char place[KOSHI_MESSAGE_SIZE];
    snprintf(place, sizeof place, "%.*s", (int)(said - whole), whole);
    koshi_warn(diag, (koshi_position){place, 0, 0}, "%s", said + strlen(marker));
}

static void copy_value(koshi_json *json, const char *key, const koshi_node *node) {
    if (node->kind != KOSHI_NODE_SCALAR) {
        koshi_json_open(json, key, node->kind == KOSHI_NODE_MAP ? '{' : '[');
        for (int e = 0; e < node->count; e++)
            copy_value(json, node->entries[e].key, node->entries[e].value);
        koshi_json_close(json, node->kind == KOSHI_NODE_MAP ? '}' : ']');
    } else if (isnan(koshi_stored_number(node)) && strcmp(node->text, "null") != 0) {
        koshi_json_text(json, key, node->text);
    } else {
        koshi_json_number(json, key, koshi_stored_number(node));
    }
}

void koshi_add_findings(koshi_json *json, const void *context) {
    const koshi_findings *findings = context;
    if (findings->search)
        copy_value(json, "optimize", findings->search);
    if (findings->refinement)
        copy_value(json, "refine", findings->refinement);
}
