#include "solver/ising/driver.h"

#include "parser/ising/dynamics.h"
#include "parser/ising/keys.h"
#include "postproc/ising/tables.h"
#include "solver/ising/ensemble.h"
#include "solver/ising/results.h"
#include "solver/ising/sampling.h"
#include "solver/ising/store.h"
#include "solver/ising/trial.h"

#include <string.h>

static koshi_status read_start(koshi_ising_study *study) {
    koshi_ising_model *model = &study->model;
    KOSHI_TRY(koshi_ising_read_start(study->job->arena, study->job->input.path, model));
    for (int row = 0; row < koshi_ising_row_count(model); row++)
        study->records[row].series.setting.saved = model->setting.saved;
    return KOSHI_OK;
}

/* The last checks, and then the result folder. */
static koshi_status prepare(koshi_ising_machine *machine, koshi_ising_study *study) {
    KOSHI_TRY(koshi_ising_admit(machine, study));
    KOSHI_TRY(read_start(study));
    KOSHI_TRY(koshi_ising_allocate_study(study));
    memcpy(study->job->device, machine->name, sizeof machine->name);
    if (study->job->sweep && study->job->sweep->job->helping)
        KOSHI_TRY(koshi_sweep_open_point(study->job));
    else if (!study->job->helping)
        KOSHI_TRY(koshi_job_open_results(study->job));
    koshi_ising_follow_checkpoints(study, &study->job->folder);
    return KOSHI_OK;
}

static koshi_status conclude(const koshi_ising_study *study) {
    KOSHI_TRY(koshi_ising_store_study(study));
    const int legs = study->model.legs.count;
    for (int t = 0; study->model.series_every && t < study->model.beta.count; t++)
        KOSHI_TRY(koshi_ising_write_traces(&study->job->folder, &study->records[t * legs], legs, t));
    return koshi_ising_finish_study(study);
}

static koshi_status run(koshi_job *job) {
    koshi_ising_study study, *const studies[] = {&study};
    KOSHI_TRY(koshi_ising_read_study(job, &study));
    koshi_ising_machine machine;
    koshi_status status = koshi_ising_open_machine(&job->options.device, studies, 1, job->arena->diag, &machine);
    if (status == KOSHI_OK)
        status = prepare(&machine, &study);
    if (status == KOSHI_OK)
        status = koshi_ising_sample_studies(job, &machine, studies, 1);
    koshi_ising_close_machine(&machine);
    if (job->helping)
        return status;
    if (status == KOSHI_EINTERRUPTED)
        KOSHI_TRY(koshi_ising_publish_partial(&study));
    KOSHI_TRY(status);
    return conclude(&study);
}

/* Drops the studies that cannot be prepared, and samples the rest. */
static koshi_status sample_points(koshi_sweep *sweep, koshi_ising_machine *machine, koshi_ising_study **studies,
                                  int *count) {
    int kept = 0;
    for (int s = 0; s < *count; s++) {
        const koshi_status status = prepare(machine, studies[s]);
        if (status == KOSHI_OK)
            studies[kept++] = studies[s];
        else
            KOSHI_TRY(koshi_sweep_end(&sweep->points[studies[s]->job->point], status));
    }
    *count = kept;
    memcpy(sweep->job->device, machine->name, sizeof machine->name);
    return koshi_ising_sample_studies(sweep->job, machine, studies, kept);
}

/* All points share the device, and on a GPU their launches. */
static koshi_status solve_sweep(koshi_sweep *sweep) {
    koshi_job *job = sweep->job;
    koshi_ising_study *all, **studies;
    KOSHI_NEW(job->arena, all, sweep->grid.point_count);
    KOSHI_NEED(studies = koshi_allocate(job->arena, (size_t)sweep->grid.point_count, sizeof(koshi_ising_study *)));
    int count = 0;
    for (int p = 0; p < sweep->grid.point_count; p++) {
        if (koshi_sweep_skips(&sweep->points[p]))
            continue;
        koshi_status status = koshi_sweep_begin(&sweep->points[p]);
        if (status == KOSHI_OK)
            status = koshi_ising_read_study(&sweep->points[p].job, &all[p]);
        if (status == KOSHI_OK)
            studies[count++] = &all[p];
        else
            KOSHI_TRY(koshi_sweep_end(&sweep->points[p], status));
    }
    if (count == 0)
        return KOSHI_OK;

    koshi_ising_machine machine;
    koshi_status status = koshi_ising_open_machine(&job->options.device, studies, count, job->arena->diag, &machine);
    if (status == KOSHI_OK)
        status = sample_points(sweep, &machine, studies, &count);
    koshi_ising_close_machine(&machine);
    for (int s = 0; s < count && !job->helping && (status == KOSHI_OK || status == KOSHI_EINTERRUPTED); s++) {
        koshi_job *point = studies[s]->job;
        point->started = koshi_seconds() - point->setup_s - point->solve_s;
        if (status == KOSHI_OK)
            KOSHI_TRY(koshi_sweep_end(&sweep->points[point->point], conclude(studies[s])));
        else
            KOSHI_TRY(koshi_ising_publish_partial(studies[s]));
    }
    return status;
}

static koshi_status describe(koshi_ising_machine *machine, koshi_ising_study *study) {
    const koshi_ising_model *model = &study->model;
    const koshi_ising_setting *setting = &model->setting;
    KOSHI_TRY(koshi_ising_admit(machine, study));
    KOSHI_TRY(read_start(study));
    if (study->job->options.output)
        koshi_warn(study->job->arena->diag, KOSHI_NOWHERE,
                   "an Ising lattice has no pictures until it is solved, so -o writes nothing; use 'koshi run'");
    double seconds;
    KOSHI_TRY(koshi_ising_tried_forecast(machine, study, &seconds));
    koshi_text *out = &study->job->headline;
    koshi_append(out, "%s %s lattice, %s%s; %d chain%s of ", koshi_ising_shape(setting).text,
                 koshi_ising_boundary_names[setting->boundary], koshi_ising_algorithm_names[setting->algorithm],
                 koshi_ising_is_packed(setting) ? ", one bit a spin" : "", model->beta.count * model->replicas,
                 model->beta.count * model->replicas > 1 ? "s" : "");
    if (koshi_ising_has_schedule(model))
        koshi_append(out, "%lld steps, through %d points\n", (long long)koshi_ising_total_steps(model),
                     model->legs.count);
    else
        koshi_append(out, "%lld + %lld steps\n", (long long)setting->warmup, (long long)setting->steps);
    koshi_append(out, "memory %.3g MB; roughly %s on %s\n",
                 (model->beta.count * koshi_ising_ensemble_bytes(machine, study) / koshi_ising_lanes(model) +
                  koshi_ising_study_bytes(study)) /
                     1e6,
                 koshi_rough_duration(seconds).text, machine->name);
    return koshi_text_status(out);
}

static koshi_status check(koshi_job *job) {
    koshi_ising_study study, *const studies[] = {&study};
    KOSHI_TRY(koshi_ising_read_study(job, &study));
    koshi_ising_machine machine;
    koshi_status status = koshi_ising_open_machine(&job->options.device, studies, 1, job->arena->diag, &machine);
    if (status == KOSHI_OK)
        status = describe(&machine, &study);
    koshi_ising_close_machine(&machine);
    return status;
}

/* Arrays and animations, which the samples cannot supply again, stay as they are. */
static koshi_status post(koshi_job *job) {
    koshi_ising_study study;
    KOSHI_TRY(koshi_ising_read_study(job, &study));
    study.animations = NULL;
    study.model.snapshot_every = 0;
    for (int row = 0; row < koshi_ising_row_count(&study.model); row++)
        study.records[row].trace_every = 0;
    KOSHI_TRY(koshi_ising_allocate_study(&study));
    KOSHI_TRY(koshi_ising_load_study(&study));
    job->report = (koshi_report){.folder = &job->folder, .with_plots = job->options.plots};
    return koshi_ising_finish_study(&study);
}

static koshi_status judge_checkpoints(koshi_job *job, koshi_folder *folder) {
    koshi_ising_study study;
    KOSHI_TRY(koshi_ising_read_study(job, &study));
    return koshi_ising_judge_checkpoints(&study, folder);
}

static const koshi_sweeper sweeper = {solve_sweep, koshi_ising_compare_points, koshi_ising_add_sweep_fields, true};
const koshi_driver koshi_ising_driver = {&koshi_ising_table, run, check, post, &sweeper, judge_checkpoints};
