#include "solver/fdtd/optimize.h"

#include "common/minimise.h"
#include "common/trust_region.h"
#include "parser/read_model.h"
#include "postproc/fdtd/chart.h"
#include "postproc/files/csv.h"
#include "solver/fdtd/study.h"
#include "solver/named_files.h"
#include "solver/resume.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The simplex sees each range as running from here to one more, which makes its relative tolerance a share of that. */
static const double RANGE_START = 1000;

typedef struct {
    koshi_study *study;
    koshi_model model; /* as the file gives it */
    koshi_search search;
    const koshi_node *root; /* without the outputs that the search does not need */
    uint64_t identity;
    double *rows;               /* [evaluation][each variable, then the objective] */
    koshi_responses *responses; /* [evaluation]; none where there was no value */
    bool uses_simplex;
    int count, replayed, best, limit, failures;
    const char *ending; /* why the search stopped */
    char first_failure[KOSHI_MESSAGE_SIZE];
} searcher;

static double *row_of(const searcher *s, int evaluation) {
    return s->rows + (size_t)evaluation * (size_t)(s->search.variable_count + 1);
}

static double objective_of(const searcher *s, int evaluation) {
    return row_of(s, evaluation)[s->search.variable_count];
}

static koshi_status reserve_row(searcher *s) {
    KOSHI_NEED(s->rows =
                   koshi_reserve(s->study->job->arena, s->rows,
                                 (size_t)(s->count + 1) * (size_t)(s->search.variable_count + 1), sizeof(double)));
    KOSHI_NEED(s->responses =
                   koshi_reserve(s->study->job->arena, s->responses, (size_t)s->count + 1, sizeof *s->responses));
    s->responses[s->count] = (koshi_responses){s->study->job->arena};
    return KOSHI_OK;
}

/* A history may be from wider bounds. */
static bool is_within_bounds(const searcher *s, const double *row) {
    for (int v = 0; v < s->search.variable_count; v++)
        if (!(row[v] >= s->search.variables[v].min && row[v] <= s->search.variables[v].max))
            return false;
    return true;
}

static void accept_row(searcher *s) {
    const double value = objective_of(s, s->count);
    s->failures += isnan(value);
    if (!isnan(value) && is_within_bounds(s, row_of(s, s->count)) &&
        (s->best < 0 || s->search.sign * value < s->search.sign * objective_of(s, s->best)))
        s->best = s->count;
    s->count++;
}

static koshi_status settings_for(const searcher *s, koshi_arena *arena, const double *values, const char ***out) {
    const koshi_options *options = &s->study->job->options;
    KOSHI_NEW(arena, *out, options->setting_count + s->search.variable_count);
    for (int n = 0; n < options->setting_count; n++)
        (*out)[n] = options->settings[n];
    for (int v = 0; v < s->search.variable_count; v++)
        KOSHI_NEED((*out)[options->setting_count + v] = koshi_format(arena, "%s=%s", s->search.variables[v].name,
                                                                     koshi_shortest_number(values[v]).text));
    return KOSHI_OK;
}

/* Of all that decides the objective's value at a point. */
static uint64_t identify(const searcher *s) {
    const koshi_job *job = s->study->job;
    uint64_t hash = koshi_fingerprint(job->input.root);
    hash = koshi_hash(hash, s->model.variation.band, sizeof s->model.variation.band);
    hash = koshi_hash(hash, &s->model.run.decay, sizeof s->model.run.decay);
    hash = koshi_hash(hash, &s->model.run.steps, sizeof s->model.run.steps);
    hash = koshi_hash(hash, s->search.expression, strlen(s->search.expression));
    for (int v = 0; v < s->search.variable_count; v++)
        hash = koshi_hash(hash, s->search.variables[v].name, strlen(s->search.variables[v].name) + 1);
    for (int n = 0; n < job->options.setting_count; n++)
        hash = koshi_hash(hash, job->options.settings[n], strlen(job->options.settings[n]) + 1);
    return hash;
}

static koshi_label heading_of(const searcher *s) {
    koshi_label label;
    snprintf(label.text, sizeof label.text, "koshi search 1 %016" PRIx64 "\n", s->identity);
    return label;
}

/* A line has the variables, the objective and then the responses. */
static koshi_status recall_line(searcher *s, const char *path, char **at) {
    const int width = s->search.variable_count + 1;
    KOSHI_TRY(reserve_row(s));
    koshi_responses *responses = &s->responses[s->count];
    char *end = NULL;
    for (int v = 0; !end || *end != '\n'; v++, *at = end + 1) {
        const double number = strtod(*at, &end);
        if (end == *at || **at == '\n' || !(*end == ' ' || (*end == '\n' && v + 1 >= width)))
            return koshi_refuse(s->study->job->arena->diag, (koshi_position){path, s->count + 2, 1},
                                "this line is damaged; delete it, or leave out --resume");
        if (v < width)
            row_of(s, s->count)[v] = number;
        else
            KOSHI_APPEND(responses->arena, responses->values, responses->count, number);
    }
    /* A simplex keeps no responses, and only a simplex can go on without them. */
    s->uses_simplex = s->uses_simplex || (responses->count == 0 && !isnan(objective_of(s, s->count)));
    accept_row(s);
    return KOSHI_OK;
}

/* Both methods are deterministic, so they retrace their steps through the stored values without solving. */
static koshi_status recall_history(searcher *s) {
    koshi_job *job = s->study->job;
    const char *folder = koshi_job_results_path(job),
               *path = folder ? koshi_format(job->arena, "%s/search.txt", folder) : NULL;
    KOSHI_NEED(path);
    if (koshi_inspect_path(path) != KOSHI_PATH_FILE)
        return KOSHI_OK;
    koshi_text text;
    KOSHI_TRY(koshi_read_file(job->arena, path, KOSHI_MAX_INPUT_BYTES, KOSHI_NOWHERE, &text));
    const koshi_label heading = heading_of(s);
    if (!text.data || strncmp(text.data, heading.text, strlen(heading.text)) != 0)
        return koshi_refuse(
            job->arena->diag, (koshi_position){path, 0, 0},
            "this search was for another model or objective; leave out --resume, or name another folder with -o");
    KOSHI_TRY(koshi_require_same_model(job, folder));
    for (char *at = text.data + strlen(heading.text); *at; s->replayed++)
        KOSHI_TRY(recall_line(s, path, &at));
    return koshi_job_take_up_search(job);
}

static koshi_status write_best_model(const searcher *s, koshi_folder *folder) {
    const koshi_job *job = s->study->job;
    koshi_arena *arena = folder->arena;
    const koshi_node *parameters = koshi_lookup(job->input.root, "parameters"), *root;
    const char **settings;
    KOSHI_TRY(settings_for(s, arena, row_of(s, s->best), &settings));
    for (int n = 0; n < job->options.setting_count + s->search.variable_count; n++) {
        koshi_node *value;
        const char *name = koshi_copy_text(arena, settings[n], strcspn(settings[n], "="));
        KOSHI_NEED(name);
        KOSHI_NEW(arena, value, 1);
        value->text = settings[n] + strlen(name) + 1;
        KOSHI_NEED(parameters = koshi_with_entry(arena, parameters, name, value));
    }
    KOSHI_NEED(root = koshi_with_entry(arena, job->input.root, "parameters", parameters));
    KOSHI_NEED(root = koshi_with_entry(arena, root, "sweep", NULL));
    koshi_text text = {.arena = arena};
    koshi_write_yaml(&text, root);
    return koshi_folder_write(folder, "best.yaml", &text);
}

static koshi_status write_history(const searcher *s, koshi_folder *folder) {
    const int width = s->search.variable_count + 1;
    koshi_text exact = {.arena = folder->arena};
    koshi_append(&exact, "%s", heading_of(s).text);
    for (int e = 0; e < s->count; e++)
        for (int n = 0, end = width + s->responses[e].count; n < end; n++)
            koshi_append(&exact, "%.17g%c", n < width ? row_of(s, e)[n] : s->responses[e].values[n - width],
                         n + 1 < end ? ' ' : '\n');
    KOSHI_TRY(koshi_folder_write(folder, "search.txt", &exact));
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, "history.csv", NULL, &csv));
    fputs("evaluation", csv.file.stream);
    for (int v = 0; v < s->search.variable_count; v++)
        fprintf(csv.file.stream, ",param_%s", s->search.variables[v].name);
    fputs(",objective", csv.file.stream);
    koshi_csv_end_row(&csv);
    for (int e = 0; e < s->count; e++) {
        koshi_csv_number(&csv, e + 1);
        koshi_csv_numbers(&csv, row_of(s, e), (size_t)width);
        koshi_csv_end_row(&csv);
    }
    KOSHI_TRY(koshi_csv_commit(&csv));
    return s->best < 0 ? KOSHI_OK : write_best_model(s, folder);
}

/* After every solve, so that an interrupted search leaves its history and its best model. */
static koshi_status save_progress(const searcher *s) {
    koshi_job *job = s->study->job;
    job->options.resume = false;
    if (!job->report.folder)
        KOSHI_TRY(koshi_job_open_results(job));
    koshi_arena scratch = {.diag = job->arena->diag};
    koshi_folder folder = job->folder;
    folder.arena = &scratch;
    const koshi_status status = write_history(s, &folder);
    koshi_arena_release(&scratch);
    return status;
}

static koshi_status solve_point(searcher *s, double *row) {
    koshi_study *study = s->study;
    koshi_job *job = study->job;
    const int count = s->search.variable_count;
    const char **settings;
    koshi_trial *trial;
    KOSHI_TRY(settings_for(s, job->arena, row, &settings));
    KOSHI_NEW(job->arena, trial, 1);
    const int length = snprintf(study->doing, sizeof study->doing, "evaluation %d", s->count + 1);
    if (s->best >= 0) {
        study->point = (koshi_progress_point){"search", s->count, objective_of(s, s->best)};
        snprintf(study->doing + length, sizeof study->doing - (size_t)length, ", best %.4g", study->point.y);
    }
    study->share = 1.0 / (s->limit + 1);
    study->done = s->count * study->share;
    row[count] = NAN;

    koshi_status status =
        koshi_solve_trial(study, s->root, settings, job->options.setting_count + count, (koshi_variation){0}, trial);
    if (status == KOSHI_OK)
        status = koshi_evaluate_objective(&s->search, &trial->answers, &s->responses[s->count], &row[count]);
    if (isnan(row[count]) || s->uses_simplex)
        s->responses[s->count].count = 0;
    if (isnan(row[count]) && !s->first_failure[0])
        memcpy(s->first_failure, trial->diag.error, KOSHI_MESSAGE_SIZE);
    if (status != KOSHI_OK)
        memcpy(job->arena->diag->error, trial->diag.error, KOSHI_MESSAGE_SIZE);
    koshi_arena_release(&trial->arena);
    koshi_free(job->arena, trial);
    /* Past the start, a model that is refused or blows up is only a place to back away from. */
    return s->count > 0 && (status == KOSHI_EINPUT || status == KOSHI_EDIVERGED) ? KOSHI_OK : status;
}

/* `x` less `origin` are shares of the ranges. Gives the evaluation that was made there, now or earlier. */
static koshi_status try_point(searcher *s, const double *x, double origin, double *value, int *evaluation) {
    const int count = s->search.variable_count;
    KOSHI_TRY(reserve_row(s));
    double *row = row_of(s, s->count);
    for (int v = 0; v < count; v++) { /* rounded, to give numbers that one would type */
        const koshi_variable *variable = &s->search.variables[v];
        const double range = variable->max - variable->min, exact = variable->min + (x[v] - origin) * range;
        const double scale = pow(10, -floor(log10(range * s->model.optimize.tolerance / 10)));
        row[v] = fmax(variable->min, fmin(variable->max, scale < 1 ? round(exact * scale) * round(1 / scale)
                                                                   : round(exact * scale) / scale));
    }
    int known = 0;
    while (known < s->count &&
           memcmp((const char *)row_of(s, known), (const char *)row, (size_t)count * sizeof *row) != 0)
        known++;
    if (known == s->count && s->count >= s->limit) {
        s->ending = "evaluations";
    } else if (known == s->count) {
        KOSHI_TRY(solve_point(s, row));
        accept_row(s);
        KOSHI_TRY(save_progress(s));
    }
    *evaluation = known;
    *value = s->ending ? NAN : s->search.sign * objective_of(s, known);
    if (koshi_given(&s->model.optimize.origin, "goal") && *value <= s->search.sign * s->model.optimize.goal)
        s->ending = "goal";
    return s->ending ? KOSHI_EINTERRUPTED : KOSHI_OK; /* which is how a method is told to stop */
}

static double share_of_range(const koshi_variable *variable, double value) {
    return (value - variable->min) / (variable->max - variable->min);
}

static koshi_status try_vertex(void *context, const double *x, double *value) {
    return try_point(context, x, RANGE_START, value, &(int){0});
}

static koshi_status run_simplex(searcher *s, double *x, bool *has_settled) {
    koshi_arena *arena = s->study->job->arena;
    const int count = s->search.variable_count;
    double *lower;
    KOSHI_NEW(arena, lower, 3 * count);
    double *upper = lower + count, *offset = upper + count;
    for (int v = 0; v < count; v++) {
        x[v] += RANGE_START;
        lower[v] = RANGE_START;
        upper[v] = RANGE_START + 1;
        offset[v] = 0.15;
    }
    const koshi_minimiser how = {count, lower, upper, .tolerance = s->model.optimize.tolerance / RANGE_START,
                                 .offset = offset};
    koshi_minimum found;
    KOSHI_TRY(koshi_nelder_mead(arena, &how, try_vertex, s, x, &found));
    *has_settled = koshi_converged(found.stop);
    return KOSHI_OK;
}

static koshi_status respond(void *context, double *x, double *value, const double **responses, int *count) {
    searcher *s = context;
    int evaluation;
    KOSHI_TRY(try_point(s, x, 0, value, &evaluation));
    for (int v = 0; v < s->search.variable_count; v++)
        x[v] = share_of_range(&s->search.variables[v], row_of(s, evaluation)[v]);
    *responses = s->responses[evaluation].values;
    *count = s->responses[evaluation].count;
    return KOSHI_OK;
}

static koshi_status combine(void *context, const double *responses, int count, double *value) {
    const searcher *s = context;
    KOSHI_TRY(koshi_predict_objective(&s->search, &s->model, responses, count, value));
    *value *= s->search.sign;
    return KOSHI_OK;
}

static koshi_status run_search(searcher *s) {
    koshi_arena *arena = s->study->job->arena;
    const koshi_costly_function function = {s->search.variable_count, s->model.optimize.tolerance, s, respond, combine};
    double *x;
    KOSHI_NEW(arena, x, function.unknowns);
    for (int v = 0; v < function.unknowns; v++)
        x[v] = share_of_range(&s->search.variables[v], s->search.variables[v].start);
    bool has_settled = true;
    const koshi_status status =
        s->uses_simplex ? run_simplex(s, x, &has_settled) : koshi_trust_region(arena, &function, x);
    if (status == KOSHI_EINTERRUPTED && !s->ending)
        return koshi_fail(arena->diag, status, KOSHI_NOWHERE, "interrupted after %d evaluations; %s", s->count,
                          s->count ? "run the same command with --resume to go on" : "earlier results are untouched");
    if (!s->ending)
        KOSHI_TRY(status);
    s->ending = s->ending ? s->ending : has_settled ? "tolerance" : "evaluations";
    return s->best >= 0
               ? KOSHI_OK
               : koshi_fail(
                     arena->diag, KOSHI_EDIVERGED, s->search.where,
                     "this has no finite value at or near the start; change the starting values, or the expression");
}

static void warn_of_doubts(const searcher *s) {
    koshi_diagnostics *diag = s->study->job->arena->diag;
    const struct koshi_optimize_keys *keys = &s->model.optimize;
    const char *cause = strstr(s->first_failure, "error: ");
    if (s->failures)
        koshi_warn(diag, s->search.where, "%d of the %d models gave no value%s%.400s", s->failures, s->count,
                   cause ? "; the first said: " : "", cause ? cause + 7 : "");
    if (strcmp(s->ending, "evaluations") == 0)
        koshi_warn(diag, keys->origin.node->where,
                   "the search had not settled after %d models; raise 'evaluations', and add --resume", s->count);
    else if (koshi_given(&keys->origin, "goal") && strcmp(s->ending, "goal") != 0)
        koshi_warn(diag, koshi_where(keys->origin.node, "goal"),
                   "the search settled short of its goal; start elsewhere, widen the bounds, or vary more parameters");
    for (int v = 0; v < s->search.variable_count; v++) {
        const koshi_variable *variable = &s->search.variables[v];
        const double value = row_of(s, s->best)[v];
        if (value == variable->min || value == variable->max)
            koshi_warn(diag, keys->vary->entries[v].where,
                       "the best '%s' lies on its bound, %g; a wider range may do better", variable->name, value);
    }
}

static void report_search(const searcher *s) {
    koshi_job *job = s->study->job;
    koshi_append(&job->headline, "best of %d models: %s = %.6g, with", s->count, s->search.expression,
                 objective_of(s, s->best));
    koshi_report_section(&job->report, "The search");
    koshi_report_fact(&job->report, s->search.expression, "%.6g", objective_of(s, s->best));
    for (int v = 0; v < s->search.variable_count; v++) {
        koshi_append(&job->headline, "%s %s = %.12g", v ? "," : "", s->search.variables[v].name, row_of(s, s->best)[v]);
        koshi_report_fact(&job->report, s->search.variables[v].name, "%.12g", row_of(s, s->best)[v]);
    }
    koshi_append(&job->headline, "\nbest model: %s/best.yaml\n", job->folder.path);
    koshi_report_fact(&job->report, "Models solved", "%d", s->count);
    koshi_chart chart = {&job->report, {"The search", {"evaluation"}, {s->search.expression}}};
    double *each = koshi_add_series(&chart, (size_t)s->count, KOSHI_MARKERS, 0, "each model"),
           *best = koshi_add_series(&chart, (size_t)s->count, KOSHI_LINE, 1, "best so far");
    for (int e = 0; each && best && e < s->count; e++) {
        const double value = each[s->count + e] = objective_of(s, e), sign = s->search.sign;
        each[e] = best[e] = e + 1;
        best[s->count + e] = e ? sign * fmin(sign * value, sign * best[s->count + e - 1]) : value;
    }
    koshi_finish_chart(&chart, "history", NULL);
    koshi_report_section(&job->report, "The best model");
}

static void add_fields(koshi_json *json, const void *context) {
    const searcher *s = context;
    koshi_json_open(json, "optimize", '{');
    koshi_json_number(json, "objective", objective_of(s, s->best));
    koshi_json_number(json, "evaluations", s->count);
    koshi_json_number(json, "replayed", s->replayed);
    koshi_json_text(json, "stopped_by", s->ending);
    koshi_json_open(json, "parameters", '{');
    for (int v = 0; v < s->search.variable_count; v++)
        koshi_json_number(json, s->search.variables[v].name, row_of(s, s->best)[v]);
    koshi_json_close(json, '}');
    koshi_json_close(json, '}');
}

static koshi_status optimize(koshi_study *study) {
    koshi_job *job = study->job;
    job->study = "optimize";
    searcher s = {study, .root = job->input.root, .best = -1};
    KOSHI_TRY(koshi_read_model(&job->scope, job->input.root, &s.model));
    KOSHI_TRY(koshi_read_search(&s.model, &s.search));
    s.limit = s.model.optimize.evaluations ? s.model.optimize.evaluations : 50 * s.search.variable_count;
    for (int v = 0; v < s.search.variable_count; v++)
        koshi_warn_if_unused(job->arena->diag, job->input.root, s.search.variables[v].name,
                             s.model.optimize.vary->entries[v].where);
    s.uses_simplex = s.model.optimize.uses_simplex;
    s.identity = identify(&s);
    const bool outputs_set_band =
        !s.model.frequencies.count || s.model.frequencies.values[0] != s.model.lowest_frequency ||
        s.model.frequencies.values[s.model.frequencies.count - 1] != s.model.highest_frequency;
    if (!s.search.needs_fields && !outputs_set_band)
        KOSHI_NEED(s.root = koshi_with_entry(job->arena, s.root, "outputs", NULL));
    KOSHI_TRY(koshi_take_checksums(job));
    if (job->options.resume)
        KOSHI_TRY(recall_history(&s));
    KOSHI_TRY(run_search(&s));
    KOSHI_TRY(save_progress(&s));
    warn_of_doubts(&s);

    const char **settings;
    koshi_answers answers;
    KOSHI_TRY(settings_for(&s, job->arena, row_of(&s, s.best), &settings));
    job->options.settings = settings;
    job->options.setting_count += s.search.variable_count;
    snprintf(study->doing, sizeof study->doing, "the best model");
    study->done = 1 - study->share;
    KOSHI_TRY(koshi_solve_last(study, (koshi_variation){0}, &answers));
    KOSHI_TRY(koshi_warn_of_changed_file(job));
    report_search(&s);
    return koshi_publish_fdtd_with(job, &answers, add_fields, &s);
}

koshi_status koshi_optimize(koshi_arena *arena, const char *path, const koshi_options *options, koshi_job *job) {
    return koshi_run_study(arena, path, options, job, optimize);
}
