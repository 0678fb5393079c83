#include "postproc/fdtd/settling.h"

#include "common/numbers.h"

#include <math.h>

enum { MOMENTS = 32 }; /* in the last tenth, at which the power is taken */

/* Adds what a port has given by each moment, the last of which is the end. */
static void add_power(const koshi_recording *recording, const koshi_run_record *run, int steps, int port,
                      double frequency, double power[MOMENTS]) {
    const double angle = 2 * KOSHI_PI * frequency * recording->mesh.dt;
    const double complex turn = cexp(-I * angle), half_step = cexp(I * angle / 2); /* currents are earlier by that */
    double complex phase = 1, voltage = 0, current = 0;
    for (int moment = 0, step = 0; moment < MOMENTS; moment++) {
        for (; step < steps * (1 - 0.1 * (MOMENTS - 1 - moment) / (MOMENTS - 1)); step++) {
            const double *signals = run->signals + (size_t)step * (size_t)recording->signal_count + 2 * port;
            voltage += signals[0] * phase;
            current += signals[1] * phase;
            phase *= turn;
        }
        power[moment] += creal(voltage * conj(current * half_step));
    }
}

static double movement(const koshi_recording *recording, int excitation, const koshi_run_record *run, int steps,
                       double frequency) {
    double power[MOMENTS] = {0}, largest = 0;
    for (int port = 0; port < recording->ports.count; port++)
        if (koshi_drives_port(recording, excitation, port))
            add_power(recording, run, steps, port, frequency, power);
    for (int moment = 0; moment < MOMENTS; moment++)
        largest = fmax(largest, fabs(power[moment] - power[MOMENTS - 1]));
    return largest > 0 ? largest / fabs(power[MOMENTS - 1]) : 0;
}

static double lowest_above_zero(const koshi_values *frequencies) {
    double lowest = INFINITY;
    for (int f = 0; f < frequencies->count; f++)
        lowest = frequencies->values[f] > 0 ? fmin(lowest, frequencies->values[f]) : lowest;
    return lowest;
}

koshi_unsettled koshi_unsettled_power(const koshi_model *model, const koshi_recording *recording, int excitation,
                                      const koshi_run_record *run, int steps) {
    const double frequencies[2] = {lowest_above_zero(&recording->surface.frequencies),
                                   recording->ports.count == 1 ? lowest_above_zero(&model->frequencies) : INFINITY};
    const bool is_open =
        koshi_was_solved_with_wall(recording, KOSHI_WALL_PML) || koshi_was_solved_with_wall(recording, KOSHI_WALL_MUR);
    koshi_unsettled worst = {0};
    for (int f = 0; f < 2 && is_open && !model->openfdtd; f++) {
        const double share = isfinite(frequencies[f]) ? movement(recording, excitation, run, steps, frequencies[f]) : 0;
        worst = share > worst.share ? (koshi_unsettled){share, frequencies[f]} : worst;
    }
    return worst;
}
