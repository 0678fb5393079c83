#include "postproc/fdtd/resonances.h"

#include "common/numbers.h"
#include "postproc/fdtd/ring_down.h"

#include <stdlib.h>

static const double LOWEST_Q = 1.5, HIGHEST_Q = 1e7; /* past which single precision decides the damping */

static const double RESOLUTION = 0.2; /* radians by which two modes must part in a window, to be told apart surely */

typedef struct {
    double complex pole;
    double doubt;    /* by how much another fit differs on the pole */
    double external; /* the part of the damping that is due to the ports */
    int fit, window; /* its number, and its length in steps */
} candidate;

typedef struct {
    koshi_arena *arena, *scratch;
    const koshi_recording *recording;
    const koshi_run_record *run;
    koshi_ring_down fit;
    int fit_count;
    double complex *spectra; /* [signal of a port] */
    KOSHI_LIST(candidate) found;
} finder;

/* The Laplace transforms of the ports' voltages and currents, at a complex frequency. */
static void transform_ports(const finder *f, double complex s) {
    const koshi_channels ports = {0, 2 * f->recording->ports.count, f->fit.stride};
    for (int c = 0; c < ports.count; c++)
        f->spectra[c] = 0;
    koshi_add_samples(f->recording, f->run, ports, 0, f->fit.first, s, f->spectra);
    koshi_add_tail(&f->fit.modes, ports, f->fit.first, s, f->spectra);
    for (int c = 1; c < ports.count; c += 2) /* currents are half a step earlier */
        f->spectra[c] *= cexp(s / 2);
}

static double complex port_amplitude(const finder *f, int mode, int signal) {
    const koshi_modes *modes = &f->fit.modes;
    return modes->amplitudes[mode * modes->channels + signal] * (signal % 2 ? cexp(modes->poles[mode] / 2) : 1);
}

/* Twice the power that a mode gives the ports. The first is what their voltages and currents show, and the second adds
 * the heat of the currents by which a port's edges differ. */
typedef struct {
    double shown, whole;
} port_power;

/* Of a port with gauges; otherwise 0. A resistor takes so small a part of such a port's current that noise hides it. */
static double high_conductance(const koshi_watch *watch, int port) {
    for (int n = 0; n < watch->gauges.count; n++)
        if (watch->gauges.items[n].port == port)
            return 1 / watch->gauges.items[n].resistance;
    return 0;
}

static port_power power_into_ports(const finder *f, int mode) {
    const koshi_watch *watch = &f->recording->watch;
    const koshi_modes *modes = &f->fit.modes;
    const double complex *fields = modes->amplitudes + mode * modes->channels + koshi_first_gauge(f->recording);
    const double mean = cos(cimag(modes->poles[mode]) / 2); /* a resistor sees the mean voltage of a step */
    port_power sum = {0};
    for (int port = 0; port < f->recording->ports.count; port++) {
        const double complex voltage = port_amplitude(f, mode, 2 * port);
        const double conductance = mean * high_conductance(watch, port);
        const double shown = conductance > 0 ? conductance * creal(voltage * conj(voltage))
                                             : -creal(voltage * conj(port_amplitude(f, mode, 2 * port + 1)));
        sum.shown += shown;
        sum.whole += conductance > 0 ? 0 : shown;
        for (int n = 0; n < watch->gauges.count; n++)
            if (watch->gauges.items[n].port == port)
                sum.whole += conductance * watch->gauges.items[n].weight * creal(fields[n] * conj(fields[n]));
    }
    return sum;
}

/* The one port that drives this run, if it has a high resistance and no delay; or -1. */
static int lone_probe(const finder *f) {
    const koshi_recording *recording = f->recording;
    int found = -1, count = 0;
    for (int port = 0; port < recording->ports.count; port++)
        if (koshi_drives_port(recording, (int)(f->run - recording->runs), port))
            found = port, count++;
    return count == 1 && high_conductance(&recording->watch, found) > 0 && recording->wave_count == 0 &&
                   recording->pulse.end <= 2 * recording->pulse.middle
               ? found
               : -1;
}

/* The size of the mode's reaction with the sources. A probe's is its voltage times its source's short-circuit current.
 */
static double reaction_of(const finder *f, int mode) {
    const koshi_recording *recording = f->recording;
    const double complex pole = f->fit.modes.poles[mode];
    const int probe = lone_probe(f);
    double complex sum = 0;
    if (probe >= 0) {
        for (int t = 0; t < recording->pulse.end / recording->mesh.dt; t++)
            sum += koshi_pulse_value(&recording->pulse, (t + 0.5) * recording->mesh.dt) * cexp(-pole * (t + 0.5));
        return cabs(sum * recording->ports.items[probe].amplitude * port_amplitude(f, mode, 2 * probe)) *
               high_conductance(&recording->watch, probe);
    }
    transform_ports(f, pole - 1e-5 * creal(pole)); /* its own singular terms cancel */
    for (int v = 0; v < 2 * recording->ports.count; v += 2)
        sum += port_amplitude(f, mode, v) * f->spectra[v + 1] - port_amplitude(f, mode, v + 1) * f->spectra[v];
    return cabs(sum);
}

/* By coupled-mode theory, a mode that leaks through the ports at the amplitude rate g adds d d' / (s - pole) to S, with
 * |d|^2 = 2 g. In voltages and currents, that is its power over its reaction with the sources. Exact for a lone mode.
 */
static double rate_by_residue(const finder *f, int mode, double power) {
    return power * exp(-creal(f->fit.modes.poles[mode]) * f->fit.modes.step) / (2 * reaction_of(f, mode));
}

static double complex overlap_with_outgoing_waves(const finder *f, int mode, double complex s) {
    double complex overlap = 0;
    transform_ports(f, s);
    for (int v = 0; v < 2 * f->recording->ports.count; v += 2)
        overlap +=
            conj(port_amplitude(f, mode, v)) * f->spectra[v + 1] + conj(port_amplitude(f, mode, v + 1)) * f->spectra[v];
    return overlap * cexp(s * koshi_ring_down_start(f->recording) / 2) * (s - f->fit.modes.poles[mode]);
}

/* The mode run backwards in time is absorbed whole, so S has a zero, 2 g to the right of the pole. That holds however
 * modes overlap, if the model loses little besides them. The secant method finds it. */
static double rate_by_zero(const finder *f, int mode, double guess) {
    const double complex pole = f->fit.modes.poles[mode];
    double complex s[2] = {pole + 1.96 * guess, pole + 2 * guess};
    double complex values[2] = {overlap_with_outgoing_waves(f, mode, s[0]), overlap_with_outgoing_waves(f, mode, s[1])};
    for (int round = 0; round < 12; round++) {
        const double complex next = s[1] - values[1] * (s[1] - s[0]) / (values[1] - values[0]);
        if (!(cabs(next - pole - 2 * guess) < guess))
            break;
        if (cabs(next - s[1]) < 1e-5 * guess)
            return creal(next - pole) / 2;
        s[0] = s[1], values[0] = values[1];
        s[1] = next, values[1] = overlap_with_outgoing_waves(f, mode, next);
    }
    return INFINITY;
}

/* Where either estimate does not hold it comes out too high, so the lower is taken. A probe's weak coupling
 * to a lone mode needs only the first, which noise spares. */
static double external_rate(const finder *f, int mode) {
    const port_power power = power_into_ports(f, mode);
    if (!(power.shown > 0))
        return 0;
    const double rate = rate_by_residue(f, mode, power.shown);
    const double complex pole = f->fit.modes.poles[mode];
    bool is_alone = 100 * rate < cimag(pole);
    for (int m = 0; m < f->fit.modes.count; m++)
        is_alone = is_alone && (m == mode || f->fit.sizes[m] < 30 * f->fit.noise ||
                                cabs(f->fit.modes.poles[m] - pole) > 100 * rate);
    return power.whole / power.shown *
           (is_alone && lone_probe(f) >= 0 ? rate : fmin(rate, rate_by_zero(f, mode, fmin(rate, -creal(pole)))));
}

/* A fit also has poles that stand for something else. The last of the pulse and of its echoes looks like a faint mode
 * that dies faster than the pulse. Noise in a late window takes damped poles that could never have lasted until then.
 */
static bool stands_out(const finder *f, int mode) {
    const koshi_recording *recording = f->recording;
    const double complex pole = f->fit.modes.poles[mode];
    const double dt = recording->mesh.dt, frequency = cimag(pole) / (2 * KOSHI_PI * dt);
    const double size = f->fit.sizes[mode] * exp(creal(pole) * (f->fit.first - f->fit.modes.step));
    const double peak = size * recording->pulse.rate * dt / -creal(pole); /* in the spectrum, over the pulse's */
    const double last_echo = (recording->pulse.end + 4 * koshi_mesh_diagonal(&recording->mesh) / KOSHI_C0) / dt;
    return frequency >= recording->band[0] && frequency <= recording->band[1] &&
           cimag(pole) > -2 * LOWEST_Q * creal(pole) && size > 30 * f->fit.noise &&
           peak > (-creal(pole) < recording->pulse.rate * dt ? 0.003 : 0.2) &&
           log(size / 1e3) < creal(pole) * (f->fit.first - last_echo);
}

static double doubt_of(double complex pole, const koshi_modes *other) {
    double doubt = INFINITY;
    for (int m = 0; m < other->count; m++)
        doubt = fmin(doubt, cabs(other->poles[m] - pole));
    return doubt;
}

static double width_of(double complex pole) {
    return -creal(pole) + cimag(pole) / HIGHEST_Q * 10;
}

static koshi_status consider(finder *f, int mode, const koshi_modes *other) {
    const double complex pole = f->fit.modes.poles[mode];
    candidate new = {pole, doubt_of(pole, other), .fit = f->fit_count, .window = f->fit.modes.step - f->fit.first};
    /* A mode is there if its phase is foretold across the window, even if that is too short to measure its damping. */
    const double width = fmax(width_of(pole), 0.01 / new.window);
    /* Without watch points, too few signals may be fitted alike twice by a pole that is not there. */
    if (!(new.doubt < (f->recording->watch.count ? 0.05 : 0.005) * width) || !stands_out(f, mode))
        return KOSHI_OK;
    candidate *same = NULL;
    for (candidate *old = f->found.items; old && old < f->found.items + f->found.count; old++) {
        const double distance = old->fit == new.fit ? INFINITY : cabs(old->pole - new.pole);
        if (old->window > 1.5 * new.window && distance < RESOLUTION / new.window)
            return KOSHI_OK; /* a short window may see as one the modes that a long one has told apart */
        same = distance < (same ? cabs(same->pole - new.pole) : 0.3 * width) ? old : same;
    }
    if (same && same->doubt <= new.doubt)
        return KOSHI_OK;
    new.external = external_rate(f, mode);
    if (same)
        *same = new;
    else
        KOSHI_APPEND(f->arena, f->found.items, f->found.count, new);
    return KOSHI_OK;
}

/* Noise moves the poles of nearly degenerate modes far more than the one that they make together. */
static void merge_doubtful_modes(const koshi_recording *recording, koshi_ring_down *fit, koshi_ring_down *earlier) {
    const double window = fit->modes.step - fit->first;
    for (int mode = fit->modes.count - 1; mode >= 0; mode = koshi_min(mode, fit->modes.count) - 1) {
        const double complex pole = fit->modes.poles[mode];
        if (-creal(pole) * window < 5 && fit->sizes[mode] > 30 * fit->noise &&
            doubt_of(pole, &earlier->modes) > 0.003 * width_of(pole)) {
            koshi_merge_modes(recording, fit, pole, RESOLUTION / window);
            koshi_merge_modes(recording, earlier, pole, RESOLUTION / window);
        }
    }
}

static koshi_status search_window(finder *f, int end) {
    koshi_ring_down earlier;
    int most = KOSHI_SHORT_WINDOW;
    KOSHI_TRY(koshi_fit_ring_down(f->scratch, f->recording, f->run, end, most, &f->fit));
    if (end - koshi_ring_down_start(f->recording) > 2 * most * f->fit.stride && f->fit.modes.count < 60)
        KOSHI_TRY(koshi_fit_ring_down(f->scratch, f->recording, f->run, end, most = KOSHI_LONG_WINDOW, &f->fit));
    const int back = koshi_max(2 * f->fit.stride, (end - f->fit.first) / 6);
    if (f->fit.modes.count == 0)
        return KOSHI_OK;
    KOSHI_TRY(koshi_fit_ring_down(f->scratch, f->recording, f->run, end - back, most, &earlier));
    merge_doubtful_modes(f->recording, &f->fit, &earlier);
    for (int mode = 0; mode < f->fit.modes.count; mode++)
        KOSHI_TRY(consider(f, mode, &earlier.modes));
    f->fit_count++;
    return KOSHI_OK;
}

/* Late windows see the sharp modes best, and early ones those that soon die. */
static koshi_status search_runs(finder *f) {
    const koshi_recording *recording = f->recording;
    const int start = koshi_ring_down_start(recording), stride = koshi_ring_down_stride(recording);
    KOSHI_NEW(f->arena, f->spectra, 2 * recording->ports.count);
    for (f->run = recording->runs; f->run < recording->runs + recording->run_count; f->run++)
        for (int length = f->run->steps - start; length > 0; length = length / stride > 160 ? length / 4 : 0) {
            KOSHI_TRY(search_window(f, start + length));
            koshi_arena_release(f->scratch);
        }
    return KOSHI_OK;
}

static int compare_frequencies(const void *left, const void *right) {
    const koshi_resonant_mode *a = left, *b = right;
    return (a->frequency > b->frequency) - (a->frequency < b->frequency);
}

/* Ports that seem to take more than the whole show that the mode is too broad for coupled-mode theory. */
static double q_of(const candidate *mode, double damping, double uncertainty) {
    const double turn = cimag(mode->pole), whole = -creal(mode->pole);
    const double error = fmax(turn / (2 * HIGHEST_Q), 2 * mode->doubt) + uncertainty;
    if (mode->doubt > 0.05 * width_of(mode->pole) || damping < -error - 0.01 * whole)
        return NAN;
    return damping > error ? turn / (2 * damping) : INFINITY;
}

koshi_status koshi_find_resonances(koshi_arena *arena, const koshi_recording *recording, koshi_resonances *out) {
    koshi_arena scratch = {.diag = arena->diag};
    finder f = {arena, &scratch, recording};
    const koshi_status status = koshi_channel_count(recording) ? search_runs(&f) : KOSHI_OK;
    koshi_arena_release(&scratch);
    KOSHI_TRY(status);
    KOSHI_NEW(arena, out->items, out->count = f.found.count);
    for (int n = 0; n < out->count; n++) {
        const candidate *mode = &f.found.items[n];
        const double turn = cimag(mode->pole), damping = -creal(mode->pole), own = damping - mode->external;
        out->items[n] = (koshi_resonant_mode){turn / (2 * KOSHI_PI * recording->mesh.dt), q_of(mode, damping, 0),
                                              q_of(mode, own, 1e-3 * damping)};
    }
    qsort(out->items, (size_t)out->count, sizeof *out->items, compare_frequencies);
    return KOSHI_OK;
}
