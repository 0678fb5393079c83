/* The order of the report, and its numbers. */
#include "postproc/fdtd/pictures.h"

#include "postproc/fdtd/best_match.h"
#include "postproc/fdtd/chart.h"
#include "postproc/fdtd/draw_antennas.h"
#include "postproc/fdtd/draw_circuits.h"
#include "postproc/fdtd/draw_interior.h"
#include "postproc/fdtd/draw_maps.h"
#include "postproc/fdtd/draw_modes.h"
#include "postproc/fdtd/draw_networks.h"
#include "postproc/fdtd/draw_patterns.h"
#include "postproc/fdtd/draw_sections.h"
#include "postproc/fdtd/orders.h"
#include "postproc/fdtd/patterns.h"
#include "postproc/fdtd/port_waves.h"
#include "postproc/fdtd/ports.h"
#include "postproc/fdtd/scene.h"
#include "postproc/fdtd/tables.h"
#include "postproc/fdtd/vtk.h"

#include <string.h>

enum { MOST_HEADLINES = 8, MOST_ROWS = 2000 };

static void describe_mesh(const koshi_recording *recording, koshi_report *report) {
    const koshi_mesh *mesh = koshi_solved_mesh(recording);
    const koshi_axis *axes = mesh->axes;
    koshi_report_fact(report, "Cells", "%d \u00d7 %d \u00d7 %d%s", axes[0].cells, axes[1].cells, axes[2].cells,
                      recording->solved_mesh ? ", and their mirror images" : "");
    koshi_report_fact(report, "Time step", "%s", koshi_with_prefix(mesh->dt, "s").text);
}

static koshi_status headline_ports(const koshi_answers *answers, koshi_report *report, koshi_text *headline) {
    const koshi_model *model = answers->model;
    for (int port = 0; port < answers->recording->ports.count && port < MOST_HEADLINES; port++) {
        if (answers->recording->ports.items[port].amplitude == 0) /* it shows only its own resistance, from behind */
            continue;
        koshi_match best;
        KOSHI_TRY(koshi_find_best_match(answers, port, &best));
        const double complex z = best.impedance;
        char label[96], text[160];
        snprintf(label, sizeof label, "%s%s", koshi_name_of("port", model->ports.items[port].name, port).text,
                 answers->frequencies.count > 1 ? ", best match" : "");
        const int used =
            snprintf(text, sizeof text, "%.1f dB at %s", best.decibels, koshi_with_prefix(best.frequency, "Hz").text);
        if (!koshi_is_guide_port(answers->recording, port))
            snprintf(text + used, sizeof text - (size_t)used, ", %.1f %c j%.1f ohm", creal(z), cimag(z) < 0 ? '-' : '+',
                     fabs(cimag(z)));
        koshi_append(headline, "  %s: %s\n", label, text);
        label[0] = 'P';
        koshi_report_fact(report, label, "%s", text);
    }
    return KOSHI_OK;
}

static void headline_far_fields(const koshi_answers *answers, koshi_report *report, koshi_text *headline) {
    const koshi_values *frequencies = koshi_cross_section_frequencies(answers->model);
    char label[96], text[160];
    for (int f = 0; answers->cross_sections && !answers->recording->floquet.count && f < frequencies->count; f++) {
        if (!koshi_is_shown(f, frequencies->count, 3))
            continue;
        snprintf(label, sizeof label, "Backscatter at %s", koshi_with_prefix(frequencies->values[f], "Hz").text);
        koshi_report_fact(report, label, "%.4g m\u00b2", answers->cross_sections[f][0]);
        koshi_append(headline, "  b%s: %.4g m^2, forward %.4g m^2\n", label + 1, answers->cross_sections[f][0],
                     answers->cross_sections[f][1]);
    }
    const koshi_far_pattern *widest = NULL;
    for (const koshi_far_pattern *pattern = answers->patterns;
         !answers->cross_sections && pattern < answers->patterns + answers->pattern_count; pattern++)
        widest =
            !widest || (pattern->output->form == KOSHI_PATTERN_SPHERE && widest->output->form != KOSHI_PATTERN_SPHERE)
                ? pattern
                : widest;
    for (int f = 0; widest && f < widest->output->frequencies.count; f++) {
        const koshi_direction *d = koshi_strongest(widest, f);
        if (!koshi_is_shown(f, widest->output->frequencies.count, 3) || isnan(koshi_total_power(d)))
            continue;
        char of_port[32];
        snprintf(of_port, sizeof of_port, ", port %d", koshi_excited_port(answers, 0));
        snprintf(label, sizeof label, "Gain at %s%s",
                 koshi_with_prefix(widest->output->frequencies.values[f], "Hz").text,
                 widest->run == KOSHI_WEIGHTED_RUN   ? ", weighted"
                 : answers->recording->run_count > 1 ? of_port
                                                     : "");
        snprintf(text, sizeof text, "%.2f dBi, efficiency %.0f %%", koshi_decibels(koshi_total_power(d)),
                 100 * widest->mean[f]);
        koshi_report_fact(report, label, "%s", text);
        koshi_append(headline, "  g%s: %s (towards theta %g, phi %g)\n", label + 1, text, d->theta, d->phi);
    }
}

static void note_rows_left_out(koshi_report *report, int rows, const char *file) {
    if (rows > MOST_ROWS)
        koshi_report_paragraph(report, "These are the first %d of the %d rows of %s.", MOST_ROWS, rows, file);
}

static void tabulate_ports(const koshi_answers *answers, koshi_report *report) {
    const int count = answers->frequencies.count;
    koshi_report_row(report, "port\tfrequency\tR (\u03a9)\tX (\u03a9)\treflection (dB)\tVSWR");
    int rows = 0;
    for (int n = 0; n < answers->recording->ports.count * count; n++) {
        if (koshi_is_idle(answers->recording, n / count) || rows++ >= MOST_ROWS)
            continue;
        const double complex z = koshi_impedance(answers, n / count, n % count),
                             reflection = koshi_reflection(z, answers->recording->ports.items[n / count].impedance);
        koshi_report_row(report, "%d\t%s\t%.2f\t%.2f\t%.2f\t%.3f", n / count + 1,
                         koshi_with_prefix(answers->frequencies.values[n % count], "Hz").text, creal(z), cimag(z),
                         koshi_decibels(koshi_power(reflection)), koshi_vswr(reflection));
    }
    note_rows_left_out(report, rows, "ports.csv");
}

static koshi_label spell_q(double q) {
    koshi_label label = isnan(q) ? (koshi_label){"unknown"} : (koshi_label){"unbounded"};
    if (isfinite(q))
        snprintf(label.text, sizeof label.text, "%.*f", q < 10 ? 2 : q < 100, q);
    return label;
}

/* With digits enough to place a peak within a tenth of its width. */
static koshi_label spell_frequency(const koshi_resonant_mode *mode) {
    const koshi_axis_unit unit = koshi_unit_for("", "Hz", mode->frequency);
    koshi_label label;
    snprintf(label.text, sizeof label.text, "%.*g %s", (int)fmax(4, fmin(8, 2.5 + log10(mode->q))),
             mode->frequency / unit.size, strchr(koshi_with_prefix(unit.size, "Hz").text, ' ') + 1);
    return label;
}

static void tabulate_resonances(const koshi_resonances *list, koshi_report *report, koshi_text *headline) {
    enum { MOST_PRINTED = 4 };
    koshi_report_section(report, "Resonances");
    koshi_report_paragraph(report, "The modes that ring in the band, with the ports terminated. The unloaded Q leaves "
                                   "out the power that the ports take.");
    koshi_report_row(report, "frequency\tQ\tunloaded Q");
    for (int n = 0; n < list->count; n++) {
        const koshi_resonant_mode *mode = &list->items[n];
        koshi_report_row(report, "%s\t%s\t%s", spell_frequency(mode).text, spell_q(mode->q).text,
                         spell_q(mode->q_unloaded).text);
        if (list->count <= MOST_PRINTED)
            koshi_append(headline, "  resonance at %s: Q %s%s%s\n", spell_frequency(mode).text, spell_q(mode->q).text,
                         isnan(mode->q_unloaded) ? "" : ", unloaded ",
                         isnan(mode->q_unloaded) ? "" : spell_q(mode->q_unloaded).text);
    }
    if (list->count > MOST_PRINTED)
        koshi_append(headline, "  %d resonances, in resonances.csv\n", list->count);
}

static void tabulate_far_fields(const koshi_answers *answers, koshi_report *report) {
    if (answers->cross_sections) {
        const koshi_values *frequencies = koshi_cross_section_frequencies(answers->model);
        koshi_report_row(report, "frequency\tbackward (m\u00b2)\tforward (m\u00b2)\ttotal scattering (m\u00b2)");
        for (int f = 0; f < frequencies->count && f < MOST_ROWS; f++)
            koshi_report_row(report, "%s\t%.4g\t%.4g\t%.4g", koshi_with_prefix(frequencies->values[f], "Hz").text,
                             answers->cross_sections[f][0], answers->cross_sections[f][1],
                             answers->cross_sections[f][2]);
        note_rows_left_out(report, frequencies->count, "cross_sections.csv");
        return;
    }
    koshi_report_row(
        report,
        "output\tfrequency\tpeak at \u03b8, \u03c6\tgain (dBi)\trealised gain (dBi)\tdirectivity (dBi)\tefficiency");
    int rows = 0;
    for (const koshi_far_pattern *pattern = answers->patterns; pattern < answers->patterns + answers->pattern_count;
         pattern++)
        for (int f = 0; f < pattern->output->frequencies.count; f++) {
            if (rows++ >= MOST_ROWS)
                continue;
            const koshi_direction *d = koshi_strongest(pattern, f);
            const double gain = koshi_total_power(d);
            koshi_report_row(report, "%s\t%s\t%g\u00b0, %g\u00b0\t%.2f\t%.2f\t%.2f\t%.1f %%",
                             koshi_output_name(answers, "far_field", pattern->number, pattern->run).text,
                             koshi_with_prefix(pattern->output->frequencies.values[f], "Hz").text, d->theta, d->phi,
                             koshi_decibels(gain), koshi_decibels(gain * pattern->match[f]),
                             koshi_decibels(gain / pattern->mean[f]), 100 * pattern->mean[f]);
        }
    note_rows_left_out(report, rows, "far_field_peaks.csv");
}

static koshi_status show_model(const koshi_model *model, const koshi_recording *recording, const koshi_answers *answers,
                               koshi_report *report) {
    KOSHI_TRY(koshi_write_vtk_geometry(&recording->mesh, recording->outline, report->folder));
    return koshi_add_viewer(model, recording, answers, report);
}

koshi_status koshi_draw_answers(const koshi_answers *answers, koshi_report *report, koshi_text *headline) {
    enum { MOST_MAPS = 24 };
    const koshi_model *model = answers->model;
    describe_mesh(answers->recording, report);
    KOSHI_TRY(headline_ports(answers, report, headline));
    headline_far_fields(answers, report, headline);
    if (report->with_plots)
        KOSHI_TRY(show_model(model, answers->recording, answers, report));
    if (answers->recording->ports.count || (answers->probe_waves && report->with_plots)) {
        koshi_report_section(report, answers->recording->ports.count ? "Ports" : "Probes");
        koshi_draw_circuits(answers, report);
    }
    if (answers->recording->ports.count)
        koshi_report_paragraph(report, "Passivity: at most %.1f %% of the power that goes in comes out again.",
                               100 * answers->power_gain);
    if (answers->scattering && answers->recording->run_count > 1 && !answers->recording->has_bloch_walls)
        koshi_report_paragraph(report, "Reciprocity: S differs from its transpose by at most %.2g.",
                               answers->asymmetry);
    if (answers->recording->ports.count)
        tabulate_ports(answers, report);
    KOSHI_TRY(koshi_draw_modes(answers, report));
    koshi_draw_networks(answers, report, headline);
    if (answers->resonances.count)
        tabulate_resonances(&answers->resonances, report, headline);
    if (answers->recording->floquet.count)
        koshi_draw_orders(answers, report, headline);
    if (answers->pattern_count || answers->cross_sections) {
        koshi_report_section(report, "Far field");
        tabulate_far_fields(answers, report);
        KOSHI_TRY(koshi_draw_far_fields(answers, report));
        if (!answers->cross_sections)
            koshi_draw_antenna_figures(answers, report);
    }
    KOSHI_TRY(koshi_draw_interior(answers, report, headline));
    if (!report->with_plots)
        return KOSHI_OK;
    if (answers->map_count)
        koshi_report_section(report, "Near field");
    for (int m = 0; m < answers->map_count && m < MOST_MAPS; m++)
        KOSHI_TRY(koshi_draw_map(answers, &answers->maps[m], report));
    if (answers->map_count > MOST_MAPS)
        koshi_report_paragraph(report, "Only the first %d of %d near fields are drawn.", MOST_MAPS, answers->map_count);
    koshi_report_section(report, "The run");
    koshi_draw_histories(answers, report);
    return KOSHI_OK;
}

koshi_status koshi_draw_model(const koshi_model *model, const koshi_recording *recording,
                              const koshi_plane_cut sections[3], koshi_report *report) {
    describe_mesh(recording, report);
    koshi_report_fact(report, "Memory", "%s", koshi_with_prefix(recording->memory_bytes, "B").text);
    KOSHI_TRY(show_model(model, recording, NULL, report));
    const koshi_answers lines = {model, recording, model->scope.arena, 1, koshi_port_frequencies(model)};
    if (recording->modes.count)
        KOSHI_TRY(koshi_write_lines(&lines, report->folder));
    KOSHI_TRY(koshi_draw_modes(&lines, report));
    koshi_report_section(report, "Sections");
    return koshi_draw_sections(model, recording, sections, report);
}
