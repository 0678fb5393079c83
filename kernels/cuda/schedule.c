/* Cuts tiles into jobs that keep every multiprocessor busy to the end of a trip. Declared in tiling.h. */
#include "kernels/cuda/tiling.h"

#include "common/numbers.h"
#include "kernels/sample.h"

#include <math.h>
#include <stdlib.h>

/* What a plane costs on top of a plain one, roughly: the schedules are timed before one is chosen. */
static const double COST_OF_WALLS = 0.2, COST_OF_LAYER = 0.6, COST_OF_MIXED = 0.2, COST_OF_POLES = 3, COST_OF_EDGES = 5,
                    COST_OF_SCATTERING = 1, COST_OF_SEAM = 0.7;
static const double PLANES_TO_START_A_JOB = 2 * KOSHI_PIPELINE_DEPTH;

typedef struct {
    const koshi_tiling *tiling;
    int blocks;
    double *before; /* [tile][plane]: the cost of the tile's planes before this one */
    double *busy;   /* [block] */
} planner;

static const uint32_t *fills_of(const koshi_tiling *tiling, int tile, int plane) {
    return tiling->fills + 2 * ((int64_t)tile * tiling->plan->grid.size[0] + plane);
}

static double plane_cost(const koshi_tiling *tiling, const koshi_pipeline_job *tile, int plane) {
    const koshi_grid *grid = &tiling->plan->grid;
    double cost =
        1 + (tile->meets[0] & KOSHI_MEETS_END_WALL ? COST_OF_WALLS : 0) +
        (koshi_is_mur_ghost(grid, 1, tile->low[1]) || koshi_is_mur_ghost(grid, 1, tile->high[1] - 1) ? 2 * COST_OF_WALLS
                                                                                                     : 0) +
        (tile->meets[0] & KOSHI_MEETS_SEAM ? COST_OF_SEAM : 0);
    cost += koshi_in_layer(grid, 0, plane) ? COST_OF_LAYER : 0;
    for (int axis = 1; axis < 3; axis++)
        cost += koshi_in_layer(grid, axis, tile->low[axis]) || koshi_in_layer(grid, axis, tile->high[axis] - 1)
                    ? COST_OF_LAYER
                    : 0;
    for (int field = 0; field < 2; field++) {
        const uint32_t fill = fills_of(tiling, tile->tile, plane)[field];
        cost += (fill & KOSHI_FILL_MIXED ? COST_OF_MIXED : 0) + (fill & KOSHI_FILL_POLES ? COST_OF_POLES : 0) +
                (fill & KOSHI_FILL_EDGES ? COST_OF_EDGES : 0) + (fill & KOSHI_FILL_SCATTERS ? COST_OF_SCATTERING : 0);
    }
    return cost;
}

static double *costs_before(const planner *p, const koshi_pipeline_job *tile) {
    return p->before + (tile - p->tiling->tiles) * (p->tiling->plan->grid.size[0] + 1);
}

/* Adds what the job's planes bring, including those that it reads beyond its ends. */
static void note_what_it_meets(const koshi_tiling *tiling, koshi_pipeline_job *job) {
    const koshi_grid *grid = &tiling->plan->grid;
    for (int slot = job->low[0] - KOSHI_PIPELINE_DEPTH; slot < job->high[0] + KOSHI_PIPELINE_DEPTH; slot++) {
        const int plane = koshi_home_slot(grid, 0, slot);
        const uint32_t fill = fills_of(tiling, job->tile, plane)[KOSHI_E] | fills_of(tiling, job->tile, plane)[KOSHI_H];
        const int meets = (koshi_in_layer(grid, 0, plane) ? KOSHI_MEETS_LAYERS : 0) |
                          (fill & KOSHI_FILL_POLES ? KOSHI_MEETS_EXTRAS : 0);
        const bool sees_wave = (fill & KOSHI_FILL_SCATTERS) || (grid->wave_count && (fill & KOSHI_FILL_EDGES));
        job->meets[0] |= meets;
        job->meets[1] |= meets | (sees_wave ? KOSHI_MEETS_EXTRAS : 0);
    }
    for (int wall = 0; wall < 6; wall++)
        for (int lit = 0; lit < 2 && grid->mur[wall / 2][wall % 2]; lit++)
            job->meets[lit] |= job->meets[lit] & KOSHI_MEETS_LAYERS ? KOSHI_MEETS_END_WALL : 0;
}

typedef struct {
    koshi_pipeline_job job;
    double cost;
} costed_job;

/* Long jobs first, so that short ones fill the gaps at the end; among like ones, neighbours together, so that their
 * shared rims are fetched from memory once. */
static int compare_jobs(const void *a, const void *b) {
    const costed_job *first = a, *second = b;
    const int order = (int)(6 * log2(second->cost)) - (int)(6 * log2(first->cost));
    return order                                     ? order
           : first->job.low[0] != second->job.low[0] ? first->job.low[0] - second->job.low[0]
                                                     : first->job.tile - second->job.tile;
}

/* Cuts each tile into equal jobs that cost at most about `target`, and plays the trip through. */
static koshi_status try_target(koshi_arena *arena, const planner *p, double target, koshi_schedule *out) {
    costed_job *jobs = NULL;
    *out = (koshi_schedule){0};
    for (const koshi_pipeline_job *tile = p->tiling->tiles; tile < p->tiling->tiles + p->tiling->tile_count; tile++) {
        const double *before = costs_before(p, tile);
        const double total = before[tile->high[0]] - before[tile->low[0]];
        int pieces =
            (int)fmax(ceil(total / target), (double)koshi_divide_up(tile->high[0] - tile->low[0], KOSHI_JOB_PLANES));
        for (int low = tile->low[0], high; low < tile->high[0]; low = high, pieces = koshi_max(1, pieces - 1)) {
            const double share = (before[tile->high[0]] - before[low]) / pieces;
            for (high = low + 1; high < tile->high[0] && high - low < KOSHI_JOB_PLANES &&
                                 (before[high] + before[high + 1]) / 2 - before[low] < share;)
                high++;
            costed_job piece = {*tile, (before[high] - before[low]) * (1 + PLANES_TO_START_A_JOB / (high - low))};
            piece.job.low[0] = low;
            piece.job.high[0] = high;
            KOSHI_APPEND(arena, jobs, out->job_count, piece);
        }
    }
    KOSHI_NEED(jobs);
    qsort(jobs, (size_t)out->job_count, sizeof *jobs, compare_jobs);
    KOSHI_NEW(arena, out->jobs, out->job_count);
    for (int block = 0; block < p->blocks; block++)
        p->busy[block] = 0;
    for (int number = 0; number < out->job_count; number++) {
        int soonest = 0;
        for (int block = 1; block < p->blocks; block++)
            soonest = p->busy[block] < p->busy[soonest] ? block : soonest;
        p->busy[soonest] += jobs[number].cost;
        out->span = fmax(out->span, p->busy[soonest]);
        out->jobs[number] = jobs[number].job;
    }
    koshi_free(arena, jobs);
    return KOSHI_OK;
}

static int compare_schedules(const void *a, const void *b) {
    const double difference = ((const koshi_schedule *)a)->span - ((const koshi_schedule *)b)->span;
    return (difference > 0) - (difference < 0);
}

koshi_status koshi_propose_schedules(koshi_arena *arena, const koshi_tiling *tiling, int blocks,
                                     koshi_schedule out[KOSHI_MOST_SCHEDULES], int *count) {
    static const double jobs_per_block[KOSHI_MOST_SCHEDULES + 1] = {0.5, 1, 2, 3, 5, 8, 14};
    enum { TRIES_PER_RANGE = 10 };
    const int planes = tiling->plan->grid.size[0];
    planner p = {.tiling = tiling, .blocks = blocks};
    KOSHI_NEW(arena, p.before, (int64_t)tiling->tile_count * (planes + 1));
    KOSHI_NEW(arena, p.busy, blocks);
    double total = 0;
    for (const koshi_pipeline_job *tile = tiling->tiles; tile < tiling->tiles + tiling->tile_count; tile++) {
        double *before = costs_before(&p, tile);
        for (int plane = 0; plane < planes; plane++)
            before[plane + 1] = before[plane] + plane_cost(tiling, tile, plane);
        total += before[tile->high[0]] - before[tile->low[0]];
    }
    /* The best of each range of job sizes, so that the proposals really differ. */
    for (int range = 0; range < KOSHI_MOST_SCHEDULES; range++)
        for (int attempt = 0; attempt < TRIES_PER_RANGE; attempt++) {
            const double each = jobs_per_block[range] +
                                (jobs_per_block[range + 1] - jobs_per_block[range]) * (attempt + 1) / TRIES_PER_RANGE;
            koshi_schedule tried;
            KOSHI_TRY(try_target(arena, &p, fmax(1, total / (blocks * each)), &tried));
            const bool better = attempt == 0 || tried.span < out[range].span;
            if (attempt > 0)
                koshi_free(arena, better ? out[range].jobs : tried.jobs);
            out[range] = better ? tried : out[range];
        }
    qsort(out, KOSHI_MOST_SCHEDULES, sizeof *out, compare_schedules);
    for (*count = 0; *count < KOSHI_MOST_SCHEDULES && out[*count].span <= 1.5 * out[0].span; ++*count)
        for (int job = 0; job < out[*count].job_count; job++)
            note_what_it_meets(tiling, &out[*count].jobs[job]);
    return KOSHI_OK;
}
