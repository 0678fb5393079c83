#include "solver/fdtd/placement.h"

#include "common/numbers.h"
#include "common/system.h"
#include "kernels/device/choice.h"
#include "mesher/plan/synthesis.h"
#include "solver/fdtd/footprint.h"

#include <math.h>

/* A forecast mostly settles a little after the pulse and its first echoes; OpenFDTD's rules wait for the decay. */
double koshi_likely_steps(const koshi_problem *problem) {
    const double pulse = problem->sources.pulse.end, crossing = koshi_mesh_diagonal(&problem->mesh) / KOSHI_C0;
    const double time = problem->model.openfdtd ? 3 * (pulse + crossing) : 1.35 * pulse + 2.2 * crossing;
    return problem->model.run.decay > 0
               ? fmin(problem->schedule.step_limit, fmax(problem->schedule.least_steps, time / problem->mesh.dt))
               : problem->schedule.step_limit;
}

static bool is_block(const koshi_plan *plan) {
    bool is_cut = false;
    for (int side = 0; side < 6; side++)
        is_cut = is_cut || plan->halo[side / 2][side % 2] > 0;
    return is_cut;
}

/* A GPU's speed follows the bandwidth of its memory. The copies of a cell with Bloch walls are shared among threads,
 * and a GPU steps them together, but in place and with more launches. */
static double seconds_on(const koshi_problem *problem, koshi_device device, const koshi_gpu_properties *gpu,
                         double steps) {
    static const struct {
        double start_s, step_s, slots_per_s;
        double bloch_step_s, bloch_slots_per_s;
    } speeds[] = {[KOSHI_DEVICE_CPU] = {0, 2e-6, 6e8, 4e-6, 6e8},
                  [KOSHI_DEVICE_REFERENCE] = {0, 0, 1e7, 0, 1e7},
                  [KOSHI_DEVICE_CUDA] = {0.6, 6e-6, 4e10, 1.5e-5, 2e10},
                  [KOSHI_DEVICE_OPENCL] = {1, 2e-5, 3e10, 4e-5, 1.5e10}};
    const koshi_lighting *lighting = &problem->lighting;
    const double slots = (double)problem->mesh.volume * koshi_copy_count(lighting);
    const double factor =
        device.kind == KOSHI_DEVICE_CPU ? pow(fmax(1, fmin(device.threads, slots / 12000)), 0.85) : gpu->bandwidth;
    /* In a split grid, sources that are made from their spectra reach a GPU by way of the host. */
    const double round_trip_s = device.kind >= KOSHI_DEVICE_CUDA && lighting->channels.count && is_block(&problem->plan)
                                    ? 2e-4 + 1e-8 * (double)koshi_list_source_columns(lighting).count
                                    : 0;
    const double step_s =
        lighting->is_bloch ? speeds[device.kind].bloch_step_s + slots / (speeds[device.kind].bloch_slots_per_s * factor)
                           : speeds[device.kind].step_s + slots / (speeds[device.kind].slots_per_s * factor);
    return speeds[device.kind].start_s + problem->schedule.excitations * steps * (step_s + round_trip_s);
}

double koshi_expected_seconds(const koshi_problem *problem, koshi_device device, double steps) {
    const koshi_gpu_properties gpu = koshi_rate_device(device);
    return seconds_on(problem, device, &gpu, steps);
}

/* Of the fields, ids and PML, with the cells of every axis scaled. Walls, layers and padding do not shrink. */
static double scaled_bytes(const koshi_mesh *mesh, double scale, int cells[3]) {
    koshi_plan plan = {0};
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &mesh->axes[a];
        const int p = axis->plan_axis;
        cells[a] = koshi_max(1, (int)(axis->cells * scale));
        plan.grid.size[p] =
            (int)koshi_round_up(axis->first + cells[a] + 1 + axis->layers[1], p == 2 ? KOSHI_ROW_ALIGNMENT : 1);
        plan.grid.layer_low[p] = axis->layers[0];
        plan.grid.layer_high[p] = axis->layers[1] ? axis->first + cells[a] : plan.grid.size[p];
    }
    koshi_lay_out_fields(&plan.grid);
    return koshi_plan_bytes(&plan);
}

static void shrink_mesh(const koshi_mesh *mesh, double share, int cells[3]) {
    const double allowed = share * scaled_bytes(mesh, 1, cells);
    double scale = cbrt(share);
    while (scaled_bytes(mesh, scale, cells) > allowed && cells[0] + cells[1] + cells[2] > 3)
        scale *= 0.99;
}

static koshi_status require_room(const koshi_problem *problem, double needed, double supply, const char *holder) {
    if (needed <= supply)
        return KOSHI_OK;
    const double monitors = 8 * (double)problem->plan.spectra_size;
    int cells[3];
    shrink_mesh(&problem->mesh, 0.9 * supply / needed, cells);
    return koshi_refuse(koshi_diagnostics_of(&problem->model),
                        koshi_where(problem->model.origin.node, monitors > needed / 2 ? "outputs" : "mesh"),
                        "the model needs %.3g GB (%.2g GB of it for the outputs), but %s has %.3g GB; a mesh of about "
                        "%d x %d x %d cells would fit",
                        needed / 1e9, monitors / 1e9, holder, supply / 1e9, cells[0], cells[1], cells[2]);
}

static double gpu_seconds(const void *job, koshi_device_kind kind, const koshi_gpu_properties *gpu) {
    const koshi_problem *problem = job;
    return koshi_stepping_bytes(problem) < 0.95 * gpu->memory
               ? seconds_on(problem, (koshi_device){kind}, gpu, koshi_likely_steps(problem))
               : INFINITY;
}

static koshi_device choose_device(const koshi_problem *problem, koshi_device cpu) {
    const koshi_forecasts forecasts = {koshi_expected_seconds(problem, cpu, koshi_likely_steps(problem)), gpu_seconds,
                                       problem, .runs_on_opencl = true};
    return koshi_choose_device(&forecasts, cpu.threads, koshi_diagnostics_of(&problem->model));
}

koshi_status koshi_place_problem(const koshi_problem *problem, koshi_device wanted, koshi_device *out) {
    *out = wanted.kind == KOSHI_DEVICE_AUTO
               ? choose_device(problem, (koshi_device){KOSHI_DEVICE_CPU, 0, wanted.threads})
               : wanted;
    const double ids = 6 * (double)problem->plan.grid.volume * (double)koshi_id_bytes(&problem->plan.grid),
                 whole = koshi_stepping_bytes(problem);
    const koshi_footprint footprint = koshi_forecast_footprint(problem, koshi_likely_steps(problem));
    const double results = footprint.ports + footprint.fields, memory = koshi_available_memory();
    if (footprint.ports > memory / 2 && (out->kind < KOSHI_DEVICE_CUDA ? whole : ids) + results > memory)
        return koshi_refuse(
            koshi_diagnostics_of(&problem->model), koshi_where(problem->model.origin.node, "ports"),
            "the signals and spectra of %d ports and %d probes need %.3g GB, and this machine has %.3g GB; "
            "use fewer of them, fewer frequencies, or 'excite: together'",
            problem->model.ports.count, problem->model.probes.count, footprint.ports / 1e9, memory / 1e9);
    if (out->kind < KOSHI_DEVICE_CUDA)
        return require_room(problem, whole + results, memory, "this machine");
    koshi_gpu_properties about;
    KOSHI_TRY(koshi_gpu_describe(out->kind, out->index, koshi_diagnostics_of(&problem->model), &about));
    KOSHI_TRY(require_room(problem, whole, about.memory, about.name));
    return require_room(problem, ids + results, memory, "this machine");
}
