#include "postproc/fdtd/draw_antennas.h"

#include "postproc/fdtd/chart.h"
#include "postproc/fdtd/patterns.h"
#include "postproc/fdtd/ports.h"
#include "postproc/fdtd/tables.h"

#include <stdio.h>

enum { MOST_PATTERNS = 8, MOST_ROWS = 2000 };

static koshi_label cell(double value, int decimals) {
    koshi_label label = {"\u2013"};
    if (isfinite(value))
        snprintf(label.text, sizeof label.text, "%.*f", decimals, fabs(value) < 0.5 * pow(10, -decimals) ? 0 : value);
    return label;
}

static void tabulate_beams(const koshi_answers *answers, koshi_report *report) {
    koshi_report_paragraph(
        report,
        "The beams: widths between the half-power points in degrees, and ratios in dB. The back lobe is no sidelobe.");
    koshi_report_row(
        report, "output\tfrequency\twidth \u03b8\twidth \u03c6\tsidelobe\tfront/back\taxial ratio\ttotal efficiency");
    int rows = 0;
    for (const koshi_far_pattern *pattern = answers->patterns; pattern < answers->patterns + answers->pattern_count;
         pattern++)
        for (int f = 0; f < pattern->output->frequencies.count && rows++ < MOST_ROWS; f++) {
            const koshi_beam *beam = &pattern->beams[f];
            const double axial_ratio = koshi_axial_ratio_db(koshi_strongest(pattern, f));
            koshi_report_row(
                report, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%.1f %%",
                koshi_output_name(answers, "far_field", pattern->number, pattern->run).text,
                koshi_with_prefix(pattern->output->frequencies.values[f], "Hz").text, cell(beam->width[0], 1).text,
                cell(beam->width[1], 1).text, cell(beam->sidelobe_db, 1).text, cell(beam->front_to_back_db, 1).text,
                axial_ratio > 40 ? "linear" : cell(axial_ratio, 2).text, 100 * pattern->mean[f] * pattern->match[f]);
        }
}

/* Adds a series against frequencies, and gives its y. */
static double *add_curve(koshi_chart *chart, const koshi_values *frequencies, double unit, const char *label) {
    double *x = koshi_add_series(chart, (size_t)frequencies->count,
                                 frequencies->count < 30 ? KOSHI_LINE_WITH_MARKERS : KOSHI_LINE,
                                 chart->plot.series_count, "%s", label);
    for (int f = 0; x && f < frequencies->count; f++)
        x[f] = frequencies->values[f] / unit;
    return x ? x + frequencies->count : NULL;
}

static void draw_against_frequency(const koshi_answers *answers, const koshi_far_pattern *pattern, koshi_axis_unit unit,
                                   koshi_report *report) {
    const koshi_values *frequencies = &pattern->output->frequencies;
    const koshi_label drive = koshi_drive_caption(answers, pattern->run);
    koshi_chart efficiency = {report,
                              {"Efficiency", {unit.label}, {"efficiency (%)"}, .setup = "set yrange [0:105<*]"}};
    koshi_chart ellipse = {report,
                           {pattern->count == 1 ? "Axial ratio" : "Axial ratio in the strongest direction",
                            {unit.label},
                            {"axial ratio (dB)"},
                            .setup = "set yrange [0:*<40]"}};
    double *radiation = add_curve(&efficiency, frequencies, unit.size, "radiation"),
           *total = add_curve(&efficiency, frequencies, unit.size, "total, with mismatch and coupling"),
           *ratio = add_curve(&ellipse, frequencies, unit.size, "");
    double roundest = INFINITY;
    for (int f = 0; radiation && total && ratio && f < frequencies->count; f++) {
        radiation[f] = 100 * pattern->mean[f];
        total[f] = radiation[f] * pattern->match[f];
        ratio[f] = koshi_axial_ratio_db(koshi_strongest(pattern, f));
        roundest = fmin(roundest, ratio[f]);
    }
    koshi_finish_chart(&efficiency, koshi_output_name(answers, "efficiency", pattern->number, pattern->run).text,
                       drive.text);
    if (roundest < 30) /* otherwise the polarisation is linear throughout */
        koshi_finish_chart(&ellipse, koshi_output_name(answers, "axial_ratio", pattern->number, pattern->run).text,
                           drive.text);
}

static void draw_active_reflection(const koshi_answers *answers, const koshi_far_pattern *pattern, koshi_axis_unit unit,
                                   koshi_report *report) {
    const koshi_recording *recording = answers->recording;
    koshi_chart chart = {report, {"Active reflection", {unit.label}, {"magnitude (dB)"}}};
    for (int port = -1; port < recording->ports.count; port++) {
        if (port >= 0 && pattern->output->weights.items[port].amplitude == 0)
            continue;
        double *y =
            add_curve(&chart, &answers->frequencies, unit.size,
                      port < 0 ? "total" : koshi_name_of("port", answers->model->ports.items[port].name, port).text);
        for (int f = 0; y && f < answers->frequencies.count; f++) {
            const double complex *spectra = pattern->spectra + (size_t)f * (size_t)recording->signal_count;
            y[f] = koshi_decibels(
                port < 0 ? koshi_total_reflection(answers, spectra)
                         : koshi_power(koshi_reflection(koshi_ratio(spectra[2 * port], spectra[2 * port + 1]),
                                                        recording->ports.items[port].impedance)));
        }
    }
    char caption[64];
    snprintf(caption, sizeof caption, "With the weights of output %d.", pattern->number);
    koshi_finish_chart(&chart, koshi_output_name(answers, "active_reflection", pattern->number, pattern->run).text,
                       caption);
}

static void draw_correlation(const koshi_answers *answers, const koshi_correlation *correlation, koshi_axis_unit unit,
                             koshi_report *report) {
    const koshi_values *frequencies = &correlation->output->frequencies;
    const int n = answers->recording->ports.count;
    koshi_chart chart = {report, {"Envelope correlation", {unit.label}, {"coefficient"}, .setup = "set yrange [0:*]"}};
    for (int entry = 0; entry < n * n; entry++) {
        char label[48];
        snprintf(label, sizeof label, "ports %d and %d", entry / n + 1, entry % n + 1);
        double *y = entry / n < entry % n ? add_curve(&chart, frequencies, unit.size, label) : NULL;
        for (int f = 0; y && f < frequencies->count; f++)
            y[f] = correlation->values[(size_t)f * n * n + entry];
    }
    koshi_finish_chart(&chart, koshi_output_name(answers, "correlation", correlation->number, KOSHI_WEIGHTED_RUN).text,
                       NULL);
}

void koshi_draw_antenna_figures(const koshi_answers *answers, koshi_report *report) {
    const koshi_axis_unit unit = koshi_unit_for("frequency", "Hz", answers->model->highest_frequency);
    tabulate_beams(answers, report);
    for (int p = 0; p < answers->pattern_count; p++) {
        const koshi_far_pattern *pattern = &answers->patterns[p];
        if (pattern->output->frequencies.count > 2 && p < MOST_PATTERNS)
            draw_against_frequency(answers, pattern, unit, report);
        if (pattern->run == KOSHI_WEIGHTED_RUN)
            draw_active_reflection(answers, pattern, unit, report);
    }
    for (int c = 0; c < answers->correlations.count; c++)
        draw_correlation(answers, &answers->correlations.items[c], unit, report);
}
