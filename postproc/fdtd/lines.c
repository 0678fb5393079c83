/* The waves on the line of a microstrip or waveguide port. Declared in answers.h. */
#include "postproc/fdtd/answers.h"

typedef struct {
    double complex voltage, current;
    double place; /* along the travel, from the plane to which results refer */
} station;

static double place_of(const koshi_answers *answers, int port, int node) {
    const koshi_lumped *item = &answers->problem->model.ports.items[port];
    const koshi_feed_line *line = &answers->problem->ports[port].line;
    return line->direction * (answers->problem->mesh.axes[line->axis].nodes[node] - item->from[line->axis]) -
           item->deembed;
}

/* A current was carried to its node along a straight line, which cuts the corner of a wave. */
static void read_stations(const koshi_answers *answers, int port, const double complex *signals, double complex gamma,
                          station stations[KOSHI_STATIONS]) {
    const koshi_feed_line *line = &answers->problem->ports[port].line;
    const koshi_axis *axis = &answers->problem->mesh.axes[line->axis];
    for (int s = 0; s < KOSHI_STATIONS; s++) {
        const int node = line->stations[s];
        const double reach = sqrt(koshi_cell_width(axis, node - 1) * koshi_cell_width(axis, node)) / 2;
        stations[s] =
            (station){signals[2 * s], signals[2 * s + 1] / ccosh(gamma * reach), place_of(answers, port, node)};
    }
}

/* On a uniform line V^2 - (Z I)^2 is the same everywhere, and between two places tanh(gamma distance / 2) is both
 * dV / (Z sum of I) and Z dI / (sum of V). Least squares over these holds however the wave stands. */
static koshi_line_constants fit_line(const station stations[KOSHI_STATIONS]) {
    double complex product = 0, gamma = 0;
    double square = 0, total = 0;
    for (const station *p = stations, *q = p + 1; q < stations + KOSHI_STATIONS; p++, q++) {
        const double complex currents = p->current * p->current - q->current * q->current;
        product += conj(currents) * (p->voltage * p->voltage - q->voltage * q->voltage);
        square += koshi_power(currents);
    }
    const double complex z = csqrt(koshi_ratio(product, square));
    for (const station *p = stations, *q = p + 1; q < stations + KOSHI_STATIONS; p++, q++) {
        const double complex voltages = p->voltage + q->voltage, currents = z * (p->current + q->current);
        const double complex tangent =
            koshi_ratio(conj(currents) * (p->voltage - q->voltage) + conj(voltages) * z * (p->current - q->current),
                        koshi_power(currents) + koshi_power(voltages));
        gamma += 2 * catanh(tangent);
        total += q->place - p->place;
    }
    return (koshi_line_constants){z, gamma / total};
}

/* Over so short a stretch, stray fields swamp a good line's loss. It is taken from the substrate instead, for the share
 * of the field that the effective permittivity puts there. */
static double substrate_loss(const koshi_answers *answers, int port, double frequency, koshi_line_constants line) {
    const koshi_problem *problem = answers->problem;
    const double complex epsilon =
        koshi_permittivity(&problem->model.materials.items[problem->ports[port].line.filling], frequency);
    const double effective = koshi_effective_permittivity(line, frequency);
    const double share = creal(epsilon) > 1.01 ? fmax(0, fmin(1, (effective - 1) / (creal(epsilon) - 1))) : 1;
    return effective > 0 ? fabs(cimag(epsilon)) * share / effective * cimag(line.gamma) / 2 : 0;
}

static koshi_line_constants measure_strip(const koshi_answers *answers, int port, double frequency) {
    koshi_line_constants constants = {0};
    double complex signals[2 * KOSHI_STATIONS];
    for (int s = 0; s < 2 * KOSHI_STATIONS; s++)
        signals[s] = koshi_signal_spectrum(answers, answers->recording->run_count > 1 ? port : 0,
                                           answers->problem->ports[port].line.first_signal + s, frequency);
    for (int round = 0; round < 3; round++) {
        station stations[KOSHI_STATIONS];
        read_stations(answers, port, signals, constants.gamma, stations);
        constants = fit_line(stations);
    }
    return constants;
}

static double law_variable(const koshi_answers *answers, double frequency) {
    return pow(frequency / koshi_band_centre(&answers->problem->model), 1.5);
}

enum { LAW_POINTS = 33 };

/* A straight line through the points, or a level one. Gives their root mean square distance from it. */
static double fit_law(const double x[LAW_POINTS], const double y[LAW_POINTS], bool sloping, double law[2]) {
    double mean_x = 0, mean_y = 0, xx = 0, xy = 0, square = 0;
    for (int n = 0; n < LAW_POINTS; n++)
        mean_x += x[n] / LAW_POINTS, mean_y += y[n] / LAW_POINTS;
    for (int n = 0; n < LAW_POINTS; n++)
        xx += (x[n] - mean_x) * (x[n] - mean_x), xy += (x[n] - mean_x) * (y[n] - mean_y);
    law[1] = sloping ? xy / xx : 0;
    law[0] = mean_y - law[1] * mean_x;
    for (int n = 0; n < LAW_POINTS; n++)
        square += pow(y[n] - law[0] - law[1] * x[n], 2) / LAW_POINTS;
    return sqrt(square) / mean_y;
}

/* What the rest of the model radiates onto the line makes single frequencies wobble by several per cent, while the
 * line's own dispersion is gentle. So a smooth law is fitted across the band. */
koshi_status koshi_measure_strips(koshi_answers *answers) {
    const koshi_model *model = &answers->problem->model;
    const double *band = model->variation.band;
    KOSHI_NEW(answers->arena, answers->strips, model->ports.count);
    for (int port = 0; port < model->ports.count; port++) {
        const koshi_lumped *item = &model->ports.items[port];
        double x[LAW_POINTS], impedance[LAW_POINTS], permittivity[LAW_POINTS];
        if (item->type != KOSHI_PORT_MICROSTRIP)
            continue;
        for (int n = 0; n < LAW_POINTS; n++) {
            const double frequency = band[0] + (band[1] - band[0]) * n / (LAW_POINTS - 1);
            const koshi_line_constants line = measure_strip(answers, port, frequency);
            x[n] = law_variable(answers, frequency);
            impedance[n] = creal(line.impedance);
            permittivity[n] = koshi_effective_permittivity(line, frequency);
        }
        const bool sloping = band[1] > 1.3 * band[0];
        const double scatter = fmax(fit_law(x, impedance, sloping, answers->strips[port].impedance),
                                    fit_law(x, permittivity, sloping, answers->strips[port].permittivity));
        if (!(scatter < 0.04))
            koshi_warn(answers->arena->diag, item->origin.node->where,
                       "stray fields make the line's figures at %s scatter by %.0f %% across the band, so its phases "
                       "are doubtful; lengthen the line",
                       koshi_name_of("port", item->name, port).text, 100 * scatter);
    }
    return KOSHI_OK;
}

koshi_line_constants koshi_line_at(const koshi_answers *answers, int port, double frequency) {
    koshi_line_constants line = {0};
    if (answers->problem->model.ports.items[port].type == KOSHI_PORT_WAVEGUIDE) {
        line.impedance = koshi_guide_impedance(answers->problem, port, frequency, &line.gamma);
        return line;
    }
    const koshi_strip_law *law = &answers->strips[port];
    const double x = law_variable(answers, frequency);
    line.impedance = law->impedance[0] + law->impedance[1] * x;
    line.gamma =
        I * 2 * KOSHI_PI * frequency / KOSHI_C0 * sqrt(fmax(0, law->permittivity[0] + law->permittivity[1] * x));
    line.gamma += substrate_loss(answers, port, frequency, line);
    return line;
}

void koshi_refer_to_plane(const koshi_answers *answers, int port, double frequency, double complex *spectra) {
    const koshi_lumped *item = &answers->problem->model.ports.items[port];
    const koshi_feed_line *line = &answers->problem->ports[port].line;
    koshi_line_constants constants = koshi_line_at(answers, port, frequency);
    double complex forward = 0, backward = 0;
    if (item->type == KOSHI_PORT_WAVEGUIDE) {
        const double complex near = cexp(constants.gamma * place_of(answers, port, line->stations[0])),
                             far = cexp(constants.gamma * place_of(answers, port, line->stations[1]));
        const double complex scale = csqrt(item->impedance / constants.impedance) / (far / near - near / far);
        forward = scale * (spectra[2 * port] * far - spectra[line->first_signal] * near);
        backward = scale * (spectra[line->first_signal] / near - spectra[2 * port] / far);
        constants.impedance = item->impedance;
    } else {
        station stations[KOSHI_STATIONS];
        read_stations(answers, port, spectra + line->first_signal, constants.gamma, stations);
        const double complex gamma = constants.gamma;
        for (const station *s = stations; s < stations + KOSHI_STATIONS; s++) {
            forward += (s->voltage + constants.impedance * s->current) * cexp(gamma * s->place) / (2 * KOSHI_STATIONS);
            backward += (s->voltage - constants.impedance * s->current) / cexp(gamma * s->place) / (2 * KOSHI_STATIONS);
        }
    }
    spectra[2 * port] = forward + backward;
    spectra[2 * port + 1] = koshi_ratio(forward - backward, constants.impedance);
}
