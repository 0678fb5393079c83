#include "postproc/fdtd/draw_sections.h"

#include "postproc/fdtd/chart.h"
#include "postproc/fdtd/raster.h"

#include <string.h>

/* Where cells are wide enough. On metal the lines take a shade of its own colour, so that a thin trace stays whole. */
static void draw_mesh_lines(const koshi_raster *r, uint8_t *pixels) {
    enum { NARROWEST = 4 }; /* pixels */
    for (int d = 0; d < 2; d++)
        for (int p = NARROWEST; p < r->pixels[d]; p++) {
            const bool shows = r->cell[d][p] != r->cell[d][p - 1] && r->cell[d][p - 1] == r->cell[d][p - NARROWEST];
            for (int q = 0; shows && q < r->pixels[1 - d]; q++) {
                uint8_t *pixel = &pixels[d ? koshi_pixel_index(r, q, p) : koshi_pixel_index(r, p, q)];
                *pixel = *pixel == KOSHI_CONDUCTOR || *pixel == KOSHI_OUTLINE_INK ? KOSHI_OUTLINE_INK : KOSHI_GRID_INK;
            }
        }
}

static void paint_section(const koshi_raster *r, const koshi_material_grid *cells, koshi_picture *picture,
                          uint8_t *pixels) {
    const koshi_mesh *mesh = &r->recording->mesh;
    const koshi_outline *outline = r->recording->outline;
    for (int material = 0; material < KOSHI_LEVELS; material++)
        koshi_material_colour(material, picture->palette[material]);
    memcpy(picture->palette[KOSHI_GRID_INK], (uint8_t[]){205, 205, 205}, 3);
    memcpy(picture->palette[KOSHI_OUTLINE_INK], (uint8_t[]){180, 108, 36}, 3);
    int at[3];
    at[r->normal] = koshi_min(r->node, mesh->axes[r->normal].cells - 1);
    for (int row = 0; row < r->pixels[1]; row++)
        for (int column = 0; column < r->pixels[0]; column++) {
            at[r->axes[0]] = r->cell[0][column];
            at[r->axes[1]] = r->cell[1][row];
            int below[3] = {at[0], at[1], at[2]};
            below[r->normal] = r->node - 1; /* a section on a board's surface shows the board */
            const int material = koshi_max(koshi_cell_material(cells, at), koshi_cell_material(cells, below));
            pixels[koshi_pixel_index(r, column, row)] =
                (uint8_t)(material < KOSHI_LEVELS ? material : material - 6); /* which has the same colour */
        }
    for (const koshi_facet *facet = outline->facets; facet && facet < outline->facets + outline->count; facet++) {
        const bool face_on = koshi_flat_axes(facet) == 1 && facet->low[r->normal] == facet->high[r->normal];
        if (facet->material == KOSHI_CONDUCTOR && koshi_touches_plane(r, facet))
            koshi_stamp(r, facet->low, facet->high, face_on ? 0 : 1, face_on ? pixels : r->overlay, KOSHI_CONDUCTOR);
    }
    draw_mesh_lines(r, pixels);
    koshi_stamp_ports(r);
}

int koshi_section_plane(const koshi_recording *recording, int normal) {
    if (recording->ports.count == 0)
        return (recording->outline->low[normal] + recording->outline->high[normal]) / 2;
    const koshi_edge_row *first = &recording->ports.items[0].edges;
    return first->at[normal] + (first->axis == normal ? first->count : 0);
}

static koshi_status draw_section(const koshi_recording *recording, const koshi_material_grid *cells, int normal,
                                 const koshi_facet *box, const char *ending, koshi_report *report) {
    koshi_raster r = {recording, report->folder->arena, normal};
    KOSHI_TRY(koshi_make_raster(box->low, box->high, &r));
    uint8_t *pixels;
    KOSHI_NEW(r.arena, pixels, (size_t)r.pixels[0] * (size_t)r.pixels[1]);
    koshi_picture picture = {.frames = 1, .pixels = pixels};
    paint_section(&r, cells, &picture, pixels);
    char name[32], title[96];
    snprintf(name, sizeof name, "section_%s%s", koshi_axis_names[normal], ending);
    snprintf(title, sizeof title, "The mesh at %s", koshi_node_label(&recording->mesh, normal, r.node).text);
    KOSHI_TRY(koshi_save_raster(&r, name, "map", &picture, report->folder));
    return koshi_frame_map(&r, name, title, "", NULL, report);
}

koshi_status koshi_draw_sections(const koshi_recording *recording, const koshi_material_grid sections[3],
                                 koshi_report *report) {
    const koshi_axis *axes = recording->mesh.axes;
    for (int normal = 0; normal < 3; normal++) {
        koshi_facet whole = {0, {0, 0, 0}, {axes[0].cells, axes[1].cells, axes[2].cells}};
        whole.low[normal] = koshi_section_plane(recording, normal);
        koshi_facet detail = whole;
        if (koshi_close_in_on_shapes(recording, normal, detail.low, detail.high))
            KOSHI_TRY(draw_section(recording, &sections[normal], normal, &detail, "_detail", report));
        KOSHI_TRY(draw_section(recording, &sections[normal], normal, &whole, "", report));
    }
    return KOSHI_OK;
}
