#include "datalib/results.h"

#include "common/files.h"
#include "datalib/path.h"
#include "parser/text/input.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static koshi_status read_in_folder(koshi_call *call, const char *folder, const char *name, koshi_arena *arena,
                                   koshi_text *out) {
    const char *path = koshi_format(&call->arena, "%s/%s", folder, name);
    KOSHI_NEED(path);
    if (koshi_inspect_path(path) != KOSHI_PATH_FILE)
        return koshi_refuse(&call->diag, KOSHI_NOWHERE,
                            "the results in '%s' have no %s; check the name, and that the model asks for it", folder,
                            name);
    return koshi_read_file(arena, path, SIZE_MAX / 4, KOSHI_NOWHERE, out);
}

static koshi_status read_summary(koshi_call *call, const char *folder, koshi_results *results) {
    char absolute[KOSHI_PATH_SIZE];
    if (!koshi_absolute_path(folder, absolute))
        return koshi_refuse(&call->diag, KOSHI_NOWHERE, "there is no folder '%s'; name one that a run wrote", folder);
    KOSHI_NEED(results->folder = koshi_format(&results->arena, "%s", absolute));
    KOSHI_TRY(read_in_folder(call, folder, "summary.json", &results->arena, &results->summary_bytes));
    KOSHI_TRY(koshi_read_yaml(&results->arena, "summary.json", &results->summary_bytes, &results->summary));
    if (koshi_results_number(results, "koshi") != KOSHI_FORMAT_VERSION)
        return koshi_refuse(&call->diag, KOSHI_NOWHERE,
                            "the results in '%s' are not in format %d; read them with the koshi that wrote them",
                            folder, KOSHI_FORMAT_VERSION);
    return KOSHI_OK;
}

static koshi_status fill(koshi_call *call, const char *folder, const char *scratch, const char *headline,
                         koshi_results *results) {
    char *lines = koshi_format(&results->arena, "%s", headline ? headline : "");
    KOSHI_NEED(results->headline = lines);
    char *last = scratch ? strstr(lines, "\nreport: ") : NULL; /* a temporary report has no plots, and will not last */
    if (last)
        last[1] = '\0';
    if (folder)
        KOSHI_TRY(read_summary(call, folder, results));
    if (scratch)
        KOSHI_NEED(results->scratch = koshi_format(&results->arena, "%s", scratch));
    return KOSHI_OK;
}

koshi_status koshi_make_results(koshi_call *call, const char *folder, const char *scratch, const char *headline,
                                koshi_results **out) {
    koshi_arena arena = {.diag = &call->diag};
    koshi_results *results;
    *out = NULL;
    KOSHI_NEW(&arena, results, 1);
    results->arena = arena;
    const koshi_status status = fill(call, folder, scratch, headline, results);
    results->arena.diag = NULL;
    if (status == KOSHI_OK)
        *out = results;
    else
        koshi_results_destroy(results);
    return status;
}

koshi_status koshi_results_open(const char *folder, koshi_results **out, koshi_error *error) {
    koshi_call call;
    koshi_begin_call(&call);
    return koshi_end_call(&call, koshi_make_results(&call, folder ? folder : "", NULL, NULL, out), error);
}

void koshi_results_destroy(koshi_results *results) {
    if (!results)
        return;
    if (results->scratch)
        koshi_remove_scratch_folder(results->scratch);
    koshi_arena arena = results->arena;
    koshi_arena_release(&arena);
}

const char *koshi_results_folder(const koshi_results *results) {
    return results ? results->folder : NULL;
}

const char *koshi_results_headline(const koshi_results *results) {
    return results ? results->headline : NULL;
}

const char *koshi_results_text(const koshi_results *results, const char *path) {
    const koshi_node *node = results ? koshi_follow_path(results->summary, path) : NULL;
    return node ? node->text : NULL;
}

double koshi_results_number(const koshi_results *results, const char *path) {
    const char *text = koshi_results_text(results, path);
    if (!text)
        return NAN;
    char *end;
    const koshi_locale locale = koshi_enter_c_locale();
    const double value = strtod(text, &end);
    koshi_leave_c_locale(locale);
    return end > text && !*end ? value : NAN;
}

int koshi_results_count(const koshi_results *results, const char *path) {
    const koshi_node *node = results ? koshi_follow_path(results->summary, path) : NULL;
    return node && node->kind != KOSHI_NODE_SCALAR ? node->count : -1;
}

static koshi_status check_same_run(koshi_call *call, const koshi_results *results) {
    koshi_text now;
    const koshi_status status = read_in_folder(call, results->folder, "summary.json", &call->arena, &now);
    if (status == KOSHI_ENOMEM || (status == KOSHI_OK && strcmp(now.data, results->summary_bytes.data) == 0))
        return status;
    return koshi_refuse(&call->diag, KOSHI_NOWHERE,
                        "'%s' no longer holds this run; read results before the next run, or give each its own folder",
                        results->folder);
}

static koshi_status read_new(koshi_call *call, koshi_results *results, koshi_decoder *decode, koshi_reading *out) {
    koshi_text bytes;
    const koshi_status status = read_in_folder(call, results->folder, out->name, &results->arena, &bytes);
    KOSHI_TRY(check_same_run(call, results)); /* afterwards, so that a run that starts meanwhile is noticed too */
    KOSHI_TRY(status);
    if (!decode(&results->arena, &bytes, out))
        return call->diag.error[0]
                   ? KOSHI_ENOMEM
                   : koshi_refuse(&call->diag, KOSHI_NOWHERE, "'%s/%s' is not as koshi wrote it; solve the model again",
                                  results->folder, out->name);
    KOSHI_NEED(out->name = koshi_format(&results->arena, "%s", out->name));
    KOSHI_APPEND(&results->arena, results->readings.items, results->readings.count, *out);
    return KOSHI_OK;
}

static koshi_status read_once(koshi_call *call, koshi_results *results, const char *stem, const char *ending,
                              koshi_decoder *decode, koshi_reading *out) {
    if (!results || !results->folder)
        return koshi_refuse(&call->diag, KOSHI_NOWHERE, "there are no results to read; solve the model first");
    stem = stem ? stem : "";
    KOSHI_NEED(out->name = koshi_format(&call->arena, "%s%s", stem, koshi_ends_with(stem, ending) ? "" : ending));
    for (int r = 0; r < results->readings.count; r++)
        if (strcmp(results->readings.items[r].name, out->name) == 0) {
            *out = results->readings.items[r];
            return KOSHI_OK;
        }
    results->arena.diag = &call->diag;
    const koshi_status status = read_new(call, results, decode, out);
    results->arena.diag = NULL;
    if (status != KOSHI_OK)
        *out = (koshi_reading){0};
    return status;
}

koshi_status koshi_results_table(koshi_results *results, const char *table, const koshi_column **columns, int *count,
                                 koshi_error *error) {
    koshi_call call;
    koshi_reading reading = {0};
    koshi_begin_call(&call);
    const koshi_status status = read_once(&call, results, table, ".csv", koshi_decode_table, &reading);
    *columns = reading.columns;
    *count = reading.column_count;
    return koshi_end_call(&call, status, error);
}

static koshi_status find_column(koshi_call *call, koshi_results *results, const char *table, const char *name,
                                koshi_column *out) {
    koshi_reading reading = {0};
    koshi_text names = {.arena = &call->arena};
    KOSHI_TRY(read_once(call, results, table, ".csv", koshi_decode_table, &reading));
    for (int c = 0; c < reading.column_count; c++) {
        if (strcmp(reading.columns[c].name, name) == 0) {
            *out = reading.columns[c];
            return KOSHI_OK;
        }
        koshi_append(&names, "%s%s", c ? ", " : "", reading.columns[c].name);
    }
    KOSHI_TRY(koshi_text_status(&names));
    return koshi_refuse(&call->diag, KOSHI_NOWHERE, "%s has no column '%.80s'; use one of %s", reading.name, name,
                        names.data);
}

koshi_status koshi_results_column(koshi_results *results, const char *table, const char *name, koshi_column *out,
                                  koshi_error *error) {
    koshi_call call;
    koshi_begin_call(&call);
    *out = (koshi_column){0};
    return koshi_end_call(&call, find_column(&call, results, table, name ? name : "", out), error);
}

koshi_status koshi_results_array(koshi_results *results, const char *name, koshi_ndarray *out, koshi_error *error) {
    koshi_call call;
    koshi_reading reading = {0};
    koshi_begin_call(&call);
    const koshi_status status = read_once(&call, results, name, ".npy", koshi_decode_array, &reading);
    *out = reading.array;
    return koshi_end_call(&call, status, error);
}

static koshi_status read_network(koshi_call *call, koshi_results *results, koshi_reading *out) {
    koshi_column ports;
    char ending[24];
    KOSHI_TRY(find_column(call, results, "ports", "port", &ports));
    const double last = ports.count ? ports.numbers[ports.count - 1] : 0;
    out->network.ports = last >= 1 && last <= 1e4 ? (int)last : 1;
    snprintf(ending, sizeof ending, ".s%dp", out->network.ports);
    return read_once(call, results, "sparameters", ending, koshi_decode_network, out);
}

koshi_status koshi_results_network(koshi_results *results, koshi_network *out, koshi_error *error) {
    koshi_call call;
    koshi_reading reading = {0};
    koshi_begin_call(&call);
    const koshi_status status = read_network(&call, results, &reading);
    *out = reading.network;
    return koshi_end_call(&call, status, error);
}
