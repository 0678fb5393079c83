/* The textbook loop, one sample at a time. It stays slow, and judges all other back ends. */
#include "kernels/fdtd/host_fields.h"
#include "kernels/fdtd/sample.h"
#include "kernels/fdtd/skin.h"

#include "common/simd.h"

#include <stdio.h>

static const int grid_start[3] = {0, 0, 0};

static bool is_ghost(const koshi_grid *grid, int component, const int at[3]) {
    const int b = (component + 1) % 3, c = (component + 2) % 3;
    return component >= 3 && (koshi_is_mur_ghost(grid, b, at[b]) || koshi_is_mur_ghost(grid, c, at[c]));
}

/* The state of a sample of h, or NULL if it is not in the skin. */
static float *skin_state(const koshi_host_fields *host, int axis, const int at[3]) {
    const koshi_plan *plan = &host->stepper.plan;
    const int end = koshi_first_skin_sample(plan, at[0], at[1], at[2] + 1);
    for (int n = koshi_first_skin_sample(plan, at[0], at[1], at[2]); n < end; n++)
        if (plan->skin[n].axis == axis)
            return host->state + plan->grid.skin_offset + (koshi_index)n * koshi_skin_floats(&plan->grid);
    return NULL;
}

static void update_sample(koshi_host_fields *host, int component, const int at[3], const float *moment, bool lit) {
    const koshi_plan *plan = &host->stepper.plan;
    const koshi_grid *grid = &plan->grid;
    const koshi_tables *tables = &plan->tables;
    const int field = component / 3, id = koshi_id(plan, component, koshi_slot(grid, at));
    const koshi_medium medium = tables->media[field * grid->id_count + id];
    float *value = koshi_host_component(host, component) + koshi_slot(grid, at);

    float curl = 0;
    for (int turn = 1; turn < 3; turn++) {
        const int axis = (component + turn) % 3;
        const float term = koshi_curl_term(grid, tables, host->fields, component, axis, at);
        curl += term;
        if (koshi_in_layer(grid, axis, at[axis])) {
            float *state = host->state + koshi_layer_index(grid, axis, component, at);
            *state = koshi_stretch(
                *state, term, medium.layer_rate * koshi_line(grid, tables, axis, KOSHI_LINE_LOSS + field)[at[axis]],
                koshi_line(grid, tables, axis, KOSHI_LINE_SHIFT + field)[at[axis]]);
            curl += *state;
        }
    }
    const koshi_incident incident =
        lit && id != KOSHI_VACUUM ? koshi_incident_at(grid, tables, moment, component, at) : (koshi_incident){0};
    const float old_total = *value + moment[KOSHI_TIMELINE_STARTED] * incident.previous;
    float *skin = field == KOSHI_H ? skin_state(host, component - 3, at) : NULL;
    if (field == KOSHI_E)
        curl += koshi_step_poles(grid, tables, host->state, id, component, at, old_total);
    else if (skin)
        curl += koshi_step_skin_poles(grid, plan->skin_poles, skin, id, old_total);
    *value = medium.keep * *value + medium.gain * curl + koshi_scattering_source(medium.keep, medium.gain, incident);
    if (skin)
        skin[2 * grid->skin_pole_count] = *value;
}

static void update_field(koshi_host_fields *host, int field, const float *moment, bool lit) {
    const koshi_grid *grid = &host->stepper.plan.grid;
    for (int component = 3 * field; component < 3 * field + 3; component++)
        KOSHI_FOR_BOX (at, grid_start, grid->size)
            if (!is_ghost(grid, component, at))
                update_sample(host, component, at, moment, lit);
}

/* ghost' = (inner - ratio * ghost) + ratio * inner': the bracket before h is updated, the rest after. */
static void apply_wall(koshi_host_fields *host, int axis, int side, int along, bool h_is_new) {
    const koshi_plan *plan = &host->stepper.plan;
    const koshi_grid *grid = &plan->grid;
    const int node = koshi_wall_node(grid, axis, side), across = 3 - axis - along;
    const float metric = koshi_line(grid, &plan->tables, axis, KOSHI_LINE_METRIC + KOSHI_E)[node];
    int low[3] = {0, 0, 0}, high[3] = {grid->size[0], grid->size[1], grid->size[2]};
    low[axis] = node;
    high[axis] = node + 1;
    KOSHI_FOR_BOX (at, low, high) {
        if (koshi_is_mur_ghost(grid, across, at[across]))
            continue;
        const koshi_index n = koshi_slot(grid, at);
        const float ratio = koshi_mur_ratio(plan->tables.media[koshi_id(plan, across, n)].wall_speed, metric);
        float *h = koshi_host_component(host, 3 + along) + n;
        float *ghost = h + (koshi_ghost_slot(grid, axis, side) - node) * grid->stride[axis];
        const float inner = h[(koshi_inner_slot(grid, axis, side) - node) * grid->stride[axis]];
        *ghost = h_is_new ? *ghost + ratio * inner : inner - ratio * *ghost;
    }
}

static void apply_walls(koshi_host_fields *host, bool h_is_new) {
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++)
            for (int turn = 1; host->stepper.plan.grid.mur[axis][side] && turn < 3; turn++)
                apply_wall(host, axis, side, (axis + turn) % 3, h_is_new);
}

static void take_step(koshi_host_fields *host, const koshi_batch *batch, int step) {
    const koshi_plan *plan = &host->stepper.plan;
    const float *moment = batch->timeline + step * koshi_timeline_width(&plan->grid);
    apply_walls(host, false);
    update_field(host, KOSHI_H, moment, batch->lit);
    apply_walls(host, true);
    koshi_host_wrap(host, koshi_all_slots(&host->stepper.plan.grid));
    update_field(host, KOSHI_E, moment, batch->lit);
    for (int edge = 0; edge < plan->grid.edge_count; edge++)
        koshi_apply_edge(&plan->grid, &plan->tables, host->fields, host->state, edge, moment,
                         batch->records + 2 * (koshi_index)step * plan->grid.edge_count);
}

static void take_sample(koshi_host_fields *host, const float *phases) {
    const koshi_plan *plan = &host->stepper.plan;
    for (const koshi_monitor *monitor = plan->monitors; monitor < plan->monitors + plan->monitor_count; monitor++) {
        const float *field = koshi_host_component(host, monitor->component) + koshi_slot(&plan->grid, monitor->low);
        float *sum = host->spectra + 2 * monitor->offset;
        for (int f = 0; f < monitor->frequency_count; f++) {
            const float *phase =
                phases + 2 * (monitor->component / 3 * plan->frequency_count + monitor->first_frequency + f);
            KOSHI_FOR_BOX (at, grid_start, monitor->size) {
                const koshi_index n = koshi_slot(&plan->grid, at);
                const float value = monitor->weight[0] * field[n] + monitor->weight[1] * field[n + monitor->pair];
                *sum++ += phase[0] * value;
                *sum++ += phase[1] * value;
            }
        }
    }
}

static koshi_status advance(koshi_stepper *stepper, const koshi_batch *batch) {
    koshi_host_fields *host = (koshi_host_fields *)stepper;
    const unsigned saved = koshi_flush_subnormals();
    for (int sample = 0, step = 0; sample <= batch->samples; sample++) {
        for (; step < koshi_steps_before_sample(batch, sample); step++)
            take_step(host, batch, step);
        if (sample < batch->samples)
            take_sample(host, batch->phases + 4 * (koshi_index)sample * stepper->plan.frequency_count);
    }
    koshi_restore_subnormals(saved);
    return KOSHI_OK;
}

static koshi_status measure(koshi_stepper *stepper, double sums[2]) {
    const koshi_grid *grid = &stepper->plan.grid;
    const koshi_index first = koshi_slot(grid, grid->first);
    sums[KOSHI_E] = sums[KOSHI_H] = 0;
    for (int field = 0; field < 2; field++)
        KOSHI_FOR_BOX (at, grid_start, grid->cells)
            sums[field] +=
                koshi_cell_magnitude(grid, ((koshi_host_fields *)stepper)->fields, field, first + koshi_slot(grid, at));
    return KOSHI_OK;
}

static koshi_status open_reference(koshi_stepper *stepper) {
    snprintf(stepper->description, sizeof stepper->description, "reference");
    return koshi_host_allocate((koshi_host_fields *)stepper, 1);
}

const koshi_backend koshi_backend_reference = {
    sizeof(koshi_host_fields), open_reference,          advance,          measure,
    koshi_host_read_plane,     koshi_host_read_spectra, koshi_host_reset, .move_spans = koshi_host_move};
