#include "postproc/fdtd/draw_networks.h"

#include "postproc/fdtd/chart.h"
#include "postproc/fdtd/networks.h"
#include "postproc/fdtd/tables.h"

#include <stdio.h>

/* Which entries of a result go into one chart, and what it shows of them. */
typedef struct {
    const char *stem, *title;
    bool (*wants)(const koshi_network_result *result, int to, int from);
    const char *quantity, *unit;
} view;

static bool is_common(const koshi_network_result *result, int port) {
    return result->ports.items[port].mode == 'c';
}

/* The S matrix is symmetric. */
static bool keeps_mode(const koshi_network_result *result, int to, int from) {
    return to >= from && !is_common(result, to) && !is_common(result, from);
}

static bool stays_common(const koshi_network_result *result, int to, int from) {
    return to >= from && is_common(result, to) && is_common(result, from);
}

static bool converts(const koshi_network_result *result, int to, int from) {
    return is_common(result, to) && !is_common(result, from);
}

static bool reflects(const koshi_network_result *result, int to, int from) {
    return to == from && !is_common(result, to);
}

static bool transmits(const koshi_network_result *result, int to, int from) {
    return to > from && keeps_mode(result, to, from);
}

/* The phase of what hardly gets through says little. With no such path, the reflections are shown. */
static bool has_delay(const koshi_network_result *result, int to, int from) {
    const int n = result->ports.count;
    double best = 0;
    for (int entry = 0; entry < n * n; entry++)
        best = transmits(result, entry / n, entry % n) ? fmax(best, result->strongest[entry]) : best;
    return best > 0.01 ? transmits(result, to, from) && result->strongest[to * n + from] > best / 3
                       : reflects(result, to, from);
}

static double shown_value(const koshi_network_result *result, int to, int from, int x) {
    const double complex value = koshi_network_curve(result, to, from)[x];
    if (result->output->type == KOSHI_MIXED_MODE)
        return koshi_decibels(koshi_power(value));
    return result->output->type == KOSHI_TDR && to == from
               ? koshi_step_impedance(&result->ports.items[to], creal(value))
               : creal(value);
}

static void draw_view(const koshi_answers *answers, const koshi_network_result *result, const view *v,
                      koshi_report *report) {
    const koshi_output *output = result->output;
    const int n = result->ports.count, count = result->axis.count;
    const bool in_time = output->type == KOSHI_TDR, is_delay = output->type == KOSHI_GROUP_DELAY;
    double longest = 0, reference = 0;
    for (int entry = 0; entry < n * n; entry++)
        for (int x = 0; x < count && v->wants(result, entry / n, entry % n); x++) {
            longest = fmax(longest, fabs(shown_value(result, entry / n, entry % n, x)));
            reference = fmax(reference, result->ports.items[entry / n].impedance);
        }
    const koshi_axis_unit across = in_time ? koshi_unit_for("time", "s", result->axis.values[count - 1])
                                           : koshi_unit_for("frequency", "Hz", answers->model->highest_frequency);
    koshi_axis_unit up = is_delay ? koshi_unit_for(v->quantity, "s", longest) : (koshi_axis_unit){1};
    if (!is_delay)
        snprintf(up.label, sizeof up.label, "%s (%s)", v->quantity, v->unit);
    koshi_chart chart = {report, {v->title, {across.label}, {up.label}, .setup = "set autoscale xfix"}};
    if (v->wants != transmits)
        chart.plot.y = (koshi_plot_axis){up.label, output->range[0], output->range[1], output->divisions};
    if (v->wants == reflects && longest > 4 * reference && output->range[0] == output->range[1]) /* an open end */
        chart.plot.y.max = 4 * reference;
    for (int entry = 0; entry < n * n; entry++) {
        const int to = entry % n, from = entry / n;
        const char *names[2] = {result->ports.items[from].name, result->ports.items[to].name};
        const bool named = names[0] && names[1], both = named && names[0] != names[1];
        double *x =
            v->wants(result, to, from) && koshi_is_measured(result, to, from)
                ? koshi_add_series(&chart, (size_t)count, KOSHI_LINE, chart.plot.series_count, "%s%s%.30s%s%.30s",
                                   koshi_parameter_label(result, to, from).text, named ? ": " : "",
                                   named ? names[0] : "", both ? " to " : "", both ? names[1] : "")
                : NULL;
        for (int p = 0; x && p < count; p++) {
            x[p] = result->axis.values[p] / across.size;
            x[count + p] = shown_value(result, to, from, p) / up.size;
        }
    }
    koshi_finish_chart(&chart, koshi_output_name(answers, v->stem, result->number, KOSHI_WEIGHTED_RUN).text, NULL);
}

static koshi_label edge_label(double edge, const char *beyond) {
    koshi_label label = koshi_with_prefix(isnan(edge) ? 0 : edge, "Hz");
    if (isnan(edge))
        snprintf(label.text, sizeof label.text, "%s", beyond);
    return label;
}

static void tabulate_bands(const koshi_network_result *result, koshi_report *report, koshi_text *headline) {
    enum { MOST_HEADLINES = 8, MOST_ROWS = 500 };
    if (result->bands.count == 0) {
        koshi_report_paragraph(report, "No reflection is below %g dB, and there is no passband.",
                               result->output->match_level);
        koshi_append(headline, "  no band: no reflection is below %g dB\n", result->output->match_level);
        return;
    }
    koshi_report_row(report, "band\tlevel (dB)\tfrom\tto\twidth\tbest (dB)\tat");
    for (int b = 0; b < result->bands.count && b < MOST_ROWS; b++) {
        const koshi_band *band = &result->bands.items[b];
        const koshi_label name = koshi_parameter_label(result, band->to, band->from),
                          low = edge_label(band->edges[0], "the start"), high = edge_label(band->edges[1], "the end");
        const double width = band->edges[1] - band->edges[0];
        char span[96] = "";
        if (!isnan(width))
            snprintf(span, sizeof span, "%s (%.3g %%)", koshi_with_prefix(width, "Hz").text,
                     200 * width / (band->edges[0] + band->edges[1]));
        koshi_report_row(report, "%s\t%.2f\t%s\t%s\t%s\t%.2f\t%s", name.text, band->level_db, low.text, high.text, span,
                         band->best_db, koshi_with_prefix(band->best_frequency, "Hz").text);
        if (b < MOST_HEADLINES)
            koshi_append(headline, "  %s is %s %.3g dB from %s to %s%s%s\n", name.text,
                         band->to == band->from ? "below" : "above", band->level_db, low.text, high.text,
                         span[0] ? ": " : "", span);
    }
}

void koshi_draw_networks(const koshi_answers *answers, koshi_report *report, koshi_text *headline) {
    static const struct {
        koshi_output_type type;
        view view;
    } views[] = {{KOSHI_MIXED_MODE, {"differential", "Differential S-parameters", keeps_mode, "magnitude", "dB"}},
                 {KOSHI_MIXED_MODE, {"common_mode", "Common-mode S-parameters", stays_common, "magnitude", "dB"}},
                 {KOSHI_MIXED_MODE, {"mode_conversion", "Conversion to the common mode", converts, "magnitude", "dB"}},
                 {KOSHI_TDR, {"tdr", "Reflectometry, against the round trip", reflects, "impedance", "\u03a9"}},
                 {KOSHI_TDR, {"tdt", "The step that gets through", transmits, "wave", "share of the step"}},
                 {KOSHI_GROUP_DELAY, {"group_delay", "Group delay", has_delay, "delay"}}};
    if (answers->networks.count)
        koshi_report_section(report, "Network");
    for (int n = 0; n < answers->networks.count; n++) {
        const koshi_network_result *result = &answers->networks.items[n];
        if (result->output->type == KOSHI_BANDS)
            tabulate_bands(result, report, headline);
        for (size_t v = 0; v < KOSHI_COUNT(views) && report->with_plots; v++)
            if (views[v].type == result->output->type)
                draw_view(answers, result, &views[v].view, report);
    }
}
