#include "postproc/fdtd/networks.h"

#include "postproc/fdtd/extrema.h"
#include "postproc/fdtd/ports.h"

#include <stdio.h>

koshi_network_port koshi_mode_of(const koshi_answers *answers, char mode, int positive, int negative) {
    const double impedance = answers->recording->ports.items[positive].impedance, root = sqrt(0.5);
    if (mode == 's')
        return (koshi_network_port){0, mode, {positive, positive}, {1, 0}, impedance};
    return (koshi_network_port){
        0, mode, {positive, negative}, {root, mode == 'd' ? -root : root}, mode == 'd' ? 2 * impedance : impedance / 2};
}

koshi_status koshi_list_network_ports(const koshi_answers *answers, const koshi_output *output,
                                      koshi_network_result *out) {
    const int pairs = output->pairs.count;
    *out = (koshi_network_result){output};
    for (int n = 0; n < 2 * pairs; n++) {
        const koshi_port_pair *pair = &output->pairs.items[n % pairs];
        koshi_network_port mode = koshi_mode_of(answers, n < pairs ? 'd' : 'c', pair->ports[0] - 1, pair->ports[1] - 1);
        mode.number = n % pairs + 1;
        mode.name = pair->name;
        KOSHI_APPEND(answers->arena, out->ports.items, out->ports.count, mode);
    }
    for (int port = 0; port < answers->recording->ports.count; port++) {
        bool is_paired = false;
        for (int n = 0; n < 2 * pairs; n++)
            is_paired = is_paired || output->pairs.items[n / 2].ports[n % 2] == port + 1;
        koshi_network_port single = koshi_mode_of(answers, 's', port, port);
        single.number = out->ports.count - pairs + 1;
        single.name = answers->model->ports.items[port].name;
        if (!is_paired)
            KOSHI_APPEND(answers->arena, out->ports.items, out->ports.count, single);
    }
    return KOSHI_OK;
}

double complex koshi_mode_s(const koshi_answers *answers, const koshi_network_port *to, const koshi_network_port *from,
                            int frequency) {
    double complex sum = 0;
    for (int n = 0; n < 4; n++)
        sum += to->weights[n / 2] * from->weights[n % 2] *
               koshi_s_parameter(answers, to->ports[n / 2], from->ports[n % 2], frequency);
    return sum;
}

double koshi_longest_run(const koshi_recording *recording) {
    int steps = 1;
    for (int run = 0; run < recording->run_count; run++)
        steps = koshi_max(steps, recording->runs[run].steps);
    return steps * recording->mesh.dt;
}

koshi_status koshi_straddle(const koshi_answers *answers, const koshi_values *frequencies, koshi_answers *out) {
    /* Nothing that lasts as long as the run turns its phase by more than a thousandth of a radian over this. */
    const double offset = 1e-4 / koshi_longest_run(answers->recording);
    koshi_values both = {.count = 2 * frequencies->count};
    KOSHI_NEW(answers->arena, both.values, both.count);
    for (int n = 0; n < both.count; n++)
        both.values[n] = frequencies->values[n / 2] + (n % 2 ? offset : -offset);
    return koshi_answer_ports_at(answers, both, out);
}

double koshi_group_delay(const koshi_answers *straddled, const koshi_network_port *to, const koshi_network_port *from,
                         int frequency) {
    const double *both = straddled->frequencies.values + 2 * frequency;
    return carg(koshi_mode_s(straddled, to, from, 2 * frequency) *
                conj(koshi_mode_s(straddled, to, from, 2 * frequency + 1))) /
           (2 * KOSHI_PI * (both[1] - both[0]));
}

/* A step response is a Fourier series of `harmonics` terms, `spacing` apart. */
typedef struct {
    int harmonics;
    double spacing, lead; /* Hz; and the time before the step, from which the impulse response is integrated */
    double floor;         /* Hz: below this the pulse is too weak for S to be measured */
    koshi_answers scan;   /* at the harmonics from the first on, and then at `floor` and 1.5 times that */
} series;

static koshi_status prepare_series(const koshi_answers *answers, const koshi_output *output, series *out,
                                   koshi_values *times) {
    enum { MOST_HARMONICS = 2000, SAMPLES_IN_RISE = 8 };
    const koshi_recording *recording = answers->recording;
    const double top =
        output->rise_time > 0 ? KOSHI_RISE_CYCLES / output->rise_time : answers->model->highest_frequency;
    const double rise = KOSHI_RISE_CYCLES / top,
                 rang = fmax(4 * rise, koshi_longest_run(recording) - recording->pulse.middle);
    /* The series repeats, so its period must outlast the response, with as much again before the step. */
    out->harmonics = (int)fmin(MOST_HARMONICS, ceil(2 * fmax(rang, output->duration) * top));
    out->spacing = top / out->harmonics;
    out->lead = 0.25 / out->spacing;
    out->floor = fmin(answers->model->lowest_frequency, out->spacing / 4);
    while (out->floor < answers->model->lowest_frequency &&
           !(koshi_pulse_strength(&recording->pulse, out->floor) > 0.01))
        out->floor = fmin(answers->model->lowest_frequency, 1.1 * out->floor);
    out->floor = out->floor > 0 ? out->floor : out->spacing;
    koshi_values frequencies = {.count = out->harmonics + 2};
    KOSHI_NEW(answers->arena, frequencies.values, frequencies.count);
    for (int n = 0; n < frequencies.count; n++)
        frequencies.values[n] =
            n < out->harmonics ? (n + 1) * out->spacing : out->floor * (n == out->harmonics ? 1 : 1.5);
    const double duration = fmin(0.5 / out->spacing, output->duration > 0 ? output->duration : rang);
    times->count = (int)(SAMPLES_IN_RISE * (duration / rise + 2)) + 1;
    KOSHI_NEW(answers->arena, times->values, times->count);
    for (int n = 0; n < times->count; n++)
        times->values[n] = rise * ((double)n / SAMPLES_IN_RISE - 2);
    return koshi_answer_ports_at(answers, frequencies, &out->scan);
}

/* Towards zero the real part of S goes as a + b f^2, and the imaginary part as c f + d f^3. */
static double complex harmonic(const series *s, const koshi_network_port *to, const koshi_network_port *from, int n) {
    const double x = n * s->spacing / s->floor, share = (x * x - 1) / (1.5 * 1.5 - 1);
    if (x >= 1)
        return koshi_mode_s(&s->scan, to, from, n - 1);
    const double complex low = koshi_mode_s(&s->scan, to, from, s->harmonics),
                         high = koshi_mode_s(&s->scan, to, from, s->harmonics + 1);
    return creal(low) + share * creal(high - low) + I * x * (cimag(low) + share * (cimag(high) / 1.5 - cimag(low)));
}

/* The integral from -lead of the sum over n of W_n S_n exp(j omega_n t) spacing, with W the Hamming window. */
static void add_up_step(const series *s, const koshi_network_result *result, int to, int from) {
    const koshi_network_port *ports = result->ports.items;
    const double *times = result->axis.values, direct = creal(harmonic(s, &ports[to], &ports[from], 0));
    double complex *step = koshi_network_curve(result, to, from);
    for (int t = 0; t < result->axis.count; t++)
        step[t] = direct * s->spacing * (times[t] + s->lead);
    for (int n = 1; n <= s->harmonics; n++) {
        const double complex value = harmonic(s, &ports[to], &ports[from], n), rate = 2 * I * KOSHI_PI * n * s->spacing;
        const double complex term = (0.54 + 0.46 * cos(KOSHI_PI * n / s->harmonics)) * value / (I * KOSHI_PI * n);
        const double complex turn = cexp(rate * (times[1] - times[0])), start = cexp(-rate * s->lead);
        double complex phase = cexp(rate * times[0]);
        for (int t = 0; t < result->axis.count; t++, phase *= turn)
            step[t] += creal(term * (phase - start));
    }
}

koshi_status koshi_trace_network(const koshi_answers *answers, koshi_network_result *result) {
    const koshi_output_type type = result->output->type;
    const int n = result->ports.count;
    series step = {0};
    koshi_answers straddled;
    result->axis = answers->frequencies;
    if (type == KOSHI_TDR)
        KOSHI_TRY(prepare_series(answers, result->output, &step, &result->axis));
    if (type == KOSHI_GROUP_DELAY)
        KOSHI_TRY(koshi_straddle(answers, &answers->frequencies, &straddled));
    KOSHI_NEW(answers->arena, result->values, (size_t)n * (size_t)n * (size_t)result->axis.count);
    KOSHI_NEW(answers->arena, result->strongest, n * n);
    for (int entry = 0; entry < n * n; entry++) {
        const koshi_network_port *to = &result->ports.items[entry / n], *from = &result->ports.items[entry % n];
        double complex *curve = koshi_network_curve(result, entry / n, entry % n);
        for (int f = 0; f < answers->frequencies.count; f++) {
            const double complex s = koshi_mode_s(answers, to, from, f);
            result->strongest[entry] = fmax(result->strongest[entry], cabs(s));
            if (type != KOSHI_TDR)
                curve[f] = type == KOSHI_GROUP_DELAY ? koshi_group_delay(&straddled, to, from, f) : s;
        }
        if (type == KOSHI_TDR)
            add_up_step(&step, result, entry / n, entry % n);
    }
    return KOSHI_OK;
}

koshi_label koshi_parameter_label(const koshi_network_result *result, int to, int from) {
    const koshi_network_port *first = &result->ports.items[to], *second = &result->ports.items[from];
    koshi_label label;
    snprintf(label.text, sizeof label.text, "S%.*s%d%s%d", result->output->pairs.count ? 2 : 0,
             (char[]){first->mode, second->mode, 0}, first->number,
             result->ports.items[result->ports.count - 1].number > 9 ? "," : "", second->number);
    return label;
}
