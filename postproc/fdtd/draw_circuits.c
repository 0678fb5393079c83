#include "postproc/fdtd/draw_circuits.h"

#include "common/numbers.h"
#include "postproc/fdtd/chart.h"
#include "postproc/fdtd/feed_lines.h"
#include "postproc/fdtd/ports.h"

typedef struct {
    const koshi_answers *answers;
    koshi_chart chart;
    koshi_axis_unit unit;
} sweep_chart;

static void begin_sweep(sweep_chart *s, const koshi_answers *answers, koshi_report *report, const char *title,
                        const char *y_label, const koshi_scale *scale) {
    double low = INFINITY, high = 0;
    for (int f = 0; f < answers->frequencies.count; f++) {
        low = fmin(low, answers->frequencies.values[f]);
        high = fmax(high, answers->frequencies.values[f]);
    }
    *s = (sweep_chart){answers, {report}, koshi_unit_for("frequency", "Hz", high)};
    const double margin = low == high ? 0.1 * high : 0;
    s->chart.plot =
        (koshi_plot){title,
                     {s->unit.label, (low - margin) / s->unit.size, (high + margin) / s->unit.size,
                      answers->model->plots.frequency_divisions},
                     {y_label, scale ? scale->range[0] : 0, scale ? scale->range[1] : 0, scale ? scale->divisions : 0}};
}

/* Adds a series against the frequencies, and gives its y. */
static double *add_sweep(sweep_chart *s, koshi_series_style style, int colour, const char *quantity,
                         koshi_label owner) {
    const koshi_values *frequencies = &s->answers->frequencies;
    double *x = koshi_add_series(&s->chart, (size_t)frequencies->count, style, colour, "%s%s%s", quantity,
                                 quantity[0] && owner.text[0] ? ", " : "", owner.text);
    for (int f = 0; x && f < frequencies->count; f++)
        x[f] = frequencies->values[f] / s->unit.size;
    return x ? x + frequencies->count : NULL;
}

static koshi_label port_label(const koshi_model *model, int port) {
    return model->ports.count > 1 ? koshi_name_of("port", model->ports.items[port].name, port) : (koshi_label){""};
}

static double complex reflection_of(const koshi_answers *answers, int port, int f) {
    return koshi_reflection(koshi_impedance(answers, port, f), answers->recording->ports.items[port].impedance);
}

/* Those rows of the measurement that lie in the band: S of `to` and `from`, in decibels or on the Smith chart. */
static void add_measured(const koshi_answers *answers, koshi_chart *chart, int to, int from, int colour, double hertz,
                         const char *name) {
    const struct koshi_measured_keys *measured = &answers->model->measured;
    const size_t width = 1 + 2 * (size_t)measured->ports * (size_t)measured->ports;
    const double *rows = measured->values;
    size_t count = to < measured->ports && from < measured->ports ? (size_t)measured->count : 0;
    for (; count && rows[0] < answers->model->lowest_frequency; count--)
        rows += width;
    while (count && rows[(count - 1) * width] > answers->model->highest_frequency)
        count--;
    double *x =
        count ? koshi_add_series(chart, count, KOSHI_DASHES, colour, "%s%smeasured", name, *name ? ", " : "") : NULL;
    for (size_t f = 0; x && f < count; f++) {
        const double *pair = &rows[f * width + 1 + 2 * (size_t)(to * measured->ports + from)];
        const double complex s = pair[0] + I * pair[1];
        const double complex z = answers->recording->ports.items[to].impedance * koshi_ratio(1 + s, 1 - s);
        const double row[] = {pair[0],  pair[1],  rows[f * width] / hertz,
                              creal(z), cimag(z), koshi_decibels(koshi_power(s))};
        const bool is_smith = chart->plot.readings[0] != NULL;
        for (size_t column = 0; column < (is_smith ? KOSHI_COUNT(row) : 2); column++)
            x[column * count + f] = row[is_smith ? column : 2 + 3 * column];
    }
}

static void draw_reflection(const koshi_answers *answers, koshi_report *report) {
    const koshi_model *model = answers->model;
    const int n = answers->recording->ports.count;
    const bool matrix = answers->scattering && n > 1;
    sweep_chart s;
    begin_sweep(&s, answers, report,
                matrix  ? "S-parameters"
                : n > 1 ? "Reflection, all ports driven"
                        : "Reflection",
                matrix || n > 1 ? "magnitude (dB)" : "|S11| (dB)", &model->plots.reflection);
    s.chart.plot.setup = model->plots.reflection.origin.node ? NULL : "set yrange [*:0<*]";
    for (int from = 0, colour = 0; from < n; from++)
        for (int to = matrix ? 0 : from; to < (matrix ? n : from + 1); to++) {
            if (koshi_is_idle(answers->recording, from) || (to < from && !koshi_is_idle(answers->recording, to)))
                continue;
            char name[32] = "";
            if (matrix)
                snprintf(name, sizeof name, n > 9 ? "S%d,%d" : "S%d%d", to + 1, from + 1);
            double *y = add_sweep(&s, KOSHI_LINE, colour, name, matrix ? (koshi_label){""} : port_label(model, from));
            for (int f = 0; y && f < answers->frequencies.count; f++)
                y[f] = koshi_decibels(koshi_power(matrix ? answers->scattering[((size_t)f * n + to) * n + from]
                                                         : reflection_of(answers, from, f)));
            add_measured(answers, &s.chart, to, from, colour++, s.unit.size, name);
        }
    koshi_finish_chart(&s.chart, "reflection", NULL);
}

static void draw_immittance(const koshi_answers *answers, koshi_report *report, bool admittance) {
    static const char *const parts[2][2] = {{"resistance", "reactance"}, {"conductance", "susceptance"}};
    const koshi_model *model = answers->model;
    sweep_chart s;
    begin_sweep(&s, answers, report, admittance ? "Input admittance" : "Input impedance",
                admittance ? "admittance (mS)" : "impedance (\u03a9)",
                admittance ? &model->plots.admittance : &model->plots.impedance);
    s.chart.plot.setup = "set xzeroaxis lt 1 lc rgb '#999999'";
    for (int port = 0; port < answers->recording->ports.count; port++)
        for (int part = 0; part < 2 && !koshi_is_idle(answers->recording, port); part++) {
            double *y =
                add_sweep(&s, part ? KOSHI_DASHES : KOSHI_LINE, answers->recording->ports.count > 1 ? port : part,
                          parts[admittance][part], port_label(model, port));
            for (int f = 0; y && f < answers->frequencies.count; f++) {
                const double complex z = koshi_impedance(answers, port, f),
                                     value = admittance ? koshi_ratio(1000, z) : z;
                y[f] = part ? cimag(value) : creal(value);
            }
        }
    koshi_finish_chart(&s.chart, admittance ? "admittance" : "impedance", NULL);
}

static void draw_smith_grid(koshi_text *setup) {
    static const double lines[] = {0.2, 0.5, 1, 2, 5};
    koshi_append(setup, "set size square\nunset border\nunset tics\nunset grid\nset object circle at 0,0 size 1 back "
                        "fs empty fc rgb '#555555'\n"
                        "set arrow from -1,0 to 1,0 nohead back lc rgb '#cccccc'\n");
    for (size_t n = 0; n < KOSHI_COUNT(lines); n++) {
        const double v = lines[n], sweep = 2 * atan(v) / KOSHI_DEGREE;
        koshi_append(setup, "set object circle at %g,0 size %g back fs empty fc rgb '#cccccc'\n", v / (1 + v),
                     1 / (1 + v));
        koshi_append(setup, "set label '%g' at %g,-0.045 font ',10' tc rgb '#666666' offset 0.2,0\n", v,
                     (v - 1) / (v + 1));
        for (int sign = -1; sign <= 1; sign += 2) {
            const double complex rim = 1.09 * koshi_reflection(I * sign * v, 1);
            koshi_append(
                setup, "set object circle at 1,%g size %g arc [%g:%g] nowedge noclip back fs empty fc rgb '#cccccc'\n",
                sign / v, 1 / v, sign > 0 ? 270 - sweep : 90, sign > 0 ? 270 : 90 + sweep);
            koshi_append(setup, "set label '%sj%g' at %g,%g center font ',10' tc rgb '#666666'\n",
                         sign < 0 ? "\u2212" : "+", v, creal(rim), cimag(rim));
        }
    }
}

/* Marks a frequency on the first port's curve. Its label points away from the chart's middle, and is left out where it
 * would lie on an earlier one. */
static void mark_frequency(koshi_text *setup, double frequency, double complex place, double complex *labels,
                           int *count) {
    const double complex label = place + (cabs(place) > 0.8 ? -0.09 : 0.09) * cexp(I * carg(place));
    bool has_room = true;
    for (int n = 0; n < *count; n++)
        has_room = has_room && (fabs(creal(label - labels[n])) > 0.34 || fabs(cimag(label - labels[n])) > 0.075);
    if (!has_room || !isfinite(cabs(place)))
        return;
    labels[(*count)++] = label;
    koshi_append(
        setup,
        "set label '' at %g,%g front point pt 7 ps 0.9 lc rgb '#222222'\nset label '%s' at %g,%g %s front font ',11'\n",
        creal(place), cimag(place), koshi_with_prefix(frequency, "Hz").text,
        creal(label) - copysign(0.03, creal(label - place)), cimag(label), creal(label - place) > 0 ? "left" : "right");
}

/* The best of the listed frequencies, the ends of the band, and the listed ones nearest to round numbers between. */
static void mark_frequencies(const koshi_answers *answers, koshi_text *setup) {
    enum { MOST_MARKS = 16 };
    const double *listed = answers->frequencies.values;
    const int count = answers->frequencies.count, port = koshi_port_of_run(answers->recording, 0);
    const double low = fmin(listed[0], listed[count - 1]), span = fabs(listed[count - 1] - listed[0]);
    const double decade = pow(10, floor(log10(span))), step = decade * (span > 5 * decade   ? 1
                                                                        : span > 2 * decade ? 0.5
                                                                                            : 0.2);
    double complex labels[MOST_MARKS];
    int marked = 0, best = 0;
    for (int f = 1; f < count; f++)
        best = cabs(reflection_of(answers, port, f)) < cabs(reflection_of(answers, port, best)) ? f : best;
    const int chosen[3] = {best, 0, count - 1};
    for (int n = 0; n < (span > 0 ? MOST_MARKS : 1); n++) {
        const double round_number = (floor(low / step) + n - 2) * step;
        int f = n < 3 ? chosen[n] : 0;
        for (int other = 1; n >= 3 && other < count; other++)
            f = fabs(listed[other] - round_number) < fabs(listed[f] - round_number) ? other : f;
        mark_frequency(setup, listed[f], reflection_of(answers, port, f), labels, &marked);
    }
}

static void draw_smith_chart(const koshi_answers *answers, koshi_report *report) {
    const koshi_recording *recording = answers->recording;
    const int count = answers->frequencies.count;
    const koshi_axis_unit unit = koshi_unit_for("frequency", "Hz", answers->model->highest_frequency);
    char title[64];
    snprintf(title, sizeof title,
             recording->ports.count > 1 ? "Smith chart, each port to its own reference" : "Smith chart, %g \u03a9",
             recording->ports.items[0].impedance);
    koshi_text setup = {.arena = answers->arena};
    draw_smith_grid(&setup);
    mark_frequencies(answers, &setup);
    koshi_chart chart = {report,
                         {title,
                          {NULL, -1.15, 1.15},
                          {NULL, -1.15, 1.15},
                          .width = 720,
                          .height = 720,
                          .setup = setup.data,
                          .readings = {unit.label, "R (\u03a9)", "X (\u03a9)", "reflection (dB)"}}};
    for (int port = 0; port < recording->ports.count; port++) {
        if (koshi_is_idle(recording, port))
            continue;
        double *x =
            koshi_add_series(&chart, (size_t)count, KOSHI_LINE, port, "%s", port_label(answers->model, port).text);
        for (int f = 0; x && f < count; f++) {
            const double complex z = koshi_impedance(answers, port, f), reflection = reflection_of(answers, port, f);
            const double row[] = {creal(reflection), cimag(reflection), answers->frequencies.values[f] / unit.size,
                                  creal(z),          cimag(z),          koshi_decibels(koshi_power(reflection))};
            for (size_t column = 0; column < KOSHI_COUNT(row); column++)
                x[column * (size_t)count + (size_t)f] = row[column];
        }
        add_measured(answers, &chart, port, port, port, unit.size, port_label(answers->model, port).text);
    }
    report->status = setup.failed ? KOSHI_ENOMEM : report->status;
    koshi_finish_chart(&chart, "smith",
                       recording->ports.count > 1 ? "The marked frequencies are on the first curve." : NULL);
}

static void draw_probes(const koshi_answers *answers, koshi_report *report) {
    const koshi_model *model = answers->model;
    const int probes = answers->recording->probes.count;
    sweep_chart s;
    begin_sweep(&s, answers, report, "S-parameters from probes", "magnitude (dB)", &model->plots.s_parameters);
    for (int probe = 0; answers->probe_waves && probe < probes; probe++) {
        char name[32];
        snprintf(name, sizeof name, "S%d1", probe + 1);
        double *y = add_sweep(&s, KOSHI_LINE, probe, name, (koshi_label){""});
        for (int f = 0; y && f < answers->frequencies.count; f++)
            y[f] = koshi_decibels(koshi_power(answers->probe_waves[f * probes + probe]));
    }
    koshi_finish_chart(&s.chart, "probe_s_parameters", NULL);
    begin_sweep(&s, answers, report, "Coupling", "probe over port voltage (dB)", &model->plots.coupling);
    for (int n = 0; n < probes * answers->recording->ports.count; n++) {
        if (koshi_is_idle(answers->recording, n / probes))
            continue;
        const koshi_label probe = koshi_name_of("probe", model->probes.items[n % probes].name, n % probes);
        double *y = add_sweep(&s, KOSHI_LINE, n, probe.text, port_label(model, n / probes));
        for (int f = 0; y && f < answers->frequencies.count; f++)
            y[f] = koshi_decibels(koshi_power(koshi_coupling(answers, n % probes, n / probes, f)));
    }
    koshi_finish_chart(&s.chart, "coupling", NULL);
}

void koshi_draw_lines(const koshi_answers *answers, koshi_report *report) {
    static const char *const texts[3][3] = {
        {"line_impedance", "Line impedance", "impedance (\u03a9)"},
        {"line_permittivity", "Effective permittivity of the line", "effective permittivity"},
        {"line_loss", "Attenuation of the line", "attenuation (dB/m)"}};
    for (int kind = 0; kind < 3; kind++) {
        sweep_chart s;
        double low = INFINITY, high = 0;
        begin_sweep(&s, answers, report, texts[kind][1], texts[kind][2], NULL);
        for (int port = 0; port < answers->recording->ports.count; port++) {
            if (answers->recording->ports.items[port].type == KOSHI_PORT_LUMPED)
                continue;
            double *y = add_sweep(&s, port % 2 ? KOSHI_DASHES : KOSHI_LINE, port, "", port_label(answers->model, port));
            for (int f = 0; y && f < answers->frequencies.count; f++) {
                const koshi_wave_constants line = koshi_feed_at(answers, port, answers->frequencies.values[f]);
                y[f] = (double[]){creal(line.impedance),
                                  koshi_effective_permittivity(line, answers->frequencies.values[f]),
                                  20 / log(10) * creal(line.gamma)}[kind];
                low = fmin(low, y[f]);
                high = fmax(high, y[f]);
            }
        }
        if (low > 0.99 * high) { /* level, but for rounding */
            s.chart.plot.y.min = 0.98 * low;
            s.chart.plot.y.max = 1.02 * high;
        }
        if (high > 0)
            koshi_finish_chart(&s.chart, texts[kind][0], NULL);
    }
}

void koshi_draw_circuits(const koshi_answers *answers, koshi_report *report) {
    if (answers->recording->ports.count) {
        draw_reflection(answers, report);
        draw_immittance(answers, report, false);
        draw_smith_chart(answers, report);
        draw_immittance(answers, report, true);
    }
    draw_probes(answers, report);
}

static void draw_convergence(const koshi_answers *answers, koshi_report *report) {
    koshi_chart chart = {report,
                         {"Convergence",
                          {"time step"},
                          {"mean field over its peak (dB)"},
                          .setup = "set xrange [0:*]\nset yrange [-160<*:0]"}};
    int longest = 0;
    for (int r = 0; r < answers->recording->run_count && r < 6; r++) {
        const koshi_run_record *run = &answers->recording->runs[r];
        longest = koshi_max(longest, run->steps);
        for (int field = 0; field < 2; field++) {
            const koshi_label owner = answers->recording->run_count > 1
                                          ? port_label(answers->model, koshi_port_of_run(answers->recording, r))
                                          : (koshi_label){""};
            double *x = koshi_add_series(&chart, (size_t)run->test_count,
                                         run->test_count < 40 ? KOSHI_LINE_WITH_MARKERS : KOSHI_LINE, 2 * r + field,
                                         "%c %s", "EH"[field], owner.text);
            double peak = 0;
            for (int t = 0; t < run->test_count; t++)
                peak = fmax(peak, run->tests[t].mean[field]);
            for (int t = 0; x && t < run->test_count; t++) {
                x[t] = run->tests[t].steps;
                x[run->test_count + t] = run->tests[t].steps > 1
                                             ? koshi_decibels(peak > 0 ? pow(run->tests[t].mean[field] / peak, 2) : 1)
                                             : NAN;
            }
        }
    }
    const double decay = answers->model->run.decay;
    double *x = decay > 0 ? koshi_add_series(&chart, 2, KOSHI_DASHES, KOSHI_INK, "stop level") : NULL;
    if (x)
        x[1] = longest, x[2] = x[3] = koshi_decibels(decay * decay);
    koshi_finish_chart(&chart, "convergence", NULL);
}

/* Currents are drawn times their port's reference impedance, so that they share the voltages' axis. */
static double signal_scale(const koshi_answers *answers, int signal) {
    return signal < 2 * answers->recording->ports.count && signal % 2
               ? answers->recording->ports.items[signal / 2].impedance
               : 1;
}

static koshi_label signal_label(const koshi_answers *answers, int signal) {
    const int probe = signal - 2 * answers->recording->ports.count;
    if (probe >= 0)
        return koshi_name_of("probe", answers->model->probes.items[probe].name, probe);
    koshi_label label;
    snprintf(label.text, sizeof label.text, signal % 2 ? "port %d current \u00d7 %g \u03a9" : "port %d voltage",
             signal / 2 + 1, signal_scale(answers, signal));
    return label;
}

static void draw_signals(const koshi_answers *answers, koshi_report *report) {
    enum { MOST_POINTS = 4000 };
    const koshi_recording *recording = answers->recording;
    const int steps = recording->runs->steps, stride = steps / MOST_POINTS + 1, count = steps / stride;
    const koshi_axis_unit unit = koshi_unit_for("time", "s", steps * recording->mesh.dt);
    koshi_chart chart = {report,
                         {recording->run_count > 1 ? "Waveforms of the first run" : "Waveforms",
                          {unit.label, 0, steps * recording->mesh.dt / unit.size},
                          {"voltage (V)"}}};
    sweep_chart spectra;
    begin_sweep(&spectra, answers, report, "Spectra of the voltages", "magnitude (dB re 1 V per step)", NULL);
    for (int signal = 0; signal < 2 * answers->recording->ports.count + answers->recording->probes.count; signal++) {
        const double scale = signal_scale(answers, signal);
        double *x =
            koshi_add_series(&chart, (size_t)count, KOSHI_LINE, signal, "%s", signal_label(answers, signal).text);
        for (int n = 0; x && n < count; n++) {
            const double *first = recording->runs->signals + (size_t)n * stride * recording->signal_count + signal;
            x[n] = (n * stride + 1) * recording->mesh.dt / unit.size;
            for (int s = 0; s < stride; s++) { /* the extreme of each stretch, so that ringing keeps its envelope */
                const double value = scale * first[(size_t)s * recording->signal_count];
                x[count + n] = fabs(value) > fabs(x[count + n]) ? value : x[count + n];
            }
        }
        double *y = answers->frequencies.count > 1
                        ? add_sweep(&spectra, KOSHI_LINE, signal, "", signal_label(answers, signal))
                        : NULL;
        for (int f = 0; y && f < answers->frequencies.count; f++)
            y[f] = koshi_decibels(koshi_power(scale * koshi_spectra_at(answers, 0, f)[signal]));
    }
    koshi_finish_chart(&chart, "waveforms", NULL);
    koshi_finish_chart(&spectra.chart, "spectra", NULL);
}

void koshi_draw_histories(const koshi_answers *answers, koshi_report *report) {
    draw_convergence(answers, report);
    draw_signals(answers, report);
}
