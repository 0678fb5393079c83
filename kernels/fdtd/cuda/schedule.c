/* Cuts tiles into jobs that keep every multiprocessor busy to the end of a trip. Declared in tiling.h. */
#include "kernels/fdtd/cuda/tiling.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"

#include <math.h>
#include <stdlib.h>

/* What a plane costs on top of a plain one, roughly: the schedules are timed before one is chosen. */
static const double COST_OF_WALLS = 0.2, COST_OF_LAYER = 0.6, COST_OF_MIXED = 0.2, COST_OF_POLES = 3, COST_OF_EDGES = 5,
                    COST_OF_SCATTERING = 1, COST_OF_SEAM = 0.7;
static const double PLANES_TO_START_A_JOB = 2 * KOSHI_PIPELINE_DEPTH;
static const double TAPER = 0.1; /* what a tile's level jobs shrink by in all */

typedef struct {
    const koshi_tiling *tiling;
    int blocks;
    double *before;      /* [tile][plane]: the cost of the tile's planes before this one */
    double *mean_before; /* [plane]: the same, of the mean tile */
    double *busy;        /* [block] */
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
    int rank[2]; /* the lowest go first */
} costed_job;

static int compare_jobs(const void *a, const void *b) {
    const costed_job *first = a, *second = b;
    for (int r = 0; r < 2; r++)
        if (first->rank[r] != second->rank[r])
            return first->rank[r] - second->rank[r];
    return first->job.tile - second->job.tile;
}

/* Equal jobs balance best, with long ones first so that short ones fill the gaps at the end. Level jobs start at the
 * same planes in every tile, so that neighbours keep in step and their shared rims are fetched from memory once; they
 * shrink from first to last instead. */
typedef struct {
    double target; /* the most that a job should cost, on average */
    bool is_level;
} cutting;

static koshi_status cut_tile(koshi_arena *arena, const planner *p, const koshi_pipeline_job *tile, cutting way,
                             costed_job **jobs, int *count) {
    const double *own = costs_before(p, tile), *before = way.is_level ? p->mean_before : own;
    int pieces = (int)fmax(ceil((before[tile->high[0]] - before[tile->low[0]]) / way.target),
                           (double)koshi_divide_up(tile->high[0] - tile->low[0], KOSHI_JOB_PLANES));
    const double ratio = pow(TAPER, 1.0 / pieces);
    for (int low = tile->low[0], high; low < tile->high[0]; low = high, pieces = koshi_max(1, pieces - 1)) {
        const double share = (before[tile->high[0]] - before[low]) *
                             (way.is_level ? (1 - ratio) / (1 - pow(ratio, pieces)) : 1.0 / pieces);
        for (high = low + 1; high < tile->high[0] && high - low < KOSHI_JOB_PLANES &&
                             (before[high] + before[high + 1]) / 2 - before[low] < share;)
            high++;
        costed_job piece = {*tile, (own[high] - own[low]) * (1 + PLANES_TO_START_A_JOB / (high - low))};
        piece.job.low[0] = low;
        piece.job.high[0] = high;
        piece.rank[way.is_level] = -(int)(6 * log2(piece.cost));
        piece.rank[!way.is_level] = low;
        KOSHI_APPEND(arena, *jobs, *count, piece);
    }
    return KOSHI_OK;
}

/* Cuts the tiles into jobs, and plays the trip through. */
static koshi_status try_cutting(koshi_arena *arena, const planner *p, cutting way, koshi_schedule *out) {
    costed_job *jobs = NULL;
    *out = (koshi_schedule){0};
    for (const koshi_pipeline_job *tile = p->tiling->tiles; tile < p->tiling->tiles + p->tiling->tile_count; tile++)
        KOSHI_TRY(cut_tile(arena, p, tile, way, &jobs, &out->job_count));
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

/* Adds the best few of one kind, each from another range of job sizes, so that they really differ. */
static koshi_status propose(koshi_arena *arena, const planner *p, double total_cost, bool is_level, koshi_schedule *out,
                            int *count) {
    enum { RANGES = 6 };
    static const double jobs_per_block[RANGES + 1] = {0.5, 1, 2, 3, 5, 8, 14};
    const int attempts = is_level ? 3 : 10;
    koshi_schedule best[RANGES];
    for (int range = 0; range < RANGES; range++)
        for (int attempt = 0; attempt < attempts; attempt++) {
            const double each =
                jobs_per_block[range] + (jobs_per_block[range + 1] - jobs_per_block[range]) * (attempt + 1) / attempts;
            koshi_schedule tried;
            KOSHI_TRY(try_cutting(arena, p, (cutting){fmax(1, total_cost / (p->blocks * each)), is_level}, &tried));
            const bool better = attempt == 0 || tried.span < best[range].span;
            if (attempt > 0)
                koshi_free(arena, better ? best[range].jobs : tried.jobs);
            best[range] = better ? tried : best[range];
        }
    qsort(best, RANGES, sizeof *best, compare_schedules);
    for (int range = 0, most = *count + KOSHI_MOST_SCHEDULES / 2; range < RANGES && *count < most; range++)
        if (range == 0 || best[range].job_count != best[range - 1].job_count)
            out[(*count)++] = best[range];
    return KOSHI_OK;
}

koshi_status koshi_propose_schedules(koshi_arena *arena, const koshi_tiling *tiling, int blocks,
                                     koshi_schedule out[KOSHI_MOST_SCHEDULES], int *count) {
    const int planes = tiling->plan->grid.size[0];
    planner p = {.tiling = tiling, .blocks = blocks};
    KOSHI_NEW(arena, p.before, (int64_t)tiling->tile_count * (planes + 1));
    KOSHI_NEW(arena, p.mean_before, planes + 1);
    KOSHI_NEW(arena, p.busy, blocks);
    double total = 0;
    for (const koshi_pipeline_job *tile = tiling->tiles; tile < tiling->tiles + tiling->tile_count; tile++) {
        double *before = costs_before(&p, tile);
        for (int plane = 0; plane < planes; plane++) {
            before[plane + 1] = before[plane] + plane_cost(tiling, tile, plane);
            p.mean_before[plane + 1] += before[plane + 1] / tiling->tile_count;
        }
        total += before[tile->high[0]] - before[tile->low[0]];
    }
    int found = 0;
    for (int is_level = 0; is_level < 2; is_level++)
        KOSHI_TRY(propose(arena, &p, total, is_level, out, &found));
    qsort(out, (size_t)found, sizeof *out, compare_schedules);
    for (*count = 0; *count < found && out[*count].span <= 1.5 * out[0].span; ++*count)
        for (int job = 0; job < out[*count].job_count; job++)
            note_what_it_meets(tiling, &out[*count].jobs[job]);
    return KOSHI_OK;
}
