/* Near fields on lines and planes, and sections through the model. libpng paints a map; gnuplot adds its axes.
 * Declared in pictures.h. */
#include "postproc/fdtd/pictures.h"

#include "postproc/files/png.h"

#include <string.h>

enum { LEVELS = 250, LINE = LEVELS, GRID_LINE, PORT }; /* entries of the palette */

/* A node plane as pixels. Index 0 runs across the picture and index 1 up it. */
typedef struct {
    const koshi_problem *problem;
    const koshi_outline *outline;
    int normal, node, axes[2], pixels[2];
    double from[2], to[2];
    int *cell[2];     /* under each column and row of pixels */
    double *share[2]; /* of the way across that cell */
    uint8_t *overlay; /* [row][column]: a palette entry, or 0 */
} raster;

static size_t pixel_index(const raster *r, int column, int row) {
    return (size_t)(r->pixels[1] - 1 - row) * (size_t)r->pixels[0] + (size_t)column;
}

static koshi_status make_raster(const int low[3], const int high[3], raster *r) {
    enum { LONGEST = 720, SHORTEST = 200 };
    koshi_arena *arena = r->problem->model.scope.arena;
    r->node = low[r->normal];
    for (int d = 0; d < 2; d++) {
        r->axes[d] = koshi_other_axis(r->normal, d);
        r->from[d] = r->problem->mesh.axes[r->axes[d]].nodes[low[r->axes[d]]];
        r->to[d] = r->problem->mesh.axes[r->axes[d]].nodes[high[r->axes[d]]];
    }
    for (int d = 0; d < 2; d++) {
        const koshi_axis *axis = &r->problem->mesh.axes[r->axes[d]];
        r->pixels[d] = koshi_max(
            SHORTEST, (int)(LONGEST * (r->to[d] - r->from[d]) / fmax(r->to[0] - r->from[0], r->to[1] - r->from[1])));
        KOSHI_NEW(arena, r->cell[d], r->pixels[d]);
        KOSHI_NEW(arena, r->share[d], r->pixels[d]);
        for (int p = 0, cell = low[r->axes[d]]; p < r->pixels[d]; p++) {
            const double position = r->from[d] + (p + 0.5) / r->pixels[d] * (r->to[d] - r->from[d]);
            while (axis->nodes[cell + 1] < position)
                cell++;
            r->cell[d][p] = cell;
            r->share[d][p] = (position - axis->nodes[cell]) / koshi_cell_width(axis, cell);
        }
    }
    KOSHI_NEW(arena, r->overlay, (size_t)r->pixels[0] * (size_t)r->pixels[1]);
    return KOSHI_OK;
}

/* Sets the pixels under a box of nodes, `reach` wider on each side. */
static void stamp(const raster *r, const int low[3], const int high[3], int reach, uint8_t *image, uint8_t value) {
    int first[2], end[2];
    for (int d = 0; d < 2; d++) {
        const double *nodes = r->problem->mesh.axes[r->axes[d]].nodes, scale = r->pixels[d] / (r->to[d] - r->from[d]);
        first[d] = (int)fmax(0, fmin(r->pixels[d], round((nodes[low[r->axes[d]]] - r->from[d]) * scale) - reach));
        end[d] = (int)fmax(0, fmin(r->pixels[d], round((nodes[high[r->axes[d]]] - r->from[d]) * scale) + reach));
    }
    for (int row = first[1]; row < end[1] && first[0] < end[0]; row++)
        memset(image + pixel_index(r, first[0], row), value, (size_t)(end[0] - first[0]));
}

static bool touches_plane(const raster *r, const koshi_facet *facet) {
    return facet->low[r->normal] <= r->node && facet->high[r->normal] >= r->node;
}

static void stamp_ports(const raster *r) {
    for (const koshi_gap *gap = r->problem->ports; gap < r->problem->ports + r->problem->model.ports.count; gap++) {
        int high[3] = {gap->at[0], gap->at[1], gap->at[2]};
        high[gap->axis] += gap->count;
        stamp(r, gap->at, high, 3, r->overlay, PORT);
    }
}

/* Outlines what the plane cuts, and the shadow of all metal, which tells where a plane beside the model lies. */
static koshi_status outline_model(const raster *r) {
    uint8_t *shadow;
    KOSHI_NEW(r->problem->model.scope.arena, shadow, (size_t)r->pixels[0] * (size_t)r->pixels[1]);
    for (int pass = 0; pass < 2; pass++) /* metal in the plane goes over the shadow of the rest */
        for (const koshi_facet *facet = r->outline->facets; facet && facet < r->outline->facets + r->outline->count;
             facet++) {
            const bool face_on = koshi_flat_axes(facet) == 1 && facet->low[r->normal] == facet->high[r->normal];
            if (face_on && facet->material == KOSHI_CONDUCTOR && touches_plane(r, facet) == pass)
                stamp(r, facet->low, facet->high, 0, shadow, (uint8_t)(1 + pass));
            else if (!face_on && (touches_plane(r, facet) || koshi_flat_axes(facet) == 2))
                stamp(r, facet->low, facet->high, 1, r->overlay, LINE);
        }
    for (int row = 1; row < r->pixels[1]; row++)
        for (int column = 1; column < r->pixels[0]; column++) {
            const size_t here = pixel_index(r, column, row), below = pixel_index(r, column, row - 1);
            if (shadow[here] != shadow[here - 1] || shadow[here] != shadow[below])
                r->overlay[here] = r->overlay[here - 1] = r->overlay[below] = LINE;
        }
    koshi_free(r->problem->model.scope.arena, shadow);
    stamp_ports(r);
    return KOSHI_OK;
}

/* Puts axes round NAME_map.png; `legend` holds further gnuplot commands. */
static koshi_status frame_map(const raster *r, const char *name, const char *title, const char *legend,
                              const char *caption, koshi_report *report) {
    const double largest = fmax(fmax(fabs(r->from[0]), fabs(r->to[0])), fmax(fabs(r->from[1]), fabs(r->to[1])));
    const koshi_axis_unit units[2] = {koshi_unit_for(koshi_axis_names[r->axes[0]], "m", largest),
                                      koshi_unit_for(koshi_axis_names[r->axes[1]], "m", largest)};
    const double size = units[0].size, step[2] = {(r->to[0] - r->from[0]) / size / r->pixels[0],
                                                  (r->to[1] - r->from[1]) / size / r->pixels[1]};
    koshi_plot plot = {title,
                       {units[0].label, r->from[0] / size, r->to[0] / size},
                       {units[1].label, r->from[1] / size, r->to[1] / size},
                       .width = koshi_max(r->pixels[0], 520) + 250,
                       .height = r->pixels[1] + 150};
    KOSHI_NEED(plot.setup = koshi_format(report->folder->arena, "unset grid\nset size ratio %g\n%s",
                                         (double)r->pixels[1] / r->pixels[0], legend));
    KOSHI_NEED(plot.background = koshi_format(
                   report->folder->arena,
                   "'%s_map.png' binary filetype=png origin=(%.10g,%.10g) dx=%.10g dy=%.10g with rgbimage notitle%s",
                   name, plot.x.min + step[0] / 2, plot.y.min + step[1] / 2, step[0], step[1],
                   legend[0] ? ", NaN with lines palette cb 0 notitle" : ""));
    char bare[96];
    snprintf(bare, sizeof bare, "%s_map", name);
    koshi_report_plot(report, name, &plot, caption);
    koshi_report_fallback(report, bare);
    return KOSHI_OK;
}

static koshi_status save_picture(const raster *r, const char *name, const char *ending, koshi_picture *picture,
                                 koshi_folder *folder) {
    const size_t area = (size_t)r->pixels[0] * (size_t)r->pixels[1];
    uint8_t *pixels = (uint8_t *)picture->pixels;
    for (size_t p = 0; p < area * (size_t)picture->frames; p++)
        pixels[p] = r->overlay[p % area] ? r->overlay[p % area] : pixels[p];
    memcpy(picture->palette[PORT], (uint8_t[]){230, 30, 40}, 3);
    picture->width = r->pixels[0];
    picture->height = r->pixels[1];
    char file[96];
    snprintf(file, sizeof file, "%s_%s.png", name, ending);
    const koshi_status status = koshi_write_png(folder, file, picture);
    koshi_free(folder->arena, pixels);
    return status;
}

static double field_size(const koshi_field_map *map, int frequency, size_t node) {
    const int part = map->output->field % 4;
    return part ? cabs(koshi_field_at(map, frequency, part - 1, node)) : koshi_field_magnitude(map, frequency, node);
}

double koshi_shown_field(const koshi_field_map *map, int frequency, size_t node) {
    const double size = field_size(map, frequency, node);
    return map->output->decibels ? koshi_decibels(size * size) : size;
}

void koshi_shown_range(const koshi_field_map *map, int frequency, double range[2]) {
    const double *given = map->output->range;
    double peak = map->output->decibels ? -200 : 1e-30;
    for (size_t node = 0; node < map->count; node++)
        peak = fmax(peak, koshi_shown_field(map, frequency, node));
    range[0] = given[0] != given[1] ? fmin(given[0], given[1]) : map->output->decibels ? peak - 50 : 0;
    range[1] = given[0] != given[1] ? fmax(given[0], given[1]) : peak;
}

koshi_label koshi_field_label(const koshi_output *output) {
    static const char *const names[] = {"E", "Ex", "Ey", "Ez", "H", "Hx", "Hy", "Hz"};
    koshi_label label;
    snprintf(label.text, sizeof label.text, "%s|%s| (%s%s)", output->scattered ? "scattered " : "",
             names[output->field], output->decibels ? "dB re 1 " : "", output->field / 4 == KOSHI_E ? "V/m" : "A/m");
    return label;
}

/* `values` are shares of the scale, one for each of the map's nodes. */
static void shade(const raster *r, const koshi_field_map *map, const float *values, uint8_t *pixels) {
    const size_t stride = (size_t)map->high[r->axes[1]] - (size_t)map->low[r->axes[1]] + 1;
    for (int row = 0; row < r->pixels[1]; row++)
        for (int column = 0; column < r->pixels[0]; column++) {
            const float *corner = values + (size_t)(r->cell[0][column] - map->low[r->axes[0]]) * stride +
                                  (r->cell[1][row] - map->low[r->axes[1]]);
            const double u = map->output->smooth ? r->share[0][column] : r->share[0][column] > 0.5,
                         v = map->output->smooth ? r->share[1][row] : r->share[1][row] > 0.5;
            const double value = (1 - u) * (corner[0] + v * (corner[1] - corner[0])) +
                                 u * (corner[stride] + v * (corner[stride + 1] - corner[stride]));
            pixels[pixel_index(r, column, row)] = (uint8_t)(value > 0 ? value < 1 ? value * LEVELS : LEVELS - 1 : 0);
        }
}

static void set_palette(koshi_picture *picture, koshi_palette palette) {
    for (int level = 0; level < LEVELS; level++)
        koshi_scale_colour(palette, level / (LEVELS - 1.0), picture->palette[level]);
    memcpy(picture->palette[LINE], palette == KOSHI_SIGNED ? (uint8_t[]){30, 30, 30} : (uint8_t[]){110, 235, 225}, 3);
}

static koshi_status draw_plane(const raster *r, const koshi_field_map *map, int frequency, const char *name,
                               float *values, koshi_report *report) {
    koshi_arena *arena = report->folder->arena;
    const koshi_palette palette = map->output->grey ? KOSHI_GREY : KOSHI_HEAT;
    double range[2];
    koshi_shown_range(map, frequency, range);
    for (size_t node = 0; node < map->count; node++)
        values[node] = (float)fmax(0, (koshi_shown_field(map, frequency, node) - range[0]) / (range[1] - range[0]));
    uint8_t *pixels;
    KOSHI_NEW(arena, pixels, (size_t)r->pixels[0] * (size_t)r->pixels[1]);
    koshi_picture picture = {.frames = 1, .pixels = pixels};
    shade(r, map, values, pixels);
    set_palette(&picture, palette);
    KOSHI_TRY(save_picture(r, name, "map", &picture, report->folder));

    koshi_text legend = {.arena = arena};
    koshi_append(&legend,
                 "set cbrange [%.6g:%.6g]\nset format cb '%%g'\nset cblabel '%s' offset 1.5,0\nset palette defined (",
                 range[0], range[1], koshi_field_label(map->output).text);
    for (int stop = 0; stop <= 12; stop++) {
        uint8_t colour[3];
        koshi_scale_colour(palette, stop / 12.0, colour);
        koshi_append(&legend, "%d '#%02x%02x%02x'%s", stop, colour[0], colour[1], colour[2], stop < 12 ? ", " : ")");
    }
    KOSHI_TRY(koshi_text_status(&legend));
    char title[160];
    snprintf(title, sizeof title, "Near field at %s, %s", koshi_node_label(&r->problem->mesh, r->normal, r->node).text,
             koshi_with_prefix(map->output->frequencies.values[frequency], "Hz").text);
    char caption[64];
    snprintf(caption, sizeof caption, "Port %d driven.", map->run + 1);
    return frame_map(r, name, title, legend.data, r->problem->excitations > 1 ? caption : NULL, report);
}

/* One component shows with its sign; the whole vector by its length at each instant. */
static koshi_status animate_plane(const raster *r, const koshi_field_map *map, const char *name, float *values,
                                  koshi_report *report) {
    const int part = map->output->field % 4, frames = map->output->frames;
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
            const double value = part ? now[part - 1] : hypot(now[0], hypot(now[1], now[2])),
                         eased = asinh(8 * value) / asinh(8);
            values[node] = (float)(part ? 0.5 + eased / 2 : eased);
        }
        shade(r, map, values, pixels + area * (size_t)frame);
    }
    koshi_picture picture = {.frames = frames, .frame_ms = koshi_max(20, 1600 / frames), .pixels = pixels};
    set_palette(&picture, part ? KOSHI_SIGNED : map->output->grey ? KOSHI_GREY : KOSHI_HEAT);
    KOSHI_TRY(save_picture(r, name, "animation", &picture, report->folder));
    char file[96], caption[200];
    snprintf(file, sizeof file, "%s_animation", name);
    snprintf(caption, sizeof caption, "The same plane over one period at %s, on a scale that lifts weak fields%s.",
             koshi_with_prefix(map->output->frequencies.values[0], "Hz").text, part ? "; red is positive" : "");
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
        double *x = koshi_is_drawn(f, output->frequencies.count, 8)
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

koshi_status koshi_draw_map(const koshi_answers *answers, const koshi_outline *outline, const koshi_field_map *map,
                            koshi_report *report) {
    enum { MOST_MAPS = 12 };
    const koshi_label stem = koshi_output_name(answers, "near_field", map->number, map->run);
    raster r = {answers->problem, outline};
    int extended = 0, along = 0;
    for (int a = 0; a < 3; a++) {
        extended += map->low[a] < map->high[a];
        *(map->low[a] < map->high[a] ? &along : &r.normal) = a;
    }
    if (extended == 1)
        draw_line(&answers->problem->mesh, map, along, stem.text, report);
    if (extended == 3)
        koshi_report_paragraph(report, "Output %d is a volume; open %s.vtr in ParaView.", map->number, stem.text);
    if (extended != 2 || !(map->output->views & KOSHI_VIEW_FLAT))
        return KOSHI_OK;
    float *values;
    KOSHI_NEW(answers->arena, values, map->count);
    KOSHI_TRY(make_raster(map->low, map->high, &r));
    if (map->output->overlay)
        KOSHI_TRY(outline_model(&r));
    for (int f = 0; f < map->output->frequencies.count; f++) {
        char name[80];
        snprintf(name, sizeof name, map->output->frequencies.count > 1 ? "%s_f%d" : "%s", stem.text, f + 1);
        if (koshi_is_drawn(f, map->output->frequencies.count, MOST_MAPS))
            KOSHI_TRY(draw_plane(&r, map, f, name, values, report));
    }
    return map->output->frames > 1 ? animate_plane(&r, map, stem.text, values, report) : KOSHI_OK;
}

static void paint_section(const raster *r, koshi_picture *picture, uint8_t *pixels) {
    const koshi_mesh *mesh = &r->problem->mesh;
    for (int material = 0; material < LEVELS; material++)
        koshi_material_colour(material, picture->palette[material]);
    memcpy(picture->palette[GRID_LINE], (uint8_t[]){205, 205, 205}, 3);
    int at[3];
    at[r->normal] = koshi_min(r->node, mesh->axes[r->normal].cells - 1);
    for (int row = 0; row < r->pixels[1]; row++)
        for (int column = 0; column < r->pixels[0]; column++) {
            at[r->axes[0]] = r->cell[0][column];
            at[r->axes[1]] = r->cell[1][row];
            int below[3] = {at[0], at[1], at[2]};
            below[r->normal] = r->node - 1; /* a section on a board's surface shows the board */
            const int material = koshi_max(koshi_cell_material(r->outline, at), koshi_cell_material(r->outline, below));
            pixels[pixel_index(r, column, row)] =
                (uint8_t)(material < LEVELS ? material : material - 6); /* which has the same colour */
        }
    for (const koshi_facet *facet = r->outline->facets; facet && facet < r->outline->facets + r->outline->count;
         facet++) {
        const bool face_on = koshi_flat_axes(facet) == 1 && facet->low[r->normal] == facet->high[r->normal];
        if (facet->material == KOSHI_CONDUCTOR && touches_plane(r, facet))
            stamp(r, facet->low, facet->high, face_on ? 0 : 2, face_on ? pixels : r->overlay, KOSHI_CONDUCTOR);
    }
    for (int d = 0; d < 2; d++)
        for (int p = 1; p < r->pixels[d] && 3 * mesh->axes[r->axes[d]].cells < r->pixels[d]; p++)
            for (int q = 0; r->cell[d][p] != r->cell[d][p - 1] && q < r->pixels[1 - d]; q++)
                pixels[d ? pixel_index(r, q, p) : pixel_index(r, p, q)] = GRID_LINE;
    stamp_ports(r);
}

koshi_status koshi_draw_sections(const koshi_problem *problem, const koshi_outline *outline, koshi_report *report) {
    for (int normal = 0; normal < 3; normal++) {
        const koshi_axis *axes = problem->mesh.axes;
        int low[3] = {0, 0, 0}, high[3] = {axes[0].cells, axes[1].cells, axes[2].cells};
        low[normal] = problem->model.ports.count ? problem->ports[0].at[normal] +
                                                       (problem->ports[0].axis == normal ? problem->ports[0].count : 0)
                                                 : (outline->low[normal] + outline->high[normal]) / 2;
        raster r = {problem, outline, normal};
        KOSHI_TRY(make_raster(low, high, &r));
        uint8_t *pixels;
        KOSHI_NEW(report->folder->arena, pixels, (size_t)r.pixels[0] * (size_t)r.pixels[1]);
        koshi_picture picture = {.frames = 1, .pixels = pixels};
        paint_section(&r, &picture, pixels);
        char name[32], title[96];
        snprintf(name, sizeof name, "section_%s", koshi_axis_names[normal]);
        snprintf(title, sizeof title, "The mesh at %s", koshi_node_label(&problem->mesh, normal, r.node).text);
        KOSHI_TRY(save_picture(&r, name, "map", &picture, report->folder));
        KOSHI_TRY(frame_map(&r, name, title, "", NULL, report));
    }
    return KOSHI_OK;
}
