#include "solver/fdtd/overlays.h"

#include "postproc/fdtd/best_match.h"
#include "postproc/fdtd/chart.h"
#include "postproc/fdtd/extrema.h"
#include "postproc/fdtd/orders.h"
#include "postproc/fdtd/patterns.h"
#include "postproc/fdtd/port_waves.h"
#include "postproc/fdtd/ports.h"
#include "solver/fdtd/study.h"

#include <string.h>

enum {
    REFLECTION,
    TRANSMISSION,
    RESISTANCE,
    REACTANCE,
    BACKSCATTER,
    REFLECTANCE,
    TRANSMITTANCE,
    CURVES,
    PEAK_GAIN = CURVES
};
enum { MOST_DRAWN = 10, MOST_HEADLINES = 20 };

static const struct {
    const char *name, *title, *label;
} plots[] = {{"reflection", "Reflection", "|S11| (dB)"},
             {"transmission", "Transmission", "|S21| (dB)"},
             {"resistance", "Input resistance of port 1", "resistance (\u03a9)"},
             {"reactance", "Input reactance of port 1", "reactance (\u03a9)"},
             {"backscatter", "Backscatter", "cross section (dBsm)"},
             {"reflectance", "Reflectance", "share of the incident power"},
             {"transmittance", "Transmittance", "share of the incident power"},
             {"peak_gain", "Peak gain of the first pattern", "gain (dBi)"}};

typedef struct {
    int count;
    double *frequencies, *values[CURVES]; /* NULL for a curve that the model lacks */
    double peak_gain;
    koshi_match best;
} curves;

static double curve_value(const koshi_answers *answers, int curve, int f) {
    const int port = koshi_port_of_run(answers->recording, 0);
    switch (curve) {
    case RESISTANCE:
        return creal(koshi_impedance(answers, port, f));
    case REACTANCE:
        return cimag(koshi_impedance(answers, port, f));
    case BACKSCATTER:
        return koshi_decibels(answers->cross_sections[f][0]);
    default:
        return koshi_decibels(
            koshi_power(koshi_s_parameter(answers, curve == TRANSMISSION ? port == 0 : port, port, f)));
    }
}

static koshi_status keep_orders(koshi_arena *arena, const koshi_recording *recording, curves *own) {
    own->count = koshi_total_orders(recording, NULL);
    KOSHI_NEW(arena, own->frequencies, own->count);
    KOSHI_NEW(arena, own->values[REFLECTANCE], own->count);
    KOSHI_NEW(arena, own->values[TRANSMITTANCE], own->count);
    koshi_total_orders(recording, (double *[]){own->frequencies, own->values[REFLECTANCE], own->values[TRANSMITTANCE]});
    return KOSHI_OK;
}

koshi_status koshi_keep_curves(koshi_job *job, const koshi_answers *answers) {
    koshi_sweep *sweep = job->sweep;
    koshi_arena *arena = sweep->job->arena;
    const koshi_model *model = answers->model;
    if (!sweep->results)
        KOSHI_NEED(sweep->results = koshi_allocate(arena, (size_t)sweep->grid.point_count, sizeof(curves)));
    curves *own = (curves *)sweep->results + job->point;
    own->peak_gain = NAN;
    if (answers->recording->floquet.count)
        return keep_orders(arena, answers->recording, own);
    const koshi_values *frequencies =
        answers->cross_sections ? koshi_cross_section_frequencies(model) : &answers->frequencies;
    KOSHI_NEW(arena, own->frequencies, frequencies->count);
    for (int curve = 0; curve <= BACKSCATTER; curve++) {
        if ((curve == BACKSCATTER) != (answers->cross_sections != NULL) ||
            ((curve == RESISTANCE || curve == REACTANCE) &&
             koshi_is_guide_port(answers->recording, koshi_port_of_run(answers->recording, 0))) ||
            (curve == TRANSMISSION && (!answers->scattering || model->ports.count < 2)))
            continue;
        KOSHI_NEW(arena, own->values[curve], frequencies->count);
        for (int f = 0; f < frequencies->count; f++) {
            own->frequencies[f] = frequencies->values[f];
            own->values[curve][f] = curve_value(answers, curve, f);
        }
    }
    if (own->values[REFLECTION])
        KOSHI_TRY(koshi_find_best_match(answers, koshi_port_of_run(answers->recording, 0), &own->best));
    own->count = frequencies->count;
    if (answers->pattern_count && !answers->cross_sections)
        own->peak_gain = koshi_decibels(koshi_total_power(koshi_strongest(answers->patterns, 0)));
    return KOSHI_OK;
}

/* The axis of the sweep with the most values. */
static int longest_axis(const koshi_sweep_grid *grid) {
    int longest = 0;
    for (int a = 1; a < grid->axis_count; a++)
        longest = grid->axes[a].values.count > grid->axes[longest].values.count ? a : longest;
    return longest;
}

/* A few frequencies make no curve, so they are then drawn against the parameter. */
static bool runs_along_parameter(const koshi_sweep *sweep) {
    enum { FEW_FREQUENCIES = 4 };
    const curves *all = sweep->results;
    int most = 0;
    for (int p = 0; p < sweep->grid.point_count; p++)
        most = koshi_max(most, all[p].count);
    return sweep->grid.axis_count > 0 && most <= FEW_FREQUENCIES &&
           most < sweep->grid.axes[longest_axis(&sweep->grid)].values.count;
}

/* One curve along an axis, from the point at its start; at one of the frequencies, or else the peak gain. */
static void add_parameter_curve(koshi_chart *chart, const koshi_sweep *sweep, int axis, int first, int stride,
                                int curve, int f) {
    const koshi_sweep_grid *grid = &sweep->grid;
    const curves *all = sweep->results;
    const int count = grid->axes[axis].values.count;
    double frequency = NAN, values[KOSHI_MAX_SWEEP_POINTS];
    bool has_any = false, is_one_frequency = true;
    for (int n = 0; n < count; n++) {
        const curves *point = &all[first + n * stride];
        const bool is_there = f < point->count && (curve == PEAK_GAIN || point->values[curve]);
        values[n] = !is_there ? NAN : curve == PEAK_GAIN ? point->peak_gain : point->values[curve][f];
        is_one_frequency = is_one_frequency && !(is_there && has_any && point->frequencies[f] != frequency);
        frequency = is_there ? point->frequencies[f] : frequency;
        has_any = has_any || isfinite(values[n]);
    }
    char label[96] = "";
    if (is_one_frequency && curve != PEAK_GAIN)
        snprintf(label, sizeof label, "%s", koshi_with_prefix(frequency, "Hz").text);
    for (int a = 0; a < grid->axis_count; a++)
        if (a != axis)
            snprintf(label + strlen(label), sizeof label - strlen(label), "%s%s = %.12g", label[0] ? ", " : "",
                     grid->axes[a].name, koshi_sweep_value(grid, first, a));
    double *x = has_any ? koshi_add_series(chart, (size_t)count, count < 40 ? KOSHI_LINE_WITH_MARKERS : KOSHI_LINE,
                                           chart->plot.series_count, "%s", label)
                        : NULL;
    for (int n = 0; x && n < count; n++) { /* in rising order, whatever that of the list */
        const double *listed = grid->axes[axis].values.values;
        int rank = 0;
        for (int other = 0; other < count; other++)
            rank += listed[other] < listed[n] || (listed[other] == listed[n] && other < n);
        x[rank] = listed[n];
        x[count + rank] = values[n];
    }
}

static void draw_along_parameter(koshi_sweep *sweep, int curve) {
    const koshi_sweep_grid *grid = &sweep->grid;
    const curves *all = sweep->results;
    const int axis = longest_axis(grid);
    int stride = 1, frequencies = 1;
    for (int a = axis + 1; a < grid->axis_count; a++)
        stride *= grid->axes[a].values.count;
    for (int p = 0; p < grid->point_count && curve != PEAK_GAIN; p++)
        frequencies = koshi_max(frequencies, all[p].count);
    koshi_chart chart = {&sweep->job->report, {plots[curve].title, {grid->axes[axis].name}, {plots[curve].label}}};
    for (int p = 0; p < grid->point_count; p++)
        for (int f = 0; f < frequencies && p / stride % grid->axes[axis].values.count == 0; f++)
            add_parameter_curve(&chart, sweep, axis, p, stride, curve, f);
    koshi_finish_chart(&chart, plots[curve].name, NULL);
}

static void overlay(koshi_sweep *sweep, int curve) {
    const curves *all = sweep->results;
    const int count = sweep->grid.point_count;
    double highest = 0;
    for (int p = 0; p < count; p++)
        for (int f = 0; f < all[p].count; f++)
            highest = fmax(highest, all[p].frequencies[f]);
    const koshi_axis_unit unit = koshi_unit_for("frequency", "Hz", highest);
    koshi_chart chart = {&sweep->job->report, {plots[curve].title, {unit.label}, {plots[curve].label}}};
    for (int p = 0; p < count; p++) {
        if (!all[p].values[curve] || !koshi_is_shown(p, count, MOST_DRAWN))
            continue;
        const int number = chart.plot.series_count;
        double *x = koshi_add_series(&chart, (size_t)all[p].count, number < 6 ? KOSHI_LINE : KOSHI_DASHES, number, "%s",
                                     sweep->points[p].label);
        for (int f = 0; x && f < all[p].count; f++) {
            x[f] = all[p].frequencies[f] / unit.size;
            x[all[p].count + f] = all[p].values[curve][f];
        }
    }
    koshi_finish_chart(&chart, plots[curve].name,
                       count > MOST_DRAWN ? "An even spread of the points; the tables have them all." : NULL);
}

koshi_status koshi_overlay_curves(koshi_sweep *sweep) {
    koshi_job *job = sweep->job;
    const curves *all = sweep->results;
    if (!all)
        return KOSHI_OK;
    koshi_report_section(&job->report, "The points compared");
    for (int curve = 0; curve < CURVES; curve++)
        (runs_along_parameter(sweep) ? draw_along_parameter : overlay)(sweep, curve);
    if (sweep->grid.axis_count > 0 && sweep->grid.point_count > 1)
        draw_along_parameter(sweep, PEAK_GAIN);
    for (int p = 0, rows = 0; p < sweep->grid.point_count; p++) {
        if (!all[p].values[REFLECTION])
            continue;
        const koshi_label frequency = koshi_with_prefix(all[p].best.frequency, "Hz");
        koshi_label gain = {""};
        if (isfinite(all[p].peak_gain))
            snprintf(gain.text, sizeof gain.text, "\t%.2f", all[p].peak_gain);
        if (rows++ == 0)
            koshi_report_row(&job->report, "point\tbest match at\treflection (dB)%s",
                             gain.text[0] ? "\tpeak gain of the first pattern (dBi)" : "");
        koshi_report_row(&job->report, "%s\t%s\t%.1f%s", sweep->points[p].label, frequency.text, all[p].best.decibels,
                         gain.text);
        if (koshi_is_shown(p, sweep->grid.point_count, MOST_HEADLINES))
            koshi_append(&job->headline, "  %s: best match %.1f dB at %s\n", sweep->points[p].label,
                         all[p].best.decibels, frequency.text);
    }
    return KOSHI_OK;
}
