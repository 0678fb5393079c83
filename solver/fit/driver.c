#include "solver/fit/driver.h"

#include "common/simd.h"
#include "kernels/device/choice.h"
#include "kernels/fit/cuda.h"
#include "kernels/fit/joint.h"
#include "parser/fit/reader.h"
#include "postproc/files/csv.h"
#include "postproc/fit/curve_plots.h"
#include "postproc/fit/summary.h"
#include "postproc/fit/tables.h"
#include "solver/fit/poles.h"
#include "solver/fit/profile.h"
#include "solver/fit/restarts.h"
#include "solver/fit/rows.h"
#include "solver/fit/sharing.h"
#include "solver/sweep.h"
#include "solver/team/orders.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    koshi_job *job;
    koshi_fit_problem problem;
    koshi_pole_model poles;
    koshi_fit_results results;
    koshi_device device;
    koshi_fit_gpu gpu;
} fit_run;

static koshi_status read_problem(fit_run *run) {
    koshi_job *job = run->job;
    koshi_fit_problem *problem = &run->problem;
    run->device = job->options.device;
    run->results = (koshi_fit_results){job->arena, problem};
    if (run->device.kind == KOSHI_DEVICE_OPENCL)
        return koshi_refuse(job->arena->diag, KOSHI_NOWHERE,
                            "OpenCL serves FDTD only; use --device cuda or --device cpu");
    KOSHI_TRY(koshi_read_fit_keys(&job->scope, &job->input, run->device.threads, problem));
    if (!problem->keys.material.origin.node)
        return koshi_read_fit_model(problem);
    KOSHI_TRY(koshi_read_permittivity(problem));
    run->results.material = &run->poles;
    return koshi_choose_poles(problem, &job->options.progress, &run->poles);
}

/* From the plan alone, so that a rerun takes the same device. */
static double cpu_seconds(const fit_run *run, const koshi_fit_plan *plan) {
    return koshi_fit_cost(plan) / KOSHI_FIT_CORE_HZ / run->device.threads;
}

static double gpu_seconds(const void *plan, koshi_device_kind kind, const koshi_gpu_properties *gpu) {
    (void)kind;
    return koshi_fit_gpu_seconds(plan, gpu);
}

static koshi_status open_device(fit_run *run, const koshi_fit_plan *plan, koshi_fit_solution *solution) {
    koshi_job *job = run->job;
    koshi_device *device = &run->device;
    const bool automatic = device->kind == KOSHI_DEVICE_AUTO;
    if (automatic)
        *device = koshi_choose_device(&(koshi_forecasts){cpu_seconds(run, plan), gpu_seconds, plan}, device->threads,
                                      job->arena->diag);
    if (device->kind == KOSHI_DEVICE_CUDA) {
        koshi_device asked = job->options.device;
        asked.index = device->index = koshi_seat_device(job->options.team, *device).index;
        const koshi_status status = koshi_fit_open_gpu(job->arena, plan, &asked, &run->gpu, solution);
        if (status == KOSHI_OK)
            snprintf(job->device, sizeof job->device, "cuda:%d %s, %s", device->index, run->gpu.gpu.properties.name,
                     run->gpu.compiled ? "compiled" : "interpreted");
        if (status == KOSHI_OK || !automatic)
            return status;
        const char *cause = strstr(job->arena->diag->error, "error: ");
        koshi_warn(job->arena->diag, KOSHI_NOWHERE, "the GPU did not take this fit, so the CPU is used: %s",
                   cause ? cause + strlen("error: ") : "it is out of memory");
        device->kind = KOSHI_DEVICE_CPU;
    }
    if (device->kind == KOSHI_DEVICE_REFERENCE)
        snprintf(job->device, sizeof job->device, "reference");
    else
        snprintf(job->device, sizeof job->device, "cpu %s, %d thread%s", koshi_simd_name(koshi_simd_level()),
                 device->threads, device->threads == 1 ? "" : "s");
    return KOSHI_OK;
}

static koshi_fit_crew crew_of(const fit_run *run) {
    return (koshi_fit_crew){run->job->arena, &run->job->options.progress,
                            run->device.kind == KOSHI_DEVICE_REFERENCE ? 1 : run->device.threads};
}

static koshi_status solve(fit_run *run, const koshi_fit_plan *plan, koshi_fit_solution *solution) {
    koshi_job *job = run->job;
    const koshi_progress *progress = &job->options.progress;
    const bool on_gpu = run->device.kind == KOSHI_DEVICE_CUDA;
    const koshi_fit_crew crew = crew_of(run);
    if (plan->shared)
        return koshi_fit_jointly(&crew, plan, solution);
    if (run->device.kind == KOSHI_DEVICE_CPU && koshi_fit_has_rows_to_share(job->options.team, plan)) {
        koshi_job_name_team(job, job->options.team->size);
        KOSHI_TRY(koshi_fit_on_team(job->arena, job->options.team, plan, run->device.threads, progress, solution));
    } else {
        KOSHI_TRY(on_gpu ? koshi_fit_solve_chunks(&run->gpu.chunks, progress, solution)
                         : koshi_fit_on_host(job->arena, plan, &run->device, progress, solution));
    }
    if (on_gpu || (run->device.kind == KOSHI_DEVICE_CPU && plan->precision == KOSHI_FLOAT32))
        KOSHI_TRY(koshi_fit_refine(job->arena, plan, run->device.threads, progress, solution));
    return KOSHI_OK;
}

static koshi_status solve_share(const koshi_fit_plan *share, koshi_fit_solution *solution, void *run) {
    KOSHI_TRY(open_device(run, share, solution));
    return solve(run, share, solution);
}

/* Opens the result folder on the way. */
static koshi_status find_solution(fit_run *run) {
    koshi_job *job = run->job;
    const koshi_fit_plan *plan = &run->problem.plan;
    koshi_fit_solution *solution = &run->results.solution;
    const bool shares = koshi_fit_is_worth_sharing(job, plan);
    KOSHI_TRY(koshi_fit_allocate_solution(job->arena, plan, solution));
    if (!shares)
        KOSHI_TRY(open_device(run, plan, solution));
    else if (run->device.kind == KOSHI_DEVICE_CUDA)
        KOSHI_TRY(
            koshi_gpu_describe(KOSHI_DEVICE_CUDA, run->device.index, job->arena->diag, &(koshi_gpu_properties){""}));
    KOSHI_TRY(koshi_job_open_results(job));
    job->setup_s = koshi_seconds() - job->started;
    KOSHI_TRY(shares ? koshi_share_curves(job, plan, solve_share, run, solution) : solve(run, plan, solution));
    if (shares)
        koshi_job_name_team(job, job->options.team->size);
    const koshi_fit_crew crew = crew_of(run);
    KOSHI_TRY(koshi_search_from_other_starts(&crew, &run->results));
    job->solve_s = solution->solve_s;
    return KOSHI_OK;
}

/* Joined over a sweep, this shows how the unknowns depend on the parameters. */
static koshi_status tabulate_unknowns(const koshi_fit_results *results, koshi_folder *folder) {
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, "unknowns.csv", "unknown,value,error,rss,dof", &csv));
    for (int u = 0; u < koshi_estimate_count(results->problem); u++) {
        koshi_csv_text(&csv, koshi_estimate_name(results->problem, u));
        koshi_csv_numbers(&csv, (double[]){results->values[u], results->errors[u], results->rss, (double)results->dof},
                          4);
        koshi_csv_end_row(&csv);
    }
    return koshi_csv_commit(&csv);
}

static koshi_status solve_and_report(fit_run *run) {
    koshi_job *job = run->job;
    koshi_fit_results *results = &run->results;
    KOSHI_TRY(read_problem(run));
    if (job->helping)
        return koshi_share_curves(job, &run->problem.plan, solve_share, run, NULL);
    KOSHI_TRY(find_solution(run));
    const koshi_fit_crew crew = crew_of(run);
    KOSHI_TRY(koshi_judge_fit(&crew, results));
    const bool failed = strcmp(koshi_fit_status(results), "failed") == 0;
    if (!failed && run->problem.keys.profile)
        KOSHI_TRY(koshi_find_profile_intervals(&crew, results));
    if (!failed || run->problem.data.is_batch)
        KOSHI_TRY(koshi_write_fit_tables(results, &job->folder));
    if (failed)
        return koshi_fail(job->arena->diag, KOSHI_EDIVERGED, koshi_where(job->input.root, "model"),
                          "no curve could be fitted; check the starts, the response and sigma");
    KOSHI_TRY(koshi_report_fit(results, &job->report, &job->headline));
    if (job->sweep && !run->problem.data.is_batch)
        KOSHI_TRY(tabulate_unknowns(results, &job->folder));
    return koshi_job_finish(job, koshi_fit_status(results), koshi_summarise_fit, results);
}

static koshi_status run_fit(koshi_job *job) {
    fit_run run = {job};
    const koshi_status status = solve_and_report(&run);
    koshi_gpu_close(&run.gpu.gpu);
    return status;
}

/* Draws the first curve's data with the model at its start, which is where most failed fits go wrong. */
static koshi_status draw_start(fit_run *run) {
    koshi_job *job = run->job;
    const koshi_fit_problem *problem = &run->problem;
    koshi_fit_results *results = &run->results;
    KOSHI_NEW(job->arena, results->solution.values, problem->plan.unknowns);
    for (const koshi_fit_unknown *u = problem->unknowns; u < problem->unknowns + problem->unknown_count; u++)
        if (u->index >= 0)
            results->solution.values[u->index] = u->start;
    KOSHI_TRY(koshi_translate_model(results));
    KOSHI_TRY(koshi_job_open_results(job));
    snprintf(job->device, sizeof job->device, "none");
    koshi_report_section(&job->report, "Before fitting");
    if (koshi_fit_points(&problem->plan, 0) > 0)
        KOSHI_TRY(koshi_plot_curve(results, 0, "start", "Data and the model at its start", &job->report));
    return koshi_job_finish(job, "complete", NULL, NULL);
}

static koshi_status check_fit(koshi_job *job) {
    fit_run run = {job};
    KOSHI_TRY(read_problem(&run));
    const koshi_fit_plan *plan = &run.problem.plan;
    koshi_append(&job->headline, "%" PRId64 " points in %" PRId64 " curve%s, %d unknown%s, by %s\n",
                 plan->first[plan->curves] / koshi_parts(&run.problem), plan->curves, plan->curves == 1 ? "" : "s",
                 plan->unknowns, plan->unknowns == 1 ? "" : "s", koshi_fit_method_names[plan->method]);
    koshi_append(&job->headline, "%s of data; roughly %s of solving on the CPU\n",
                 koshi_with_prefix(koshi_fit_gpu_bytes(plan), "B").text,
                 koshi_rough_duration(cpu_seconds(&run, plan)).text);
    return job->options.output ? draw_start(&run) : koshi_text_status(&job->headline);
}

static const koshi_sweeper sweeper;
const koshi_driver koshi_fit_driver = {&koshi_fit_table, run_fit, check_fit, .sweeper = &sweeper};
