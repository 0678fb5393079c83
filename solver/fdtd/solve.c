#include "solver/fdtd/solve.h"

#include "kernels/gpu/gpu.h"
#include "solver/fdtd/driver.h"
#include "solver/fdtd/partial.h"
#include "solver/fdtd/placement.h"
#include "solver/fdtd/saved_run.h"
#include "solver/fdtd/stepping.h"
#include "solver/team/helpers.h"
#include "solver/team/split.h"

#include <string.h>

static bool has_chosen_split(const koshi_team *team) {
    return team && team->split[0] > 0;
}

/* Whole ports are the better share where every rank gets one and has room for the model: they need no halos. */
static bool shares_ports(const koshi_job *job, const koshi_problem *problem, koshi_device device) {
    const koshi_team *team = job->options.team;
    if (!koshi_team_is_free(team) || has_chosen_split(team) || problem->excitations < team->size)
        return false;
    koshi_gpu_properties about = {.memory = koshi_available_memory()};
    if (device.kind >= KOSHI_DEVICE_CUDA && koshi_gpu_describe(device.kind, device.index, job->arena->diag, &about))
        return false;
    return team->seats * koshi_plan_bytes(&problem->plan) < 0.8 * about.memory;
}

static koshi_status divide_mesh(const koshi_team *team, const koshi_problem *problem, koshi_division *out) {
    koshi_diagnostics *diag = koshi_diagnostics_of(problem);
    const koshi_position where = koshi_where(problem->model.origin.node, "mesh");
    if (!has_chosen_split(team)) {
        *out = koshi_choose_division(&problem->plan, team->size);
        if (koshi_block_count(out) < team->size)
            koshi_warn(diag, where, "this mesh can be split over only %d of the %d %ss; start fewer",
                       koshi_block_count(out), team->size, team->noun);
        return KOSHI_OK;
    }
    int blocks[3];
    for (int a = 0; a < 3; a++) {
        const int axis = problem->mesh.axes[a].plan_axis, most = koshi_most_blocks(&problem->plan, axis);
        blocks[axis] = team->split[a];
        if (blocks[axis] > most)
            return koshi_refuse(diag, where, "%s cannot be split into %d, because %s; ask for at most %d there",
                                koshi_axis_names[a], blocks[axis],
                                problem->plan.grid.periodic[axis] && !problem->plan.seamless
                                    ? "it is periodic and its two ends differ"
                                    : "each part needs two cells",
                                most);
    }
    *out = koshi_divide(&problem->plan, blocks);
    return KOSHI_OK;
}

static koshi_status place(const koshi_team *team, const koshi_problem *problem, koshi_device wanted,
                          koshi_device *out) {
    if (!koshi_team_is_free(team))
        return koshi_place_problem(problem, wanted, out);
    koshi_problem *share;
    koshi_window window;
    KOSHI_NEW(problem->model.scope.arena, share, 1);
    *share = *problem;
    share->plan.seamless = share->plan.seamless || !share->plan.ids; /* it is not known before painting */
    const koshi_division division = koshi_choose_division(&share->plan, team->size);
    const koshi_block_place middle = koshi_place_block(&share->plan.grid, &division, koshi_block_count(&division) / 2);
    KOSHI_TRY(koshi_cut_window(problem->model.scope.arena, &share->plan, &middle, &window));
    share->plan = window.plan;
    KOSHI_TRY(koshi_place_problem(share, wanted, out));
    const double needed = team->seats * koshi_plan_bytes(&share->plan);
    if (out->kind >= KOSHI_DEVICE_CUDA || needed <= koshi_available_memory())
        return KOSHI_OK;
    return koshi_refuse(
        koshi_diagnostics_of(problem), koshi_where(problem->model.origin.node, "mesh"),
        "the %d ranks on this machine need %.3g GB, but it has %.3g GB; use more machines, or a coarser "
        "mesh",
        team->seats, needed / 1e9, koshi_available_memory() / 1e9);
}

koshi_status koshi_place_fdtd(const koshi_job *job, const koshi_problem *problem, koshi_device *out) {
    KOSHI_TRY(place(job->options.team, problem, job->options.device, out));
    *out = koshi_seat_device(job->options.team, *out);
    return KOSHI_OK;
}

static koshi_status open_stepper(const koshi_job *job, const koshi_problem *problem, koshi_device device, bool splits,
                                 koshi_stepper **out) {
    koshi_team *team = job->options.team;
    koshi_division division = {{1, 1, 1}};
    if (splits && koshi_team_is_free(team))
        KOSHI_TRY(divide_mesh(team, problem, &division));
    if (koshi_block_count(&division) > 1 && koshi_engage_team(team))
        return koshi_open_split(team, &problem->plan, &division, device, job->arena->diag, out);
    return koshi_stepper_open(&problem->plan, device, job->arena->diag, out);
}

/* The caller closes *out, even after a failure. */
static koshi_status open_device(const koshi_job *job, const koshi_problem *problem, koshi_device device, bool splits,
                                koshi_stepper **out) {
    *out = NULL;
    const koshi_status status = open_stepper(job, problem, device, splits, out);
    if (status == KOSHI_OK || !*out || job->options.device.kind != KOSHI_DEVICE_AUTO || device.kind == KOSHI_DEVICE_CPU)
        return status;
    koshi_warn(job->arena->diag, KOSHI_NOWHERE, "the CPU takes over, because the GPU could not be used (%s)",
               job->arena->diag->error);
    koshi_stepper_close(*out);
    *out = NULL;
    KOSHI_TRY(place(job->options.team, problem, (koshi_device){KOSHI_DEVICE_CPU, 0, device.threads}, &device));
    return open_stepper(job, problem, device, splits, out);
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
    koshi_status status = open_device(job, problem, device, false, &stepping.stepper);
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
    KOSHI_NEW(job->arena, tasks, problem->excitations);
    for (int port = 0; port < problem->excitations; port++)
        tasks[port] = (koshi_task){port % team->size, 0, port, port + 1};
    koshi_status status = koshi_share_tasks(
        job, &(koshi_assignment){tasks, problem->excitations, 0, stepping->fingerprint}, prepare_own_ports, stepping);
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

static koshi_status solve_on(koshi_job *job, koshi_stepping *stepping, bool by_ports,
                             koshi_status (*open_results)(koshi_job *job), koshi_recording *out) {
    snprintf(job->device, sizeof job->device, "%s", stepping->stepper->description);
    if (open_results && job->resumed && !job->sweep) /* while its results are still there */
        KOSHI_TRY(koshi_judge_saved_runs(&job->folder, stepping->problem, stepping->fingerprint, stepping->stepper));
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
    job->started = koshi_seconds() - job->setup_s - job->solve_s; /* a resumed run counts its earlier time */
    return status;
}

koshi_status koshi_solve_fdtd(koshi_job *job, const koshi_problem *problem, koshi_device device,
                              koshi_status (*open_results)(koshi_job *job), koshi_recording *out) {
    const bool by_ports = open_results && shares_ports(job, problem, device);
    koshi_stepping stepping = {problem, NULL, {heed_team, &job->options}, NULL, job->options.checkpoint_s};
    int blow_up[4] = {0};
    const bool has_team = koshi_team_is_free(job->options.team);
    stepping.blow_up = has_team ? blow_up : NULL; /* a split back end puts the ids away */
    if (open_results && (has_team || job->resumed))
        stepping.fingerprint = koshi_problem_fingerprint(problem);
    koshi_status status = open_device(job, problem, device, has_team && !by_ports, &stepping.stepper);
    if (status == KOSHI_OK)
        status = solve_on(job, &stepping, by_ports, open_results, out);
    koshi_stepper_close(stepping.stepper);
    if (status == KOSHI_EDIVERGED && blow_up[3])
        return koshi_explain_divergence(problem, blow_up);
    if (status == KOSHI_EINTERRUPTED && stepping.folder)
        KOSHI_TRY(koshi_publish_partial_fdtd(job, problem, out));
    return status;
}
