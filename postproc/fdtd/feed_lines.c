#include "postproc/fdtd/feed_lines.h"

#include "parser/fdtd/materials.h"
#include "postproc/fdtd/port_waves.h"
#include "postproc/fdtd/ports.h"

typedef struct {
    double complex voltage, current;
    double place; /* along the travel, from the plane to which results refer */
} station;

static double place_of(const koshi_answers *answers, int port, int node) {
    const koshi_recorded_feed *feed = &answers->recording->ports.items[port].feed;
    return feed->direction * (answers->recording->mesh.axes[feed->axis].nodes[node] - feed->reference_plane);
}

/* A current was carried to its node along a straight line, which cuts the corner of a wave. */
static void read_stations(const koshi_answers *answers, int port, const double complex *signals, double complex gamma,
                          station stations[KOSHI_FEED_STATIONS]) {
    const koshi_recorded_feed *feed = &answers->recording->ports.items[port].feed;
    const koshi_axis *axis = &answers->recording->mesh.axes[feed->axis];
    for (int s = 0; s < KOSHI_FEED_STATIONS; s++) {
        const int node = feed->stations[s];
        const double reach = sqrt(koshi_cell_width(axis, node - 1) * koshi_cell_width(axis, node)) / 2;
        stations[s] =
            (station){signals[2 * s], signals[2 * s + 1] / ccosh(gamma * reach), place_of(answers, port, node)};
    }
}

/* On a uniform line V^2 - (Z I)^2 is the same everywhere, and between two places tanh(gamma distance / 2) is both
 * dV / (Z sum of I) and Z dI / (sum of V). Least squares over these holds however the wave stands. */
static koshi_wave_constants fit_line(const station stations[KOSHI_FEED_STATIONS]) {
    double complex product = 0, gamma = 0;
    double square = 0, total = 0;
    for (const station *p = stations, *q = p + 1; q < stations + KOSHI_FEED_STATIONS; p++, q++) {
        const double complex currents = p->current * p->current - q->current * q->current;
        product += conj(currents) * (p->voltage * p->voltage - q->voltage * q->voltage);
        square += koshi_power(currents);
    }
    const double complex z = csqrt(koshi_ratio(product, square));
    for (const station *p = stations, *q = p + 1; q < stations + KOSHI_FEED_STATIONS; p++, q++) {
        const double complex voltages = p->voltage + q->voltage, currents = z * (p->current + q->current);
        const double complex tangent =
            koshi_ratio(conj(currents) * (p->voltage - q->voltage) + conj(voltages) * z * (p->current - q->current),
                        koshi_power(currents) + koshi_power(voltages));
        gamma += 2 * catanh(tangent);
        total += q->place - p->place;
    }
    return (koshi_wave_constants){z, gamma / total};
}

/* Along a power law, which is exact for a loss tangent, a conductivity and a resistance. */
static double between(double low, double high, double share) {
    return low > 0 && high > 0 ? low * pow(high / low, share) : low + (high - low) * share;
}

static koshi_quasi_static statics_at(const koshi_answers *answers, int port, double frequency) {
    const koshi_recorded_feed *feed = &answers->recording->ports.items[port].feed;
    const koshi_quasi_static *low = feed->statics.items, *last = low + feed->statics.count - 1;
    if (low == last)
        return *low;
    while (low + 1 < last && low[1].frequency < frequency)
        low++;
    const double share = log(frequency / low->frequency) / log(low[1].frequency / low->frequency);
    return (koshi_quasi_static){frequency, between(low->impedance, low[1].impedance, share),
                                between(low->permittivity, low[1].permittivity, share),
                                between(low->series_loss, low[1].series_loss, share),
                                between(low->shunt_loss, low[1].shunt_loss, share)};
}

/* The line that the cross-section's static fields give. It supplies the loss, which stray fields would swamp over so
 * short a stretch as the stations'. `rise` is the effective permittivity over the static one: as that grows, the field
 * draws into the dielectrics, and their loss grows with it. */
static koshi_wave_constants static_line(const koshi_answers *answers, int port, double frequency, double rise) {
    koshi_quasi_static statics = statics_at(answers, port, frequency);
    if (statics.permittivity > 1.2 && rise > 1) /* nearer to air, the rise is lost in the measurement's error */
        statics.shunt_loss *= (statics.permittivity - 1 / rise) / (statics.permittivity - 1);
    const double complex series = csqrt(1 - I * statics.series_loss), shunt = csqrt(1 - I * statics.shunt_loss);
    return (koshi_wave_constants){statics.impedance * series / shunt, I * 2 * KOSHI_PI * frequency / KOSHI_C0 *
                                                                          sqrt(statics.permittivity) * series * shunt};
}

static koshi_wave_constants measure_strip(const koshi_answers *answers, int port, double frequency) {
    koshi_wave_constants constants = {0};
    double complex signals[2 * KOSHI_FEED_STATIONS];
    for (int s = 0; s < 2 * KOSHI_FEED_STATIONS; s++)
        signals[s] = koshi_signal_spectrum(answers, koshi_run_of_port(answers->recording, port),
                                           answers->recording->ports.items[port].feed.first_signal + s, frequency);
    for (int round = 0; round < 3; round++) {
        station stations[KOSHI_FEED_STATIONS];
        read_stations(answers, port, signals, constants.gamma, stations);
        constants = fit_line(stations);
    }
    return constants;
}

static double law_variable(const koshi_answers *answers, double frequency) {
    return pow(frequency / ((answers->recording->band[0] + answers->recording->band[1]) / 2), 1.5);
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
 * line's own dispersion is gentle. So a smooth law is fitted across the band, to its figures over the static ones. */
koshi_status koshi_measure_strips(koshi_answers *answers) {
    const koshi_model *model = answers->model;
    /* Far down a wide band the wave hardly turns between the stations, and one such point would spoil the law. */
    const double top = answers->recording->band[1], bottom = fmax(answers->recording->band[0], top / (LAW_POINTS - 1));
    KOSHI_NEW(answers->arena, answers->strips, answers->recording->ports.count);
    for (int port = 0; port < answers->recording->ports.count; port++) {
        const koshi_lumped *item = &model->ports.items[port];
        double x[LAW_POINTS], impedance[LAW_POINTS], permittivity[LAW_POINTS];
        if (answers->recording->ports.items[port].type != KOSHI_PORT_MICROSTRIP)
            continue;
        answers->strips[port] = (koshi_strip_law){{1}, {1}};
        if (answers->recording->ports.items[port].feed.is_lumped)
            continue;
        for (int n = 0; n < LAW_POINTS; n++) {
            const double frequency = bottom + (top - bottom) * n / (LAW_POINTS - 1);
            const koshi_wave_constants line = measure_strip(answers, port, frequency);
            x[n] = law_variable(answers, frequency);
            const koshi_wave_constants plain = static_line(answers, port, frequency, 1);
            impedance[n] = creal(line.impedance / plain.impedance);
            permittivity[n] = pow(cimag(line.gamma) / cimag(plain.gamma), 2);
        }
        const bool sloping = top > 1.3 * bottom;
        const double scatter = fmax(fit_law(x, impedance, sloping, answers->strips[port].impedance),
                                    fit_law(x, permittivity, sloping, answers->strips[port].permittivity));
        if (!(scatter < 0.04) && koshi_is_idle(answers->recording, port)) /* too little reached it to measure by */
            answers->strips[port] = (koshi_strip_law){{1}, {1}};
        else if (!(scatter < 0.04))
            koshi_warn(answers->arena->diag, item->origin.node->where,
                       "stray fields make the line's figures at %s scatter by %.0f %% across the band, so its phases "
                       "are doubtful; lengthen the line",
                       koshi_name_of("port", item->name, port).text, 100 * scatter);
    }
    return KOSHI_OK;
}

/* The TE10 mode with the Yee scheme's dispersion, so that a matched guide shows no reflection:
 * (2 sin(beta d / 2) / d)^2 = (2 sin(omega dt / 2) / (c dt))^2 eps mu - cutoff^2, for cells of length d. */
static koshi_wave_constants guide_at(const koshi_mesh *mesh, const koshi_recorded_feed *feed, double frequency) {
    const double omega = 2 * sin(KOSHI_PI * frequency * mesh->dt) / mesh->dt, mu = feed->filling.permeability;
    const double cell = koshi_cell_width(&mesh->axes[feed->axis], koshi_min(feed->stations[0], feed->stations[1]));
    const double complex filled = pow(omega / KOSHI_C0, 2) * koshi_permittivity(&feed->filling, frequency) * mu;
    const double complex beta = 2 * casin(csqrt(filled - feed->cutoff * feed->cutoff) * cell / 2) / cell;
    return (koshi_wave_constants){omega * KOSHI_MU0 * mu * cell / csin(beta * cell), I * beta};
}

koshi_wave_constants koshi_feed_at(const koshi_answers *answers, int port, double frequency) {
    int mode;
    const koshi_port_modes *modes = koshi_modes_of_port(answers->recording, port, &mode);
    if (modes)
        return koshi_port_wave(modes, mode, frequency);
    if (answers->recording->ports.items[port].type == KOSHI_PORT_WAVEGUIDE)
        return guide_at(&answers->recording->mesh, &answers->recording->ports.items[port].feed, frequency);
    const koshi_strip_law *law = &answers->strips[port];
    const double x = law_variable(answers, frequency);
    const double rise = fmax(0, law->permittivity[0] + law->permittivity[1] * x);
    koshi_wave_constants line = static_line(answers, port, frequency, rise);
    line.impedance *= law->impedance[0] + law->impedance[1] * x;
    line.gamma *= sqrt(rise);
    return line;
}

void koshi_refer_to_plane(const koshi_answers *answers, int port, double frequency, double complex *spectra) {
    const koshi_recorded_port *item = &answers->recording->ports.items[port];
    const koshi_recorded_feed *feed = &answers->recording->ports.items[port].feed;
    koshi_wave_constants constants = koshi_feed_at(answers, port, frequency);
    double complex forward = 0, backward = 0;
    if (item->type == KOSHI_PORT_WAVEGUIDE) {
        const double complex near = cexp(constants.gamma * place_of(answers, port, feed->stations[0])),
                             far = cexp(constants.gamma * place_of(answers, port, feed->stations[1]));
        const double complex scale = csqrt(item->impedance / constants.impedance) / (far / near - near / far);
        forward = scale * (spectra[2 * port] * far - spectra[feed->first_signal] * near);
        backward = scale * (spectra[feed->first_signal] / near - spectra[2 * port] / far);
        constants.impedance = item->impedance;
    } else {
        station stations[KOSHI_FEED_STATIONS];
        read_stations(answers, port, spectra + feed->first_signal, constants.gamma, stations);
        const double complex gamma = constants.gamma;
        for (const station *s = stations; s < stations + KOSHI_FEED_STATIONS; s++) {
            forward +=
                (s->voltage + constants.impedance * s->current) * cexp(gamma * s->place) / (2 * KOSHI_FEED_STATIONS);
            backward +=
                (s->voltage - constants.impedance * s->current) / cexp(gamma * s->place) / (2 * KOSHI_FEED_STATIONS);
        }
    }
    spectra[2 * port] = forward + backward;
    spectra[2 * port + 1] = koshi_ratio(forward - backward, constants.impedance);
}
