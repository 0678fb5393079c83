#include "kernels/fdtd/cuda/tile_costs.h"

#include "common/parallel.h"
#include "kernels/fdtd/sample.h"

#include <math.h>

/* What each of these adds to a warp's turn. They are fitted to the jobs' times on an H200, which they give to a tenth.
 * That of currents is only a first guess, for the trials to correct. */
static const double COST_OF_FLAGS = 0.4, COST_OF_LAYER = 0.2, COST_OF_WALL = 0.5, COST_OF_MEDIUM = 0.15,
                    COST_OF_MEDIUM_IN_LAYER = 0.1, COST_OF_GENERAL_WAY = 0.4, COST_OF_POLE = 0.8,
                    COST_OF_SCATTERING = 1.2, COST_OF_CURRENTS = 0.4, COST_OF_SEAM = 0.6;
/* The others wait for the slowest warp, which so counts this many times more. */
static const double WEIGHT_OF_SLOWEST = 10;
static const double COST_OF_LIST = 50, COST_OF_ENTRY = 0.05; /* to a plane */

typedef struct {
    const koshi_tiling *tiling;
    const koshi_tile_lists *lists;
    uint32_t live_flags;
    koshi_plane_estimate *costs;
} estimator;

static koshi_plane_estimate estimate_warp(const koshi_plan *plan, uint32_t live_flags, uint32_t e, uint32_t h) {
    const uint32_t flags = (e | h) & live_flags;
    const int media = (e >> KOSHI_QUAD_SHIFT != 0) + (h >> KOSHI_QUAD_SHIFT != 0);
    double cost =
        1 + (flags ? COST_OF_FLAGS : 0) + COST_OF_MEDIUM * media + (flags && media ? COST_OF_GENERAL_WAY : 0) +
        (flags & KOSHI_QUAD_POLES ? COST_OF_POLE * plan->grid.pole_count : 0) +
        (flags & KOSHI_QUAD_SCATTERS ? COST_OF_SCATTERING : 0) + (flags & KOSHI_QUAD_CURRENTS ? COST_OF_CURRENTS : 0);
    for (int axis = 0; axis < 3; axis++)
        cost += (flags & KOSHI_QUAD_LAYER << axis ? COST_OF_LAYER + COST_OF_MEDIUM_IN_LAYER * media : 0) +
                (flags & KOSHI_QUAD_WALL << axis ? COST_OF_WALL : 0);
    return (koshi_plane_estimate){(float)cost, media && flags};
}

static koshi_plane_estimate estimate_warps(const estimator *e, const koshi_pipeline_job *tile, int first_word) {
    const koshi_tiling *tiling = e->tiling;
    const koshi_pipeline_seat *seat = tiling->seats + tile->first_seat;
    double sum = COST_OF_SEAM * tile->has_seam * tile->warps, slowest = 0;
    bool is_rough = false;
    for (int warp = 0; warp < tile->warps; warp++) {
        uint32_t any[2] = {0, 0};
        for (int lane = 0; lane < 32; lane++, seat++)
            for (int field = 0; field < 2 && seat->word >= 0; field++)
                any[field] |= tiling->words->words[first_word + seat->word][field];
        const koshi_plane_estimate own = estimate_warp(tiling->plan, e->live_flags, any[KOSHI_E], any[KOSHI_H]);
        sum += own.cost;
        slowest = fmax(slowest, own.cost);
        is_rough = is_rough || own.is_rough;
    }
    return (koshi_plane_estimate){(float)(sum + WEIGHT_OF_SLOWEST * slowest), is_rough};
}

static void estimate_tile(void *context, int64_t number, int thread) {
    (void)thread;
    const estimator *e = context;
    const koshi_pipeline_job *tile = &e->tiling->tiles[number];
    koshi_plane_estimate of_warps = {0};
    for (int plane = tile->corner[0], last = -1; plane < tile->corner[0] + tile->size[0]; plane++) {
        const int first_word = e->tiling->words->first_quads[koshi_home_slot(&e->tiling->plan->grid, 0, plane)];
        const int *first = e->lists->first + KOSHI_TILE_LISTS * koshi_tile_plane(tile, plane);
        koshi_plane_estimate *own = &e->costs[koshi_tile_plane(tile, plane)];
        *own = of_warps = first_word == last ? of_warps : estimate_warps(e, tile, first_word);
        for (int list = 0; list < KOSHI_TILE_LISTS; list++)
            if (first[list + 1] > first[list])
                own->cost += (float)(COST_OF_LIST + COST_OF_ENTRY * (first[list + 1] - first[list]));
        last = first_word;
    }
}

koshi_status koshi_estimate_planes(koshi_arena *arena, const koshi_tiling *tiling, const koshi_tile_lists *lists,
                                   bool has_currents, int threads, koshi_plane_estimate **out) {
    KOSHI_NEW(arena, *out, tiling->plane_count);
    koshi_parallel_for(threads, tiling->tile_count, estimate_tile,
                       &(estimator){tiling, lists, koshi_live_flags(has_currents), *out});
    return KOSHI_OK;
}
