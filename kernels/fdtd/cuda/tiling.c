/* The planes fall into zones by the state that they have. A zone is cut into strips along axis 2, and a strip into
 * tiles. Along axis 2 this file counts quads, and along the others slots. */
#include "kernels/fdtd/cuda/tiling.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"

#include <string.h>

enum { DEPTH = KOSHI_PIPELINE_DEPTH, STATE_FLAGS = 7 * KOSHI_QUAD_LAYER | KOSHI_QUAD_POLES };

typedef struct {
    koshi_tiling *tiling;
    const koshi_grid *grid;
    int places;
    int low[3], high[3]; /* what the tiles of the present zone store */
    /* [quad of a plane of words]: its flags in any plane that the zone reads; and [row][quad], with one more in each
     * row: the shelves of the quads before it. */
    uint8_t *flags;
    int *shelves_before;
} cutter;

static unsigned flag_of(int box) {
    return box == KOSHI_POLE_BOX ? KOSHI_QUAD_POLES : KOSHI_QUAD_LAYER << box;
}

static int shelf_quads(const cutter *c, int box) {
    return koshi_shelf_quads(koshi_box_values(box, c->grid->pole_count, c->tiling->words->survey.pole_order));
}

static void survey_zone(const cutter *c) {
    const koshi_word_planes *words = c->tiling->words;
    memset(c->flags, 0, (size_t)words->plane_quads);
    for (int plane = c->low[0] - DEPTH, last = -1; plane < c->high[0] + DEPTH; plane++) {
        const int first = words->first_quads[koshi_home_slot(c->grid, 0, plane)];
        for (int n = 0; first != last && n < words->plane_quads; n++)
            c->flags[n] |= (uint8_t)(words->words[first + n][KOSHI_E] | words->words[first + n][KOSHI_H]);
        last = first;
    }
    int *before = c->shelves_before;
    for (int n = 0; n < words->plane_quads; n++, before++) {
        before += n > 0 && n % words->row_quads == 0;
        before[1] = before[0];
        for (int box = 0; box < KOSHI_STATE_BOXES && (c->flags[n] & STATE_FLAGS); box++)
            before[1] += c->flags[n] & flag_of(box) ? shelf_quads(c, box) : 0;
    }
}

/* Sets what a tile stores along an axis. No rim is needed where the grid ends, except before its first plane. */
static void set_span(const cutter *c, koshi_pipeline_job *tile, int axis, int low, int high) {
    const int rim = axis == 2 ? 1 : DEPTH;
    const bool ends = axis > 0 && !c->grid->periodic[axis];
    tile->low[axis] = low;
    tile->high[axis] = high;
    tile->corner[axis] = ends ? koshi_max(low - rim, 0) : low - rim;
    tile->size[axis] = (ends ? koshi_min(high + rim, c->high[axis]) : high + rim) - tile->corner[axis];
    tile->warps = (int)koshi_divide_up((int64_t)tile->size[1] * tile->size[2], 32);
}

static int first_shelf(const koshi_pipeline_job *tile) {
    return koshi_rulers_place(tile) + 2 * tile->size[1] + KOSHI_COLUMN_RULER_QUADS * tile->size[2];
}

static bool fits(const cutter *c, const koshi_pipeline_job *tile) {
    const koshi_word_planes *words = c->tiling->words;
    int places = first_shelf(tile);
    for (int row = tile->corner[1]; row < tile->corner[1] + tile->size[1]; row++) {
        const int *before = c->shelves_before + koshi_home_slot(c->grid, 1, row) * (words->row_quads + 1) +
                            words->margin + tile->corner[2];
        places += before[tile->size[2]] - before[0];
    }
    return places <= c->places;
}

/* Makes a tile store as many rows from `low` on as fit that many warps. False if not even one does. */
static bool take_rows(const cutter *c, koshi_pipeline_job *tile, int low, int warps) {
    for (int rows = koshi_min(c->high[1] - low, 32 * warps / tile->size[2]); rows > 0; rows--) {
        set_span(c, tile, 1, low, low + rows);
        if (tile->warps <= warps && fits(c, tile))
            return true;
    }
    return false;
}

/* Strip `number` of `count`. What it stores is whole sectors of memory, of two quads: one that is only partly written
 * must first be read. */
static koshi_pipeline_job strip_of(const cutter *c, int number, int count) {
    const int sectors = c->high[2] / 2;
    koshi_pipeline_job strip = {.map = -1};
    set_span(c, &strip, 0, c->low[0], c->high[0]);
    set_span(c, &strip, 2, 2 * (sectors * number / count), 2 * (sectors * (number + 1) / count));
    return strip;
}

typedef struct {
    int tiles;
    double cost; /* of a plane, in warps; infinite if a tile does not fit */
} tally;

/* Of a strip's rows from `first` on. */
static tally try_strip(const cutter *c, koshi_pipeline_job tile, int first, int warps) {
    static const double IDLE_WARPS = 10, COST_OF_ROW = 0.03; /* for a tile's barriers, and for memory in short pieces */
    tally sum = {0};
    for (int low = first; low < c->high[1]; low = tile.high[1], sum.tiles++) {
        if (!take_rows(c, &tile, low, warps))
            return (tally){INT32_MAX, INFINITY};
        sum.cost += tile.warps + IDLE_WARPS + COST_OF_ROW * tile.size[1];
    }
    return sum;
}

/* 0 if no way fits. */
static int choose_strips(const cutter *c) {
    enum { WIDEST = 48 };
    int best = 0;
    double least = INFINITY;
    for (int count = (int)koshi_divide_up(c->high[2], WIDEST); count <= c->high[2] / 2; count += 1 + count / 16) {
        double cost = 0;
        for (int number = 0; number < count && cost < least; number++)
            cost += try_strip(c, strip_of(c, number, count), c->low[1], KOSHI_PIPELINE_WARPS).cost;
        best = cost < least ? count : best;
        least = fmin(least, cost);
    }
    return best;
}

static int word_of(const cutter *c, const koshi_pipeline_job *tile, int n) {
    const koshi_word_planes *words = c->tiling->words;
    return koshi_home_slot(c->grid, 1, tile->corner[1] + n / tile->size[2]) * words->row_quads + words->margin +
           tile->corner[2] + n % tile->size[2];
}

/* Threads go along rows, but take the PML and the walls at the rows' ends first. Otherwise every warp would meet these.
 */
static void number_threads(const cutter *c, const koshi_pipeline_job *tile, uint16_t *threads) {
    const unsigned at_end = (KOSHI_QUAD_LAYER | KOSHI_QUAD_WALL) << 2;
    for (int turn = 0, thread = 0; turn < 2; turn++)
        for (int n = 0; n < tile->size[1] * tile->size[2]; n++)
            if (((c->flags[word_of(c, tile, n)] & at_end) == 0) == turn)
                threads[n] = (uint16_t)thread++;
}

/* Past the tile's rim any neighbour will do. */
static koshi_pipeline_seat seat_for(const cutter *c, const koshi_pipeline_job *tile, const uint16_t *threads, int n) {
    const int width = tile->size[2], at[2] = {n / width, n % width}, rulers = koshi_rulers_place(tile);
    const int j = tile->corner[1] + at[0], k = tile->corner[2] + at[1];
    const bool is_owned = j >= tile->low[1] && j < tile->high[1] && k >= tile->low[2] && k < tile->high[2];
    koshi_pipeline_seat seat = {
        is_owned ? j * (c->grid->size[2] / KOSHI_QUAD) + k : -1, word_of(c, tile, n),
        (unsigned short)(koshi_stage_place(tile) + n), (unsigned short)(tile->size[1] * width),
        .rulers = {(unsigned short)(rulers + 2 * at[0]),
                   (unsigned short)(rulers + 2 * tile->size[1] + KOSHI_COLUMN_RULER_QUADS * at[1])}};
    for (int across = 0; across < 2; across++)
        for (int field = 0; field < 2; field++) {
            const int way = field == KOSHI_E ? -1 : 1, own = threads[n];
            const bool exists = at[across] + way >= 0 && at[across] + way < tile->size[1 + across];
            const int thread = exists ? threads[n + way * (across ? 1 : width)] : own;
            if (!across || (exists && (thread != own + way || thread / 32 != own / 32)))
                seat.beside[across][field] = (unsigned short)koshi_seat_place(thread);
        }
    return seat;
}

/* Lanes past the tile's end step a copy of its last quad, as vacuum. */
static void seat_threads(const cutter *c, koshi_pipeline_job *tile, koshi_pipeline_seat *seats, uint16_t *threads) {
    const int count = tile->size[1] * tile->size[2];
    int places = first_shelf(tile);
    number_threads(c, tile, threads);
    for (int n = 0; n < count; n++) {
        seats[threads[n]] = seat_for(c, tile, threads, n);
        tile->has_walls |= (c->flags[word_of(c, tile, n)] & 6 * KOSHI_QUAD_WALL) != 0;
    }
    for (koshi_pipeline_seat *seat = seats + count; seat < seats + 32 * tile->warps; seat++) {
        const unsigned short own = (unsigned short)koshi_seat_place((int)(seat - seats));
        *seat = (koshi_pipeline_seat){
            -1, -1, seat[-1].staged, seat[-1].stage_stride, {{own, own}}, {seat[-1].rulers[0], seat[-1].rulers[1]}};
    }
    for (int box = 0; box < KOSHI_STATE_BOXES; box++)
        for (koshi_pipeline_seat *seat = seats; seat < seats + count; seat++)
            if (c->flags[seat->word] & flag_of(box)) {
                seat->shelves[box] = (unsigned short)places;
                places += shelf_quads(c, box);
            }
    c->tiling->places = koshi_max(c->tiling->places, places);
}

static koshi_status add_tile(koshi_arena *arena, const cutter *c, koshi_pipeline_job tile) {
    koshi_tiling *tiling = c->tiling;
    tile.first_seat = tiling->seat_count;
    tile.first_plane = tiling->plane_count;
    tile.has_seam =
        c->grid->periodic[2] && (KOSHI_QUAD * tile.corner[2] < c->grid->first[2] ||
                                 KOSHI_QUAD * (tile.corner[2] + tile.size[2]) > koshi_wall_node(c->grid, 2, 1));
    tiling->seat_count += 32 * tile.warps;
    tiling->plane_count += tile.size[0];
    KOSHI_NEED(tiling->seats = koshi_reserve(arena, tiling->seats, (size_t)tiling->seat_count, sizeof *tiling->seats));
    KOSHI_NEED(tiling->threads =
                   koshi_reserve(arena, tiling->threads, (size_t)tiling->seat_count, sizeof *tiling->threads));
    seat_threads(c, &tile, tiling->seats + tile.first_seat, tiling->threads + tile.first_seat);
    KOSHI_APPEND(arena, tiling->tiles, tiling->tile_count, tile);
    return KOSHI_OK;
}

/* A small tile takes nearly as long as a full one. So a strip has as few as can be, and these are as even as can be. */
static koshi_status cut_strip(koshi_arena *arena, const cutter *c, koshi_pipeline_job tile) {
    int left = try_strip(c, tile, c->low[1], KOSHI_PIPELINE_WARPS).tiles, warps = KOSHI_PIPELINE_WARPS;
    for (int low = c->low[1]; low < c->high[1]; low = tile.high[1], left--) {
        while (try_strip(c, tile, low, warps - 1).tiles <= left)
            warps--;
        take_rows(c, &tile, low, warps);
        koshi_pipeline_job smaller = tile;
        /* The first tile has a wall's work to do, and so takes long whatever its size. */
        if (low > c->low[1] && take_rows(c, &smaller, low, warps - 1) &&
            try_strip(c, tile, smaller.high[1], warps).tiles < left)
            tile = smaller;
        KOSHI_TRY(add_tile(arena, c, tile));
    }
    return KOSHI_OK;
}

/* Which of the boxes that may cover whole planes have state within a trip's reach of this one. */
static int state_near(const koshi_grid *grid, int plane) {
    int boxes = 0;
    for (int slot = plane - DEPTH; slot <= plane + DEPTH; slot++) {
        const int home = koshi_home_slot(grid, 0, slot);
        boxes |= koshi_in_layer(grid, 0, home) | (grid->pole_count && koshi_in_pole_box(grid, 0, home)) << 1;
    }
    return boxes;
}

static int end_of_zone(const koshi_grid *grid, int low, int end) {
    int high = koshi_min(low + 2 * DEPTH, end);
    while (high < end && state_near(grid, high) == state_near(grid, low))
        high++;
    return end - high < DEPTH ? end : high;
}

koshi_status koshi_make_tiling(koshi_arena *arena, const koshi_plan *plan, const koshi_word_planes *words, int places,
                               koshi_tiling *out) {
    enum { MOST_PLACES = 65536 / KOSHI_QUAD }; /* whose floats an entry can number */
    const koshi_grid *grid = &plan->grid;
    *out = (koshi_tiling){plan, words};
    cutter c = {out, grid, koshi_min(places, MOST_PLACES)};
    for (int axis = 0; axis < 2; axis++) {
        c.low[axis] = grid->periodic[axis] ? grid->first[axis] : 0;
        c.high[axis] = grid->periodic[axis] ? koshi_wall_node(grid, axis, 1) : grid->size[axis];
    }
    c.high[2] = (int)koshi_round_up(koshi_used_quads(grid), 2);
    KOSHI_NEW(arena, c.flags, words->plane_quads);
    KOSHI_NEW(arena, c.shelves_before, words->plane_quads + grid->size[1]);
    for (const int end = c.high[0]; c.low[0] < end; c.low[0] = c.high[0]) {
        c.high[0] = end_of_zone(grid, c.low[0], end);
        survey_zone(&c);
        const int strips = choose_strips(&c);
        if (strips == 0) {
            out->tile_count = 0;
            return KOSHI_OK;
        }
        for (int number = 0; number < strips; number++)
            KOSHI_TRY(cut_strip(arena, &c, strip_of(&c, number, strips)));
    }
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
    *inside = *outside = (koshi_tiling){tiling->plan, .plane_count = tiling->plane_count};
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
