#include "postproc/fdtd/draw_interior.h"

#include "postproc/fdtd/budget.h"
#include "postproc/fdtd/chart.h"
#include "postproc/fdtd/currents.h"
#include "postproc/fdtd/draw_maps.h"
#include "postproc/fdtd/interior.h"
#include "postproc/fdtd/raster.h"
#include "postproc/fdtd/sar.h"
#include "postproc/fdtd/tables.h"

#include <string.h>

enum { MOST_RESULTS = 12, MOST_FREQUENCIES = 4, MOST_COLUMNS = 6 };

static void chart_budget(const koshi_answers *answers, const koshi_budget *budget, koshi_report *report) {
    const koshi_values *frequencies = &budget->output->frequencies;
    const koshi_axis_unit unit = koshi_unit_for("frequency", "Hz", answers->model->highest_frequency);
    const double *range = budget->output->range;
    koshi_chart chart = {
        report, {"Where the power goes", {unit.label}, {"share (%)", range[0], range[1], budget->output->divisions}}};
    for (int n = 0; n < budget->count; n++) {
        double *x = koshi_add_series(&chart, (size_t)frequencies->count, KOSHI_LINE, n, "%s", budget->names[n]);
        for (int f = 0; x && f < frequencies->count; f++) {
            x[f] = frequencies->values[f] / unit.size;
            x[frequencies->count + f] = 100 * koshi_budget_share(budget, f, n);
        }
    }
    const koshi_label caption = koshi_drive_caption(answers, budget->run);
    koshi_finish_chart(&chart, koshi_output_name(answers, "losses", budget->number, budget->run).text,
                       caption.text[0] ? caption.text : NULL);
}

static koshi_status tabulate_budget(const koshi_answers *answers, const koshi_budget *budget, koshi_report *report) {
    const koshi_values *frequencies = &budget->output->frequencies;
    koshi_report_paragraph(report, "Shares of the power that the model takes %s. Each is measured by itself. %s",
                           answers->recording->ports.count ? "from its driven ports" : "out of the wave",
                           koshi_drive_caption(answers, budget->run).text);
    for (int n = -1; n <= budget->count; n++) {
        koshi_text row = {.arena = answers->arena};
        koshi_append(&row, "%s", n < 0 ? "where" : n < budget->count ? budget->names[n] : "sum");
        for (int f = 0; f < frequencies->count; f++) {
            if (!koshi_is_shown(f, frequencies->count, MOST_COLUMNS))
                continue;
            if (n < 0)
                koshi_append(&row, "\t%s", koshi_with_prefix(frequencies->values[f], "Hz").text);
            else
                koshi_append(&row, "\t%.2f %%",
                             100 *
                                 (n < budget->count ? koshi_budget_share(budget, f, n) : koshi_budget_sum(budget, f)));
        }
        KOSHI_TRY(koshi_text_status(&row));
        koshi_report_row(report, "%s", row.data);
    }
    return KOSHI_OK;
}

static void headline_budget(const koshi_budget *budget, koshi_text *headline) {
    const int f = budget->output->frequencies.count / 2;
    koshi_append(headline, "  power at %s:", koshi_with_prefix(budget->output->frequencies.values[f], "Hz").text);
    for (int n = 0; n < budget->count; n++)
        if (n == budget->count - 1 || koshi_budget_share(budget, f, n) >= 0.001)
            koshi_append(headline, " %s %.1f %%%s", budget->names[n], 100 * koshi_budget_share(budget, f, n),
                         n < budget->count - 1 ? "," : "\n");
}

static void tabulate_sar(const koshi_answers *answers, const koshi_sar *sar, koshi_report *report,
                         koshi_text *headline) {
    const koshi_output *output = sar->output;
    const char *drive = answers->recording->ports.count ? "1 W accepted" : "a wave of 1 V/m";
    koshi_report_paragraph(report, "Peaks for %s, in %.4g g of tissue. %s", drive, 1e3 * sar->mass,
                           koshi_drive_caption(answers, sar->run).text);
    koshi_report_row(report, "frequency\tover\tSAR (W/kg)\tat");
    for (int f = 0; f < output->frequencies.count; f++)
        for (int layer = 0; layer <= output->masses.count && koshi_is_shown(f, output->frequencies.count, 20);
             layer++) {
            const koshi_sar_peak *peak = &sar->peaks[koshi_sar_layer(sar, f, layer)];
            const koshi_label frequency = koshi_with_prefix(output->frequencies.values[f], "Hz");
            const koshi_label over =
                layer ? koshi_with_prefix(1e3 * output->masses.values[layer - 1], "g") : (koshi_label){"one cell"};
            koshi_label at[3];
            for (int a = 0; a < 3; a++)
                at[a] = koshi_with_prefix(koshi_position_of(&answers->recording->mesh.axes[a], true, peak->at[a]), "m");
            if (isnan(peak->value))
                continue;
            koshi_report_row(report, "%s\t%s\t%.4g\t%s, %s, %s", frequency.text, over.text, peak->value, at[0].text,
                             at[1].text, at[2].text);
            if (layer && sar == answers->sars.items && koshi_is_shown(f, output->frequencies.count, 3))
                koshi_append(headline, "  SAR over %s at %s: %.4g W/kg for %s\n", over.text, frequency.text,
                             peak->value, drive);
        }
}

/* Each cell's own SAR, in the layer of cells that holds the highest. */
static koshi_status draw_sar_plane(const koshi_answers *answers, const koshi_sar *sar, int f, int normal,
                                   koshi_report *report) {
    const koshi_tissue *tissue = &answers->recording->interior.tissue;
    const koshi_output *output = sar->output;
    const koshi_sar_peak *peak = &sar->peaks[koshi_sar_layer(sar, f, 0)];
    const float *values = sar->values + koshi_sar_layer(sar, f, 0) * koshi_tissue_cells(tissue);
    koshi_raster r = {answers->recording, answers->arena, normal};
    int at[3] = {tissue->low[0], tissue->low[1], tissue->low[2]};
    at[normal] = peak->at[normal];
    KOSHI_TRY(koshi_make_raster(at, tissue->high, &r));
    KOSHI_TRY(koshi_outline_model(&r));
    koshi_shading shading = {.palette = KOSHI_HEAT, .quantity = output->decibels ? "SAR (dB re 1 W/kg)" : "SAR (W/kg)"};
    koshi_scale_ends(output, output->decibels ? koshi_decibels(peak->value) : peak->value, 30, shading.range);
    KOSHI_NEW(answers->arena, shading.pixels, (size_t)r.pixels[0] * (size_t)r.pixels[1]);
    for (int row = 0; row < r.pixels[1]; row++)
        for (int column = 0; column < r.pixels[0]; column++) {
            at[r.axes[0]] = r.cell[0][column];
            at[r.axes[1]] = r.cell[1][row];
            const double value = values[koshi_tissue_index(tissue, at)],
                         share = ((output->decibels ? koshi_decibels(value) : value) - shading.range[0]) /
                                 (shading.range[1] - shading.range[0]);
            shading.pixels[koshi_pixel_index(&r, column, row)] =
                isnan(value) ? KOSHI_GRID_INK : (uint8_t)fmax(0, fmin(KOSHI_LEVELS - 1, share * KOSHI_LEVELS));
        }
    char name[96], title[200];
    snprintf(name, sizeof name, output->frequencies.count > 1 ? "%s_%s_f%d" : "%s_%s",
             koshi_output_name(answers, "sar", sar->number, sar->run).text, koshi_axis_names[normal], f + 1);
    snprintf(title, sizeof title, "SAR in each cell at %s = %s, %s", koshi_axis_names[normal],
             koshi_with_prefix(koshi_position_of(&answers->recording->mesh.axes[normal], true, at[normal]), "m").text,
             koshi_with_prefix(output->frequencies.values[f], "Hz").text);
    return koshi_draw_shading(&r, &shading, name, title, koshi_drive_caption(answers, sar->run).text, report);
}

static double length_of(const koshi_mesh *mesh, const koshi_facet *box, int axis) {
    return mesh->axes[axis].nodes[box->high[axis]] - mesh->axes[axis].nodes[box->low[axis]];
}

/* The area, or the length of wire, that is seen along an axis. */
static double seen_along(const koshi_mesh *mesh, const koshi_facet *facet, int normal) {
    double size = 1;
    for (int a = 0; a < 3; a++)
        if (facet->low[a] != facet->high[a])
            size *= a == normal ? 0 : length_of(mesh, facet, a);
    return size;
}

static koshi_facet bound_facets(const koshi_current_picture *picture) {
    koshi_facet bounds = picture->facets.items[0];
    for (int n = 0; n < picture->facets.count; n++)
        for (int a = 0; a < 3; a++) {
            bounds.low[a] = koshi_min(bounds.low[a], picture->facets.items[n].low[a]);
            bounds.high[a] = koshi_max(bounds.high[a], picture->facets.items[n].high[a]);
        }
    return bounds;
}

static koshi_facet with_margin(const koshi_mesh *mesh, koshi_facet frame) {
    double margin = 0;
    for (int a = 0; a < 3; a++)
        margin = fmax(margin, 0.08 * length_of(mesh, &frame, a));
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &mesh->axes[a];
        frame.low[a] = koshi_clamp(frame.low[a] - 1, 0, koshi_nearest(axis, false, axis->nodes[frame.low[a]] - margin));
        frame.high[a] = koshi_clamp(frame.high[a] + 1, koshi_nearest(axis, false, axis->nodes[frame.high[a]] + margin),
                                    axis->cells);
    }
    return frame;
}

/* The layers are painted from the far one on. With x to the right and z up, the eye is at -y. */
static koshi_status draw_projection(koshi_raster *r, const koshi_current_picture *picture, const char *name,
                                    const char *title, const char *caption, koshi_report *report) {
    const koshi_facet frame = with_margin(&r->recording->mesh, bound_facets(picture));
    koshi_shading shading = {KOSHI_HEAT, {picture->range[0], picture->range[1]}, picture->quantity};
    KOSHI_TRY(koshi_make_raster(frame.low, frame.high, r));
    KOSHI_NEW(r->arena, shading.pixels, (size_t)r->pixels[0] * (size_t)r->pixels[1]);
    memset(shading.pixels, KOSHI_GRID_INK, (size_t)r->pixels[0] * (size_t)r->pixels[1]);
    const int first = frame.low[r->normal], last = frame.high[r->normal], step = r->normal == 1 ? -1 : 1;
    for (int layer = step > 0 ? first : last; layer >= first && layer <= last; layer += step)
        for (const koshi_facet *facet = picture->facets.items; facet < picture->facets.items + picture->facets.count;
             facet++)
            if (facet->low[r->normal] == layer && facet->high[r->normal] == layer)
                koshi_stamp(r, facet->low, facet->high, koshi_flat_axes(facet) == 2 ? 3 : 0, shading.pixels,
                            (uint8_t)facet->material);
    koshi_stamp_ports(r);
    return koshi_draw_shading(r, &shading, name, title, caption, report);
}

/* Along each axis that shows much of the metal; of two that show the same wires, only the first. */
static koshi_status draw_currents(const koshi_answers *answers, const koshi_current_map *map, int f, bool of_wires,
                                  koshi_report *report) {
    const koshi_values *frequencies = &map->output->frequencies;
    koshi_current_picture picture;
    KOSHI_TRY(koshi_picture_currents(answers, map, f, of_wires, KOSHI_LEVELS, &picture));
    if (picture.facets.count == 0)
        return KOSHI_OK;
    const koshi_mesh *mesh = &answers->recording->mesh;
    const koshi_facet bounds = bound_facets(&picture);
    double seen[3] = {0}, most = 0;
    for (int a = 0; a < 3; a++) {
        for (int n = 0; n < picture.facets.count; n++)
            seen[a] += seen_along(mesh, &picture.facets.items[n], a);
        if (!of_wires) /* faces hide each other */
            seen[a] = fmin(seen[a], length_of(mesh, &bounds, (a + 1) % 3) * length_of(mesh, &bounds, (a + 2) % 3));
        most = fmax(most, seen[a]);
    }
    for (int normal = 2; normal >= 0; normal--) {
        if (seen[normal] < (of_wires ? 0.99 : 0.2) * most)
            continue;
        most = of_wires ? 2 * most : most;
        char name[120], title[200];
        snprintf(name, sizeof name, frequencies->count > 1 ? "%s%s_%s_f%d" : "%s%s_%s",
                 koshi_output_name(answers, "surface_current", map->number, map->run).text, of_wires ? "_wires" : "",
                 koshi_axis_names[normal], f + 1);
        snprintf(title, sizeof title, "%s at %s, seen from %c%s", picture.title,
                 koshi_with_prefix(frequencies->values[f], "Hz").text, normal == 1 ? '-' : '+',
                 koshi_axis_names[normal]);
        KOSHI_TRY(draw_projection(&(koshi_raster){answers->recording, answers->arena, normal}, &picture, name, title,
                                  koshi_drive_caption(answers, map->run).text, report));
    }
    koshi_free(answers->arena, picture.facets.items);
    return KOSHI_OK;
}

static koshi_status draw_sars(const koshi_answers *answers, koshi_report *report, koshi_text *headline) {
    koshi_report_section(report, "SAR");
    for (int n = 0; n < koshi_min(answers->sars.count, MOST_RESULTS); n++) {
        const koshi_sar *sar = &answers->sars.items[n];
        const int count = sar->output->frequencies.count;
        tabulate_sar(answers, sar, report, headline);
        for (int f = 0; f < count && report->with_plots; f++)
            for (int normal = 2; normal >= 0 && koshi_is_shown(f, count, MOST_FREQUENCIES); normal--)
                if (sar->peaks[koshi_sar_layer(sar, f, 0)].value > 0)
                    KOSHI_TRY(draw_sar_plane(answers, sar, f, normal, report));
    }
    return KOSHI_OK;
}

koshi_status koshi_draw_interior(const koshi_answers *answers, koshi_report *report, koshi_text *headline) {
    if (answers->budgets.count) {
        koshi_report_section(report, "Where the power goes");
        headline_budget(answers->budgets.items, headline);
    }
    for (int n = 0; n < koshi_min(answers->budgets.count, MOST_RESULTS); n++) {
        KOSHI_TRY(tabulate_budget(answers, &answers->budgets.items[n], report));
        if (answers->budgets.items[n].output->frequencies.count >= 3)
            chart_budget(answers, &answers->budgets.items[n], report);
    }
    if (answers->sars.count)
        KOSHI_TRY(draw_sars(answers, report, headline));
    if (answers->currents.count && report->with_plots)
        koshi_report_section(report, "Currents on metal");
    for (int n = 0; n < koshi_min(answers->currents.count, MOST_RESULTS) && report->with_plots; n++) {
        const koshi_current_map *map = &answers->currents.items[n];
        const int count = map->output->views & KOSHI_VIEW_FLAT ? map->output->frequencies.count : 0;
        for (int picture = 0; picture < 2 * count; picture++)
            if (koshi_is_shown(picture / 2, count, MOST_FREQUENCIES))
                KOSHI_TRY(draw_currents(answers, map, picture / 2, picture % 2, report));
    }
    return KOSHI_OK;
}
