#include "solver/fdtd/agreement.h"

#include "common/numbers.h"

/* Multiples of the tolerance. A gain to 0.05 dB needs the fields to 0.6 %, and the power to 1.2 %. Where no field is an
 * output, the watch points need only show that no mode is still unknown. */
static const double MONITORED_FIELDS = 2, OTHER_FIELDS = 20, RADIATED_POWER = 3, OTHER_POWER = 30;

typedef struct {
    const koshi_judge *judge;
    const koshi_ring_down *later;
    koshi_values frequencies; /* the monitored ones first */
    int channels, judged_signals;
    double complex *spectra, *changes; /* [frequency][channel]: of the later forecast, and its lead over the earlier */
} comparison;

static double squared(double complex value) {
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

static void raise_to(double *worst, double error, double allowed) {
    if (!(error <= *worst * allowed))
        *worst = isnan(error / allowed) ? INFINITY : error / allowed;
}

static koshi_status list_frequencies(koshi_arena *arena, comparison *c, const koshi_modes *earlier) {
    enum { GRID = 13 };
    const double *band = c->judge->recording->band, per_hertz = 2 * KOSHI_PI * c->judge->recording->mesh.dt;
    const int grid = band[1] > band[0] ? GRID : 1;
    koshi_values *list = &c->frequencies;
    KOSHI_NEW(arena, list->values, c->judge->monitored.count + GRID + earlier->count + c->later->modes.count);
    for (int f = 0; f < c->judge->monitored.count; f++)
        list->values[list->count++] = c->judge->monitored.values[f];
    for (int f = 0; f < grid; f++)
        list->values[list->count++] = band[0] + (band[1] - band[0]) * f / (GRID - 1);
    for (int m = 0; m < earlier->count + c->later->modes.count; m++) {
        const double complex pole = m < earlier->count ? earlier->poles[m] : c->later->modes.poles[m - earlier->count];
        const double flank = fmax(0, cimag(pole) / (2 * c->judge->highest_q) + creal(pole));
        const double frequency = (cimag(pole) + flank) / per_hertz, half_width = -creal(pole) / per_hertz;
        if (frequency > band[0] && frequency < band[1] && half_width < (band[1] - band[0]) / GRID)
            list->values[list->count++] = frequency;
    }
    return KOSHI_OK;
}

/* Results are made from the signals at every step, so their change is too. Sizes need only the fit's own samples. */
static void transform(const comparison *c, const koshi_modes *earlier, int f) {
    const koshi_recording *recording = c->judge->recording;
    const koshi_modes *later = &c->later->modes;
    const double complex s = 2 * KOSHI_PI * I * c->frequencies.values[f] * recording->mesh.dt;
    const koshi_channels groups[2] = {{0, c->judged_signals, 1},
                                      {recording->signal_count, recording->watch.count, recording->watch.interval}};
    double complex *spectra = c->spectra + f * c->channels, *changes = c->changes + f * c->channels;
    for (int g = 0; g < 2; g++) {
        const koshi_channels sparse = {groups[g].first, groups[g].count, c->later->stride};
        koshi_add_tail(earlier, groups[g], earlier->step, s, changes);
        for (int n = sparse.first; n < sparse.first + sparse.count; n++)
            changes[n] = -changes[n];
        koshi_add_samples(recording, c->judge->run, groups[g], earlier->step, later->step, s, changes);
        koshi_add_tail(later, groups[g], later->step, s, changes);
        koshi_add_samples(recording, c->judge->run, sparse, 0, later->step, s, spectra);
        koshi_add_tail(later, sparse, later->step, s, spectra);
    }
}

static double strength(const comparison *c, int f) {
    return fmax(0.02, fabs(koshi_pulse_strength(&c->judge->recording->pulse, c->frequencies.values[f])));
}

/* Of some signals over the band, for a flat pulse. */
static double peak_of(const comparison *c, int first, int end, int every) {
    double peak = 0;
    for (int f = 0; f < c->frequencies.count; f++)
        for (int signal = first; signal < end; signal += every)
            peak = fmax(peak, sqrt(squared(c->spectra[f * c->channels + signal])) / strength(c, f));
    return peak;
}

/* A port's signals are measured against the largest of their kind, and a probe's against itself. A weak one, as in a
 * filter's stop band, must be up to ten times closer. */
static void compare_signals(const comparison *c, double *worst) {
    const int of_ports = 2 * c->judge->recording->ports.count;
    const double ports[2] = {peak_of(c, 0, of_ports, 2), peak_of(c, 1, of_ports, 2)};
    const double faint = 1e-2 * fmax(ports[0], peak_of(c, of_ports, c->judged_signals, 1));
    for (int signal = 0; signal < c->judged_signals; signal++) {
        const double peak = signal < of_ports ? ports[signal % 2] : fmax(faint, peak_of(c, signal, signal + 1, 1));
        for (int f = 0; f < c->frequencies.count; f++) {
            const double scale = peak * strength(c, f), size = sqrt(squared(c->spectra[f * c->channels + signal]));
            raise_to(worst, sqrt(squared(c->changes[f * c->channels + signal])),
                     c->judge->tolerance * fmin(scale, 0.1 * scale + 30 * size));
        }
    }
}

/* A small antenna takes so little of the power that it is offered that its resistance and gain need a test of their
 * own. */
static void compare_power(const comparison *c, int f, double *worst) {
    const koshi_recording *recording = c->judge->recording;
    const double frequency = c->frequencies.values[f];
    const bool radiates =
        f < c->judge->monitored.count && koshi_find_frequency(&recording->surface.frequencies, frequency) >= 0;
    const bool is_antenna = recording->ports.count == 1 && (koshi_was_solved_with_wall(recording, KOSHI_WALL_PML) ||
                                                            koshi_was_solved_with_wall(recording, KOSHI_WALL_MUR));
    const double complex half_step = cexp(KOSHI_PI * I * frequency * recording->mesh.dt);
    double power = 0, change = 0, apparent = 0;
    for (int port = 0; port < recording->ports.count && frequency > 0 && (radiates || is_antenna); port++) {
        if (!koshi_drives_port(recording, c->judge->excitation, port))
            continue;
        const double complex *now = c->spectra + f * c->channels + 2 * port,
                             *lead = c->changes + f * c->channels + 2 * port;
        power += creal(now[0] * conj(now[1] * half_step));
        change += creal((now[0] * conj(lead[1]) + lead[0] * conj(now[1] - lead[1])) / half_step);
        apparent += cabs(now[0] * now[1]);
    }
    raise_to(worst, fabs(change),
             c->judge->tolerance * ((radiates ? RADIATED_POWER : OTHER_POWER) * fabs(power) + 1e-3 * apparent));
}

static double watched_norm(const comparison *c, const double complex *values) {
    double sum = 0;
    for (int n = c->judge->recording->signal_count; n < c->channels; n++)
        sum += squared(values[n]) * c->later->scales[n] * c->later->scales[n];
    return sqrt(sum);
}

static void compare_fields(const comparison *c, double *allowed, double *worst) {
    for (int f = 0; f < c->frequencies.count; f++) {
        const double size = watched_norm(c, c->spectra + f * c->channels);
        const bool is_monitored = f < c->judge->monitored.count;
        const double limit = c->judge->tolerance * (is_monitored ? MONITORED_FIELDS : OTHER_FIELDS) * size;
        raise_to(worst, watched_norm(c, c->changes + f * c->channels), limit);
        if (is_monitored && allowed)
            allowed[f] = limit;
    }
}

koshi_status koshi_compare_forecasts(koshi_arena *arena, const koshi_judge *judge, const koshi_modes *earlier,
                                     const koshi_ring_down *later, double *allowed, koshi_mismatch *out) {
    const koshi_recording *recording = judge->recording;
    comparison c = {judge, later, .channels = later->modes.channels,
                    .judged_signals = 2 * recording->ports.count + recording->probes.count};
    KOSHI_TRY(list_frequencies(arena, &c, earlier));
    KOSHI_NEW(arena, c.spectra, 2 * (size_t)c.frequencies.count * (size_t)c.channels);
    c.changes = c.spectra + (size_t)c.frequencies.count * (size_t)c.channels;
    *out = (koshi_mismatch){0};
    for (int f = 0; f < c.frequencies.count; f++) {
        transform(&c, earlier, f);
        compare_power(&c, f, &out->signals);
    }
    compare_signals(&c, &out->signals);
    compare_fields(&c, allowed, &out->fields);
    koshi_free(arena, c.spectra);
    return KOSHI_OK;
}
