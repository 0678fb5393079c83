#include "solver/fdtd/refine.h"

#include "mesher/stages.h"
#include "parser/read_model.h"
#include "postproc/fdtd/chart.h"
#include "postproc/fdtd/extrema.h"
#include "postproc/fdtd/feed_lines.h"
#include "postproc/fdtd/patterns.h"
#include "postproc/files/csv.h"
#include "solver/fdtd/findings.h"
#include "solver/fdtd/study.h"

#include <string.h>

enum { MOST_MESHES = 8, MOST_PORTS = 4, MOST_FIGURES = 128, CURVE_POINTS = 401 };
enum { PEAK_GAIN = KOSHI_EXTREMUM_KINDS, BACKSCATTER };

static const struct {
    const char *name, *words, *unit;
} kinds[] = {{"least_reflection_hz", "least reflection", "Hz"},
             {"peak_resistance_hz", "peak resistance", "Hz"},
             {"least_transmission_hz", "least transmission", "Hz"},
             {"gain_dbi", "peak gain", "dBi"},
             {"backscatter_dbsm", "backscatter", "dBsm"}};

typedef struct {
    int kind, port;   /* ports count from 1; 0 for none */
    double frequency; /* at which a far field was taken; NaN for an extremum */
    double value;
} figure;

typedef struct {
    double factor, cells, curve[CURVE_POINTS];
    figure figures[MOST_FIGURES];
    int figure_count;
} level;

/* One figure of the finest mesh, followed through them all. */
typedef struct {
    figure last;
    double values[MOST_MESHES], errors[MOST_MESHES], limit, order;
} trend;

typedef struct {
    level *levels;
    trend *trends;
    int count, trend_count;
} refinement;

static void note(level *l, figure f) {
    if (l->figure_count < MOST_FIGURES)
        l->figures[l->figure_count++] = f;
}

static koshi_status take_figures(const koshi_answers *answers, level *l) {
    const koshi_model *model = answers->model;
    const int first = koshi_port_of_run(answers->recording, 0);
    l->cells = koshi_cell_count(koshi_solved_mesh(answers->recording));
    for (int n = 0; n < KOSHI_EXTREMUM_KINDS * koshi_min(model->ports.count, MOST_PORTS); n++) {
        const int port = n / KOSHI_EXTREMUM_KINDS, kind = n % KOSHI_EXTREMUM_KINDS;
        koshi_extrema found = {0};
        if (kind == KOSHI_LEAST_REFLECTION
                ? !koshi_is_idle(answers->recording, port)
                : (kind == KOSHI_PEAK_RESISTANCE ? model->ports.count == 1 && !koshi_has_feeds(answers)
                                                 : port != first && answers->scattering))
            KOSHI_TRY(koshi_find_extrema(answers, kind, port, &found));
        for (int f = 0; f < found.count; f++)
            note(l, (figure){kind, port + 1, NAN, found.frequencies[f]});
    }
    const koshi_values *frequencies = &answers->recording->surface.frequencies;
    for (int f = 0; f < frequencies->count; f++) {
        if (!koshi_is_shown(f, frequencies->count, 8))
            continue;
        const double frequency = frequencies->values[f];
        const int listed = koshi_find_frequency(koshi_cross_section_frequencies(model), frequency);
        double peak = answers->cross_sections && listed >= 0 ? answers->cross_sections[listed][0] : 0;
        for (int p = 0; !answers->cross_sections && p < answers->pattern_count && answers->patterns[p].run == 0; p++) {
            const int own = koshi_find_frequency(&answers->patterns[p].output->frequencies, frequency);
            const koshi_direction *d = own < 0 ? NULL : koshi_strongest(&answers->patterns[p], own);
            peak = d ? fmax(peak, koshi_total_power(d)) : peak;
        }
        if (peak > 0)
            note(l, (figure){answers->cross_sections ? BACKSCATTER : PEAK_GAIN, koshi_excited_port(answers, 0),
                             frequency, koshi_decibels(peak)});
    }
    koshi_answers scan;
    KOSHI_TRY(koshi_scan_ports(answers, model->lowest_frequency, model->highest_frequency, CURVE_POINTS, &scan));
    for (int f = 0; f < CURVE_POINTS && model->ports.count; f++)
        l->curve[f] = koshi_decibels(koshi_power(koshi_s_parameter(&scan, first, first, f)));
    return KOSHI_OK;
}

/* The same figure on another mesh: for an extremum, the nearest within a tenth. */
static double counterpart(const level *l, const figure *wanted) {
    double found = NAN;
    for (const figure *f = l->figures; f < l->figures + l->figure_count; f++) {
        const double distance = fabs(f->value - wanted->value);
        const bool same = isnan(wanted->frequency)
                              ? distance < 0.1 * wanted->value && !(fabs(found - wanted->value) < distance)
                              : f->frequency == wanted->frequency;
        found = f->kind == wanted->kind && f->port == wanted->port && same ? f->value : found;
    }
    return found;
}

/* How much larger the step to the middle mesh is than the step to the finest, for an error of this order. */
static double ratio_of_steps(double order, double coarse, double fine) {
    return pow(fine, order) * (pow(coarse, order) - 1) / (pow(fine, order) - 1);
}

/* Richardson's extrapolation from the three finest meshes. The order that they show is held between 1, that of
 * staircases and sharp edges, and 2, that of the scheme. The doubt is the whole way between those two limits or, if the
 * figure wavers, its whole spread.
 *
 * The safety factors are those of Roache's grid convergence index: 1.25 where three meshes confirm the order, here to
 * within a tenth, and otherwise 3. */
static void extrapolate(const refinement *r, trend *t) {
    const int last = r->count - 1, first = koshi_max(0, last - 2);
    const double *v = t->values, step = v[last] - v[last - 1], earlier = v[last - 1] - v[first];
    const double fine = r->levels[last].factor / r->levels[last - 1].factor,
                 coarse = r->levels[last - 1].factor / r->levels[first].factor;
    t->order = 1;
    while (first < last - 1 && t->order < 1.995 && earlier / step > ratio_of_steps(t->order, coarse, fine))
        t->order += 0.01;
    t->limit = v[last] + step / (pow(fine, t->order) - 1);
    double doubt = fabs(step / (fine - 1) - step / (fine * fine - 1));
    if (earlier * step < 0) {
        t->order = NAN;
        t->limit = v[last];
        doubt = fabs(earlier) + fabs(step);
    }
    const bool is_confirmed = first < last - 1 && earlier / step >= ratio_of_steps(0.9, coarse, fine) &&
                              earlier / step <= ratio_of_steps(2.2, coarse, fine);
    for (int mesh = 0; mesh < r->count; mesh++) {
        const double distance = fabs(v[mesh] - t->limit);
        t->errors[mesh] = fmax(1.25 * (distance + doubt), is_confirmed ? 0 : 3 * distance);
    }
}

static koshi_status follow_trends(koshi_arena *arena, refinement *r) {
    const level *finest = &r->levels[r->count - 1];
    r->trend_count = finest->figure_count;
    KOSHI_NEW(arena, r->trends, r->trend_count);
    for (int n = 0; n < r->trend_count; n++) {
        r->trends[n].last = finest->figures[n];
        for (int mesh = 0; mesh < r->count; mesh++)
            r->trends[n].values[mesh] = counterpart(&r->levels[mesh], &finest->figures[n]);
        extrapolate(r, &r->trends[n]);
    }
    return KOSHI_OK;
}

static koshi_status write_table(const refinement *r, koshi_folder *folder) {
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, "refinement.csv",
                               "figure,quantity,port,frequency_hz,factor,cells,value,extrapolated,error,order", &csv));
    for (int n = 0; n < r->trend_count * r->count; n++) {
        const trend *t = &r->trends[n / r->count];
        const int mesh = n % r->count, number = n / r->count + 1;
        koshi_csv_number(&csv, number);
        koshi_csv_text(&csv, kinds[t->last.kind].name);
        koshi_csv_numbers(&csv,
                          (double[]){t->last.port, t->last.frequency, r->levels[mesh].factor, r->levels[mesh].cells,
                                     t->values[mesh], t->limit, t->errors[mesh], t->order},
                          8);
        koshi_csv_end_row(&csv);
    }
    return koshi_csv_commit(&csv);
}

static koshi_label shown(const trend *t, double value, bool is_error) {
    const koshi_axis_unit unit = koshi_unit_for("", "Hz", t->last.value);
    koshi_label label = {"unknown"};
    if (isfinite(value) && t->last.kind >= PEAK_GAIN)
        snprintf(label.text, sizeof label.text, "%.2f %s", value, is_error ? "dB" : kinds[t->last.kind].unit);
    else if (isfinite(value) && is_error)
        snprintf(label.text, sizeof label.text, "%.2f %%", 100 * value / t->last.value);
    else if (isfinite(value))
        snprintf(label.text, sizeof label.text, "%#.5g %.*s", value / unit.size, (int)strlen(unit.label) - 3,
                 unit.label + 2);
    return label;
}

static void tabulate_trends(const refinement *r, const koshi_model *model, koshi_job *job) {
    koshi_report_section(&job->report, "Refinement");
    koshi_report_row(&job->report, "figure\tfirst mesh\tits error\tfinest mesh\tits error\textrapolated");
    for (const trend *t = r->trends; t < r->trends + r->trend_count; t++) {
        char name[128];
        snprintf(name, sizeof name, "%s%s%s", kinds[t->last.kind].words, t->last.kind >= PEAK_GAIN ? " at " : ", ",
                 t->last.kind >= PEAK_GAIN
                     ? koshi_with_prefix(t->last.frequency, "Hz").text
                     : koshi_name_of("port", model->ports.items[t->last.port - 1].name, t->last.port - 1).text);
        koshi_report_row(&job->report, "%s\t%s\t%s\t%s\t%s\t%s", name, shown(t, t->values[0], false).text,
                         shown(t, t->errors[0], true).text, shown(t, t->last.value, false).text,
                         shown(t, t->errors[r->count - 1], true).text, shown(t, t->limit, false).text);
        koshi_append(&job->headline, "%s:", name);
        for (int mesh = 0; mesh < r->count; mesh++)
            koshi_append(&job->headline, "%s %s", mesh ? "," : "", shown(t, t->values[mesh], false).text);
        koshi_append(&job->headline, "\n  extrapolated %s; the first mesh is within %s, and the finest within %s\n",
                     shown(t, t->limit, false).text, shown(t, t->errors[0], true).text,
                     shown(t, t->errors[r->count - 1], true).text);
    }
}

/* False if the entry is not as add_fields writes it. */
static bool recall_trend(const koshi_node *entry, const koshi_model *model, int meshes, trend *t) {
    const koshi_node *quantity = koshi_lookup(entry, "quantity"), *values = koshi_lookup(entry, "values");
    const double port = koshi_stored_number(koshi_lookup(entry, "port"));
    int kind = 0;
    while (kind <= BACKSCATTER && !(quantity && quantity->text && strcmp(quantity->text, kinds[kind].name) == 0))
        kind++;
    if (kind > BACKSCATTER || !values || values->count != meshes ||
        !(port >= (kind < PEAK_GAIN) && port <= model->ports.count))
        return false;
    for (int mesh = 0; mesh < meshes; mesh++)
        t->values[mesh] = koshi_stored_number(values->entries[mesh].value);
    t->last =
        (figure){kind, (int)port, koshi_stored_number(koshi_lookup(entry, "frequency_hz")), t->values[meshes - 1]};
    t->limit = koshi_stored_number(koshi_lookup(entry, "extrapolated"));
    t->errors[0] = koshi_stored_number(koshi_lookup(entry, "first_error"));
    t->errors[meshes - 1] = koshi_stored_number(koshi_lookup(entry, "finest_error"));
    return true;
}

koshi_status koshi_retabulate_refinement(koshi_job *job, const koshi_model *model, const koshi_node *list) {
    const koshi_node *values = list->count ? koshi_lookup(list->entries->value, "values") : NULL;
    refinement r = {.count = koshi_clamp(values ? values->count : 0, 2, MOST_MESHES)};
    KOSHI_NEW(job->arena, r.trends, list->count);
    for (int e = 0; e < list->count; e++)
        r.trend_count += recall_trend(list->entries[e].value, model, r.count, &r.trends[r.trend_count]);
    tabulate_trends(&r, model, job);
    return KOSHI_OK;
}

static void report_trends(const refinement *r, const koshi_model *model, koshi_job *job) {
    tabulate_trends(r, model, job);
    const koshi_axis_unit unit = koshi_unit_for("frequency", "Hz", model->highest_frequency);
    koshi_chart chart = {&job->report, {"Reflection on each mesh", {unit.label}, {"|S11| (dB)"}}};
    for (int mesh = 0; mesh < r->count && model->ports.count; mesh++) {
        double *x =
            koshi_add_series(&chart, CURVE_POINTS, KOSHI_LINE, mesh, "cells divided by %g", r->levels[mesh].factor);
        for (int f = 0; x && f < CURVE_POINTS; f++) {
            x[f] = (model->lowest_frequency +
                    (model->highest_frequency - model->lowest_frequency) * f / (CURVE_POINTS - 1)) /
                   unit.size;
            x[CURVE_POINTS + f] = r->levels[mesh].curve[f];
        }
    }
    koshi_finish_chart(&chart, "refinement", NULL);
    koshi_report_section(&job->report, "The finest mesh");
}

static void add_fields(koshi_json *json, const void *context) {
    const refinement *r = context;
    koshi_json_open(json, "refine", '[');
    for (const trend *t = r->trends; t < r->trends + r->trend_count; t++) {
        koshi_json_open(json, NULL, '{');
        koshi_json_text(json, "quantity", kinds[t->last.kind].name);
        koshi_json_number(json, "port", t->last.port);
        koshi_json_number(json, "frequency_hz", t->last.frequency);
        koshi_json_numbers(json, "values", t->values, (size_t)r->count);
        koshi_json_number(json, "extrapolated", t->limit);
        koshi_json_number(json, "first_error", t->errors[0]);
        koshi_json_number(json, "finest_error", t->errors[r->count - 1]);
        koshi_json_close(json, '}');
    }
    koshi_json_close(json, ']');
}

/* Reads the factors, and refuses a finest mesh that is too large before any time is spent on the others. */
static koshi_status plan_levels(koshi_job *job, refinement *r) {
    static const double usual[] = {1, 1.4, 2};
    koshi_model model;
    KOSHI_TRY(koshi_read_model(&job->scope, job->input.root, &model));
    const koshi_values *given = &model.refine.factors;
    r->count = given->count ? given->count : (int)KOSHI_COUNT(usual);
    KOSHI_NEW(job->arena, r->levels, MOST_MESHES);
    for (int mesh = 0; mesh < r->count; mesh++) {
        const double factor = given->count ? given->values[mesh] : usual[mesh];
        if (r->count < 2 || r->count > MOST_MESHES || (mesh && factor < 1.1 * r->levels[mesh - 1].factor))
            return koshi_refuse(
                job->arena->diag, koshi_where(job->input.root, "refine"),
                "'factors' takes 2 to %d numbers, each at least a tenth above the last; write [1, 1.4, 2]",
                MOST_MESHES);
        r->levels[mesh].factor = factor;
    }
    koshi_problem *finest;
    koshi_device device;
    KOSHI_NEW(job->arena, finest, 1);
    KOSHI_TRY(koshi_outline_varied_problem(&job->scope, job->input.root,
                                           (koshi_variation){r->levels[r->count - 1].factor}, finest));
    return koshi_place_fdtd(job, finest, job->options.device, &device);
}

static koshi_status solve_coarser(koshi_study *study, level *l) {
    koshi_job *job = study->job;
    koshi_trial *trial;
    KOSHI_NEW(job->arena, trial, 1);
    koshi_status status = koshi_solve_trial(study, job->input.root, job->options.settings, job->options.setting_count,
                                            (koshi_variation){l->factor}, trial);
    if (status == KOSHI_OK)
        status = take_figures(&trial->answers, l);
    if (status == KOSHI_OK && !trial->recording.runs->converged)
        koshi_warn(
            job->arena->diag, koshi_where(job->input.root, "run"),
            "with the cells divided by %g the run ended at its step limit, which spoils the estimates; raise the limit",
            l->factor);
    if (status != KOSHI_OK)
        memcpy(job->arena->diag->error, trial->diag.error, KOSHI_MESSAGE_SIZE);
    koshi_arena_release(&trial->arena);
    return status;
}

static koshi_status refine(koshi_study *study) {
    koshi_job *job = study->job;
    job->study = "refine";
    refinement r = {0};
    koshi_answers answers;
    KOSHI_TRY(plan_levels(job, &r));
    double work = 0;
    for (int mesh = 0; mesh < r.count; mesh++)
        work += pow(r.levels[mesh].factor, 4);
    for (int mesh = 0; mesh < r.count; mesh++) {
        snprintf(study->doing, sizeof study->doing, "mesh %d of %d", mesh + 1, r.count);
        study->done += study->share;
        study->share = pow(r.levels[mesh].factor, 4) / work;
        if (mesh + 1 < r.count)
            KOSHI_TRY(solve_coarser(study, &r.levels[mesh]));
    }
    KOSHI_TRY(koshi_solve_last(study, (koshi_variation){r.levels[r.count - 1].factor}, &answers));
    KOSHI_TRY(take_figures(&answers, &r.levels[r.count - 1]));
    KOSHI_TRY(follow_trends(job->arena, &r));
    if (r.trend_count == 0)
        koshi_warn(job->arena->diag, koshi_where(job->input.root, "frequencies"),
                   "there is no resonance in the band and no far field, so no error is estimated; widen the band, or "
                   "add a far field");
    KOSHI_TRY(write_table(&r, &job->folder));
    report_trends(&r, answers.model, job);
    return koshi_publish_fdtd_with(job, &answers, add_fields, &r);
}

koshi_status koshi_refine(koshi_arena *arena, const char *path, const koshi_options *options, koshi_job *job) {
    return koshi_run_study(arena, path, options, job, refine);
}
