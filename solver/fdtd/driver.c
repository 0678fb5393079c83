#include "solver/fdtd/driver.h"

#include "mesher/checks/resolution.h"
#include "mesher/checks/symmetry.h"
#include "mesher/stages.h"
#include "parser/fdtd/attachments.h"
#include "parser/fdtd/keys.h"
#include "parser/load.h"
#include "postproc/fdtd/analysis.h"
#include "postproc/fdtd/hdf5.h"
#include "postproc/fdtd/ofd_logs.h"
#include "postproc/fdtd/pictures.h"
#include "postproc/fdtd/tables.h"
#include "postproc/fdtd/touchstone.h"
#include "postproc/fdtd/vtk.h"
#include "solver/fdtd/describe.h"
#include "solver/fdtd/findings.h"
#include "solver/fdtd/footprint.h"
#include "solver/fdtd/overlays.h"
#include "solver/fdtd/placement.h"
#include "solver/fdtd/recall.h"
#include "solver/fdtd/resuming.h"
#include "solver/fdtd/stepping.h"
#include "solver/fdtd/study.h"
#include "solver/fdtd/sweeper.h"
#include "solver/named_files.h"
#include "solver/resume.h"

#include <string.h>

static koshi_status prepare(koshi_job *job, koshi_variation variation, bool may_share_ports, koshi_device *device,
                            koshi_problem **out) {
    KOSHI_NEW(job->arena, *out, 1);
    KOSHI_TRY(koshi_outline_varied_problem(&job->scope, job->input.root, variation, *out));
    return koshi_paint_fdtd(job, *out, may_share_ports, device);
}

koshi_status koshi_prepare_varied_fdtd(koshi_job *job, koshi_variation variation, koshi_device *device,
                                       koshi_problem **out) {
    return prepare(job, variation, false, device, out);
}

koshi_status koshi_prepare_fdtd(koshi_job *job, koshi_device *device, koshi_problem **out) {
    koshi_variation variation;
    KOSHI_TRY(koshi_variation_to_resume(job, &variation));
    return prepare(job, variation, true, device, out);
}

koshi_status koshi_keep_recording(koshi_job *job, const koshi_problem *problem, koshi_recording *recording,
                                  koshi_answers *out) {
    if (job->options.plots)
        KOSHI_TRY(koshi_record_outline(problem, job->options.device.threads, recording));
    KOSHI_TRY(koshi_save_recording(&job->folder, KOSHI_RECORDING_FILE, recording));
    return koshi_work_out_answers(&problem->model, recording, job->options.device.threads, out);
}

koshi_status koshi_recall_fdtd(koshi_job *job, const char *path, koshi_answers *out) {
    koshi_stored_run *stored;
    KOSHI_NEW(job->arena, stored, 1);
    KOSHI_TRY(koshi_recall_run(job, job->folder.path, path, stored));
    const koshi_recording *recording = &stored->recording;
    for (int w = 0; w < recording->warnings.count; w++)
        koshi_repeat_warning(job->arena->diag, recording->warnings.items[w]);
    if (job->options.plots && !recording->outline)
        KOSHI_TRY(koshi_retrace_outline(job, stored));
    snprintf(job->device, sizeof job->device, "%s", recording->device);
    job->setup_s = recording->setup_s;
    job->solve_s = recording->solve_s;
    job->started -= job->setup_s + job->solve_s;
    const koshi_model *model = &stored->model;
    if (fmin(koshi_pulse_strength(&recording->pulse, model->lowest_frequency),
             koshi_pulse_strength(&recording->pulse, model->highest_frequency)) < 1e-3)
        koshi_warn(job->arena->diag, koshi_where(job->input.root, "frequencies"),
                   "the pulse that was solved has almost no energy at one end of this band, so results there are "
                   "noise; solve it with 'koshi run'");
    KOSHI_TRY(koshi_work_out_answers(model, recording, job->options.device.threads, out));
    return stored->format == 1 ? koshi_repeat_summary_warnings(job) : KOSHI_OK; /* its recording has none */
}

static double total_steps(const koshi_recording *recording) {
    double steps = 0;
    for (int run = 0; run < recording->run_count; run++)
        steps += recording->runs[run].steps;
    return steps;
}

typedef struct {
    const koshi_answers *answers;
    koshi_summary_fields *add_more;
    const void *context;
} summary;

void koshi_summarise_steps(koshi_json *json, const void *context) {
    static const char *const endings[] = {"limit", "decay", "forecast", "stall"};
    const koshi_answers *answers = context;
    const koshi_mesh *mesh = koshi_solved_mesh(answers->recording);
    koshi_json_numbers(json, "cells", (double[]){mesh->axes[0].cells, mesh->axes[1].cells, mesh->axes[2].cells}, 3);
    koshi_json_number(json, "steps", total_steps(answers->recording));
    koshi_json_open(json, "ended_by", '[');
    for (int run = 0; run < answers->recording->run_count; run++)
        koshi_json_text(json, NULL, endings[answers->recording->runs[run].converged]);
    koshi_json_close(json, ']');
    koshi_json_number(json, "dt_s", answers->recording->mesh.dt);
    koshi_json_number(json, "cells_per_s",
                      koshi_cell_count(mesh) * total_steps(answers->recording) / answers->recording->solve_s);
    koshi_json_number(json, "memory_bytes", answers->recording->memory_bytes);
    koshi_json_text(json, "rules", answers->model->openfdtd ? "openfdtd" : "accurate");
}

static void add_summary_fields(koshi_json *json, const void *context) {
    const summary *own = context;
    const koshi_answers *answers = own->answers;
    koshi_summarise_steps(json, answers);
    if (answers->model->ports.count) {
        koshi_json_number(json, "passivity", answers->power_gain);
        koshi_json_number(json, "reciprocity_error", answers->asymmetry);
    }
    if (own->add_more)
        own->add_more(json, own->context);
}

/* Copies the shapes' files into the folder, so that its results can be redone wherever it is moved. */
static koshi_status copy_attachments(koshi_job *job, const koshi_model *model) {
    for (int n = 0; n < model->attachments.count; n++) {
        const koshi_attachment *file = &model->attachments.items[n];
        koshi_text bytes;
        KOSHI_TRY(koshi_read_file(job->arena, file->path, KOSHI_MAX_ATTACHMENT_BYTES, KOSHI_NOWHERE, &bytes));
        KOSHI_TRY(koshi_folder_write(&job->folder, file->copy, &bytes));
        koshi_free(job->arena, bytes.data);
    }
    return KOSHI_OK;
}

static koshi_status write_ofd_logs(koshi_job *job, const koshi_answers *answers) {
    const koshi_ofd_logs logs = {job->input.title, "feed.log", "point.log", koshi_seconds() - job->started};
    koshi_text log = {.arena = job->arena};
    koshi_compose_ofd_log(answers, &logs, &log);
    KOSHI_TRY(koshi_folder_write(&job->folder, "ofd.log", &log));
    KOSHI_TRY(koshi_write_signal_logs(answers, &logs, &job->folder));
    return koshi_write_field_logs(answers, &job->folder);
}

static bool has_converged(const koshi_recording *recording) {
    bool converged = true;
    for (int run = 0; run < recording->run_count; run++)
        converged = converged && recording->runs[run].converged;
    return converged;
}

static koshi_status write_results(koshi_job *job, const koshi_answers *answers) {
    const koshi_recording *recording = answers->recording;
    const bool converged = has_converged(recording);
    const koshi_label speed = koshi_with_prefix(
        koshi_cell_count(koshi_solved_mesh(recording)) * total_steps(recording) / recording->solve_s, "cell/s");
    koshi_append(&job->headline, "%s: %s %.0f steps, %.3g s on %s, %s\n", job->input.title,
                 converged ? "converged in" : "stopped at the step limit after", total_steps(recording),
                 recording->solve_s, job->device, speed.text);
    koshi_report_fact(&job->report, converged ? "Converged" : "Stopped at the step limit", "%.0f steps",
                      total_steps(recording));
    if (converged && recording->runs->converged != KOSHI_ENDED_BY_DECAY)
        koshi_report_fact(&job->report, "Ended when", "%s",
                          recording->runs->converged == KOSHI_ENDED_BY_STALL
                              ? "the fields had stopped falling, and the results had stopped changing"
                              : "the forecast of the ring-down had settled");
    koshi_report_fact(&job->report, "Solved in", "%.3g s, %s", recording->solve_s, speed.text);

    if (job->sweep)
        KOSHI_TRY(koshi_keep_curves(job, answers));
    KOSHI_TRY(copy_attachments(job, answers->model));
    KOSHI_TRY(koshi_write_tables(answers, &job->folder));
    KOSHI_TRY(koshi_write_touchstone(answers, &job->folder));
    KOSHI_TRY(koshi_write_vtk_fields(answers, &job->folder));
    KOSHI_TRY(koshi_write_hdf5(answers, &job->folder));
    if (job->input.is_ofd)
        KOSHI_TRY(write_ofd_logs(job, answers));
    return koshi_draw_answers(answers, &job->report, &job->headline);
}

static koshi_status finish(koshi_job *job, const summary *own) {
    return koshi_job_finish(job, has_converged(own->answers->recording) ? "converged" : "max_steps", add_summary_fields,
                            own);
}

koshi_status koshi_publish_fdtd_with(koshi_job *job, const koshi_answers *answers, koshi_summary_fields *add_fields,
                                     const void *context) {
    KOSHI_TRY(write_results(job, answers));
    return finish(job, &(summary){answers, add_fields, context});
}

koshi_status koshi_publish_fdtd(koshi_job *job, const koshi_answers *answers) {
    return koshi_publish_fdtd_with(job, answers, NULL, NULL);
}

/* Of the job, if each run took the likely steps, and then the most. Processors differ too much for a table, so a model
 * that is quick to set up is timed. */
static koshi_status forecast_seconds(const koshi_job *job, const koshi_problem *problem, koshi_device device,
                                     double seconds[2]) {
    const double steps[2] = {koshi_likely_steps(problem), problem->schedule.step_limit};
    double step_s = 0, setup_s = koshi_seconds() - job->started;
    if (device.kind == KOSHI_DEVICE_CPU && !problem->spread && koshi_plan_bytes(&problem->plan) < 5e8) {
        koshi_stepper *stepper = NULL;
        koshi_status status = koshi_stepper_open(&problem->plan, device, job->arena->diag, &stepper);
        setup_s = koshi_seconds() - job->started;
        status = status == KOSHI_OK ? koshi_time_steps(problem, stepper, &step_s) : status;
        koshi_stepper_close(stepper);
        KOSHI_TRY(status);
    }
    const double results_s = 0.03; /* the least that the forecasts, the answers and their files take */
    for (int n = 0; n < 2; n++)
        seconds[n] =
            setup_s + results_s +
            (step_s > 0 ? problem->schedule.excitations * koshi_copy_count(&problem->lighting) * steps[n] * step_s
                        : koshi_expected_seconds(problem, device, steps[n]));
    return KOSHI_OK;
}

static koshi_status describe(koshi_job *job, const koshi_problem *problem, koshi_device device, bool draw) {
    const koshi_axis *axes = problem->mesh.axes;
    const double likely = koshi_likely_steps(problem);
    const koshi_footprint footprint = koshi_forecast_footprint(problem, likely);
    double seconds[2];
    KOSHI_TRY(forecast_seconds(job, problem, device, seconds));
    snprintf(job->device, sizeof job->device, "%s", koshi_device_kind_name(device.kind));
    koshi_append(&job->headline, "%s: %d x %d x %d cells, time step %s, at most %d steps", job->input.title,
                 axes[0].cells, axes[1].cells, axes[2].cells, koshi_with_prefix(problem->mesh.dt, "s").text,
                 problem->schedule.step_limit);
    if (problem->schedule.excitations > 1)
        koshi_append(&job->headline, " for each of %d ports", problem->schedule.excitations);
    koshi_append(&job->headline, "\nneeds %s, and on %s roughly %s (%s at the step limit)\n",
                 koshi_with_prefix(koshi_stepping_bytes(problem) + footprint.ports + footprint.fields, "B").text,
                 job->device, koshi_rough_duration(seconds[0]).text, koshi_rough_duration(seconds[1]).text);
    koshi_append(&job->headline, "writes roughly %s (%s at the step limit)\n",
                 koshi_with_prefix(footprint.disk, "B").text,
                 koshi_with_prefix(koshi_forecast_footprint(problem, problem->schedule.step_limit).disk, "B").text);
    koshi_describe_cells(problem, &job->headline);
    KOSHI_TRY(koshi_describe_symmetry(problem, &job->headline));
    if (!draw)
        return koshi_text_status(&job->headline);
    job->only_draws = true;
    KOSHI_TRY(koshi_job_open_results(job));
    KOSHI_TRY(koshi_draw_problem(problem, job->options.device.threads, &job->report));
    job->setup_s = koshi_seconds() - job->started;
    return koshi_job_finish(job, "complete", NULL, NULL);
}

static koshi_status check(koshi_job *job) {
    koshi_problem *problem;
    koshi_device device;
    KOSHI_TRY(koshi_prepare_fdtd(job, &device, &problem));
    koshi_search search;
    if (problem->model.optimize.origin.node)
        KOSHI_TRY(koshi_read_search(&problem->model, &search));
    return describe(job, problem, device, job->options.output != NULL);
}

static koshi_status run(koshi_job *job) {
    koshi_problem *problem;
    koshi_device device;
    koshi_recording recording;
    koshi_answers answers;
    KOSHI_TRY(koshi_prepare_fdtd(job, &device, &problem));
    if (problem->model.plots.geometry_only) {
        koshi_warn(job->arena->diag, koshi_where(job->input.root, "plots"),
                   "the file asks for the geometry only, so nothing was solved; remove this setting to solve it");
        return describe(job, problem, device, true);
    }
    KOSHI_TRY(koshi_solve_fdtd(job, problem, device, koshi_job_open_results, &recording));
    KOSHI_TRY(koshi_keep_recording(job, problem, &recording, &answers));
    return koshi_publish_fdtd(job, &answers);
}

/* Spares the input, and what a search or a refinement wrote, none of which `post` can make again. */
static koshi_status clear_results(koshi_job *job, const koshi_model *model) {
    static const char *const lasting[] = {"input.yaml",         "input.ofd",          "settings.txt",   "summary.json",
                                          KOSHI_CHECKSUMS_FILE, KOSHI_RECORDING_FILE, KOSHI_STUDY_FILES};
    const char **spared;
    KOSHI_NEW(job->arena, spared, KOSHI_COUNT(lasting) + (size_t)model->attachments.count + 1);
    memcpy(spared, lasting, sizeof lasting);
    for (int n = 0; n < model->attachments.count; n++)
        spared[KOSHI_COUNT(lasting) + (size_t)n] = model->attachments.items[n].copy;
    KOSHI_TRY(koshi_folder_clear(&job->folder, spared));
    return koshi_job_store_input(job);
}

/* The recording's own fingerprint leaves these keys out. The new file becomes the folder's input, so it must not claim
 * a run that never was. */
static koshi_status require_same_run(const koshi_job *job) {
    static const char *const keys[] = {"pulse", "run", "sweep"};
    const char *path;
    koshi_input stored;
    KOSHI_TRY(koshi_find_stored_input(job->arena, job->sweep ? &job->sweep->job->folder : &job->folder, &path));
    if (!path || strcmp(path, job->input.path) == 0)
        return KOSHI_OK;
    KOSHI_TRY(koshi_load_input(job->arena, path, &stored));
    const bool may_add_sweep = !job->sweep && koshi_has_sweep(job->input.root); /* a real one compares its points */
    for (size_t k = 0; k < KOSHI_COUNT(keys) - !may_add_sweep; k++)
        if (stored.is_ofd == job->input.is_ofd && !koshi_inputs_agree_on(&stored, &job->input, keys[k]))
            return koshi_refuse(job->arena->diag, koshi_where(job->input.root, keys[k]),
                                "'%s' differs from that of the run that was solved, and 'koshi post' solves nothing; "
                                "use 'koshi run'",
                                keys[k]);
    return KOSHI_OK;
}

static koshi_status post(koshi_job *job) {
    const char *path = koshi_format(job->arena, "%s/" KOSHI_RECORDING_FILE, job->folder.path);
    KOSHI_NEED(path);
    koshi_answers answers;
    KOSHI_TRY(koshi_recall_fdtd(job, path, &answers));
    KOSHI_TRY(require_same_run(job));
    koshi_findings findings;
    KOSHI_TRY(koshi_recall_findings(job, &findings));
    KOSHI_TRY(clear_results(job, answers.model));
    KOSHI_TRY(koshi_report_findings(job, answers.model, &findings));
    KOSHI_TRY(write_results(job, &answers));
    koshi_repeat_warnings(job->arena->diag, &findings);
    return finish(job, &(summary){&answers, koshi_add_findings, &findings});
}

const koshi_driver koshi_fdtd_driver = {&koshi_fdtd_schema,    run, check, post, &koshi_fdtd_sweeper,
                                        koshi_judge_fdtd_point};
