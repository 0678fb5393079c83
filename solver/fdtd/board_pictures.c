#include "solver/fdtd/board_pictures.h"

#include "common/numbers.h"
#include "mesher/cells/paint.h"
#include "parser/import/board/artwork.h"
#include "postproc/files/png.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_SIDE = 1400, MARGIN = 10 }; /* pixels */
enum { PAPER, SUBSTRATE, COPPER, MESH_LINE, CUT_EDGE, METAL_EDGE, VIA, PORT, PART, COLOURS };
static const uint8_t PALETTE[COLOURS][3] = {{255, 255, 255}, {226, 240, 226}, {240, 190, 130},
                                            {190, 200, 195}, {200, 140, 80},  {120, 60, 10},
                                            {0, 0, 0},       {220, 0, 40},    {0, 90, 220}};

typedef struct {
    const koshi_problem *problem;
    const koshi_artwork *artwork;
    koshi_slots nodes; /* round the board */
    int planes[KOSHI_MOST_COPPER];
    uint8_t (*edges)[3]; /* [layer][x][y]: the colours of a node's edges, of which the third goes inwards */
    double scale;        /* pixels in a millimetre */
    int width, height;
    uint8_t *pixels, *crossings;
} canvas;

static koshi_xy pixel_of(const canvas *c, koshi_xy at) {
    return (koshi_xy){MARGIN + (at.x - c->artwork->low.x) * c->scale, MARGIN + (c->artwork->high.y - at.y) * c->scale};
}

/* Each side turns over the pixels on its right. */
static void fill_polygons(const canvas *c, const koshi_polygons *polygons, uint8_t colour) {
    memset(c->crossings, 0, (size_t)c->width * (size_t)c->height);
    for (const koshi_area *area = polygons->items; area && area < polygons->items + polygons->count; area++)
        FOR_SIDES (area, from, to) {
            const koshi_xy p = pixel_of(c, area->corners[from]), q = pixel_of(c, area->corners[to]);
            for (int row = (int)ceil(fmin(p.y, q.y)); row < fmax(p.y, q.y) && row < c->height; row++)
                c->crossings[row * c->width + koshi_clamp((int)ceil(p.x + (row - p.y) / (q.y - p.y) * (q.x - p.x)), 0,
                                                          c->width - 1)] ^= 1;
        }
    uint8_t is_inside = 0;
    for (int n = 0; n < c->width * c->height; n++)
        c->pixels[n] = (is_inside ^= c->crossings[n]) ? colour : c->pixels[n];
}

/* From a node to the one so many cells on along x or y. Later colours win. */
static void draw_edges(const canvas *c, const int at[3], int axis, int count, int reach, uint8_t colour) {
    const koshi_axis *axes = c->problem->mesh.axes;
    const koshi_xy p =
        pixel_of(c, (koshi_xy){1e3 * axes[0].nodes[at[0]], 1e3 * axes[1].nodes[at[1] + (axis == 1) * count]});
    const koshi_xy q =
        pixel_of(c, (koshi_xy){1e3 * axes[0].nodes[at[0] + (axis == 0) * count], 1e3 * axes[1].nodes[at[1]]});
    for (int row = (int)fmax(0, round(p.y) - reach); row <= fmin(c->height - 1, round(q.y) + reach); row++)
        for (int column = (int)fmax(0, round(p.x) - reach); column <= fmin(c->width - 1, round(q.x) + reach); column++)
            c->pixels[row * c->width + column] = (uint8_t)koshi_max(colour, c->pixels[row * c->width + column]);
}

static void draw_branch(const canvas *c, const koshi_branch *branch, int plane, uint8_t colour) {
    if (branch->count && plane >= branch->at[2] && plane <= branch->at[2] + (branch->axis == 2) * branch->count)
        draw_edges(c, branch->at, branch->axis, branch->count, branch->axis == 2 ? 4 : 2, colour);
}

static uint8_t *edges_at(const canvas *c, int layer, const int at[3]) {
    const int *low = c->nodes.low, *high = c->nodes.high;
    return c
        ->edges[((size_t)layer * (size_t)(high[0] - low[0]) + (size_t)(at[0] - low[0])) * (size_t)(high[1] - low[1]) +
                (size_t)(at[1] - low[1])];
}

static koshi_status colour_edges(void *context, const koshi_cells *cells, int thread) {
    const canvas *c = context;
    (void)thread;
    for (int layer = 0; layer < c->artwork->layer_count; layer++)
        for (int a = 0; a < 3; a++) {
            koshi_slots nodes = cells->core;
            const int plane = koshi_max(0, c->planes[layer] - (a == 2 && layer == 0));
            nodes.low[2] = koshi_max(nodes.low[2], plane);
            nodes.high[2] = koshi_min(nodes.high[2], plane + 1);
            if (nodes.low[2] < nodes.high[2])
                KOSHI_FOR_BOX (at, nodes.low, nodes.high) {
                    const koshi_sample edge = cells->uniform[KOSHI_E] < 0 ? *koshi_sample_at(cells, a, at)
                                                                          : koshi_plain_sample(cells->uniform[KOSHI_E]);
                    edges_at(c, layer, at)[a] = edge.is_metal ? METAL_EDGE : edge.covered > 0 ? CUT_EDGE : MESH_LINE;
                }
        }
    return KOSHI_OK;
}

/* Paints the cells of all layers in one pass. */
static koshi_status find_edges(canvas *c, koshi_arena *arena) {
    const koshi_axis *axes = c->problem->mesh.axes;
    const int count = c->artwork->layer_count;
    const double ends[2][2] = {{c->artwork->low.x, c->artwork->low.y}, {c->artwork->high.x, c->artwork->high.y}};
    size_t size = (size_t)count;
    for (int layer = 0; layer < count; layer++)
        c->planes[layer] = koshi_nearest(&axes[2], false, 1e-3 * c->artwork->layers[layer].level);
    for (int a = 0; a < 2; a++) {
        c->nodes.low[a] = koshi_max(0, koshi_nearest(&axes[a], false, 1e-3 * ends[0][a]) - 1);
        c->nodes.high[a] = koshi_min(axes[a].cells, koshi_nearest(&axes[a], false, 1e-3 * ends[1][a]) + 1);
        size *= (size_t)(c->nodes.high[a] - c->nodes.low[a]);
    }
    c->nodes.low[2] = koshi_max(0, c->planes[count - 1] - 1);
    c->nodes.high[2] = c->planes[0] + 1;
    KOSHI_NEW(arena, c->edges, size + 1);
    return koshi_paint_tiles(&(koshi_painter){&c->problem->scene, 1}, c->nodes, colour_edges, c);
}

static void draw_mesh(const canvas *c, int layer) {
    const koshi_problem *problem = c->problem;
    const int plane = c->planes[layer];
    koshi_slots nodes = c->nodes;
    nodes.high[2] = nodes.low[2] + 1;
    KOSHI_FOR_BOX (at, nodes.low, nodes.high) {
        const uint8_t *colours = edges_at(c, layer, at);
        for (int a = 0; a < 2; a++)
            draw_edges(c, at, a, 1, 0, colours[a]);
        if (colours[2] == METAL_EDGE)
            draw_edges(c, at, 2, 0, 2, VIA);
    }
    for (int n = 0; n < problem->model.ports.count; n++)
        draw_branch(c, &problem->branches.ports[n], plane, PORT);
    for (int n = 0; n < problem->model.loads.count; n++)
        draw_branch(c, &problem->branches.loads[n], plane, PART);
}

static koshi_status show(const canvas *c, int layer, const char *stage, const char *key, koshi_report *report) {
    koshi_picture picture = {c->width, c->height, 1, .pixels = c->pixels};
    char name[48], file[56], caption[320];
    memcpy(picture.palette, PALETTE, sizeof PALETTE);
    snprintf(name, sizeof name, "layer_%d_%s", layer + 1, stage);
    snprintf(file, sizeof file, "%s.png", name);
    snprintf(caption, sizeof caption, "%s as %s. %s", koshi_drawing_name(c->artwork->layer_count, layer).text, stage,
             key);
    KOSHI_TRY(koshi_write_png(report->folder, file, &picture));
    koshi_report_picture(report, name, caption);
    return KOSHI_OK;
}

static koshi_status draw_layers(canvas *c, koshi_arena *arena, koshi_report *report) {
    KOSHI_TRY(find_edges(c, arena));
    KOSHI_NEW(arena, c->pixels, c->width * c->height);
    KOSHI_NEW(arena, c->crossings, c->width * c->height);
    for (int layer = 0; layer < c->artwork->layer_count; layer++) {
        memset(c->pixels, PAPER, (size_t)c->width * (size_t)c->height);
        fill_polygons(c, &c->artwork->substrate, SUBSTRATE);
        fill_polygons(c, &c->artwork->layers[layer].copper, COPPER);
        KOSHI_TRY(show(c, layer, "read", "", report));
        draw_mesh(c, layer);
        KOSHI_TRY(
            show(c, layer, "meshed",
                 "Edges of metal are dark brown, and those that a rim cuts light brown. Vias are black, ports red "
                 "and parts blue.",
                 report));
    }
    return KOSHI_OK;
}

koshi_status koshi_draw_board(const koshi_problem *problem, koshi_report *report) {
    const koshi_artwork *artwork = problem->model.board.artwork;
    if (!artwork || !report->with_plots)
        return KOSHI_OK;
    const koshi_xy size = {artwork->high.x - artwork->low.x, artwork->high.y - artwork->low.y};
    const double y[2] = {0.0 + problem->model.board.y_sign * artwork->low.y,
                         0.0 + problem->model.board.y_sign * artwork->high.y};
    canvas c = {problem, artwork, .scale = LONGEST_SIDE / fmax(size.x, size.y)};
    c.width = (int)lround(size.x * c.scale) + 2 * MARGIN;
    c.height = (int)lround(size.y * c.scale) + 2 * MARGIN;
    koshi_report_section(report, "Board");
    koshi_report_paragraph(report,
                           "Seen from the top: x from %.5g to %.5g mm, and y from %.5g mm below to %.5g mm above.",
                           artwork->low.x, artwork->high.x, y[0], y[1]);
    koshi_arena scratch = {.diag = koshi_diagnostics_of(&problem->model)};
    const koshi_status status = draw_layers(&c, &scratch, report);
    koshi_arena_release(&scratch);
    return status;
}
