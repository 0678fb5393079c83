#include "postproc/fdtd/draw_maps.h"

#include "postproc/fdtd/chart.h"
#include "postproc/fdtd/near_field.h"
#include "postproc/fdtd/raster.h"
#include "postproc/fdtd/tables.h"

#include <string.h>

koshi_status koshi_outline_model(const koshi_raster *r) {
    const koshi_outline *outline = r->recording->outline;
    uint8_t *shadow;
    KOSHI_NEW(r->arena, shadow, (size_t)r->pixels[0] * (size_t)r->pixels[1]);
    for (int pass = 0; pass < 2; pass++) /* metal in the plane goes over the shadow of the rest */
        for (const koshi_facet *facet = outline->facets; facet && facet < outline->facets + outline->count; facet++) {
            const bool face_on = koshi_flat_axes(facet) == 1 && facet->low[r->normal] == facet->high[r->normal];
            if (face_on && facet->material == KOSHI_CONDUCTOR && koshi_touches_plane(r, facet) == pass)
                koshi_stamp(r, facet->low, facet->high, 0, shadow, (uint8_t)(1 + pass));
            else if (!face_on && (koshi_touches_plane(r, facet) || koshi_flat_axes(facet) == 2))
                koshi_stamp(r, facet->low, facet->high, koshi_flat_axes(facet) == 2, r->overlay, KOSHI_OUTLINE_INK);
        }
    for (int row = 1; row < r->pixels[1]; row++)
        for (int column = 1; column < r->pixels[0]; column++) {
            const size_t here = koshi_pixel_index(r, column, row), below = koshi_pixel_index(r, column, row - 1);
            const size_t others[2] = {here - 1, below};
            for (int n = 0; n < 2; n++) /* on the side away from the metal, so that a thin trace keeps its field */
                if (shadow[here] != shadow[others[n]])
                    r->overlay[shadow[here] < shadow[others[n]] ? here : others[n]] = KOSHI_OUTLINE_INK;
        }
    koshi_free(r->arena, shadow);
    koshi_stamp_ports(r);
    return KOSHI_OK;
}

static double field_size(const koshi_field_map *map, int frequency, size_t node) {
    const int axis = koshi_output_axis(map->output);
    return axis >= 0 ? cabs(koshi_field_at(map, frequency, axis, node)) : koshi_field_magnitude(map, frequency, node);
}

double koshi_shown_field(const koshi_field_map *map, int frequency, size_t node) {
    const double size = field_size(map, frequency, node);
    return map->output->decibels ? koshi_decibels(size * size) : size;
}

void koshi_shown_range(const koshi_field_map *map, int frequency, double range[2]) {
    double peak = map->output->decibels ? -200 : 1e-30;
    for (size_t node = 0; node < map->count; node++)
        peak = fmax(peak, koshi_shown_field(map, frequency, node));
    koshi_scale_ends(map->output, peak, 50, range);
}

koshi_label koshi_field_label(const koshi_output *output) {
    static const char *const names[] = {"E", "Ex", "Ey", "Ez", "H", "Hx", "Hy", "Hz"};
    koshi_label label;
    snprintf(label.text, sizeof label.text, "%s|%s| (%s%s)", output->scattered ? "scattered " : "",
             names[output->field], output->decibels ? "dB re 1 " : "",
             koshi_output_field(output) == KOSHI_E ? "V/m" : "A/m");
    return label;
}

/* `values` are shares of the scale, one for each of the map's nodes. */
static void shade(const koshi_raster *r, const koshi_field_map *map, const float *values, uint8_t *pixels) {
    const size_t stride = (size_t)map->high[r->axes[1]] - (size_t)map->low[r->axes[1]] + 1;
    for (int row = 0; row < r->pixels[1]; row++)
        for (int column = 0; column < r->pixels[0]; column++) {
            const float *corner = values + (size_t)(r->cell[0][column] - map->low[r->axes[0]]) * stride +
                                  (r->cell[1][row] - map->low[r->axes[1]]);
            const double u = map->output->smooth ? r->share[0][column] : r->share[0][column] > 0.5,
                         v = map->output->smooth ? r->share[1][row] : r->share[1][row] > 0.5;
            const double value = (1 - u) * (corner[0] + v * (corner[1] - corner[0])) +
                                 u * (corner[stride] + v * (corner[stride + 1] - corner[stride]));
            pixels[koshi_pixel_index(r, column, row)] =
                (uint8_t)(value > 0 ? value < 1 ? value * KOSHI_LEVELS : KOSHI_LEVELS - 1 : 0);
        }
}

static void set_palette(koshi_picture *picture, koshi_palette palette) {
    for (int level = 0; level < KOSHI_LEVELS; level++)
        koshi_scale_colour(palette, level / (KOSHI_LEVELS - 1.0), picture->palette[level]);
    memcpy(picture->palette[KOSHI_OUTLINE_INK],
           palette == KOSHI_SIGNED ? (uint8_t[]){30, 30, 30} : (uint8_t[]){110, 235, 225}, 3);
    memcpy(picture->palette[KOSHI_GRID_INK], (uint8_t[]){200, 212, 224}, 3);
}

koshi_status koshi_draw_shading(const koshi_raster *r, const koshi_shading *shading, const char *name,
                                const char *title, const char *caption, koshi_report *report) {
    koshi_picture picture = {.frames = 1, .pixels = shading->pixels};
    set_palette(&picture, shading->palette);
    KOSHI_TRY(koshi_save_raster(r, name, "map", &picture, report->folder));
    koshi_text legend = {.arena = report->folder->arena};
    koshi_append(&legend,
                 "set cbrange [%.6g:%.6g]\nset format cb '%%g'\nset cblabel '%s' offset 1.5,0\nset palette defined (",
                 shading->range[0], shading->range[1], shading->quantity);
    for (int stop = 0; stop <= 12; stop++) {
        uint8_t colour[3];
        koshi_scale_colour(shading->palette, stop / 12.0, colour);
        koshi_append(&legend, "%d '#%02x%02x%02x'%s", stop, colour[0], colour[1], colour[2], stop < 12 ? ", " : ")");
    }
    KOSHI_TRY(koshi_text_status(&legend));
    return koshi_frame_map(r, name, title, legend.data, caption[0] ? caption : NULL, report);
}

static koshi_status draw_plane(const koshi_raster *r, const koshi_field_map *map, int frequency, const char *name,
                               float *values, const char *caption, koshi_report *report) {
    const koshi_label quantity = koshi_field_label(map->output);
    koshi_shading shading = {map->output->grey ? KOSHI_GREY : KOSHI_HEAT, .quantity = quantity.text};
    const double *range = shading.range;
    koshi_shown_range(map, frequency, shading.range);
    for (size_t node = 0; node < map->count; node++)
        values[node] = (float)fmax(0, (koshi_shown_field(map, frequency, node) - range[0]) / (range[1] - range[0]));
    KOSHI_NEW(report->folder->arena, shading.pixels, (size_t)r->pixels[0] * (size_t)r->pixels[1]);
    shade(r, map, values, shading.pixels);
    char title[160];
    snprintf(title, sizeof title, "Near field at %s, %s",
             koshi_node_label(&r->recording->mesh, r->normal, r->node).text,
             koshi_with_prefix(map->output->frequencies.values[frequency], "Hz").text);
    return koshi_draw_shading(r, &shading, name, title, caption, report);
}

/* One component shows with its sign; the whole vector by its length at each instant. */
static koshi_status animate_plane(const koshi_raster *r, const koshi_field_map *map, const char *name, float *values,
                                  koshi_report *report) {
    const int axis = koshi_output_axis(map->output), frames = map->output->frames;
    const bool has_sign = axis >= 0;
    const size_t area = (size_t)r->pixels[0] * (size_t)r->pixels[1];
    double peak = 1e-30;
    for (size_t node = 0; node < map->count; node++)
        peak = fmax(peak, field_size(map, 0, node));
    uint8_t *pixels;
    KOSHI_NEW(report->folder->arena, pixels, area * (size_t)frames);
    for (int frame = 0; frame < frames; frame++) {
        const double complex turn = cexp(2 * I * KOSHI_PI * frame / frames) / peak;
        for (size_t node = 0; node < map->count; node++) {
            double now[3];
            for (int a = 0; a < 3; a++)
                now[a] = creal(turn * koshi_field_at(map, 0, a, node));
            const double value = has_sign ? now[axis] : koshi_norm(now), eased = asinh(8 * value) / asinh(8);
            values[node] = (float)(has_sign ? 0.5 + eased / 2 : eased);
        }
        shade(r, map, values, pixels + area * (size_t)frame);
    }
    koshi_picture picture = {.frames = frames, .frame_ms = koshi_max(20, 1600 / frames), .pixels = pixels};
    set_palette(&picture, has_sign ? KOSHI_SIGNED : map->output->grey ? KOSHI_GREY : KOSHI_HEAT);
    KOSHI_TRY(koshi_save_raster(r, name, "animation", &picture, report->folder));
    char file[96], caption[200];
    snprintf(file, sizeof file, "%s_animation", name);
    snprintf(caption, sizeof caption, "The same plane over one period at %s, on a scale that lifts weak fields%s.",
             koshi_with_prefix(map->output->frequencies.values[0], "Hz").text, has_sign ? "; red is positive" : "");
    koshi_report_picture(report, file, caption);
    return KOSHI_OK;
}

static void draw_line(const koshi_mesh *mesh, const koshi_field_map *map, int axis, const char *name,
                      koshi_report *report) {
    const koshi_output *output = map->output;
    const double *nodes = mesh->axes[axis].nodes + map->low[axis];
    const koshi_axis_unit unit =
        koshi_unit_for(koshi_axis_names[axis], "m", fmax(fabs(nodes[0]), fabs(nodes[map->count - 1])));
    const koshi_label quantity = koshi_field_label(output);
    const int v = koshi_other_axis(axis, 0), w = koshi_other_axis(axis, 1);
    char title[200];
    snprintf(title, sizeof title, "Near field at %s, %s", koshi_node_label(mesh, v, map->low[v]).text,
             koshi_node_label(mesh, w, map->low[w]).text);
    koshi_chart chart = {report,
                         {title,
                          {unit.label, nodes[0] / unit.size, nodes[map->count - 1] / unit.size},
                          {quantity.text, output->range[0], output->range[1], output->divisions}}};
    for (int f = 0; f < output->frequencies.count; f++) {
        double *x = koshi_is_shown(f, output->frequencies.count, 8)
                        ? koshi_add_series(&chart, map->count, KOSHI_LINE, chart.plot.series_count, "%s",
                                           koshi_with_prefix(output->frequencies.values[f], "Hz").text)
                        : NULL;
        for (size_t node = 0; x && node < map->count; node++) {
            x[node] = nodes[node] / unit.size;
            x[map->count + node] = koshi_shown_field(map, f, node) > -200 ? koshi_shown_field(map, f, node) : NAN;
        }
    }
    koshi_finish_chart(&chart, name, NULL);
}

/* At each of a few frequencies, over the nodes of a box. */
static koshi_status draw_planes(const koshi_answers *answers, const koshi_field_map *map, const koshi_facet *box,
                                const char *stem, koshi_raster *r, float *values, koshi_report *report) {
    enum { MOST_MAPS = 12 };
    KOSHI_TRY(koshi_make_raster(box->low, box->high, r));
    if (map->output->overlay)
        KOSHI_TRY(koshi_outline_model(r));
    for (int f = 0; f < map->output->frequencies.count; f++) {
        char name[96];
        snprintf(name, sizeof name, map->output->frequencies.count > 1 ? "%s_f%d" : "%s", stem, f + 1);
        if (koshi_is_shown(f, map->output->frequencies.count, MOST_MAPS))
            KOSHI_TRY(draw_plane(r, map, f, name, values, koshi_drive_caption(answers, map->run).text, report));
    }
    return KOSHI_OK;
}

koshi_status koshi_draw_map(const koshi_answers *answers, const koshi_field_map *map, koshi_report *report) {
    const koshi_label stem = koshi_output_name(answers, "near_field", map->number, map->run);
    koshi_raster r = {answers->recording, answers->arena};
    int extended = 0, along = 0;
    for (int a = 0; a < 3; a++) {
        extended += map->low[a] < map->high[a];
        *(map->low[a] < map->high[a] ? &along : &r.normal) = a;
    }
    if (extended == 1)
        draw_line(&answers->recording->mesh, map, along, stem.text, report);
    if (extended == 3)
        koshi_report_paragraph(report, "Output %d is a volume; open %s.vtr in ParaView.", map->number, stem.text);
    if (extended != 2 || !(map->output->views & KOSHI_VIEW_FLAT))
        return KOSHI_OK;
    float *values;
    KOSHI_NEW(answers->arena, values, map->count);
    const koshi_facet whole = {0, {map->low[0], map->low[1], map->low[2]}, {map->high[0], map->high[1], map->high[2]}};
    koshi_facet detail = whole;
    if (koshi_close_in_on_shapes(answers->recording, r.normal, detail.low, detail.high)) {
        char name[80];
        snprintf(name, sizeof name, "%s_detail", stem.text);
        KOSHI_TRY(draw_planes(answers, map, &detail, name, &r, values, report));
    }
    KOSHI_TRY(draw_planes(answers, map, &whole, stem.text, &r, values, report));
    return map->output->frames > 1 ? animate_plane(&r, map, stem.text, values, report) : KOSHI_OK;
}
