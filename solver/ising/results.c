#include "solver/ising/results.h"

#include "postproc/ising/doubts.h"
#include "postproc/ising/plots.h"
#include "postproc/ising/tables.h"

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
    koshi_report_fact(report, "Coupling, field", "%g, %g", setting->coupling, setting->field);
    koshi_report_fact(report, "Algorithm", "%s", koshi_ising_algorithm_names[setting->algorithm]);
    koshi_report_fact(report, "Warm-up + steps", "%lld + %lld", (long long)setting->warmup, (long long)setting->steps);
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
            rows[t].temperature, lattice->dimensions > 2 ? ", middle slice" : "",
            study->stills->width < lattice->size[0] || study->stills->height < lattice->size[1] ? ", sampled" : "");
        KOSHI_NEED(path && caption);
        if (films)
            KOSHI_TRY(koshi_ising_write_film(&job->folder, stem.text, &films[t]));
        if (koshi_is_shown(t, study->model.beta.count, most_shown) && koshi_inspect_path(path) == KOSHI_PATH_FILE)
            koshi_report_picture(&job->report, stem.text, caption);
    }
    return KOSHI_OK;
}

static koshi_status draw(const koshi_ising_study *study, const koshi_ising_result *rows) {
    enum { SNAPSHOTS_SHOWN = 6, ANIMATIONS_SHOWN = 3 };
    koshi_job *job = study->job;
    const int count = study->model.beta.count;
    const koshi_label shape = koshi_ising_shape(&study->model.setting);
    koshi_ising_curve curve = {shape.text, .count = count};
    KOSHI_NEED(curve.rows = koshi_allocate(job->arena, (size_t)count, sizeof(const koshi_ising_result *)));
    for (int t = 0; t < count; t++)
        curve.rows[t] = &rows[t];
    if (!job->sweep) /* a sweep draws all its points together */
        KOSHI_TRY(koshi_ising_plot_quantities(&job->report, &curve, 1, NULL));
    if (job->options.plots)
        koshi_report_section(&job->report, "History");
    KOSHI_TRY(koshi_ising_plot_histories(&job->report, study->series, rows, count));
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

static koshi_status leave_with_sweep(const koshi_ising_study *study, const koshi_ising_result *rows) {
    koshi_sweep *sweep = study->job->sweep;
    koshi_arena *arena = sweep->job->arena;
    if (!sweep->results)
        KOSHI_NEED(sweep->results = koshi_allocate(arena, 1, sizeof(koshi_ising_sweep_results)));
    koshi_ising_sweep_results *results = sweep->results;
    const size_t count = (size_t)results->row_count + study->model.beta.count;
    koshi_ising_result *all_rows = koshi_reserve(arena, results->rows, count, sizeof *all_rows);
    KOSHI_NEED(all_rows);
    results->rows = all_rows;
    int *points = koshi_reserve(arena, results->point_of_row, count, sizeof *points);
    KOSHI_NEED(points);
    results->point_of_row = points;
    for (int t = 0; t < study->model.beta.count; t++, results->row_count++) {
        all_rows[results->row_count] = rows[t];
        points[results->row_count] = study->job->point;
    }
    results->flips += study->flips;
    return KOSHI_OK;
}

/* Makes it the series of a run that ended after `steps` measured steps, in whole bins. */
static void shorten(koshi_ising_series *series, int64_t steps) {
    series->bin_steps = koshi_ising_bin_steps_after(series, steps);
    series->bin_count = (int)(steps / series->bin_steps);
    series->setting.steps = series->bin_count * series->bin_steps;
}

koshi_status koshi_ising_publish_partial(const koshi_ising_study *study) {
    enum { FEWEST_BINS = 2 };
    koshi_job *job = study->job;
    koshi_ising_result *rows;
    int count = 0;
    KOSHI_NEW(job->arena, rows, study->model.beta.count);
    for (int t = 0; t < study->model.beta.count; t++) {
        koshi_ising_series *series = &study->series[t];
        const int64_t measured = study->steps_taken[t] - series->setting.warmup;
        if (measured < series->setting.steps && measured < FEWEST_BINS * series->bin_steps)
            continue;
        if (measured < series->setting.steps)
            shorten(series, measured);
        rows[count++] = koshi_ising_estimate(series, study->model.boltzmann);
    }
    tell_model(study);
    koshi_report_fact(&job->report, "Interrupted", "with averages for %d of %d temperatures", count,
                      study->model.beta.count);
    if (count) {
        KOSHI_TRY(koshi_ising_write_observables(&job->folder, rows, count));
        koshi_report_section(&job->report, "Averages so far");
        koshi_ising_list_rows(&job->report, &job->headline, rows, count);
    }
    return koshi_job_finish(job, "interrupted", add_fields, study);
}

koshi_status koshi_ising_finish_study(const koshi_ising_study *study) {
    koshi_job *job = study->job;
    const int count = study->model.beta.count;
    koshi_ising_result *rows;
    KOSHI_NEW(job->arena, rows, count);
    for (int t = 0; t < count; t++)
        rows[t] = koshi_ising_estimate(&study->series[t], study->model.boltzmann);
    koshi_ising_raise_doubts(job->arena->diag, &study->model, rows);
    KOSHI_TRY(koshi_ising_write_observables(&job->folder, rows, count));
    KOSHI_TRY(koshi_ising_write_history(&job->folder, study->series, count));

    tell_model(study);
    koshi_ising_tell_speed(job, study->flips);
    koshi_report_section(&job->report, "Averages");
    koshi_report_paragraph(
        &job->report,
        "Per spin. Brackets give one standard error in the last digits; autocorrelation times are in steps.");
    koshi_ising_list_rows(&job->report, &job->headline, rows, count);
    KOSHI_TRY(draw(study, rows));
    KOSHI_TRY(koshi_job_finish(job, "complete", add_fields, study));
    return job->sweep ? leave_with_sweep(study, rows) : KOSHI_OK;
}
