#include "postproc/fdtd/draw_sections.h"

#include "postproc/fdtd/chart.h"
#include "postproc/fdtd/raster.h"

#include <stdlib.h>
#include <string.h>

enum { NARROWEST = 4 }; /* pixels between mesh lines */

/* Of finer cells only some lines show. On metal they take a shade of its own colour, so that a thin trace stays whole.
 */
static void draw_mesh_lines(const koshi_raster *r, uint8_t *pixels) {
    for (size_t n = 0; n < (size_t)r->pixels[0] * (size_t)r->pixels[1]; n++)
        r->overlay[n] = pixels[n] == KOSHI_CONDUCTOR ? 0 : r->overlay[n];
    for (int d = 0; d < 2; d++)
        for (int p = 1, last = 0; p < r->pixels[d]; p++) {
            const bool shows = r->cell[d][p] != r->cell[d][p - 1] && p - last >= NARROWEST;
            last = shows ? p : last;
            for (int q = 0; shows && q < r->pixels[1 - d]; q++) {
                uint8_t *pixel = &pixels[d ? koshi_pixel_index(r, q, p) : koshi_pixel_index(r, p, q)];
                *pixel = *pixel == KOSHI_CONDUCTOR || *pixel == KOSHI_OUTLINE_INK ? KOSHI_OUTLINE_INK : KOSHI_GRID_INK;
            }
        }
}

/* The larger of a grid's values on the two sides of a pixel, so that a section on a board's surface shows the board. */
static int value_at(const koshi_raster *r, const koshi_material_grid *grid, int column, int row) {
    int at[3];
    at[r->axes[0]] = r->cell[0][column];
    at[r->axes[1]] = r->cell[1][row];
    at[r->normal] = koshi_min(r->node, r->recording->mesh.axes[r->normal].cells - 1);
    const int above = koshi_cell_material(grid, at);
    at[r->normal] = r->node - 1;
    return koshi_max(above, koshi_cell_material(grid, at));
}

static uint8_t ink_of(int material) {
    return (uint8_t)(material < KOSHI_LEVELS ? material : material - 6); /* which has the same colour */
}

/* Where the samples follow a surface through their cell, the surface itself is what is solved. */
static koshi_status paint_true_surfaces(const koshi_raster *r, const koshi_plane_cut *cut, uint8_t *pixels) {
    const double step[2] = {(r->to[0] - r->from[0]) / r->pixels[0], (r->to[1] - r->from[1]) / r->pixels[1]};
    const double reach =
        fmin(0.6 * fmax(step[0], step[1]), koshi_dual_width(&r->recording->mesh.axes[r->normal], r->node) / 4);
    double point[3];
    point[r->normal] = r->recording->mesh.axes[r->normal].nodes[r->node];
    for (int row = 0; row < r->pixels[1]; row++)
        for (int column = 0; column < r->pixels[0]; column++) {
            const int kind = value_at(r, &cut->kinds, column, row);
            if (kind != KOSHI_BLENDED_CELL && kind != KOSHI_CONFORMAL_CELL)
                continue;
            int material;
            point[r->axes[0]] = r->from[0] + (column + 0.5) * step[0];
            point[r->axes[1]] = r->from[1] + (row + 0.5) * step[1];
            KOSHI_TRY(cut->material_near(cut->context, point, r->normal, reach, &material));
            pixels[koshi_pixel_index(r, column, row)] = ink_of(material);
            r->overlay[koshi_pixel_index(r, column, row)] = 0;
        }
    return KOSHI_OK;
}

/* The nodes of a port that is given by opposite corners. */
static koshi_facet window_of(const koshi_mesh *mesh, const koshi_lumped *port) {
    koshi_facet window = {0};
    for (int a = 0; a < 3; a++) {
        window.low[a] = koshi_nearest(&mesh->axes[a], false, fmin(port->from[a], port->to[a]));
        window.high[a] = koshi_nearest(&mesh->axes[a], false, fmax(port->from[a], port->to[a]));
    }
    return window;
}

/* A window shows as its frame. */
static void mark_ports(const koshi_model *model, const koshi_raster *r) {
    for (int port = 0; port < r->recording->ports.count; port++) {
        if (!koshi_has_corners(&model->ports.items[port])) {
            koshi_stamp_port(r, port);
            continue;
        }
        for (int side = 0; side < 4; side++) {
            koshi_facet rim = window_of(&r->recording->mesh, &model->ports.items[port]);
            const int a = r->axes[side / 2];
            rim.low[a] = rim.high[a] = side % 2 ? rim.high[a] : rim.low[a];
            koshi_stamp(r, rim.low, rim.high, 2, r->overlay, KOSHI_PORT_INK);
        }
    }
}

static koshi_status paint_section(const koshi_raster *r, const koshi_plane_cut *cut, koshi_picture *picture,
                                  uint8_t *pixels) {
    const koshi_outline *outline = r->recording->outline;
    for (int material = 0; material < KOSHI_LEVELS; material++)
        koshi_material_colour(material, picture->palette[material]);
    memcpy(picture->palette[KOSHI_GRID_INK], (uint8_t[]){205, 205, 205}, 3);
    memcpy(picture->palette[KOSHI_OUTLINE_INK], (uint8_t[]){180, 108, 36}, 3);
    for (int row = 0; row < r->pixels[1]; row++)
        for (int column = 0; column < r->pixels[0]; column++)
            pixels[koshi_pixel_index(r, column, row)] = ink_of(value_at(r, &cut->materials, column, row));
    for (const koshi_facet *facet = outline->facets; facet && facet < outline->facets + outline->count; facet++) {
        const bool face_on = koshi_flat_axes(facet) == 1 && facet->low[r->normal] == facet->high[r->normal];
        if (facet->material == KOSHI_CONDUCTOR && koshi_touches_plane(r, facet))
            koshi_stamp(r, facet->low, facet->high, face_on ? 0 : 1, face_on ? pixels : r->overlay, KOSHI_CONDUCTOR);
    }
    KOSHI_TRY(paint_true_surfaces(r, cut, pixels));
    draw_mesh_lines(r, pixels);
    return KOSHI_OK;
}

/* The length, in cells, of the outline that a plane shows. What lies in the plane counts little, since on a curved
 * body that is the steps. */
static int64_t outline_in_plane(const koshi_outline *outline, int normal, int node) {
    int64_t length = 0;
    for (const koshi_facet *facet = outline->facets; facet && facet < outline->facets + outline->count; facet++) {
        const int low = facet->low[normal], high = facet->high[normal];
        for (int a = 0; a < 3 && (low == node || (low < node && node < high)); a++)
            length += (low < high ? 10 : 1) * (a == normal ? 1 : facet->high[a] - facet->low[a]);
    }
    return length;
}

/* The middle plane, unless it shows under a third as much as another. */
static int busiest_plane(const koshi_outline *outline, int normal) {
    int best = (outline->low[normal] + outline->high[normal] + 1) / 2;
    int64_t most = 3 * outline_in_plane(outline, normal, best);
    for (int node = outline->low[normal]; node <= outline->high[normal]; node++) {
        const int64_t length = outline_in_plane(outline, normal, node);
        best = length > most ? node : best;
        most = length > most ? length : most;
    }
    return best;
}

int koshi_section_plane(const koshi_model *model, const koshi_recording *recording, int normal) {
    if (recording->ports.count == 0)
        return busiest_plane(recording->outline, normal);
    const koshi_lumped *port = &model->ports.items[0];
    if (koshi_has_corners(port))
        return koshi_nearest(&recording->mesh.axes[normal], false, (port->from[normal] + port->to[normal]) / 2);
    const koshi_edge_row *first = &recording->ports.items[0].edges;
    return first->at[normal] + (first->axis == normal ? first->count : 0);
}

/* Of a box's cells along an axis that are nearly the finest, the one that is nearest to a node. */
static int finest_cell(const koshi_axis *axis, int low, int high, int node) {
    double least = INFINITY;
    int best = -1;
    for (int cell = low; cell < high; cell++)
        least = fmin(least, koshi_cell_width(axis, cell));
    for (int cell = low; cell < high; cell++)
        if (koshi_cell_width(axis, cell) < 1.5 * least && (best < 0 || abs(cell - node) < abs(best - node)))
            best = cell;
    return best;
}

/* Narrows a box to the finest cells near the first port. False if its picture shows them well enough. */
static bool close_in_on_cells(const koshi_model *model, const koshi_recording *recording, int normal,
                              koshi_facet *box) {
    const double most_cells = 250, half_view = 35; /* across the picture, were all cells the finest */
    double size = 0, finest = INFINITY;
    int cells[2];
    for (int d = 0; d < 2; d++) {
        const int a = koshi_other_axis(normal, d);
        const koshi_axis *axis = &recording->mesh.axes[a];
        cells[d] = finest_cell(axis, box->low[a], box->high[a], koshi_section_plane(model, recording, a));
        size = fmax(size, axis->nodes[box->high[a]] - axis->nodes[box->low[a]]);
        finest = fmin(finest, koshi_cell_width(axis, cells[d]));
    }
    for (int d = 0; d < 2; d++) {
        const int a = koshi_other_axis(normal, d), cell = cells[d];
        const koshi_axis *axis = &recording->mesh.axes[a];
        box->low[a] =
            koshi_clamp(koshi_nearest(axis, false, axis->nodes[cell] - half_view * finest), box->low[a], cell);
        box->high[a] =
            koshi_clamp(koshi_nearest(axis, false, axis->nodes[cell] + half_view * finest), cell + 1, box->high[a]);
    }
    return size > most_cells * finest;
}

static koshi_status draw_section(const koshi_model *model, koshi_raster r, const koshi_plane_cut *cut,
                                 const koshi_facet *box, const char *ending, koshi_report *report) {
    KOSHI_TRY(koshi_make_raster(box->low, box->high, &r));
    uint8_t *pixels;
    KOSHI_NEW(r.arena, pixels, (size_t)r.pixels[0] * (size_t)r.pixels[1]);
    koshi_picture picture = {.frames = 1, .pixels = pixels};
    KOSHI_TRY(paint_section(&r, cut, &picture, pixels));
    mark_ports(model, &r);
    char name[32], title[96];
    snprintf(name, sizeof name, "section_%s%s", koshi_axis_names[r.normal], ending);
    snprintf(title, sizeof title, "The mesh at %s", koshi_node_label(&r.recording->mesh, r.normal, r.node).text);
    KOSHI_TRY(koshi_save_raster(&r, name, "map", &picture, report->folder));
    return koshi_frame_map(&r, name, title, "", NULL, report);
}

koshi_status koshi_draw_sections(const koshi_model *model, const koshi_recording *recording,
                                 const koshi_plane_cut sections[3], koshi_report *report) {
    const koshi_axis *axes = recording->mesh.axes;
    for (int normal = 0; normal < 3; normal++) {
        const koshi_raster r = {recording, report->folder->arena, normal};
        koshi_facet whole = {0, {0, 0, 0}, {axes[0].cells, axes[1].cells, axes[2].cells}};
        whole.low[normal] = koshi_section_plane(model, recording, normal);
        koshi_facet detail = whole;
        if (koshi_close_in_on_shapes(recording, normal, detail.low, detail.high))
            KOSHI_TRY(draw_section(model, r, &sections[normal], &detail, "_detail", report));
        else
            detail = whole;
        if (close_in_on_cells(model, recording, normal, &detail))
            KOSHI_TRY(draw_section(model, r, &sections[normal], &detail, "_finest", report));
        KOSHI_TRY(draw_section(model, r, &sections[normal], &whole, "", report));
    }
    return KOSHI_OK;
}
