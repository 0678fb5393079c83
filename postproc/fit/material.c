
#include "postproc/fit/material.h"

#include <math.h>

enum { CURVE_POINTS = 1000, MOST_ROWS_DRAWN = 2000, MOST_MARKERS = 120 };

/* Units are written out, so that the entry means the same under any model's `units`. */
static void write_entry(const koshi_fit_results *results, koshi_text *out) {
    const koshi_pole_model *model = results->material;
    koshi_append(out, "materials:\n  %s:\n    epsilon: %.10g\n", results->problem->keys.material.name,
                 results->values[0]);
    if (model->conductive)
        koshi_append(out, "    conductivity: %.10g S/m\n", results->values[1]);
    for (koshi_fitted_pole_kind kind = 0; kind < KOSHI_POLE_KINDS; kind++)
        for (int pole = 0, written = 0; pole < model->pole_count; pole++) {
            const double *value = results->values + koshi_pole_offset(model, pole);
            if (model->poles[pole] != kind || *value == 0)
                continue;
            if (written++ == 0)
                koshi_append(out, "    %s:\n", koshi_fitted_pole_names[kind]);
            for (const koshi_pole_setting *setting = koshi_pole_settings[kind]; setting->key; setting++)
                koshi_append(out, "%s%s: %.10g%s%s", setting == koshi_pole_settings[kind] ? "      - {" : ", ",
                             setting->key, *value++, setting->unit[0] ? " " : "", setting->unit);
            koshi_append(out, "}\n");
        }
}

typedef struct {
    double frequency[MOST_ROWS_DRAWN], measured[2][MOST_ROWS_DRAWN], misfit[2][MOST_ROWS_DRAWN];
    double along[CURVE_POINTS], part[CURVE_POINTS], fitted[2][CURVE_POINTS], errors[CURVE_POINTS];
} drawing;

static koshi_status plot_permittivity(const koshi_fit_results *results, koshi_report *report) {
    const koshi_fit_plan *plan = &results->problem->plan;
    const int64_t rows = plan->first[1] / 2, drawn = rows < MOST_ROWS_DRAWN ? rows : MOST_ROWS_DRAWN;
    double band[2];
    koshi_permittivity_band(plan, band);
    const double unit = band[1] >= 3e12 ? 1e12 : band[1] >= 1e9 ? 1e9 : 1e6;
    const koshi_plot_axis axis = {unit == 1e12  ? "frequency (THz)"
                                  : unit == 1e9 ? "frequency (GHz)"
                                                : "frequency (MHz)",
                                  .logarithmic = band[1] > 30 * band[0]};
    drawing *d;
    KOSHI_NEW(results->arena, d, 1);
    for (int64_t r = 0; r < drawn; r++) {
        const int64_t point = 2 * (r * rows / drawn);
        const double *measured = plan->columns[KOSHI_MATERIAL_VALUE].values + point;
        double fitted[2];
        KOSHI_TRY(koshi_predict(results, 0, plan->columns, point, 2, fitted, d->errors));
        d->frequency[r] = plan->columns[KOSHI_MATERIAL_FREQUENCY].values[point] / unit;
        for (int part = 0; part < 2; part++) {
            d->measured[part][r] = measured[part];
            d->misfit[part][r] = 100 * (measured[part] - fitted[part]) / fmax(hypot(measured[0], measured[1]), 1);
        }
    }
    for (int part = 0; part < 2; part++) {
        for (int i = 0; i < CURVE_POINTS; i++) {
            d->along[i] = band[0] * pow(band[1] / band[0], i / (CURVE_POINTS - 1.0));
            d->part[i] = part;
        }
        KOSHI_TRY(koshi_predict(results, 0, (koshi_fit_column[]){{d->along}, {d->part}}, 0, CURVE_POINTS,
                                d->fitted[part], d->errors));
    }
    for (int i = 0; i < CURVE_POINTS; i++)
        d->along[i] /= unit;
    const koshi_series_style style = drawn <= MOST_MARKERS ? KOSHI_MARKERS : KOSHI_DOTS;
    const koshi_series both[] = {{"real part, measured", d->frequency, d->measured[0], NULL, (size_t)drawn, style, 5},
                                 {"loss, measured", d->frequency, d->measured[1], NULL, (size_t)drawn, style, 4},
                                 {"real part, fitted", d->along, d->fitted[0], NULL, CURVE_POINTS, KOSHI_LINE, 0},
                                 {"loss, fitted", d->along, d->fitted[1], NULL, CURVE_POINTS, KOSHI_LINE, 1}};
    koshi_report_plot(report, "permittivity",
                      &(koshi_plot){results->problem->keys.material.name, axis, {"relative permittivity"}, both, 4},
                      NULL);
    const koshi_series misfits[] = {{"real part", d->frequency, d->misfit[0], NULL, (size_t)drawn, style, 0},
                                    {"loss", d->frequency, d->misfit[1], NULL, (size_t)drawn, style, 1}};
    koshi_report_plot(report, "permittivity_residuals",
                      &(koshi_plot){"Residuals", axis, {"measured - fitted (% of magnitude)"}, misfits, 2}, NULL);
    return KOSHI_OK;
}

koshi_status koshi_report_material(const koshi_fit_results *results, koshi_report *report, koshi_text *headline) {
    double band[2];
    koshi_permittivity_band(&results->problem->plan, band);
    koshi_text entry = {.arena = results->arena};
    koshi_append(&entry, "# Fitted from %s", koshi_with_prefix(band[0], "Hz").text);
    koshi_append(&entry, " to %s, with an RMS error of %.2g %%.\n", koshi_with_prefix(band[1], "Hz").text,
                 100 * results->relative_error);
    write_entry(results, &entry);
    KOSHI_TRY(koshi_folder_write(report->folder, "materials.yaml", &entry));
    koshi_append(headline, "%s/materials.yaml:\n%s", report->folder->path, entry.data);
    koshi_report_section(report, "Material");
    koshi_report_markup(report, "<pre>");
    koshi_report_markup(report, entry.data); /* its one word from the user is a checked name */
    koshi_report_markup(report, "</pre>");
    return report->with_plots ? plot_permittivity(results, report) : KOSHI_OK;
}
