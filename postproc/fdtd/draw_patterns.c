#include "postproc/fdtd/draw_patterns.h"

#include "postproc/fdtd/chart.h"
#include "postproc/fdtd/patterns.h"
#include "postproc/fdtd/tables.h"

enum { MOST_CUTS = 6 }; /* frequencies in one plot */

double koshi_shown_power(const koshi_far_pattern *pattern, double scale, const koshi_direction *direction,
                         int polarisation) {
    double powers[KOSHI_POLARISATIONS];
    koshi_polarisations(direction, powers);
    return pattern->output->decibels ? koshi_decibels(scale * powers[polarisation]) : scale * powers[polarisation];
}

koshi_label koshi_pattern_label(const koshi_answers *answers, const koshi_output *output) {
    koshi_label label;
    const char *quantity = answers->cross_sections ? "cross section" : output->realized ? "realised gain" : "gain";
    const char *unit = output->normalize         ? (output->decibels ? "dB below peak" : "share of peak")
                       : answers->cross_sections ? (output->decibels ? "dBsm" : "m\u00b2")
                       : output->decibels        ? "dBi"
                                                 : "ratio";
    snprintf(label.text, sizeof label.text, "%s (%s)", quantity, unit);
    return label;
}

/* The output's own scale, or 40 dB below a round number over the peak. */
koshi_plot_axis koshi_pattern_axis(const koshi_far_pattern *pattern) {
    const koshi_output *output = pattern->output;
    if (output->range[0] != output->range[1])
        return (koshi_plot_axis){NULL, fmin(output->range[0], output->range[1]),
                                 fmax(output->range[0], output->range[1]), output->divisions ? output->divisions : 4};
    double peak = -INFINITY;
    for (int f = 0; f < output->frequencies.count; f++)
        peak = fmax(
            peak, koshi_shown_power(pattern, koshi_shown_scale(pattern, f), koshi_strongest(pattern, f), KOSHI_TOTAL));
    if (!isfinite(peak) || (!output->decibels && peak <= 0))
        return (koshi_plot_axis){NULL, 0, 1, 4};
    const double step = output->decibels ? 5 : 0.4 * pow(10, floor(log10(peak))),
                 top = step * ceil(peak / step - 1e-6) + 0.0;
    return (koshi_plot_axis){NULL, output->decibels ? top - 40 : 0, top, 4};
}

/* Theta is counted from the top, so that z points up; phi from the right. */
static double complex screen_direction(bool along_theta, double degrees) {
    return cexp(I * KOSHI_DEGREE * (along_theta ? 90 - degrees : degrees));
}

static void draw_polar_grid(koshi_text *setup, bool along_theta, koshi_plot_axis radial) {
    koshi_append(setup, "set size square\nunset border\nunset tics\nunset grid\n");
    for (int ring = 1; ring <= radial.divisions; ring++) {
        const double radius = (double)ring / radial.divisions;
        koshi_append(setup, "set object circle at 0,0 size %g back fs empty fc rgb '#%s'\n", radius,
                     ring == radial.divisions ? "555555" : "d4d4d4");
        koshi_append(setup, "set label '%.4g' at %g,%g center front font ',10' tc rgb '#444444'\n",
                     radial.min + radius * (radial.max - radial.min), 0.26 * (radius - 0.04), 0.966 * (radius - 0.04));
    }
    for (int degrees = 0; degrees < 360; degrees += 30) {
        const double complex rim = screen_direction(along_theta, degrees);
        koshi_append(setup,
                     "set arrow from 0,0 to %g,%g nohead back lc rgb '#d4d4d4'\nset label '%d\u00b0' at %g,%g center "
                     "font ',11'\n",
                     creal(rim), cimag(rim), along_theta && degrees > 180 ? degrees - 360 : degrees, 1.1 * creal(rim),
                     1.08 * cimag(rim));
    }
}

static void draw_cut(const koshi_answers *answers, const koshi_far_pattern *pattern, const char *name,
                     koshi_report *report) {
    const koshi_output *output = pattern->output;
    const bool along_theta = output->form == KOSHI_PATTERN_PHI_CUT;
    const koshi_label quantity = koshi_pattern_label(answers, output);
    koshi_plot_axis radial = koshi_pattern_axis(pattern);
    radial.label = quantity.text;
    char title[160];
    snprintf(title, sizeof title,
             along_theta ? "%s against \u03b8, at \u03c6 = %g\u00b0" : "%s against \u03c6, at \u03b8 = %g\u00b0",
             quantity.text, along_theta ? output->phi : output->theta);
    title[0] = (char)(title[0] - 'a' + 'A');
    koshi_text setup = {.arena = answers->arena};
    draw_polar_grid(&setup, along_theta, radial);
    report->status = setup.failed ? KOSHI_ENOMEM : report->status;
    koshi_chart chart = {
        report, output->cartesian
                    ? (koshi_plot){title, {along_theta ? "\u03b8 (degrees)" : "\u03c6 (degrees)", 0, 360, 12}, radial}
                    : (koshi_plot){title,
                                   {NULL, -1.18, 1.18},
                                   {NULL, -1.18, 1.18},
                                   .width = 720,
                                   .height = 760,
                                   .setup = setup.data,
                                   .readings = {along_theta ? "\u03b8 (degrees)" : "\u03c6 (degrees)", quantity.text}}};
    const int kinds = __builtin_popcount(output->components);
    for (int f = 0; f < output->frequencies.count; f++)
        for (int p = 0;
             p < KOSHI_POLARISATIONS && koshi_is_shown(f, output->frequencies.count, koshi_max(2, MOST_CUTS / kinds));
             p++) {
            const koshi_label frequency = koshi_with_prefix(output->frequencies.values[f], "Hz");
            double *x = output->components >> p & 1
                            ? koshi_add_series(&chart, pattern->count,
                                               p == KOSHI_TOTAL || kinds == 1 ? KOSHI_LINE : KOSHI_DASHES,
                                               chart.plot.series_count, "%s %s", frequency.text,
                                               output->components == 1 ? "" : koshi_polarisation_names[p])
                            : NULL;
            const double scale = koshi_shown_scale(pattern, f);
            for (size_t n = 0; x && n < pattern->count; n++) {
                const koshi_direction *d = &pattern->directions[(size_t)f * pattern->count + n];
                const double angle = along_theta ? d->theta : d->phi,
                             value = fmax(radial.min, koshi_shown_power(pattern, scale, d, p));
                const double complex point =
                    fmin(1, (value - radial.min) / (radial.max - radial.min)) * screen_direction(along_theta, angle);
                x[n] = output->cartesian ? angle : creal(point);
                x[pattern->count + n] = output->cartesian ? value : cimag(point);
                if (output->cartesian)
                    continue;
                x[2 * pattern->count + n] = along_theta && angle > 180 ? angle - 360 : angle;
                x[3 * pattern->count + n] = koshi_shown_power(pattern, scale, d, p);
            }
        }
    koshi_finish_chart(&chart, name, koshi_drive_caption(answers, pattern->run).text);
}

/* A pattern over the sphere is shown by its three principal cuts, worked out at a finer step. */
static koshi_status draw_principal_cuts(const koshi_answers *answers, const koshi_far_pattern *sphere, const char *stem,
                                        koshi_report *report) {
    static const char *const planes[] = {"xz", "yz", "xy"};
    double frequencies[MOST_CUTS];
    koshi_output cut = *sphere->output;
    cut.frequencies = (koshi_values){frequencies, 0};
    for (int f = 0; f < sphere->output->frequencies.count && cut.frequencies.count < MOST_CUTS; f++)
        if (koshi_is_shown(f, sphere->output->frequencies.count, MOST_CUTS))
            frequencies[cut.frequencies.count++] = sphere->output->frequencies.values[f];
    for (int plane = 0; plane < 3; plane++) {
        cut.form = plane < 2 ? KOSHI_PATTERN_PHI_CUT : KOSHI_PATTERN_THETA_CUT;
        cut.intervals[plane == 2] = 720;
        cut.intervals[plane < 2] = 0;
        cut.theta = 90;
        cut.phi = 90 * plane;
        koshi_far_pattern pattern;
        KOSHI_TRY(koshi_make_pattern_for(answers, &cut, sphere->run, &pattern));
        char name[80];
        snprintf(name, sizeof name, "%s_%s", stem, planes[plane]);
        draw_cut(answers, &pattern, name, report);
    }
    return KOSHI_OK;
}

/* One direction, or the strongest, against frequency. */
static void draw_against_frequency(const koshi_answers *answers, const koshi_far_pattern *pattern, const char *name,
                                   koshi_report *report) {
    const koshi_output *output = pattern->output;
    const size_t count = (size_t)output->frequencies.count;
    const koshi_axis_unit unit = koshi_unit_for("frequency", "Hz", answers->model->highest_frequency);
    const koshi_label quantity = koshi_pattern_label(answers, output);
    char title[80];
    snprintf(title, sizeof title,
             pattern->count == 1 ? "Towards \u03b8 = %g\u00b0, \u03c6 = %g\u00b0" : "In the strongest direction",
             output->theta, output->phi);
    koshi_chart chart = {report,
                         {title, {unit.label}, {quantity.text, output->range[0], output->range[1], output->divisions}}};
    for (int p = 0; p < KOSHI_POLARISATIONS; p++) {
        double *x = output->components >> p & 1
                        ? koshi_add_series(&chart, count, count < 30 ? KOSHI_LINE_WITH_MARKERS : KOSHI_LINE,
                                           chart.plot.series_count, "%s", koshi_polarisation_names[p])
                        : NULL;
        for (size_t f = 0; x && f < count; f++) {
            const double scale = output->realized ? pattern->match[f] : 1,
                         value = koshi_shown_power(pattern, scale, koshi_strongest(pattern, (int)f), p);
            x[f] = output->frequencies.values[f] / unit.size;
            x[count + f] =
                output->decibels &&
                        value < koshi_shown_power(pattern, scale, koshi_strongest(pattern, (int)f), KOSHI_TOTAL) - 80
                    ? NAN
                    : value;
        }
    }
    koshi_finish_chart(&chart, name, koshi_drive_caption(answers, pattern->run).text);
}

static void draw_cross_sections(const koshi_answers *answers, koshi_report *report) {
    static const char *const names[] = {"backward", "forward", "total scattering"};
    const koshi_values *frequencies = koshi_cross_section_frequencies(answers->model);
    const koshi_axis_unit unit = koshi_unit_for("frequency", "Hz", answers->model->highest_frequency);
    koshi_chart chart = {report, {"Cross sections", {unit.label}, {"cross section (dBsm)"}}};
    for (int kind = 0; kind < 3 && frequencies->count > 1; kind++) {
        double *x =
            koshi_add_series(&chart, (size_t)frequencies->count,
                             frequencies->count < 30 ? KOSHI_LINE_WITH_MARKERS : KOSHI_LINE, kind, "%s", names[kind]);
        for (int f = 0; x && f < frequencies->count; f++) {
            x[f] = frequencies->values[f] / unit.size;
            x[frequencies->count + f] =
                answers->cross_sections[f][kind] > 0 ? koshi_decibels(answers->cross_sections[f][kind]) : NAN;
        }
    }
    koshi_finish_chart(&chart, "cross_sections", NULL);
}

koshi_status koshi_draw_far_fields(const koshi_answers *answers, koshi_report *report) {
    enum { MOST_PATTERNS = 24 };
    if (answers->cross_sections)
        draw_cross_sections(answers, report);
    for (const koshi_far_pattern *pattern = answers->patterns;
         report->with_plots && pattern < answers->patterns + koshi_min(answers->pattern_count, MOST_PATTERNS);
         pattern++) {
        const koshi_label name = koshi_output_name(answers, "far_field", pattern->number, pattern->run);
        const koshi_pattern_form form = pattern->output->form;
        if (form == KOSHI_PATTERN_SPHERE)
            KOSHI_TRY(draw_principal_cuts(answers, pattern, name.text, report));
        if (form == KOSHI_PATTERN_DIRECTION || (form == KOSHI_PATTERN_SPHERE && pattern->output->frequencies.count > 2))
            draw_against_frequency(answers, pattern, name.text, report);
        else if (form != KOSHI_PATTERN_SPHERE)
            draw_cut(answers, pattern, name.text, report);
    }
    if (report->with_plots && answers->pattern_count > MOST_PATTERNS)
        koshi_report_paragraph(report, "Only the first %d of %d patterns are drawn.", MOST_PATTERNS,
                               answers->pattern_count);
    return KOSHI_OK;
}
