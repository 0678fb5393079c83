#include "solver/fdtd/solve.h"

#include "solver/fdtd/describe.h"
#include "solver/fdtd/divergence.h"
#include "solver/fdtd/driver.h"
#include "solver/fdtd/lit_stepper.h"
#include "solver/fdtd/partial.h"
#include "solver/fdtd/resuming.h"
#include "solver/fdtd/saved_run.h"
#include "solver/fdtd/stepping.h"
#include "solver/team/helpers.h"
#include "solver/team/spread_plan.h"

#include <string.h>

/* The caller closes *out, even after a failure. */
static koshi_status open_device(const koshi_job *job, const koshi_problem *problem, koshi_device device,
                                koshi_stepper **out) {
    *out = NULL;
    const koshi_status status = koshi_open_problem_stepper(problem, device, out);
    if (status == KOSHI_OK || !*out || job->options.device.kind != KOSHI_DEVICE_AUTO || device.kind == KOSHI_DEVICE_CPU)
        return status;
    koshi_warn(job->arena->diag, KOSHI_NOWHERE, "the CPU takes over, because the GPU could not be used (%s)",
               job->arena->diag->error);
    koshi_stepper_close(*out);
    *out = NULL;
    KOSHI_TRY(koshi_place_fdtd(job, problem, (koshi_device){KOSHI_DEVICE_CPU, 0, device.threads}, &device));
    return koshi_open_problem_stepper(problem, device, out);
}

static koshi_status prepare_own_ports(koshi_job *job, const koshi_assignment *assignment, void *context) {
    koshi_stepping stepping = *(const koshi_stepping *)context;
    stepping.progress = job->options.progress;
    for (const koshi_task *task = assignment->tasks; task < assignment->tasks + assignment->count; task++)
        if (task->rank == assignment->rank)
            KOSHI_TRY(koshi_prepare_run(&stepping, (int)task->first));
    return KOSHI_OK;
}

koshi_status koshi_help_with_fdtd(koshi_job *job) {
    koshi_problem *problem;
    koshi_device device;
    KOSHI_TRY(koshi_prepare_fdtd(job, &device, &problem));
    if (koshi_problem_fingerprint(problem) != job->helping->fingerprint)
        return koshi_refuse(job->arena->diag, job->input.root->where,
                            "the model differs between the hosts; keep the files that it names in a folder that all "
                            "share, or split the mesh with --split");
    koshi_stepping stepping = {problem, NULL, {0}, &job->folder, job->options.checkpoint_s, job->resumed};
    koshi_status status = open_device(job, problem, device, &stepping.stepper);
    if (status == KOSHI_OK)
        status = prepare_own_ports(job, job->helping, &stepping);
    koshi_stepper_close(stepping.stepper);
    return status;
}

static koshi_status take_shared_runs(koshi_job *job, koshi_stepping *stepping, koshi_recording *out) {
    const koshi_problem *problem = stepping->problem;
    const koshi_team *team = job->options.team;
    const double started = koshi_seconds();
    koshi_task *tasks;
    KOSHI_NEW(job->arena, tasks, problem->schedule.excitations);
    for (int port = 0; port < problem->schedule.excitations; port++)
        tasks[port] = (koshi_task){port % team->size, 0, port, port + 1};
    koshi_status status =
        koshi_share_tasks(job, &(koshi_assignment){tasks, problem->schedule.excitations, 0, stepping->fingerprint},
                          prepare_own_ports, stepping);
    if (status != KOSHI_OK && status != KOSHI_EINTERRUPTED)
        return status;
    stepping->resume = true; /* after an interruption, this stops again at the first port that is unfinished */
    status = koshi_take_runs(stepping, out);
    out->solve_s = fmax(koshi_seconds() - started, out->solve_s / team->size);
    koshi_job_name_team(job, team->size);
    memcpy(out->device, job->device, sizeof out->device);
    return status;
}

static bool heed_team(void *listener, koshi_progress_report report) {
    const koshi_options *options = listener;
    return koshi_send_progress(&options->progress, report) && !(options->team && options->team->asked_to_stop);
}

/* While its results are still there. */
static koshi_status judge_earlier_run(koshi_job *job, const koshi_stepping *stepping) {
    koshi_recording present;
    KOSHI_TRY(koshi_begin_recording(stepping->problem, &present));
    KOSHI_TRY(koshi_judge_plan(job, &present, stepping->fingerprint));
    return job->resumed
               ? koshi_judge_saved_runs(&job->folder, stepping->problem, stepping->fingerprint, stepping->stepper)
               : KOSHI_OK;
}

static koshi_status solve_on(koshi_job *job, koshi_stepping *stepping, bool by_ports,
                             koshi_status (*open_results)(koshi_job *job), koshi_recording *out) {
    koshi_describe_stepping(stepping, job->device, sizeof job->device);
    if (open_results && job->resumed && !job->sweep)
        KOSHI_TRY(judge_earlier_run(job, stepping));
    if (open_results) {
        KOSHI_TRY(open_results(job));
        stepping->folder = &job->folder;
        stepping->resume = job->resumed;
    }
    job->setup_s = koshi_seconds() - job->started;
    *out = (koshi_recording){0};
    const koshi_status status = by_ports ? take_shared_runs(job, stepping, out) : koshi_take_runs(stepping, out);
    out->setup_s = job->setup_s;
    job->solve_s = out->solve_s;
    /* A resumed run counts its earlier time. */
    job->started = fmin(job->started, koshi_seconds() - job->setup_s - job->solve_s);
    return status;
}

koshi_status koshi_solve_fdtd(koshi_job *job, const koshi_problem *problem, koshi_device device,
                              koshi_status (*open_results)(koshi_job *job), koshi_recording *out) {
    const koshi_team *team = job->options.team;
    const bool by_ports = open_results && !problem->spread && koshi_has_port_for_each(team, problem);
    const int blocks = problem->spread ? koshi_block_count(&problem->spread->division) : 1;
    if (koshi_team_is_free(team) && !by_ports && blocks < team->size)
        koshi_warn(job->arena->diag, koshi_where(problem->model.origin.node, "mesh"),
                   "this mesh can be split over only %d of the %d %ss; start fewer", blocks, team->size, team->noun);
    koshi_stepping stepping = {problem, NULL, {heed_team, &job->options}, NULL, job->options.checkpoint_s};
    int blow_up[4] = {0};
    stepping.blow_up = problem->spread ? blow_up : NULL;
    if (open_results && (by_ports || job->resumed))
        stepping.fingerprint = koshi_problem_fingerprint(problem);
    const bool is_alone = !by_ports && !problem->spread && device.company <= 1;
    device.company = is_alone && !problem->lighting.channels.count ? problem->schedule.excitations : device.company;
    koshi_status status = open_device(job, problem, device, &stepping.stepper);
    if (status == KOSHI_OK) {
        stepping.twins = is_alone ? stepping.stepper->room_for_twins : 0;
        status = solve_on(job, &stepping, by_ports, open_results, out);
    }
    koshi_stepper_close(stepping.stepper);
    if (status == KOSHI_EDIVERGED && blow_up[3])
        return koshi_explain_divergence(problem, blow_up);
    if (status == KOSHI_EINTERRUPTED && stepping.folder)
        KOSHI_TRY(koshi_publish_partial_fdtd(job, &problem->model, out));
    return status;
}
