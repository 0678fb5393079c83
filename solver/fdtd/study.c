#include "solver/fdtd/study.h"

#include "postproc/fdtd/analysis.h"

#include <string.h>

koshi_status koshi_run_study(koshi_arena *arena, const char *path, const koshi_options *options, koshi_job *job,
                             koshi_status (*perform)(koshi_study *study)) {
    KOSHI_TRY(koshi_job_load(arena, path, options, job));
    if (job->input.kind != KOSHI_KIND_FDTD)
        return koshi_refuse(arena->diag, koshi_where(job->input.root, "kind"),
                            "this command is for 'kind: fdtd'; use 'koshi run'");
    if (koshi_has_sweep(job->input.root))
        koshi_warn(arena->diag, koshi_where(job->input.root, "sweep"),
                   "only 'koshi run' sweeps; this command takes the values under 'parameters'");
    koshi_study study = {job};
    const koshi_status status = perform(&study);
    if (study.holds_gpu)
        koshi_gpu_close(&study.gpu);
    if (status != KOSHI_OK && job->report.folder && !job->has_summary)
        koshi_job_record_failure(job, status);
    koshi_folder_close(&job->folder);
    return status;
}

/* If the device cannot be had, the solve itself says so. */
void koshi_hold_device(koshi_study *study, koshi_device device) {
    if (study->holds_gpu || device.kind != KOSHI_DEVICE_CUDA)
        return;
    study->holds_gpu = true;
    (void)koshi_gpu_open(device.kind, device.index, study->job->arena->diag, &study->gpu);
}

static bool pass_on_progress(void *listener, koshi_progress_report report) {
    const koshi_study *study = listener;
    char text[256];
    snprintf(text, sizeof text, "%s, %s", study->doing, report.detail);
    report.share = study->done + report.share * study->share;
    report.detail = text;
    if (study->point.curve)
        report.point = study->point;
    return koshi_send_progress(&study->job->options.progress, report);
}

static koshi_status solve(koshi_study *study, koshi_job *job, koshi_variation variation, koshi_problem **problem,
                          koshi_recording *recording) {
    koshi_device device;
    KOSHI_TRY(koshi_prepare_varied_fdtd(job, variation, &device, problem));
    koshi_hold_device(study, device);
    koshi_job inner = {job->arena, job->options, job->input, job->scope, .started = koshi_seconds()};
    inner.options.resume = false;
    inner.options.progress = (koshi_progress){pass_on_progress, study};
    KOSHI_TRY(koshi_solve_fdtd(&inner, *problem, device, NULL, recording));
    memcpy(study->job->device, inner.device, sizeof inner.device);
    study->solve_s += inner.solve_s;
    return KOSHI_OK;
}

static koshi_status solve_trial(koshi_study *study, koshi_variation variation, koshi_trial *trial) {
    koshi_job *job = &trial->job;
    koshi_problem *problem;
    KOSHI_TRY(
        koshi_make_scope(job->arena, &job->input, job->options.settings, job->options.setting_count, &job->scope));
    KOSHI_TRY(solve(study, job, variation, &problem, &trial->recording));
    return koshi_work_out_answers(&problem->model, &trial->recording, job->options.device.threads, &trial->answers);
}

koshi_status koshi_solve_trial(koshi_study *study, const koshi_node *root, const char *const *settings,
                               int setting_count, koshi_variation variation, koshi_trial *trial) {
    *trial = (koshi_trial){{&trial->arena, study->job->options, study->job->input}, {.diag = &trial->diag}};
    trial->job.input.root = root;
    trial->job.options.settings = settings;
    trial->job.options.setting_count = setting_count;
    const koshi_status status = solve_trial(study, variation, trial);
    if (status != KOSHI_OK)
        memcpy(study->job->arena->diag->error, trial->diag.error, KOSHI_MESSAGE_SIZE);
    return status;
}

koshi_status koshi_solve_last(koshi_study *study, koshi_variation variation, koshi_answers *out) {
    koshi_job *job = study->job;
    koshi_problem *problem;
    koshi_recording *recording;
    KOSHI_NEW(job->arena, recording, 1);
    KOSHI_TRY(
        koshi_make_scope(job->arena, &job->input, job->options.settings, job->options.setting_count, &job->scope));
    KOSHI_TRY(solve(study, job, variation, &problem, recording));
    job->solve_s = study->solve_s;
    job->setup_s = koshi_seconds() - job->started - job->solve_s;
    job->options.resume = false;
    KOSHI_TRY(job->report.folder ? koshi_job_store_input(job) : koshi_job_open_results(job));
    return koshi_keep_recording(job, problem, recording, out);
}
