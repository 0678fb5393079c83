#include "solver/fdtd/spread.h"

#include "common/system.h"
#include "kernels/device/gpu.h"
#include "kernels/fdtd/window.h"
#include "mesher/stages.h"
#include "solver/fdtd/placement.h"
#include "solver/team/spread_plan.h"

static bool has_chosen_split(const koshi_team *team) {
    return team->split[0] > 0;
}

bool koshi_has_port_for_each(const koshi_team *team, const koshi_problem *problem) {
    return koshi_team_is_free(team) && !has_chosen_split(team) && problem->schedule.excitations >= team->size;
}

/* Whole ports are the better share where every rank gets one and has room for the model: they need no halos. */
static bool shares_ports(const koshi_team *team, const koshi_problem *problem, koshi_device device) {
    if (!koshi_has_port_for_each(team, problem))
        return false;
    koshi_gpu_properties about = {.memory = koshi_available_memory()};
    if (device.kind >= KOSHI_DEVICE_CUDA &&
        koshi_gpu_describe(device.kind, device.index, koshi_diagnostics_of(&problem->model), &about))
        return false;
    return team->seats * koshi_plan_bytes(&problem->plan) < 0.8 * about.memory;
}

static koshi_position mesh_position(const koshi_problem *problem) {
    return koshi_where(problem->model.origin.node, "mesh");
}

static koshi_status divide_mesh(const koshi_team *team, const koshi_problem *problem, koshi_division *out) {
    if (!has_chosen_split(team)) {
        *out = koshi_choose_division(&problem->plan, team->size);
        return KOSHI_OK;
    }
    int blocks[3];
    for (int a = 0; a < 3; a++) {
        const int axis = problem->mesh.axes[a].plan_axis, most = koshi_most_blocks(&problem->plan, axis);
        blocks[axis] = team->split[a];
        if (blocks[axis] > most)
            return koshi_refuse(koshi_diagnostics_of(&problem->model), mesh_position(problem),
                                "%s cannot be split into %d, because %s; ask for at most %d there", koshi_axis_names[a],
                                blocks[axis],
                                problem->plan.stays_whole ? "the model has Bloch walls"
                                : problem->plan.grid.periodic[axis] && !problem->plan.seamless
                                    ? "it is periodic and its two ends differ"
                                    : "each part needs two cells",
                                most);
    }
    *out = koshi_divide(&problem->plan, blocks);
    return KOSHI_OK;
}

/* Only its sizes have a meaning. */
static koshi_status find_largest_window(const koshi_plan *whole, const koshi_division *division,
                                        koshi_diagnostics *diag, koshi_plan *out) {
    for (int rank = 0; rank < koshi_block_count(division); rank++) {
        const koshi_block_place place = koshi_place_block(&whole->grid, division, rank);
        koshi_arena scratch = {.diag = diag};
        koshi_window window;
        const koshi_status status = koshi_cut_window(&scratch, whole, &place, &window);
        koshi_arena_release(&scratch);
        KOSHI_TRY(status);
        if (rank == 0 || koshi_plan_bytes(&window.plan) > koshi_plan_bytes(out))
            *out = window.plan;
    }
    return KOSHI_OK;
}

typedef struct {
    koshi_division division;
    koshi_device device;
    double bytes; /* that a rank needs on its host */
} layout;

/* A problem that is not to be solved has no device, and needs room only for its ids. */
static koshi_status lay_out(const koshi_team *team, const koshi_problem *problem, const koshi_device *wanted,
                            layout *out) {
    *out = (layout){{{1, 1, 1}}};
    if (!koshi_team_is_free(team))
        return wanted ? koshi_place_problem(problem, *wanted, &out->device) : KOSHI_OK;
    koshi_diagnostics *diag = koshi_diagnostics_of(&problem->model);
    koshi_problem share = *problem;
    KOSHI_TRY(divide_mesh(team, problem, &out->division));
    KOSHI_TRY(find_largest_window(&problem->plan, &out->division, diag, &share.plan));
    if (wanted)
        KOSHI_TRY(koshi_place_problem(&share, *wanted, &out->device));
    out->bytes = wanted && out->device.kind < KOSHI_DEVICE_CUDA
                     ? koshi_plan_bytes(&share.plan)
                     : 2 * 6 * (double)share.plan.grid.volume; /* its ids, if they are wide */
    return koshi_require_room_on_host(team, out->bytes, diag, mesh_position(problem));
}

koshi_status koshi_place_fdtd(const koshi_job *job, const koshi_problem *problem, koshi_device wanted,
                              koshi_device *out) {
    layout chosen;
    KOSHI_TRY(lay_out(job->options.team, problem, &wanted, &chosen));
    *out = koshi_seat_device(job->options.team, chosen.device);
    return KOSHI_OK;
}

static koshi_status choose_layout(const koshi_job *job, const koshi_problem *problem, bool may_share_ports,
                                  koshi_device *device, layout *out) {
    KOSHI_TRY(lay_out(job->options.team, problem, device ? &job->options.device : NULL, out));
    if (may_share_ports && shares_ports(job->options.team, problem, out->device))
        out->division = (koshi_division){{1, 1, 1}};
    if (device)
        *device = koshi_seat_device(job->options.team, out->device);
    return KOSHI_OK;
}

koshi_status koshi_paint_fdtd(const koshi_job *job, koshi_problem *problem, bool may_share_ports,
                              koshi_device *device) {
    const koshi_options *options = &job->options;
    layout chosen;
    KOSHI_TRY(choose_layout(job, problem, may_share_ports, device, &chosen));
    const bool was_seamless = problem->plan.seamless;
    KOSHI_TRY(koshi_connect_problem(problem, options->device.threads));
    if (problem->plan.seamless != was_seamless) /* a periodic axis can no longer be cut */
        KOSHI_TRY(choose_layout(job, problem, may_share_ports, device, &chosen));
    const double bytes = koshi_plan_bytes(&problem->plan);
    KOSHI_TRY(koshi_block_count(&chosen.division) > 1
                  ? koshi_spread_problem(options->team, &chosen.division, options->device.threads, chosen.bytes,
                                         &options->progress, problem)
                  : koshi_paint_problem(problem, options->device.threads, &options->progress));
    /* Only painting tells how wide the ids are, and how many poles a mixture has. */
    return device && koshi_plan_bytes(&problem->plan) > bytes ? koshi_place_fdtd(job, problem, options->device, device)
                                                              : KOSHI_OK;
}
