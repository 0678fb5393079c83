#include "solver/fdtd/overlays.h"

#include "postproc/fdtd/chart.h"
#include "postproc/fdtd/extrema.h"
#include "postproc/fdtd/patterns.h"
#include "postproc/fdtd/ports.h"
#include "solver/fdtd/study.h"

enum { REFLECTION, TRANSMISSION, RESISTANCE, REACTANCE, BACKSCATTER, CURVES };
enum { MOST_DRAWN = 10, MOST_HEADLINES = 20 };

static const struct {
    const char *name, *title, *label;
} plots[] = {{"reflection", "Reflection", "|S11| (dB)"},
             {"transmission", "Transmission", "|S21| (dB)"},
             {"resistance", "Input resistance of port 1", "resistance (\u03a9)"},
             {"reactance", "Input reactance of port 1", "reactance (\u03a9)"},
             {"backscatter", "Backscatter", "cross section (dBsm)"}};

typedef struct {
    int count;
    double *frequencies, *values[CURVES]; /* NULL for a curve that the model lacks */
    double peak_gain;
} curves;

static double curve_value(const koshi_answers *answers, int curve, int f) {
    switch (curve) {
    case RESISTANCE:
        return creal(koshi_impedance(answers, 0, f));
    case REACTANCE:
        return cimag(koshi_impedance(answers, 0, f));
    case BACKSCATTER:
        return koshi_decibels(answers->cross_sections[f][0]);
    default:
        return koshi_decibels(koshi_power(koshi_s_parameter(answers, curve == TRANSMISSION, 0, f)));
    }
}

koshi_status koshi_keep_curves(koshi_job *job, const koshi_answers *answers) {
    koshi_sweep *sweep = job->sweep;
    koshi_arena *arena = sweep->job->arena;
    const koshi_model *model = answers->model;
    if (!sweep->results)
        KOSHI_NEED(sweep->results = koshi_allocate(arena, (size_t)sweep->grid.point_count, sizeof(curves)));
    curves *own = (curves *)sweep->results + job->point;
    const koshi_values *frequencies =
        answers->cross_sections ? koshi_cross_section_frequencies(model) : &answers->frequencies;
    KOSHI_NEW(arena, own->frequencies, frequencies->count);
    for (int curve = 0; curve < CURVES; curve++) {
        if ((curve == BACKSCATTER) != (answers->cross_sections != NULL) ||
            (curve == TRANSMISSION && (!answers->scattering || model->ports.count < 2)))
            continue;
        KOSHI_NEW(arena, own->values[curve], frequencies->count);
        for (int f = 0; f < frequencies->count; f++) {
            own->frequencies[f] = frequencies->values[f];
            own->values[curve][f] = curve_value(answers, curve, f);
        }
    }
    own->count = frequencies->count;
    own->peak_gain = NAN;
    if (answers->pattern_count && !answers->cross_sections)
        own->peak_gain = koshi_decibels(koshi_total_power(koshi_strongest(answers->patterns, 0)));
    return KOSHI_OK;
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
        overlay(sweep, curve);
    for (int p = 0, rows = 0; p < sweep->grid.point_count; p++) {
        const double *reflection = all[p].values[REFLECTION];
        if (!reflection)
            continue;
        int best = 0;
        for (int f = 1; f < all[p].count; f++)
            best = reflection[f] < reflection[best] ? f : best;
        const koshi_label frequency = koshi_with_prefix(all[p].frequencies[best], "Hz");
        koshi_label gain = {""};
        if (isfinite(all[p].peak_gain))
            snprintf(gain.text, sizeof gain.text, "\t%.2f", all[p].peak_gain);
        if (rows++ == 0)
            koshi_report_row(&job->report, "point\tbest match at\treflection (dB)%s",
                             gain.text[0] ? "\tpeak gain of the first pattern (dBi)" : "");
        koshi_report_row(&job->report, "%s\t%s\t%.1f%s", sweep->points[p].label, frequency.text, reflection[best],
                         gain.text);
        if (koshi_is_shown(p, sweep->grid.point_count, MOST_HEADLINES))
            koshi_append(&job->headline, "  %s: best match %.1f dB at %s\n", sweep->points[p].label, reflection[best],
                         frequency.text);
    }
    return KOSHI_OK;
}
