#include "postproc/fdtd/ports.h"

#include "common/parallel.h"
#include "postproc/fdtd/feed_lines.h"
#include "postproc/fdtd/port_waves.h"
#include "postproc/fdtd/ring_down.h"
#include "postproc/fdtd/transform.h"

typedef struct {
    const koshi_answers *answers;
    int run;
    const koshi_values *frequencies;
    double complex *out;
} transform;

static koshi_samples samples_of(const koshi_recording *recording, int run, int signal) {
    return (koshi_samples){recording->runs[run].signals + signal, (size_t)recording->signal_count,
                           recording->runs[run].steps};
}

static double angle_of(const koshi_recording *recording, double frequency) {
    return 2 * KOSHI_PI * frequency * recording->mesh.dt;
}

/* Voltages are sampled with E and currents with h, half a step earlier. A shared phase would turn Z = V / I by
 * pi f dt, and show a lossless load as having resistance. Both count time from the first step's end. */
static double complex complete_spectrum(const koshi_recording *recording, int run, int signal, double angle,
                                        double complex recorded) {
    const double complex sum = recorded + koshi_signal_tail(&recording->runs[run], signal, I * angle) * cexp(I * angle);
    bool is_current = signal < 2 * recording->ports.count && signal % 2;
    for (int port = 0; port < recording->ports.count; port++)
        if (recording->ports.items[port].type == KOSHI_PORT_MICROSTRIP &&
            signal >= recording->ports.items[port].feed.first_signal &&
            signal < recording->ports.items[port].feed.first_signal + koshi_feed_signals(KOSHI_PORT_MICROSTRIP))
            is_current = (signal - recording->ports.items[port].feed.first_signal) % 2;
    for (int n = 0; n < recording->modes.count && signal >= recording->modes.items[n].first_signal; n++)
        is_current = signal >= recording->modes.items[n].first_signal + recording->modes.items[n].voltage_shapes;
    return sum * (is_current ? cexp(I * angle / 2) : 1);
}

double complex koshi_signal_spectrum(const koshi_answers *answers, int run, int signal, double frequency) {
    const double angle = angle_of(answers->recording, frequency);
    return complete_spectrum(answers->recording, run, signal, angle,
                             koshi_transform_at(samples_of(answers->recording, run, signal), angle));
}

/* One signal, at one band of the frequencies. */
static void transform_band(void *context, int64_t index, int thread) {
    (void)thread;
    const transform *t = context;
    const koshi_recording *recording = t->answers->recording;
    const int signal = (int)(index % recording->signal_count),
              first = (int)(index / recording->signal_count) * KOSHI_BAND_ANGLES;
    const int count = koshi_min(KOSHI_BAND_ANGLES, t->frequencies->count - first);
    double angles[KOSHI_BAND_ANGLES] = {0};
    double complex sums[KOSHI_BAND_ANGLES];
    for (int f = 0; f < count; f++)
        angles[f] = angle_of(recording, t->frequencies->values[first + f]);
    koshi_transform_band(samples_of(recording, t->run, signal), angles, count, sums);
    for (int f = 0; f < count; f++)
        t->out[(size_t)(first + f) * (size_t)recording->signal_count + (size_t)signal] =
            complete_spectrum(recording, t->run, signal, angles[f], sums[f]);
}

static void refer_ports_at(void *context, int64_t index, int thread) {
    (void)thread;
    const transform *t = context;
    const int count = t->answers->recording->signal_count;
    const double frequency = t->frequencies->values[index];
    double complex *sums = t->out + index * count;
    for (int port = 0; port < t->answers->recording->ports.count; port++)
        if (koshi_feed_signals(t->answers->recording->ports.items[port].type) &&
            !t->answers->recording->ports.items[port].feed.is_lumped)
            koshi_refer_to_plane(t->answers, port, frequency, sums);
    for (int n = 0; n < t->answers->recording->modes.count; n++)
        koshi_refer_modes(t->answers->recording, &t->answers->recording->modes.items[n], frequency, sums);
}

void koshi_transform_signals(const koshi_answers *answers, int run, const koshi_values *frequencies,
                             double complex *out) {
    transform t = {answers, run, frequencies, out};
    koshi_parallel_for(answers->threads,
                       koshi_divide_up(frequencies->count, KOSHI_BAND_ANGLES) * answers->recording->signal_count,
                       transform_band, &t);
    koshi_parallel_for(answers->threads, frequencies->count, refer_ports_at, &t);
}

/* An idle line port absorbs only roughly, so with one the impedance comes from S, which has every port matched.
 * So does a guide's, for the sake of its cut-off modes. */
double complex koshi_impedance(const koshi_answers *answers, int port, int frequency) {
    const size_t n = (size_t)answers->recording->ports.count;
    if (koshi_is_idle(answers->recording, port))
        return NAN;
    for (size_t other = 0; other < n && answers->scattering; other++)
        if (other == (size_t)port ? answers->recording->modes.count && koshi_is_guide_port(answers->recording, port)
                                  : answers->recording->ports.items[other].type != KOSHI_PORT_LUMPED) {
            const double complex s = answers->scattering[((size_t)frequency * n + (size_t)port) * n + (size_t)port];
            return answers->recording->ports.items[port].impedance * koshi_ratio(1 + s, 1 - s);
        }
    const double complex *spectra = koshi_spectra_at(answers, koshi_run_of_port(answers->recording, port), frequency);
    return koshi_ratio(spectra[2 * port], spectra[2 * port + 1]);
}

double complex koshi_reflection(double complex impedance, double reference) {
    return koshi_ratio(impedance - reference, impedance + reference);
}

/* A lossless load may come out as reflecting a hair more than all, and must not then pass for a good match. */
double koshi_vswr(double complex reflection) {
    const double highest = 1e6, size = cabs(reflection);
    return 1 + size >= highest * (1 - size) ? highest : (1 + size) / (1 - size);
}

double complex koshi_coupling(const koshi_answers *answers, int probe, int port, int frequency) {
    const double complex *spectra = koshi_spectra_at(answers, koshi_run_of_port(answers->recording, port), frequency);
    return koshi_ratio(spectra[2 * answers->recording->ports.count + probe], spectra[2 * port]);
}

/* Turns n rows [a | b] into [unit | a^-1 b], by elimination with pivoting. */
static void solve_rows(double complex *rows, int n, int width) {
    for (int column = 0; column < n; column++) {
        double complex *pivot = rows + width * column, *best = pivot;
        for (double complex *row = pivot; row < rows + width * n; row += width)
            best = cabs(row[column]) > cabs(best[column]) ? row : best;
        const double complex divisor = best[column];
        for (int k = 0; k < width; k++) {
            const double complex value = best[k];
            best[k] = pivot[k];
            pivot[k] = koshi_ratio(value, divisor);
        }
        for (double complex *row = rows; row < rows + width * n; row += width) {
            const double complex factor = row == pivot ? 0 : row[column];
            for (int k = 0; k < width; k++)
                row[k] -= factor * pivot[k];
        }
    }
}

typedef struct {
    int ports, runs;
    int *order;           /* the ports that are driven, run by run, and then the idle ones */
    double complex *rows; /* [run][incoming wave at each port, and then outgoing, in that order] */
} wave_table;

/* Outgoing waves = S times incoming waves in every run, so S is right however the driven ports are terminated. Idle
 * ports may send a little back too. Reciprocity tells what comes of that at the driven ones; what comes of it at the
 * idle ones is not known. Gives the largest such wave. */
static double solve_for_s(const koshi_answers *answers, const wave_table *t, int f, double complex *s) {
    const int n = t->ports;
    double returned = 0;
    for (int entry = 0; entry < t->runs * n; entry++) {
        const int run = entry / n, place = entry % n, port = t->order[place];
        const double complex *spectra = koshi_spectra_at(answers, run, f) + 2 * port;
        const double root = sqrt(answers->recording->ports.items[port].impedance);
        t->rows[2 * n * run + place] = spectra[0] / root + spectra[1] * root;
        t->rows[2 * n * run + n + place] = spectra[0] / root - spectra[1] * root;
    }
    solve_rows(t->rows, t->runs, 2 * n);
    for (int entry = 0; entry < n * n; entry++) {
        const int to = entry / n, from = entry % n;
        double complex value = from < t->runs ? t->rows[2 * n * from + n + to]
                               : to < t->runs ? t->rows[2 * n * to + n + from]
                                              : NAN + I * NAN;
        for (int idle = t->runs; idle < n && from < t->runs && to < t->runs; idle++) {
            value -= t->rows[2 * n * to + n + idle] * t->rows[2 * n * from + idle];
            returned = fmax(returned, cabs(t->rows[2 * n * from + idle]));
        }
        s[t->order[to] * n + t->order[from]] = value;
    }
    return returned;
}

/* Takes out the echoes of a guide's cut-off modes, among the driven ports. It rests on reciprocity, which a scanned
 * array lacks. */
static void end_fringes(koshi_answers *answers, const wave_table *t, const koshi_port_modes *modes, int f,
                        double complex *s) {
    const int width = t->runs + 2 * modes->fringes;
    for (int run = 0; run < t->runs; run++) {
        const double complex *spectra = koshi_spectra_at(answers, run, f);
        for (int place = 0; place < t->runs; place++) {
            const double root = sqrt(answers->recording->ports.items[t->order[place]].impedance);
            t->rows[width * run + place] =
                (spectra[2 * t->order[place]] / root + spectra[2 * t->order[place] + 1] * root) / 2;
        }
        for (int n = 0; n < modes->fringes; n++)
            koshi_fringe_waves(answers->recording, modes, n, answers->frequencies.values[f], spectra,
                               t->rows + width * run + t->runs + 2 * n);
    }
    solve_rows(t->rows, t->runs, width);
    for (int to = 0; to < t->runs; to++)
        for (int from = 0; from < t->runs; from++) {
            const double complex *first = t->rows + width * to, *second = t->rows + width * from;
            double complex echo = 0;
            for (int n = t->runs; n < width; n += 2)
                echo += (first[n] * second[n + 1] + first[n + 1] * second[n]) / 2;
            s[t->order[to] * t->ports + t->order[from]] -= echo;
            if (cabs(echo) > answers->fringe_echo.size) {
                answers->fringe_echo.size = cabs(echo);
                answers->fringe_echo.frequency = answers->frequencies.values[f];
                answers->fringe_echo.port = modes->ports[0];
            }
        }
}

static koshi_status find_scattering(koshi_answers *answers) {
    const koshi_recording *recording = answers->recording;
    const size_t n = (size_t)recording->ports.count;
    wave_table t = {recording->ports.count, recording->run_count};
    KOSHI_NEW(answers->arena, t.order, n);
    KOSHI_NEW(answers->arena, t.rows, 2 * (n + KOSHI_MOST_FRINGES) * (size_t)t.runs);
    KOSHI_NEW(answers->arena, answers->scattering, (size_t)answers->frequencies.count * n * n);
    for (int port = 0, driven = 0, idle = t.runs; port < t.ports; port++)
        t.order[koshi_is_idle(recording, port) ? idle++ : driven++] = port;
    for (int f = 0; f < answers->frequencies.count; f++) {
        double complex *s = answers->scattering + (size_t)f * n * n;
        answers->idle_return = fmax(answers->idle_return, solve_for_s(answers, &t, f, s));
        for (int m = 0; m < recording->modes.count && !recording->has_bloch_walls; m++)
            if (recording->modes.items[m].fringes)
                end_fringes(answers, &t, &recording->modes.items[m], f, s);
    }
    return KOSHI_OK;
}

/* The largest eigenvalue of S* S, by the power method, started from each port in turn. */
static double largest_gain(const double complex *s, int n, double complex *in, double complex *out) {
    double largest = 0;
    for (int start = 0; start < koshi_min(n, 4); start++)
        for (int round = 0; round < 20; round++) {
            double given = 0, returned = 0;
            for (int from = 0; from < n; from++) {
                in[from] = round ? 0 : (from == start) + 0.01 * cexp(I * from);
                for (int to = 0; to < n && round; to++)
                    in[from] += conj(s[to * n + from]) * out[to];
                given += koshi_power(in[from]);
            }
            for (int to = 0; to < n; to++) {
                out[to] = 0;
                for (int from = 0; from < n; from++)
                    out[to] += koshi_ratio(s[to * n + from] * in[from], sqrt(given));
                returned += koshi_power(out[to]);
            }
            largest = fmax(largest, returned);
        }
    return largest;
}

double koshi_total_reflection(const koshi_answers *answers, const double complex *spectra) {
    double given = 0, returned = 0;
    for (int port = 0; port < answers->recording->ports.count; port++) {
        const double reference = answers->recording->ports.items[port].impedance;
        given += koshi_power(spectra[2 * port] + reference * spectra[2 * port + 1]) / reference;
        returned += koshi_power(spectra[2 * port] - reference * spectra[2 * port + 1]) / reference;
    }
    return given > 0 ? returned / given : 0;
}

static koshi_status check_physics(koshi_answers *answers) {
    const koshi_model *model = answers->model;
    const int n = answers->recording->ports.count;
    double gain = 0, asymmetry = 0, gain_frequency = 0;
    double complex *waves;
    KOSHI_NEW(answers->arena, waves, 2 * n);
    for (int f = 0; f < answers->frequencies.count; f++) {
        if (koshi_has_mode_cut_off(answers->recording, answers->frequencies.values[f]))
            continue;
        const double complex *s = answers->scattering ? answers->scattering + (size_t)f * n * n : NULL;
        double power = s && answers->recording->run_count == n ? largest_gain(s, n, waves, waves + n) : 0;
        for (int run = 0; run < answers->recording->run_count && answers->recording->run_count < n; run++)
            power = fmax(power, koshi_total_reflection(answers, koshi_spectra_at(answers, run, f)));
        /* The transpose of a scanned array's S is that of the opposite scan. */
        for (int entry = 0; s && entry < n * n && !answers->recording->has_bloch_walls; entry++)
            asymmetry = fmax(asymmetry, cabs(s[entry] - s[entry % n * n + entry / n]));
        gain_frequency = power > gain ? answers->frequencies.values[f] : gain_frequency;
        gain = fmax(gain, power);
    }
    answers->power_gain = gain;
    answers->asymmetry =
        answers->scattering && !answers->recording->has_bloch_walls && answers->recording->run_count >= koshi_min(n, 2)
            ? asymmetry
            : NAN;
    if (gain > 1.02)
        koshi_warn(answers->arena->diag, koshi_where(model->origin.node, "ports"),
                   "%.0f %% of the incoming power comes back at %s, which no passive model can do; run longer, or move "
                   "the walls away",
                   100 * gain, koshi_with_prefix(gain_frequency, "Hz").text);
    if (answers->idle_return > 0.02)
        koshi_warn(answers->arena->diag, koshi_where(model->origin.node, "excite"),
                   "a port that is not driven sends back a wave of %.2g, so S to such ports may be off by up to that "
                   "much; add it to 'excite'",
                   answers->idle_return);
    if (answers->fringe_echo.size > 0.04) /* what is left is about ten times its square */
        koshi_warn(answers->arena->diag, model->ports.items[answers->fringe_echo.port].origin.node->where,
                   "a cut-off mode reaches this port so strongly that S may be off by 0.02 or more at %s; lengthen the "
                   "guide before it",
                   koshi_with_prefix(answers->fringe_echo.frequency, "Hz").text);
    if (asymmetry > 0.02)
        koshi_warn(answers->arena->diag, koshi_where(model->origin.node, "ports"),
                   "the S matrix differs from its transpose by %.2g, though the model is reciprocal; run longer, or "
                   "use shorter ports",
                   asymmetry);
    return KOSHI_OK;
}

/* Three voltages a cell apart give the line's propagation factor, and with it the forward and backward waves. */
static koshi_status find_probe_waves(koshi_answers *answers) {
    const koshi_model *model = answers->model;
    const int count = answers->recording->probes.count;
    KOSHI_NEW(answers->arena, answers->probe_waves, (size_t)answers->frequencies.count * (size_t)count);
    double largest = 0, least_turn = INFINITY;
    for (int f = 0; f < answers->frequencies.count; f++) {
        const double complex *u = koshi_spectra_at(answers, 0, f) + 2 * answers->recording->ports.count,
                             ahead = u[count], behind = u[count + 1];
        const double complex cosine = koshi_ratio(ahead + behind, 2 * u[0]), root = csqrt(cosine * cosine - 1);
        const double complex z = cimag(cosine + root) >= 0 ? cosine + root : cosine - root;
        const double complex forward = koshi_ratio(behind * z - ahead / z, z * z - 1 / (z * z));
        const double complex backward = koshi_ratio(ahead * z - behind / z, z * z - 1 / (z * z));
        for (int probe = 0; probe < count; probe++)
            answers->probe_waves[f * count + probe] = koshi_ratio(probe ? u[probe] : backward, forward);
        largest = fmax(largest, cabs(answers->probe_waves[f * count]));
        least_turn = fmin(least_turn, fabs(carg(z)));
    }
    if (largest > 1.02 || least_turn < 0.02)
        koshi_warn(
            answers->arena->diag, model->probes.items[0].origin.node->where,
            "the S-parameters from this probe are not to be trusted: %s",
            largest > 1.02
                ? "they show more coming back than going in; put it on a uniform line, with its travel away from the "
                  "source"
                : "the wave turns by under a degree in a cell, which magnifies errors; run longer, or use ports");
    return KOSHI_OK;
}

static koshi_status find_spectra(koshi_answers *answers) {
    const koshi_recording *recording = answers->recording;
    KOSHI_NEW(answers->arena, answers->spectra,
              (size_t)recording->run_count * (size_t)answers->frequencies.count * (size_t)recording->signal_count);
    for (int run = 0; run < recording->run_count; run++)
        koshi_transform_signals(answers, run, &answers->frequencies,
                                (double complex *)koshi_spectra_at(answers, run, 0));
    return koshi_has_s_matrix(recording) ? find_scattering(answers) : KOSHI_OK;
}

koshi_status koshi_answer_ports_at(const koshi_answers *answers, koshi_values frequencies, koshi_answers *out) {
    *out = (koshi_answers){answers->model,   answers->recording, answers->arena,
                           answers->threads, frequencies,        .strips = answers->strips};
    return find_spectra(out);
}

koshi_values koshi_port_frequencies(const koshi_model *model) {
    return model->frequencies.count         ? model->frequencies
           : model->field_frequencies.count ? model->field_frequencies
                                            : model->outputs.items[0].frequencies;
}

koshi_status koshi_answer_ports(koshi_answers *answers) {
    answers->frequencies = koshi_port_frequencies(answers->model);
    KOSHI_TRY(koshi_measure_strips(answers));
    KOSHI_TRY(find_spectra(answers));
    if (answers->recording->ports.count)
        KOSHI_TRY(check_physics(answers));
    return answers->recording->hidden_probes ? find_probe_waves(answers) : KOSHI_OK;
}
