#include "postproc/fdtd/raster.h"

#include "postproc/fdtd/chart.h"

#include <string.h>

koshi_status koshi_make_raster(const int low[3], const int high[3], koshi_raster *r) {
    enum { LONGEST = 720, SHORTEST = 200 };
    koshi_arena *arena = r->arena;
    r->node = low[r->normal];
    for (int d = 0; d < 2; d++) {
        r->axes[d] = koshi_other_axis(r->normal, d);
        r->from[d] = r->recording->mesh.axes[r->axes[d]].nodes[low[r->axes[d]]];
        r->to[d] = r->recording->mesh.axes[r->axes[d]].nodes[high[r->axes[d]]];
    }
    for (int d = 0; d < 2; d++) {
        const koshi_axis *axis = &r->recording->mesh.axes[r->axes[d]];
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

static void widen(koshi_facet *bounds, const int low[3], const int high[3]) {
    for (int a = 0; a < 3; a++) {
        bounds->low[a] = koshi_min(bounds->low[a], low[a]);
        bounds->high[a] = koshi_max(bounds->high[a], high[a]);
    }
}

bool koshi_close_in_on_shapes(const koshi_recording *recording, int normal, int low[3], int high[3]) {
    const double margin = 0.15, closer = 1.8; /* as a share of the shapes' size; and the least gain in scale */
    const koshi_outline *outline = recording->outline;
    koshi_facet bounds = {0, {INT32_MAX, INT32_MAX, INT32_MAX}, {-1, -1, -1}};
    for (int all = 0; all < 2 && bounds.high[0] < 0; all++) /* beside the model, its shadow */
        for (int n = 0; n < outline->count; n++)
            if (all ||
                (outline->facets[n].low[normal] <= low[normal] && outline->facets[n].high[normal] >= low[normal]))
                widen(&bounds, outline->facets[n].low, outline->facets[n].high);
    for (int port = 0; port < recording->ports.count; port++)
        widen(&bounds, recording->ports.items[port].edges.at, recording->ports.items[port].edges.at);
    if (bounds.high[0] < 0)
        return false;
    double size = 0, before = 0, after = 0;
    for (int a = 0; a < 3; a++) {
        const double *nodes = recording->mesh.axes[a].nodes;
        size = a == normal ? size : fmax(size, nodes[bounds.high[a]] - nodes[bounds.low[a]]);
    }
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &recording->mesh.axes[a];
        const int first = koshi_min(bounds.low[a] - 2,
                                    koshi_nearest(axis, false, axis->nodes[bounds.low[a]] - margin * size)),
                  last = koshi_max(bounds.high[a] + 2,
                                   koshi_nearest(axis, false, axis->nodes[bounds.high[a]] + margin * size));
        if (a == normal)
            continue;
        before = fmax(before, axis->nodes[high[a]] - axis->nodes[low[a]]);
        low[a] = koshi_max(low[a], first);
        high[a] = koshi_min(high[a], last);
        if (low[a] >= high[a])
            return false;
        after = fmax(after, axis->nodes[high[a]] - axis->nodes[low[a]]);
    }
    return before > closer * after;
}

void koshi_stamp(const koshi_raster *r, const int low[3], const int high[3], int reach, uint8_t *image, uint8_t value) {
    int first[2], end[2];
    for (int d = 0; d < 2; d++) {
        const double *nodes = r->recording->mesh.axes[r->axes[d]].nodes, scale = r->pixels[d] / (r->to[d] - r->from[d]);
        first[d] = (int)fmax(0, fmin(r->pixels[d], round((nodes[low[r->axes[d]]] - r->from[d]) * scale) - reach));
        end[d] = (int)fmax(0, fmin(r->pixels[d], round((nodes[high[r->axes[d]]] - r->from[d]) * scale) + reach));
    }
    for (int d = 0; d < 2; d++) {
        const double *nodes = r->recording->mesh.axes[r->axes[d]].nodes;
        if (first[d] == end[d] && nodes[low[r->axes[d]]] <= r->to[d] && nodes[high[r->axes[d]]] >= r->from[d])
            end[d] = 1 + (first[d] = koshi_min(first[d], r->pixels[d] - 1));
    }
    for (int row = first[1]; row < end[1] && first[0] < end[0]; row++)
        memset(image + koshi_pixel_index(r, first[0], row), value, (size_t)(end[0] - first[0]));
}

bool koshi_touches_plane(const koshi_raster *r, const koshi_facet *facet) {
    return facet->low[r->normal] <= r->node && facet->high[r->normal] >= r->node;
}

void koshi_stamp_port(const koshi_raster *r, int port) {
    const koshi_edge_row *edges = &r->recording->ports.items[port].edges;
    int high[3] = {edges->at[0], edges->at[1], edges->at[2]};
    high[edges->axis] += edges->count;
    koshi_stamp(r, edges->at, high, 3, r->overlay, KOSHI_PORT_INK);
}

void koshi_stamp_ports(const koshi_raster *r) {
    for (int port = 0; port < r->recording->ports.count; port++)
        koshi_stamp_port(r, port);
}

koshi_status koshi_frame_map(const koshi_raster *r, const char *name, const char *title, const char *legend,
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

koshi_status koshi_save_raster(const koshi_raster *r, const char *name, const char *ending, koshi_picture *picture,
                               koshi_folder *folder) {
    const size_t area = (size_t)r->pixels[0] * (size_t)r->pixels[1];
    uint8_t *pixels = (uint8_t *)picture->pixels;
    for (size_t p = 0; p < area * (size_t)picture->frames; p++)
        pixels[p] = r->overlay[p % area] ? r->overlay[p % area] : pixels[p];
    memcpy(picture->palette[KOSHI_PORT_INK], (uint8_t[]){230, 30, 40}, 3);
    picture->width = r->pixels[0];
    picture->height = r->pixels[1];
    char file[96];
    snprintf(file, sizeof file, "%s_%s.png", name, ending);
    const koshi_status status = koshi_write_png(folder, file, picture);
    koshi_free(folder->arena, pixels);
    return status;
}
