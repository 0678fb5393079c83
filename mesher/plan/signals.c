#include "mesher/plan/signals.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"

#include <math.h>
#include <string.h>

/* A hard port sets the new field; one with a resistance drives the middle of the step. */
static double port_pulse(const koshi_problem *problem, int port, int step) {
    const double time = (step + (problem->branches.ports[port].is_hard ? 1 : 0.5)) * problem->mesh.dt;
    return koshi_pulse_value(&problem->sources.pulse, time - problem->model.ports.items[port].delay);
}

/* A card waits for this, and most modes are idle. */
static void mix_drives(const koshi_sheet *sheet, float *drives) {
    const int count = sheet->modes.count;
    float *mixed = memset(drives + sheet->first_drive, 0, (size_t)sheet->edge_count * sizeof *drives);
    for (int m = 0; m < count; m++) {
        const float drive = drives[sheet->modes.ports[m]];
        for (int e = 0; drive != 0 && e < sheet->edge_count; e++)
            mixed[e] += sheet->mixes[e * count + m] * drive;
    }
}

void koshi_fill_moment(const koshi_problem *problem, int excitation, int step, float *moment) {
    for (int field = 0; field < 2; field++)
        moment[KOSHI_TIMELINE_TIME + field] =
            (float)(problem->sources.pulse.rate *
                    ((step + 1 - 0.5 * field) * problem->mesh.dt - problem->sources.pulse.middle));
    moment[KOSHI_TIMELINE_STARTED] = step > 0;
    for (int port = 0, run = 0; port < problem->model.ports.count; port++) {
        const double given = problem->model.ports.items[port].amplitude, amplitude = run == excitation ? given : 0;
        run += !problem->model.together && given != 0;
        const double pulse = port_pulse(problem, port, step);
        moment[KOSHI_TIMELINE_DRIVES + port] = problem->branches.ports[port].is_released && fabs(pulse) <= 1e-6
                                                   ? KOSHI_RELEASED
                                                   : (float)(amplitude * pulse);
    }
    for (int s = 0; s < problem->branches.sheets.count; s++)
        if (problem->branches.sheets.items[s].mixes)
            mix_drives(&problem->branches.sheets.items[s], moment + KOSHI_TIMELINE_DRIVES);
}

/* Of E for part 0, and of the curl for part 1: the ports' own signals, and then the shapes. */
static int rows_of(const koshi_port_modes *modes, int part) {
    return modes->count + (part ? modes->current_shapes : modes->voltage_shapes);
}

static koshi_status project_sheets(const koshi_problem *problem, int *sources, float *weights, koshi_readout *out) {
    koshi_projection *projections = NULL;
    for (int n = 0; n < 2 * problem->branches.sheets.count; n++) {
        const koshi_sheet *sheet = &problem->branches.sheets.items[n / 2];
        const int part = n % 2, rows = rows_of(&sheet->modes, part), edges = sheet->edge_count;
        for (int row = 0; row < rows; row += KOSHI_PROJECTION_ROWS)
            KOSHI_APPEND(problem->model.scope.arena, projections, out->projection_count,
                         (koshi_projection){out->source_count, edges, out->weight_count + row * edges,
                                            out->reading_count + row, koshi_min(rows - row, KOSHI_PROJECTION_ROWS)});
        for (int e = 0; e < edges; e++)
            sources[out->source_count++] = 2 * problem->circuits.sheet_edges[n / 2][e] + part;
        memcpy(weights + out->weight_count, sheet->weights[part], (size_t)rows * (size_t)edges * sizeof *weights);
        out->weight_count += rows * edges;
        out->reading_count += rows;
    }
    out->projections = projections;
    return KOSHI_OK;
}

koshi_status koshi_make_readout(const koshi_problem *problem, koshi_readout *out) {
    const koshi_circuits *circuits = &problem->circuits;
    const int picks = circuits->watched_count + circuits->tap_count;
    int source_count = picks, weight_count = 0, *sources;
    float *weights;
    for (int n = 0; n < 2 * problem->branches.sheets.count; n++) {
        const koshi_sheet *sheet = &problem->branches.sheets.items[n / 2];
        source_count += sheet->edge_count;
        weight_count += rows_of(&sheet->modes, n % 2) * sheet->edge_count;
    }
    KOSHI_NEW(problem->model.scope.arena, sources, source_count);
    KOSHI_NEW(problem->model.scope.arena, weights, weight_count);
    for (int n = 0; n < circuits->watched_count; n++)
        sources[n] = 2 * circuits->watched[n];
    for (int n = 0; n < circuits->tap_count; n++)
        sources[circuits->watched_count + n] = 2 * circuits->taps[n].edge + circuits->taps[n].part;
    *out = (koshi_readout){sources, weights, .pick_count = picks, .source_count = picks, .reading_count = picks};
    return project_sheets(problem, sources, weights, out);
}

void koshi_read_signals(const koshi_problem *problem, const float *moment, const float *readings, double *signals) {
    const koshi_plan *plan = &problem->plan;
    for (int s = 0; s < problem->branches.signal_count; s++)
        signals[s] = 0;
    readings += problem->circuits.watched_count;
    for (const koshi_tap *tap = problem->circuits.taps;
         tap && tap < problem->circuits.taps + problem->circuits.tap_count; tap++) {
        const koshi_edge *edge = &plan->tables.edges[tap->edge];
        const double incident =
            tap->part == 0 ? koshi_incident_at(&plan->grid, &plan->tables, moment, edge->component, edge->at).now : 0;
        signals[tap->signal] += tap->weight * (*readings++ + incident);
    }
    for (int n = 0; n < 2 * problem->branches.sheets.count; n++) {
        const koshi_port_modes *modes = &problem->branches.sheets.items[n / 2].modes;
        const int part = n % 2, first_shape = modes->first_signal + part * modes->voltage_shapes;
        for (int row = 0; row < rows_of(modes, part); row++)
            signals[row < modes->count ? 2 * modes->ports[row] + part : first_shape + row - modes->count] +=
                *readings++;
    }
    for (int port = 0; port < problem->model.ports.count; port++) {
        const float drive = moment[KOSHI_TIMELINE_DRIVES + port];
        if (problem->branches.ports[port].is_hard)
            signals[2 * port] = (drive == KOSHI_RELEASED ? 0 : drive) -
                                problem->model.ports.items[port].resistance * signals[2 * port + 1];
    }
}
