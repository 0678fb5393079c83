#include "postproc/fdtd/draw_modes.h"

#include "postproc/fdtd/draw_circuits.h"
#include "postproc/fdtd/draw_maps.h"
#include "postproc/fdtd/feed_lines.h"
#include "postproc/fdtd/port_waves.h"

#include <stdio.h>

enum { MOST_PICTURES = 16 };

typedef struct {
    const koshi_port_modes *modes;
    const float *field;
    koshi_raster raster;
} picture;

static const float *field_at(const picture *p, int column, int row) {
    const int *low = p->modes->low;
    return p->field + 2 * ((size_t)(p->raster.cell[0][column] - low[0]) * (size_t)(p->modes->high[1] - low[1]) +
                           (size_t)(p->raster.cell[1][row] - low[1]));
}

static void draw_stroke(const koshi_raster *r, const double from[2], double angle, double length) {
    for (int step = 0; step <= 2 * length; step++) {
        const int column = (int)lround(from[0] + cos(angle) * step / 2),
                  row = (int)lround(from[1] + sin(angle) * step / 2);
        if (column >= 0 && column < r->pixels[0] && row >= 0 && row < r->pixels[1])
            r->overlay[koshi_pixel_index(r, column, row)] = KOSHI_OUTLINE_INK;
    }
}

/* They give the direction alone, wherever the field is over `least`. */
static void draw_arrows(const picture *p, double least) {
    enum { SPACING = 30, LENGTH = 18, BARB = 6 };
    const koshi_raster *r = &p->raster;
    for (int column = r->pixels[0] / 2 % SPACING; column < r->pixels[0]; column += SPACING)
        for (int row = r->pixels[1] / 2 % SPACING; row < r->pixels[1]; row += SPACING) {
            const float *e = field_at(p, column, row);
            if (!(hypotf(e[0], e[1]) > least) || isinf(hypotf(e[0], e[1])))
                continue;
            const double angle = atan2(e[1] * (double)r->pixels[1] / (r->to[1] - r->from[1]),
                                       e[0] * (double)r->pixels[0] / (r->to[0] - r->from[0]));
            const double tip[2] = {column + cos(angle) * LENGTH / 2, row + sin(angle) * LENGTH / 2};
            for (int stroke = -1; stroke <= 1; stroke++)
                draw_stroke(r, tip, angle + KOSHI_PI + 0.5 * stroke, stroke ? BARB : LENGTH);
        }
}

static koshi_status draw_mode(const koshi_answers *answers, const koshi_port_modes *modes, int mode,
                              koshi_report *report) {
    const double span = mode < modes->lines ? 40 : 20; /* dB */
    picture p = {modes,
                 modes->pictures + (size_t)mode * koshi_picture_floats(modes),
                 {answers->recording, answers->arena, modes->axis}};
    const koshi_raster *r = &p.raster;
    int low[3], high[3];
    low[modes->axis] = high[modes->axis] = modes->node;
    for (int d = 0; d < 2; d++) {
        low[koshi_other_axis(modes->axis, d)] = modes->low[d];
        high[koshi_other_axis(modes->axis, d)] = modes->high[d];
    }
    KOSHI_TRY(koshi_make_raster(low, high, &p.raster));
    koshi_shading shading = {KOSHI_HEAT, {-span, 0}, "|E| across the port (dB below its peak)"};
    KOSHI_NEW(answers->arena, shading.pixels, (size_t)r->pixels[0] * (size_t)r->pixels[1]);
    double peak = 0;
    for (size_t n = 0; n < koshi_picture_floats(modes); n += 2)
        peak = fmax(peak, hypotf(p.field[n], p.field[n + 1]));
    for (int row = 0; row < r->pixels[1]; row++)
        for (int column = 0; column < r->pixels[0]; column++) {
            const float *e = field_at(&p, column, row);
            const double share = 1 + 20 * log10(hypotf(e[0], e[1]) / peak) / span;
            shading.pixels[koshi_pixel_index(r, column, row)] =
                isnan(share) ? KOSHI_GRID_INK : (uint8_t)fmax(0, fmin(KOSHI_LEVELS - 1, share * KOSHI_LEVELS));
        }
    draw_arrows(&p, peak * pow(10, -span / 16));
    char name[40], title[120];
    const int row = koshi_nearest_row(modes, (answers->recording->band[0] + answers->recording->band[1]) / 2);
    snprintf(name, sizeof name, "mode_%d", modes->ports[mode] + 1);
    snprintf(title, sizeof title, "The mode of port %d at %s", modes->ports[mode] + 1,
             koshi_with_prefix(modes->frequencies.values[row], "Hz").text);
    return koshi_draw_shading(r, &shading, name, title, "", report);
}

koshi_status koshi_draw_modes(const koshi_answers *answers, koshi_report *report) {
    const koshi_recording *recording = answers->recording;
    const double centre = (recording->band[0] + recording->band[1]) / 2;
    if (!koshi_has_feeds(answers))
        return KOSHI_OK;
    koshi_report_section(report, "Lines and guides");
    koshi_report_paragraph(report,
                           "The figures of each port's own cross-section at %s. lines.csv has them across the band.",
                           koshi_with_prefix(centre, "Hz").text);
    koshi_report_row(report, "port\timpedance (\u03a9)\teffective permittivity\tattenuation (dB/m)\tcutoff");
    for (int port = 0, mode; port < recording->ports.count; port++) {
        if (recording->ports.items[port].type == KOSHI_PORT_LUMPED)
            continue;
        const koshi_port_modes *modes = koshi_modes_of_port(recording, port, &mode);
        const koshi_wave_constants line = koshi_feed_at(answers, port, centre);
        koshi_report_row(report, "%d\t%.2f\t%.4g\t%.3g\t%s", port + 1, creal(line.impedance),
                         koshi_effective_permittivity(line, centre), 20 / log(10) * creal(line.gamma),
                         modes && mode >= modes->lines ? koshi_with_prefix(koshi_cutoff_of(modes, mode), "Hz").text
                                                       : "\u2013");
    }
    koshi_draw_lines(answers, report);
    for (int port = 0, drawn = 0, mode; port < recording->ports.count && report->with_plots; port++) {
        const koshi_port_modes *modes = koshi_modes_of_port(recording, port, &mode);
        if (modes && drawn++ < MOST_PICTURES)
            KOSHI_TRY(draw_mode(answers, modes, mode, report));
    }
    return KOSHI_OK;
}
