#include "parser/fdtd/problem.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"
#include "parser/fdtd/gap_capacitance.h"
#include "parser/fdtd/paint.h"
#include "parser/fdtd/wires.h"

#include <math.h>

/* Whether a source is already on at time zero, which spreads its spectrum over all frequencies. */
static bool starts_abruptly(const koshi_problem *problem) {
    const koshi_model *model = &problem->model;
    double earliest = koshi_has_plane_wave(model) ? INFINITY : 0;
    for (int p = 0; p < model->ports.count; p++)
        earliest = fmin(earliest, model->ports.items[p].delay);
    for (int s = 0; s < model->geometry.count && koshi_has_plane_wave(model); s++) {
        double corner[3];
        for (int a = 0; a < 3; a++)
            corner[a] = problem->waves[0].travel[a] > 0 ? problem->solids[s].low[a] : problem->solids[s].high[a];
        earliest = fmin(earliest, koshi_wave_delay(&problem->waves[0], corner) + problem->pulse.phase_delay);
    }
    return problem->pulse.rate * (problem->pulse.middle + earliest) < 3;
}

static void choose_schedule(koshi_problem *problem) {
    enum { TRIP = 3, LONGEST_INTERVAL = 60, LONGEST_CHECK = 480 }; /* intervals of whole trips suit the back ends */
    const koshi_model *model = &problem->model;
    const double dt = problem->mesh.dt;
    /* The pulse's highest frequency must not alias onto the highest one that is monitored. */
    double highest = 0;
    for (int f = 0; f < problem->plan.frequency_count; f++)
        highest = fmax(highest, problem->monitor_frequencies[f]);
    const int interval =
        starts_abruptly(problem)
            ? 1
            : (int)fmax(1, fmin(LONGEST_INTERVAL, 1 / ((highest + problem->pulse.top_frequency) * dt)));
    problem->sample_interval = interval < TRIP ? interval : interval / TRIP * TRIP;

    const int rhythm = 2 * (interval < TRIP ? TRIP : problem->sample_interval); /* batches then all have one shape */
    const int period = (int)fmax(60, fmin(LONGEST_CHECK, 1 / (problem->media.frequency * dt)));
    problem->check_every = model->run.check_every ? model->run.check_every : koshi_max(1, period / rhythm) * rhythm;
    problem->first_check = model->rules.instant_stop ? 1 : problem->check_every;
    const double natural = (problem->pulse.end + koshi_mesh_diagonal(&problem->mesh) / KOSHI_C0) / dt;
    problem->step_limit = model->run.steps ? model->run.steps : (int)fmin(1e9, 100 * ceil(natural));
    problem->excitations = model->together || !model->ports.count ? 1 : model->ports.count;
}

static bool ends_are_alike(const koshi_problem *problem) {
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &problem->mesh.axes[a];
        const double ratio =
            koshi_dual_width(&problem->model, axis, 0) / koshi_dual_width(&problem->model, axis, axis->cells);
        if (axis->wall[0] == KOSHI_WALL_PERIODIC &&
            (fabs(ratio - 1) > 1e-7 || (problem->plan.grid.wave_count && problem->waves[0].travel[a] != 0)))
            return false;
    }
    return true;
}

koshi_status koshi_outline_varied_problem(const koshi_scope *scope, const koshi_node *root, koshi_variation variation,
                                          koshi_problem *problem) {
    koshi_grid *grid = &problem->plan.grid;
    KOSHI_TRY(koshi_read_varied_model(scope, root, variation, &problem->model));
    KOSHI_TRY(koshi_make_mesh(&problem->model, &problem->mesh, grid));
    KOSHI_TRY(koshi_make_solids(&problem->model, &problem->mesh, &problem->solids));
    KOSHI_TRY(koshi_slow_for_wires(problem));
    KOSHI_TRY(koshi_place_gaps(problem));
    KOSHI_TRY(koshi_slow_for_gaps(problem));
    KOSHI_TRY(koshi_make_waves(&problem->model, &problem->mesh, problem->waves, &grid->wave_count));
    KOSHI_TRY(koshi_place_monitors(problem));
    koshi_list_media(&problem->model, &problem->media);
    problem->pulse = koshi_make_pulse(&problem->model, &problem->mesh);
    choose_schedule(problem);
    problem->plan.seamless = ends_are_alike(problem); /* unless painting finds otherwise */
    KOSHI_TRY(koshi_check_resolution(problem));

    float *lines;
    KOSHI_NEW(scope->arena, lines, 3 * KOSHI_LINES * grid->line_stride);
    koshi_fill_wall_lines(&problem->model, &problem->mesh, grid, lines);
    koshi_fill_wave_lines(&problem->model, &problem->mesh, &problem->pulse, problem->waves, grid, lines);
    problem->plan.tables.lines = lines;
    return KOSHI_OK;
}

/* The box round all dispersive shapes, carried on through the slots outside any wall that it reaches. */
static void bound_poles(koshi_problem *problem) {
    koshi_grid *grid = &problem->plan.grid;
    int least[3] = {INT32_MAX, INT32_MAX, INT32_MAX}, most[3] = {0, 0, 0};
    for (const koshi_solid *solid = problem->solids; solid < problem->solids + problem->model.geometry.count; solid++) {
        int low[3], high[3];
        koshi_nodes_around(&problem->mesh, solid, low, high);
        for (int a = 0; a < 3 && koshi_material_is_dispersive(&problem->model.materials.items[solid->material]); a++) {
            least[a] = koshi_min(least[a], low[a]);
            most[a] = koshi_max(most[a], high[a]);
        }
    }
    for (int a = 0; a < 3 && grid->pole_count; a++) {
        const koshi_axis *axis = &problem->mesh.axes[a];
        const bool at_low = least[a] == 0, at_high = most[a] >= axis->cells;
        /* A merged id can be any material's, and a seam joins the two ends. */
        const bool whole = problem->media.merged || (axis->wall[0] == KOSHI_WALL_PERIODIC && (at_low || at_high));
        grid->pole_low[axis->plan_axis] = at_low || whole ? 0 : axis->first + least[a];
        grid->pole_size[axis->plan_axis] =
            (at_high || whole ? axis->slots : axis->first + most[a]) - grid->pole_low[axis->plan_axis];
    }
}

static koshi_status paint(koshi_problem *problem, koshi_arena *scratch) {
    const koshi_model *model = &problem->model;
    bool wires = false, metals = false;
    for (const koshi_solid *solid = problem->solids; solid < problem->solids + model->geometry.count; solid++) {
        wires = wires || solid->kind == KOSHI_SOLID_PATH;
        metals = metals || solid->shape->conductivity > 0;
    }
    KOSHI_TRY(koshi_paint_shapes(problem, scratch, 64 * wires + 32 * metals));
    if (wires)
        KOSHI_TRY(koshi_paint_wires(problem, scratch));
    if (metals)
        KOSHI_TRY(koshi_paint_metals(problem, scratch));
    KOSHI_TRY(koshi_paint_lines(problem, scratch));
    KOSHI_TRY(koshi_paint_loads(problem, scratch));
    if (problem->media.merged && model->rules.hard_ports)
        return koshi_refuse(koshi_diagnostics_of(problem), koshi_where(model->origin.node, "loads"),
                            "materials and different R and C loads together are over the limit of %d; use fewer",
                            KOSHI_MAX_MATERIALS);
    if (model->rules.samples_shapes)
        KOSHI_TRY(koshi_ask(problem, koshi_grow_conductors, &(koshi_archive){scratch}, &(koshi_replies){0}));
    KOSHI_TRY(koshi_join_seams(problem, scratch));
    return koshi_paint_outside(problem, scratch);
}

koshi_status koshi_complete_problem(koshi_problem *problem, int threads) {
    if (!problem->crew) {
        const koshi_block_place whole = koshi_place_block(&problem->plan.grid, &(koshi_division){{1, 1, 1}}, 0);
        KOSHI_TRY(koshi_open_canvas(problem, &whole, threads));
        problem->plan.ids = problem->canvas->ids;
    }
    koshi_arena scratch = {.diag = koshi_diagnostics_of(problem)};
    const koshi_status status = paint(problem, &scratch);
    koshi_arena_release(&scratch);
    koshi_tidy_canvas(problem->canvas);
    KOSHI_TRY(status);
    KOSHI_TRY(koshi_tabulate_media(&problem->media, problem->mesh.dt, &problem->plan));
    bound_poles(problem);
    KOSHI_TRY(koshi_make_edges(problem));
    koshi_check_painted(problem);
    return koshi_check_wire_spacing(problem);
}

double koshi_port_amplitude(const koshi_problem *problem, int excitation, int port) {
    return problem->model.together || port == excitation ? problem->model.ports.items[port].amplitude : 0;
}

/* A hard port sets the new field; one with a resistance drives the middle of the step. */
static double port_pulse(const koshi_problem *problem, int port, int step) {
    const double time = (step + (problem->ports[port].is_hard ? 1 : 0.5)) * problem->mesh.dt;
    return koshi_pulse_value(&problem->pulse, time - problem->model.ports.items[port].delay);
}

void koshi_fill_moment(const koshi_problem *problem, int excitation, int step, float *moment) {
    for (int field = 0; field < 2; field++)
        moment[KOSHI_TIMELINE_TIME + field] =
            (float)(problem->pulse.rate * ((step + 1 - 0.5 * field) * problem->mesh.dt - problem->pulse.middle));
    moment[KOSHI_TIMELINE_STARTED] = step > 0;
    for (int port = 0; port < problem->model.ports.count; port++) {
        const double pulse = port_pulse(problem, port, step);
        moment[KOSHI_TIMELINE_DRIVES + port] = problem->ports[port].is_released && fabs(pulse) <= 1e-6
                                                   ? KOSHI_RELEASED
                                                   : (float)(koshi_port_amplitude(problem, excitation, port) * pulse);
    }
}

void koshi_read_signals(const koshi_problem *problem, const float *moment, const float *record, double *signals) {
    const koshi_plan *plan = &problem->plan;
    for (int s = 0; s < problem->signal_count; s++)
        signals[s] = 0;
    for (const koshi_tap *tap = problem->taps; tap && tap < problem->taps + problem->tap_count; tap++) {
        const koshi_edge *edge = &plan->tables.edges[tap->edge];
        const double incident =
            tap->part == 0 ? koshi_incident_at(&plan->grid, &plan->tables, moment, edge->component, edge->at).now : 0;
        signals[tap->signal] += tap->weight * (record[2 * tap->edge + tap->part] + incident);
    }
    for (int port = 0; port < problem->model.ports.count; port++) {
        const float drive = moment[KOSHI_TIMELINE_DRIVES + port];
        if (problem->ports[port].is_hard)
            signals[2 * port] = (drive == KOSHI_RELEASED ? 0 : drive) -
                                problem->model.ports.items[port].resistance * signals[2 * port + 1];
    }
}
