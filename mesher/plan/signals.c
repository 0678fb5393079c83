#include "mesher/plan/signals.h"

#include "kernels/fdtd/sample.h"

#include <math.h>

/* A hard port sets the new field; one with a resistance drives the middle of the step. */
static double port_pulse(const koshi_problem *problem, int port, int step) {
    const double time = (step + (problem->branches.ports[port].is_hard ? 1 : 0.5)) * problem->mesh.dt;
    return koshi_pulse_value(&problem->sources.pulse, time - problem->model.ports.items[port].delay);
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
    for (int port = 0; port < problem->model.ports.count; port++) {
        const float drive = moment[KOSHI_TIMELINE_DRIVES + port];
        if (problem->branches.ports[port].is_hard)
            signals[2 * port] = (drive == KOSHI_RELEASED ? 0 : drive) -
                                problem->model.ports.items[port].resistance * signals[2 * port + 1];
    }
}
