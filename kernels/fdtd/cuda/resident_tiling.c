/* Recursive coordinate bisection: a box is cut where its weight divides as its blocks do. Along axis 2 this file counts
 * quads, and along the others slots. */
#include "kernels/fdtd/cuda/resident_tiling.h"

#include "common/numbers.h"
#include "kernels/fdtd/parts.h"
#include "kernels/fdtd/sample.h"

/* Of a quad, and what each of these adds to it: the first three in one field. */
typedef struct {
    int quad, state_quad, medium, scattering, edge;
} weights;

typedef struct {
    const koshi_plan *plan;
    const koshi_quad_survey *survey;
    koshi_resident_tiling *tiling;
    int corners[3];
    int most_quads; /* that a tile should have; see crowding */
    double fullest; /* the share of that which the tiles of a larger box may have on average */
    int *below;     /* [corner]: the weight of all quads below it along every axis, which is a summed-area table */
} cutter;

static int *corner_at(const cutter *c, int i, int j, int k) {
    return &c->below[(i * c->corners[1] + j) * c->corners[2] + k];
}

static void sum_weights(const cutter *c, weights by) {
    const koshi_grid *grid = &c->plan->grid;
    const koshi_edge *edge = c->plan->tables.edges;
    int edges_left = grid->edge_count;
    for (int i = 1; i < c->corners[0]; i++)
        for (int j = 1; j < c->corners[1]; j++) {
            const uint32_t *words = c->survey->words + koshi_slot(grid, (int[]){i - 1, j - 1, 0}) / KOSHI_QUAD;
            for (int k = 1, in_row = 0; k < c->corners[2]; k++) {
                in_row += by.quad;
                for (; edges_left && edge->at[0] == i - 1 && edge->at[1] == j - 1 && edge->at[2] < KOSHI_QUAD * k;
                     edges_left--, edge++)
                    in_row += by.edge;
                for (int field = 0; field < 2; field++) {
                    const uint32_t word = words[field * grid->volume / KOSHI_QUAD + k - 1];
                    in_row += by.state_quad * koshi_state_quads(c->survey, word) +
                              (word >> KOSHI_QUAD_SHIFT ? by.medium : 0) +
                              (word & KOSHI_QUAD_SCATTERS ? by.scattering : 0);
                }
                *corner_at(c, i, j, k) =
                    in_row + *corner_at(c, i - 1, j, k) + *corner_at(c, i, j - 1, k) - *corner_at(c, i - 1, j - 1, k);
            }
        }
}

static double weight_of(const cutter *c, koshi_slots box) {
    int64_t sum = 0;
    for (int corner = 0; corner < 8; corner++) {
        const int value = *corner_at(c, (corner & 1 ? box.low : box.high)[0], (corner & 2 ? box.low : box.high)[1],
                                     (corner & 4 ? box.low : box.high)[2]);
        sum += (corner ^ corner >> 1 ^ corner >> 2) & 1 ? -value : value;
    }
    return (double)sum;
}

/* A Mur ghost and the h inside it stay in one tile. */
static bool may_cut(const koshi_grid *grid, int axis, int at) {
    for (int side = 0; side < 2; side++)
        if (grid->mur[axis][side] && at * (axis == 2 ? KOSHI_QUAD : 1) == koshi_wall_node(grid, axis, side))
            return false;
    return true;
}

typedef struct {
    int axis, at, blocks_below; /* no blocks if there is no cut */
} cut;

/* One quad more than a whole number for each thread costs a tile another round. Until a box is one tile, it needs some
 * room for the cuts to come. */
static double crowding(const cutter *c, koshi_slots box, int blocks) {
    const double load = (double)koshi_slot_count(box) / blocks / c->most_quads;
    return blocks == 1 ? (load > 1) * 0.3 : 3 * fmax(0, load - c->fullest);
}

/* A cut costs what the heavier side has over its share, any crowding, and its messages. */
static cut choose_cut(const cutter *c, koshi_slots box, int blocks) {
    enum { COST_OF_FACE = 5 }; /* in slots along the axis */
    const double whole = weight_of(c, box);
    cut best = {0};
    double least = INFINITY;
    for (int axis = 0; axis < 3 && blocks > 1; axis++) {
        const double slots = (box.high[axis] - box.low[axis]) * (axis == 2 ? KOSHI_QUAD : 1);
        const double face = COST_OF_FACE * cbrt(blocks / 2.0) / slots;
        koshi_slots lower = box, upper = box;
        for (lower.high[axis] = box.low[axis] + 1; lower.high[axis] < box.high[axis]; lower.high[axis]++) {
            const double share = weight_of(c, lower) / whole;
            const int below =
                koshi_clamp((int)lround(share * blocks), koshi_max(1, blocks / 3), blocks - koshi_max(1, blocks / 3));
            upper.low[axis] = lower.high[axis];
            const double cost = blocks * fmax(share / below, (1 - share) / (blocks - below)) + face +
                                crowding(c, lower, below) + crowding(c, upper, blocks - below);
            if (cost < least && may_cut(&c->plan->grid, axis, lower.high[axis])) {
                least = cost;
                best = (cut){axis, lower.high[axis], below};
            }
        }
    }
    return best;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of `blocks`
static void bisect(const cutter *c, koshi_slots box, int blocks) {
    const cut chosen = choose_cut(c, box, blocks);
    if (chosen.blocks_below == 0) {
        koshi_tile *tile = &c->tiling->tiles[c->tiling->tile_count++];
        *tile = (koshi_tile){0};
        for (int axis = 0; axis < 3; axis++) {
            tile->low[axis] = box.low[axis];
            tile->size[axis] = box.high[axis] - box.low[axis];
        }
        return;
    }
    koshi_slots lower = box;
    lower.high[chosen.axis] = box.low[chosen.axis] = chosen.at;
    bisect(c, lower, chosen.blocks_below);
    bisect(c, box, blocks - chosen.blocks_below);
}

/* Cuts again, with more room, while a tile is crowded. */
static void cut_tiles(cutter c, int blocks) {
    bool is_crowded = true;
    for (int attempt = 0; attempt < 5 && is_crowded; attempt++) {
        c.fullest = 0.97 - 0.03 * attempt;
        c.tiling->tile_count = 0;
        bisect(&c, (koshi_slots){.high = {c.corners[0] - 1, c.corners[1] - 1, c.corners[2] - 1}}, blocks);
        is_crowded = false;
        for (const koshi_tile *tile = c.tiling->tiles; tile < c.tiling->tiles + c.tiling->tile_count; tile++)
            is_crowded = is_crowded || tile->size[0] * tile->size[1] * tile->size[2] > c.most_quads;
    }
}

static int take_places(int *used, int floats) {
    const int place = *used;
    *used += (int)koshi_round_up(floats, 4 * KOSHI_QUAD);
    return place;
}

/* Returns the place past them. */
static int place_rulers(koshi_tile *tile) {
    int used = (int)(sizeof *tile / sizeof(float));
    for (int line = 0; line < 6; line++) {
        tile->rulers[line / 3][line % 3] = used;
        used += KOSHI_QUAD * tile->size[line % 3] * (line % 3 == 2 ? KOSHI_ROW_RULER_QUADS : 1);
    }
    return (int)koshi_round_up(used, 32);
}

/* Seats its quads, and places all up to the end of their state. */
static void lay_out_tile(const cutter *c, int number) {
    const koshi_grid *grid = &c->plan->grid;
    koshi_tile *tile = &c->tiling->tiles[number];
    const int *size = tile->size;
    int quads = 0, state = 0;
    KOSHI_FOR_BOX (at, tile->low, ((int[]){tile->low[0] + size[0], tile->low[1] + size[1], tile->low[2] + size[2]})) {
        const koshi_index quad = koshi_slot(grid, (int[]){at[0], at[1], 0}) / KOSHI_QUAD + at[2];
        c->tiling->seats[quad] = (koshi_seat){(uint16_t)number, (uint16_t)quads++};
        for (int field = 0; field < 2; field++)
            state += koshi_state_quads(c->survey, c->survey->words[field * grid->volume / KOSHI_QUAD + quad]);
    }
    c->tiling->most_quads = koshi_max(c->tiling->most_quads, quads);
    int used = c->tiling->fields_place + koshi_field_place(0, (int)koshi_round_up(quads, 32));
    for (int halo = 0, axis = 0; halo < 6; axis = ++halo % 3)
        tile->halos[halo / 3][axis] = take_places(&used, 2 * quads / size[axis] * (axis == 2 ? 1 : KOSHI_QUAD));
    tile->state = take_places(&used, KOSHI_QUAD * state);
    tile->end = used;
}

static koshi_tile *tile_at(const cutter *c, koshi_index slot) {
    return &c->tiling->tiles[c->tiling->seats[slot / KOSHI_QUAD].tile];
}

/* Returns whether the tiles fit. */
static bool try_weights(const cutter *c, weights by, int blocks, int places) {
    const koshi_plan *plan = c->plan;
    koshi_resident_tiling *tiling = c->tiling;
    *tiling = (koshi_resident_tiling){tiling->tiles, .seats = tiling->seats};
    sum_weights(c, by);
    cut_tiles(*c, blocks);
    for (int t = 0; t < tiling->tile_count; t++)
        tiling->fields_place = koshi_max(tiling->fields_place, place_rulers(&tiling->tiles[t]));
    for (int t = 0; t < tiling->tile_count; t++)
        lay_out_tile(c, t);
    /* Until they are places, `edges` and `skin` count floats. */
    for (const koshi_edge *edge = plan->tables.edges; edge < plan->tables.edges + plan->grid.edge_count; edge++) {
        koshi_tile *tile = tile_at(c, koshi_slot(&plan->grid, edge->at));
        tile->edges += sizeof(koshi_edge_state) / sizeof(float);
        tile->overrides |= edge->overrides;
    }
    for (int n = 0; n < plan->grid.skin_count; n++)
        tile_at(c, plan->skin[n].row * plan->grid.stride[1] + plan->skin[n].column)->skin++;
    for (koshi_tile *tile = tiling->tiles; tile < tiling->tiles + tiling->tile_count; tile++) {
        tile->edges = take_places(&tile->end, tile->edges);
        tile->skin = take_places(&tile->end, tile->skin);
        tiling->places = koshi_max(tiling->places, tile->end);
    }
    return tiling->places <= places && tiling->fields_place <= KOSHI_QUAD << KOSHI_RULER_BITS;
}

bool koshi_may_be_resident(const koshi_grid *grid, int blocks, int places) {
    const double slots = (double)grid->size[0] * grid->size[1] * grid->used_columns;
    return (6.5 + (double)grid->pole_offset / (double)grid->volume * 0.7) * slots < (double)blocks * places;
}

koshi_status koshi_tile_for_residence(koshi_arena *arena, const koshi_plan *plan, const koshi_quad_survey *survey,
                                      int blocks, int places, koshi_resident_tiling *out) {
    enum { FEWEST_QUADS = 64 }; /* in a tile: smaller ones would be no quicker */
    /* One quad with a medium slows its whole warp. */
    const weights by_time = {24, 2, 16, 12, 6}, by_room = {7, 1, .edge = 1};
    const koshi_grid *grid = &plan->grid;
    cutter c = {plan, survey, out, {grid->size[0] + 1, grid->size[1] + 1, koshi_used_quads(grid) + 1}};
    const int quads = grid->size[0] * grid->size[1] * koshi_used_quads(grid);
    blocks = koshi_clamp(quads / FEWEST_QUADS, 1, blocks);
    c.most_quads = (int)koshi_round_up((int64_t)(1.15 * quads / blocks) + 1, KOSHI_RESIDENT_THREADS);
    KOSHI_NEW(arena, c.below, c.corners[0] * c.corners[1] * c.corners[2]);
    KOSHI_NEW(arena, out->tiles, blocks);
    KOSHI_NEW(arena, out->seats, grid->volume / KOSHI_QUAD);
    if (try_weights(&c, by_time, blocks, places))
        return KOSHI_OK;
    c.most_quads = INT32_MAX;
    if (!try_weights(&c, by_room, blocks, places))
        out->tile_count = 0;
    return KOSHI_OK;
}
