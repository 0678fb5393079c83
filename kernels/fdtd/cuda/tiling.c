#include "kernels/fdtd/cuda/tiling.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "kernels/fdtd/sample.h"

#include <string.h>

typedef struct {
    int corner, low, high;
} tile_span;

/* The span of tile `index` along an axis; empty past the last. No rim is needed where the grid ends. */
static tile_span span_of(const koshi_grid *grid, int axis, int width, int rim, int index) {
    const int core = width - 2 * rim, last_node = koshi_wall_node(grid, axis, 1);
    if (grid->periodic[axis]) {
        const int corner = index * core - 4; /* even, and at least a rim before the first node */
        const int low = index ? corner + rim : grid->first[axis];
        return (tile_span){corner, low, koshi_min(corner + width - rim, last_node)};
    }
    const int needed = axis == 2 ? grid->used_columns : grid->size[axis];
    const int corner = index * core;
    if (index > 0 && corner - core + width >= needed)
        return (tile_span){0};
    return (tile_span){corner, index ? corner + rim : 0,
                       corner + width >= needed ? koshi_min(corner + width, grid->size[axis]) : corner + width - rim};
}

static int meets_across(const koshi_grid *grid, int axis, int corner, int width) {
    int meets = 0;
    for (int slot = corner; slot < corner + width; slot++) {
        const int home = koshi_home_slot(grid, axis, slot);
        meets |= axis == 2 && koshi_is_mur_ghost(grid, axis, home) ? KOSHI_MEETS_END_WALL : 0;
        meets |= koshi_in_layer(grid, axis, home) ? KOSHI_MEETS_LAYERS : 0;
        meets |= axis == 2 && grid->periodic[2] && home != slot ? KOSHI_MEETS_SEAM : 0;
    }
    return meets;
}

static koshi_status list_tiles(koshi_arena *arena, koshi_tiling *tiling) {
    const koshi_grid *grid = &tiling->plan->grid;
    const int rows = 2 * tiling->warps;
    const int first_plane = grid->periodic[0] || grid->mur[0][0] ? grid->first[0] : 0;
    const int end_plane = grid->periodic[0] ? koshi_wall_node(grid, 0, 1) : grid->size[0];
    tile_span j, k;
    for (int row = 0; j = span_of(grid, 1, rows, KOSHI_PIPELINE_DEPTH, row), j.low < j.high; row++)
        for (int column = 0; k = span_of(grid, 2, KOSHI_TILE_COLUMNS, KOSHI_TILE_RIM_COLUMNS, column), k.low < k.high;
             column++) {
            const int meets =
                meets_across(grid, 1, j.corner, rows) | meets_across(grid, 2, k.corner, KOSHI_TILE_COLUMNS);
            KOSHI_APPEND(arena, tiling->tiles, tiling->tile_count,
                         (koshi_pipeline_job){{0, j.corner, k.corner},
                                              {first_plane, j.low, k.low},
                                              {end_plane, j.high, k.high},
                                              tiling->tile_count,
                                              {meets, meets}});
        }
    return KOSHI_OK;
}

/* One field's ids in one plane of a tile, as [component][row][column]. */
typedef uint8_t tile_ids[3][2 * KOSHI_PIPELINE_WARPS][KOSHI_TILE_COLUMNS];

static void gather_ids(const koshi_tiling *tiling, const koshi_pipeline_job *tile, int plane, int field, tile_ids out) {
    const koshi_grid *grid = &tiling->plan->grid;
    const int corner = tile->corner[2], present = koshi_min(KOSHI_TILE_COLUMNS, grid->size[2] - corner);
    for (int row = 0; row < 2 * tiling->warps; row++) {
        const int at[3] = {plane, koshi_home_slot(grid, 1, tile->corner[1] + row), 0};
        for (int a = 0; a < 3; a++) {
            const uint8_t *ids =
                (const uint8_t *)tiling->plan->ids + (3 * field + a) * grid->volume + koshi_slot(grid, at);
            if (tile->meets[0] & KOSHI_MEETS_SEAM) {
                for (int column = 0; column < KOSHI_TILE_COLUMNS; column++)
                    out[a][row][column] = ids[koshi_home_slot(grid, 2, corner + column)];
            } else if (present == KOSHI_TILE_COLUMNS) {
                memcpy(out[a][row], ids + corner, KOSHI_TILE_COLUMNS);
            } else {
                memset(out[a][row], ids[grid->size[2] - 1], KOSHI_TILE_COLUMNS);
                memcpy(out[a][row], ids + corner, (size_t)present);
            }
        }
    }
}

/* Marks a mixed plane whose ids are those of the plane before, until the sheets are numbered. */
enum { REPEATS = 1 << KOSHI_FILL_SHIFT };

static uint32_t classify(const koshi_plan *plan, int field, const uint8_t *ids, size_t row_bytes) {
    enum { COMPONENT_BYTES = sizeof(tile_ids) / 3 };
    bool uniform = true;
    for (int a = 0; a < 3; a++)
        uniform = uniform && ids[a * COMPONENT_BYTES] == ids[0] &&
                  memcmp(ids + a * COMPONENT_BYTES, ids + a * COMPONENT_BYTES + 1, row_bytes - 1) == 0;
    uint32_t fill = uniform ? (uint32_t)ids[0] << KOSHI_FILL_SHIFT : KOSHI_FILL_MIXED;
    if (!plan->grid.wave_count && !plan->grid.pole_count)
        return fill;
    bool present[KOSHI_IDS] = {false};
    for (int a = 0; a < 3; a++)
        for (size_t s = 0; s < (uniform ? 1 : row_bytes); s++)
            present[ids[a * COMPONENT_BYTES + s]] = true;
    for (int id = 0; id < KOSHI_IDS; id++)
        if (present[id])
            fill |= (koshi_scatters(plan, field, id) ? KOSHI_FILL_SCATTERS : 0) |
                    (field == KOSHI_E && koshi_is_dispersive(plan, id) ? KOSHI_FILL_POLES : 0);
    return fill;
}

static uint32_t *fill_of(const koshi_tiling *tiling, int64_t tile, int plane, int field) {
    return &tiling->fills[2 * (tile * tiling->plan->grid.size[0] + plane) + field];
}

static void survey_tile(void *context, int64_t number, int thread) {
    (void)thread;
    const koshi_tiling *tiling = context;
    const koshi_plan *plan = tiling->plan;
    const koshi_pipeline_job *tile = &tiling->tiles[number];
    tile_ids ids[2] = {{{{0}}}};
    for (int field = 0; field < 2; field++)
        for (int plane = 0; plane < plan->grid.size[0]; plane++) {
            uint32_t *fill = fill_of(tiling, number, plane, field);
            gather_ids(tiling, tile, plane, field, ids[plane % 2]);
            if (plane > 0 && memcmp(ids[0], ids[1], sizeof ids[0]) == 0)
                *fill = fill[-2] | (fill[-2] & KOSHI_FILL_MIXED ? REPEATS : 0);
            else
                *fill = classify(plan, field, (const uint8_t *)ids[plane % 2],
                                 2 * (size_t)tiling->warps * KOSHI_TILE_COLUMNS);
        }
    for (const koshi_edge *edge = plan->tables.edges; edge < plan->tables.edges + plan->grid.edge_count; edge++) {
        bool in_rows = false, in_columns = false;
        for (int row = 0; row < 2 * tiling->warps; row++)
            in_rows = in_rows || koshi_home_slot(&plan->grid, 1, tile->corner[1] + row) == edge->at[1];
        for (int column = 0; in_rows && column < KOSHI_TILE_COLUMNS; column++)
            in_columns = in_columns || koshi_home_slot(&plan->grid, 2, tile->corner[2] + column) == edge->at[2];
        if (in_columns)
            *fill_of(tiling, number, edge->at[0], KOSHI_E) |= KOSHI_FILL_EDGES;
    }
}

/* Gives each mixed plane of a tile the number of its sheet. Equal sheets are stored once, and so stay in cache. */
static koshi_status number_sheets(koshi_tiling *tiling, int number, int field) {

    uint32_t sheet_number = 0;
    for (int plane = 0; plane < tiling->plan->grid.size[0]; plane++) {
        uint32_t *fill = fill_of(tiling, number, plane, field);
        if (!(*fill & KOSHI_FILL_MIXED))
            continue;
        if (!(*fill & REPEATS)) {
            tile_ids ids;
            uint8_t sheet[sizeof ids] = {0};
            gather_ids(tiling, &tiling->tiles[number], plane, field, ids);
            for (int a = 0; a < 3; a++)
                for (int row = 0; row < 2 * tiling->warps; row++)
                    for (int lane = 0; lane < 32; lane++)
                        memcpy(sheet + 4 * (3 * (row / 2 * 32 + lane) + a) + 2 * (row % 2), &ids[a][row][2 * lane], 2);
            KOSHI_TRY(koshi_catalogue_add(&tiling->sheets, sheet, &sheet_number));
        }
        *fill = (*fill & ~(uint32_t)REPEATS) | sheet_number << KOSHI_FILL_SHIFT;
    }
    return KOSHI_OK;
}

koshi_status koshi_make_tiling(koshi_arena *arena, const koshi_plan *plan, int warps, int threads, koshi_tiling *out) {
    const koshi_grid *grid = &plan->grid;
    *out = (koshi_tiling){
        .plan = plan, .warps = warps, .sheets = {.arena = arena, .key_size = KOSHI_SHEET_WORDS * sizeof(uint32_t)}};
    KOSHI_TRY(list_tiles(arena, out));
    KOSHI_NEW(arena, out->fills, 2 * (int64_t)out->tile_count * grid->size[0]);
    koshi_parallel_for(threads, out->tile_count, survey_tile, out);
    for (int tile = 0; tile < out->tile_count; tile++)
        for (int field = 0; field < 2; field++)
            KOSHI_TRY(number_sheets(out, tile, field));
    KOSHI_NEW(arena, out->first_edge, grid->size[0] + 1);
    for (int edge = 0; edge < grid->edge_count; edge++)
        out->first_edge[plan->tables.edges[edge].at[0] + 1]++;
    for (int plane = 0; plane < grid->size[0]; plane++)
        out->first_edge[plane + 1] += out->first_edge[plane];
    return KOSHI_OK;
}

static koshi_status add_planes(koshi_arena *arena, koshi_tiling *tiling, koshi_pipeline_job tile, int low, int high) {
    tile.low[0] = koshi_max(tile.low[0], low);
    tile.high[0] = koshi_min(tile.high[0], high);
    if (tile.low[0] < tile.high[0])
        KOSHI_APPEND(arena, tiling->tiles, tiling->tile_count, tile);
    return KOSHI_OK;
}

koshi_status koshi_divide_tiling(koshi_arena *arena, const koshi_tiling *tiling, koshi_slots *box, koshi_tiling *inside,
                                 koshi_tiling *outside) {
    const koshi_slots wanted = *box;
    *inside = *outside = (koshi_tiling){tiling->plan, tiling->warps, .fills = tiling->fills};
    for (const koshi_pipeline_job *tile = tiling->tiles; tile < tiling->tiles + tiling->tile_count; tile++) {
        const bool below = tile->low[1] < wanted.low[1];
        const bool above = tile->high[1] > wanted.high[1];
        box->low[1] = below ? koshi_max(box->low[1], tile->high[1]) : box->low[1];
        box->high[1] = above ? koshi_min(box->high[1], tile->low[1]) : box->high[1];
        const int low = below || above ? 0 : wanted.low[0], high = below || above ? 0 : wanted.high[0];
        KOSHI_TRY(add_planes(arena, outside, *tile, 0, low));
        KOSHI_TRY(add_planes(arena, inside, *tile, low, high));
        KOSHI_TRY(add_planes(arena, outside, *tile, high, tile->high[0]));
    }
    return KOSHI_OK;
}
