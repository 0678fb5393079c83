#include "solver/ising/results.h"

#include "parser/ising/keys.h"
#include "postproc/ising/doubts.h"
#include "postproc/ising/plots.h"
#include "postproc/ising/record_plots.h"
#include "postproc/ising/tables.h"

#include <math.h>

void koshi_ising_tell_speed(koshi_job *job, double flips) {
    const double speed = 1e-9 * flips / job->solve_s;
    koshi_report_fact(&job->report, "Speed", "%.4g flips/ns", speed);
    koshi_append(&job->headline, "%.3g flips in %.3g s: %.4g flips/ns on %s\n", flips, job->solve_s, speed,
                 job->device);
}

static void tell_model(const koshi_ising_study *study) {
    const koshi_ising_setting *setting = &study->model.setting;
    koshi_report *report = &study->job->report;
    koshi_report_fact(report, "Lattice", "%s, %s", koshi_ising_shape(setting).text,
                      koshi_ising_boundary_names[setting->boundary]);
    if (koshi_ising_has_schedule(&study->model)) {
        koshi_report_fact(report, "Coupling", "%g", setting->coupling);
        koshi_report_fact(report, "Schedule", "%d points, %lld steps", study->model.legs.count,
                          (long long)koshi_ising_total_steps(&study->model));
    } else {
        koshi_report_fact(report, "Coupling, field", "%g, %g", setting->coupling, setting->field);
        koshi_report_fact(report, "Warm-up + steps", "%lld + %lld", (long long)setting->warmup,
                          (long long)setting->steps);
    }
    koshi_report_fact(report, "Algorithm", "%s%s", koshi_ising_algorithm_names[setting->algorithm],
                      study->model.exchange_every ? ", with tempering" : "");
    if (study->model.replicas > 1)
        koshi_report_fact(report, "Replicas", "%d", study->model.replicas);
}

/* Writes every temperature's film, and shows a few. */
static koshi_status show_films(const koshi_ising_study *study, const koshi_ising_result *rows, const char *kind,
                               const koshi_ising_film *films, int most_shown) {
    koshi_job *job = study->job;
    const koshi_ising_lattice *lattice = &rows->lattice;
    for (int t = 0; t < study->model.beta.count; t++) {
        const koshi_label stem = koshi_ising_file_stem(kind, t);
        const char *path = koshi_format(job->arena, "%s/%s.png", job->folder.path, stem.text);
        const char *caption = koshi_format(
            job->arena, "The %s at T = %.5g%s%s. Up is light.", films == study->stills ? "last state" : "whole run",
            rows[(t + 1) * study->model.legs.count - 1].temperature, lattice->dimensions > 2 ? ", middle slice" : "",
            study->stills->width < lattice->size[0] || study->stills->height < lattice->size[1] ? ", sampled" : "");
        KOSHI_NEED(path && caption);
        if (films)
            KOSHI_TRY(koshi_ising_write_film(&job->folder, stem.text, &films[t]));
        if (koshi_is_shown(t, study->model.beta.count, most_shown) && koshi_inspect_path(path) == KOSHI_PATH_FILE)
            koshi_report_picture(&job->report, stem.text, caption);
    }
    return KOSHI_OK;
}

const char *koshi_ising_path_of(const koshi_ising_result *rows, int count, double *x) {
    bool field_changes = false, beta_changes = false, is_finite = true;
    for (int r = 0; r < count; r++) {
        const bool goes_on = rows[r].last_step > rows[r].setting.warmup + rows[r].setting.steps && r > 0;
        field_changes = field_changes || (goes_on && rows[r].setting.field != rows[r - 1].setting.field);
        beta_changes = beta_changes || (goes_on && rows[r].setting.beta != rows[r - 1].setting.beta);
        is_finite = is_finite && isfinite(rows[r].temperature);
    }
    const int axis = field_changes == beta_changes ? 0 : field_changes ? 1 : is_finite ? 2 : 3;
    for (int r = 0; r < count; r++)
        x[r] = (const double[]){(double)rows[r].last_step, rows[r].setting.field, rows[r].temperature,
                                rows[r].setting.beta}[axis];
    return (const char *const[]){"step", "field", "temperature", "β"}[axis];
}

/* A schedule has a curve for each temperature, or if there is only one, for each stage. */
static koshi_status plot_averages(const koshi_ising_study *study, const koshi_ising_result *rows,
                                  koshi_ising_results reweighted) {
    koshi_arena *arena = study->job->arena;
    const int count = koshi_ising_row_count(&study->model), legs = study->model.legs.count;
    const koshi_ising_result **pointers = koshi_allocate(arena, (size_t)count, sizeof(const koshi_ising_result *));
    KOSHI_NEED(pointers);
    for (int r = 0; r < count; r++)
        pointers[r] = &rows[r];
    if (!rows->stage) {
        const koshi_label shape = koshi_ising_shape(&study->model.setting);
        const koshi_ising_curve curve = {shape.text, pointers, NULL, count, reweighted};
        return koshi_ising_plot_quantities(&study->job->report, &curve, 1, NULL);
    }
    enum { MOST_STAGES = 8 };
    const bool by_stage = count == legs && rows[count - 1].stage <= MOST_STAGES;
    double *x;
    KOSHI_NEW(arena, x, count);
    const char *x_label = koshi_ising_path_of(rows, count, x);
    koshi_ising_curve *curves = NULL;
    int curve_count = 0;
    for (int r = 0; r < count; r++) {
        if (r % legs == 0 || (by_stage && rows[r].stage != rows[r - 1].stage)) {
            const char *label = by_stage        ? koshi_format(arena, "stage %d", rows[r].stage)
                                : count == legs ? "schedule"
                                                : koshi_format(arena, "T = %.5g", rows[r].temperature);
            KOSHI_NEED(label);
            KOSHI_APPEND(arena, curves, curve_count, (koshi_ising_curve){label, pointers + r, x + r});
        }
        curves[curve_count - 1].count++;
    }
    return koshi_ising_plot_quantities(&study->job->report, curves, curve_count, x_label);
}

static koshi_status draw(const koshi_ising_study *study, const koshi_ising_result *rows,
                         koshi_ising_results reweighted) {
    enum { SNAPSHOTS_SHOWN = 6, ANIMATIONS_SHOWN = 3 };
    koshi_job *job = study->job;
    if (!job->sweep) /* a sweep draws all its points together */
        KOSHI_TRY(plot_averages(study, rows, reweighted));
    KOSHI_TRY(koshi_ising_plot_records(&job->report, &study->model, study->records, rows));
    if (!job->options.plots && !(study->model.snapshots & KOSHI_ISING_PNG))
        return KOSHI_OK;
    koshi_report_section(&job->report, "Lattices");
    KOSHI_TRY(show_films(study, rows, "snapshot", study->stills, SNAPSHOTS_SHOWN));
    return study->model.frames ? show_films(study, rows, "animation", study->animations, ANIMATIONS_SHOWN) : KOSHI_OK;
}

static void add_fields(koshi_json *json, const void *context) {
    const koshi_ising_study *study = context;
    koshi_json_number(json, "flips_per_ns", 1e-9 * study->flips / study->job->solve_s);
    koshi_json_number(json, "flips", study->flips);
    koshi_json_text(json, "algorithm", koshi_ising_algorithm_names[study->model.setting.algorithm]);
}

/* A failure leaves the earlier rows, since the sweep goes on with them. */
static koshi_status append_rows(koshi_arena *arena, koshi_ising_results own, int point, koshi_ising_result **rows,
                                int **points, int *count) {
    if (own.count == 0)
        return KOSHI_OK;
    koshi_ising_result *all_rows = koshi_reserve(arena, *rows, (size_t)*count + own.count, sizeof *all_rows);
    KOSHI_NEED(all_rows);
    *rows = all_rows;
    int *all_points = koshi_reserve(arena, *points, (size_t)*count + own.count, sizeof *all_points);
    KOSHI_NEED(all_points);
    *points = all_points;
    for (int r = 0; r < own.count; r++, ++*count) {
        all_rows[*count] = own.items[r];
        all_points[*count] = point;
    }
    return KOSHI_OK;
}

static koshi_status leave_with_sweep(const koshi_ising_study *study, koshi_ising_results rows,
                                     koshi_ising_results reweighted) {
    koshi_sweep *sweep = study->job->sweep;
    koshi_arena *arena = sweep->job->arena;
    if (!sweep->results)
        KOSHI_NEED(sweep->results = koshi_allocate(arena, 1, sizeof(koshi_ising_sweep_results)));
    koshi_ising_sweep_results *results = sweep->results;
    const int point = study->job->point;
    KOSHI_TRY(append_rows(arena, rows, point, &results->rows, &results->point_of_row, &results->row_count));
    KOSHI_TRY(append_rows(arena, reweighted, point, &results->reweighted.items, &results->point_of_reweighted,
                          &results->reweighted.count));
    results->flips += study->flips;
    return KOSHI_OK;
}

/* Makes it the series of a run that ended after `steps` measured steps, in whole bins. */
static void shorten(koshi_ising_series *series, int64_t steps) {
    series->bin_steps = koshi_ising_bin_steps_after(series, steps);
    series->bin_count = (int)(steps / series->bin_steps);
    series->setting.steps = series->bin_count * series->bin_steps;
}

static koshi_ising_result estimate(const koshi_ising_study *study, int row) {
    const koshi_ising_record *record = &study->records[row];
    koshi_ising_result result = koshi_ising_estimate(&record->series, study->model.boltzmann);
    result.exchange_rate = record->exchanges_tried > 0 ? record->exchanges_made / record->exchanges_tried : NAN;
    koshi_ising_judge(&result);
    return result;
}

koshi_status koshi_ising_publish_partial(const koshi_ising_study *study) {
    enum { FEWEST_BINS = 2 };
    koshi_job *job = study->job;
    koshi_ising_result *rows;
    int count = 0;
    const int all = koshi_ising_row_count(&study->model);
    KOSHI_NEW(job->arena, rows, all);
    for (int row = 0; row < all; row++) {
        koshi_ising_series *series = &study->records[row].series;
        const int64_t measured =
            study->steps_taken[row / study->model.legs.count] - series->first_step - series->setting.warmup;
        if (measured < series->setting.steps && measured < FEWEST_BINS * series->bin_steps)
            continue;
        if (measured < series->setting.steps)
            shorten(series, measured);
        rows[count++] = estimate(study, row);
    }
    tell_model(study);
    koshi_report_fact(&job->report, "Interrupted", "with averages for %d of %d %s", count, all,
                      koshi_ising_has_schedule(&study->model) ? "points" : "temperatures");
    if (count) {
        KOSHI_TRY(koshi_ising_write_observables(&job->folder, rows, count));
        koshi_report_section(&job->report, "Averages so far");
        koshi_ising_list_rows(&job->report, &job->headline, rows, count);
    }
    return koshi_job_finish(job, "interrupted", add_fields, study);
}

koshi_status koshi_ising_finish_study(const koshi_ising_study *study) {
    koshi_job *job = study->job;
    const int count = koshi_ising_row_count(&study->model);
    koshi_ising_result *rows;
    KOSHI_NEW(job->arena, rows, count);
    for (int row = 0; row < count; row++)
        rows[row] = estimate(study, row);
    koshi_ising_results reweighted;
    KOSHI_TRY(koshi_ising_reweight(job->arena, study->records, rows, count, &reweighted));
    koshi_ising_raise_doubts(job->arena->diag, &study->model, rows);
    KOSHI_TRY(koshi_ising_write_observables(&job->folder, rows, count));
    KOSHI_TRY(koshi_ising_write_reweighted(&job->folder, reweighted));
    KOSHI_TRY(koshi_ising_write_records(&job->folder, study->records, count));

    tell_model(study);
    koshi_ising_tell_speed(job, study->flips);
    koshi_report_section(&job->report, "Averages");
    koshi_report_paragraph(
        &job->report,
        "Per spin. Brackets give one standard error in the last digits; autocorrelation times are in steps.");
    koshi_ising_list_rows(&job->report, &job->headline, rows, count);
    KOSHI_TRY(draw(study, rows, reweighted));
    KOSHI_TRY(koshi_job_finish(job, "complete", add_fields, study));
    return job->sweep ? leave_with_sweep(study, (koshi_ising_results){rows, count}, reweighted) : KOSHI_OK;
}
