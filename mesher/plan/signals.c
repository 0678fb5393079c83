#include "mesher/plan/signals.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"

#include <math.h>

/* A hard port sets the new field; one with a resistance drives the middle of the step. */
static double port_pulse(const koshi_problem *problem, int port, int step) {
    const double time = (step + (problem->branches.ports[port].is_hard ? 1 : 0.5)) * problem->mesh.dt;
    return koshi_pulse_value(&problem->sources.pulse, time - problem->model.ports.items[port].delay);
}

static void mix_drives(const koshi_sheet *sheet, float *drives) {
    const int count = sheet->modes.count;
    for (int e = 0; e < sheet->edge_count; e++) {
        float sum = 0;
        for (int m = 0; m < count; m++)
            sum += sheet->mixes[e * count + m] * drives[sheet->modes.ports[m]];
        drives[sheet->first_drive + e] = sum;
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

/* Of E for part 0, and of the curl for part 1. */
static void read_sheet(const koshi_sheet *sheet, const int *edges, int part, const float *record, double *signals) {
    enum { CHUNK = 256 };
    const koshi_port_modes *modes = &sheet->modes;
    const int rows = modes->count + (part ? modes->current_shapes : modes->voltage_shapes);
    double *shapes = signals + modes->first_signal + part * modes->voltage_shapes;
    for (int first = 0; first < sheet->edge_count; first += CHUNK) {
        const int count = koshi_min(CHUNK, sheet->edge_count - first);
        float values[CHUNK];
        for (int e = 0; e < count; e++)
            values[e] = record[2 * edges[first + e] + part];
        for (int row = 0; row < rows; row++) {
            const float *weights = sheet->weights[part] + row * sheet->edge_count + first;
            float sum = 0;
#pragma omp simd reduction(+ : sum)
            for (int e = 0; e < count; e++)
                sum += weights[e] * values[e];
            *(row < modes->count ? &signals[2 * modes->ports[row] + part] : &shapes[row - modes->count]) += sum;
        }
    }
}

void koshi_read_signals(const koshi_problem *problem, const float *moment, const float *record, double *signals) {
    const koshi_plan *plan = &problem->plan;
    for (int s = 0; s < problem->branches.signal_count; s++)
        signals[s] = 0;
    for (const koshi_tap *tap = problem->circuits.taps;
         tap && tap < problem->circuits.taps + problem->circuits.tap_count; tap++) {
        const koshi_edge *edge = &plan->tables.edges[tap->edge];
        const double incident =
            tap->part == 0 ? koshi_incident_at(&plan->grid, &plan->tables, moment, edge->component, edge->at).now : 0;
        signals[tap->signal] += tap->weight * (record[2 * tap->edge + tap->part] + incident);
    }
    for (int n = 0; n < 2 * problem->branches.sheets.count; n++)
        read_sheet(&problem->branches.sheets.items[n / 2], problem->circuits.sheet_edges[n / 2], n % 2, record,
                   signals);
    for (int port = 0; port < problem->model.ports.count; port++) {
        const float drive = moment[KOSHI_TIMELINE_DRIVES + port];
        if (problem->branches.ports[port].is_hard)
            signals[2 * port] = (drive == KOSHI_RELEASED ? 0 : drive) -
                                problem->model.ports.items[port].resistance * signals[2 * port + 1];
    }
}
