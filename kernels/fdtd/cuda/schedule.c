#include "kernels/fdtd/cuda/schedule.h"

#include "common/numbers.h"

#include <math.h>
#include <stdlib.h>

static const double COST_OF_JOB = 75; /* to describe it, and to fill and drain the pipeline */

typedef struct {
    koshi_pipeline_job job;
    double cost;
    int rank[2]; /* the lowest go first */
} costed_job;

typedef struct {
    koshi_arena *arena;
    const koshi_tiling *tiling;
    const koshi_plane_estimate *planes;
    int blocks;
    double *before;      /* [plane of a tile]: the cost of all planes before this one */
    double *mean_before; /* [plane]: the same, of the mean tile */
    double total;        /* of the planes that are stored */
    double *busy;        /* [block] */
    costed_job *jobs;    /* of the cutting that is being tried */
    int job_count;
} planner;

static koshi_status sum_costs(planner *p) {
    KOSHI_NEW(p->arena, p->before, p->tiling->plane_count + 1);
    for (int n = 0; n < p->tiling->plane_count; n++)
        p->before[n + 1] = p->before[n] + p->planes[n].cost;
    return KOSHI_OK;
}

/* Each station works a plane further beyond the job's ends than the next. */
static double cost_of_job(const planner *p, const koshi_pipeline_job *tile, int low, int high) {
    double cost = COST_OF_JOB;
    for (int reach = 0; reach < KOSHI_PIPELINE_DEPTH; reach++)
        cost += (p->before[koshi_tile_plane(tile, high + reach)] - p->before[koshi_tile_plane(tile, low - reach - 1)]) /
                KOSHI_PIPELINE_DEPTH;
    return cost;
}

/* Long jobs go first, so that short ones fill the gaps at the end. But level jobs go by their planes, unless their tile
 * has only a few. */
static koshi_status add_job(planner *p, const koshi_pipeline_job *tile, int low, int high, bool is_level) {
    costed_job piece = {*tile, cost_of_job(p, tile, low, high)};
    int rough = 0;
    for (int plane = low; plane < high; plane++)
        rough += p->planes[koshi_tile_plane(tile, plane)].is_rough;
    piece.job.low[0] = low;
    piece.job.high[0] = high;
    piece.job.is_rough = 3 * rough > high - low;
    piece.rank[is_level] = -(int)(12 * log2(piece.cost));
    piece.rank[!is_level] = tile->high[0] - tile->low[0] < p->tiling->plan->grid.size[0] / 8 ? INT32_MAX : low;
    KOSHI_APPEND(p->arena, p->jobs, p->job_count, piece);
    return KOSHI_OK;
}

/* The end of the longest job from `low` on that costs at most `target`, or else has one plane. */
static int end_of_job(const planner *p, const koshi_pipeline_job *tile, int low, double target) {
    int high = low + 1;
    for (int most = koshi_min(tile->high[0], low + KOSHI_JOB_PLANES); high < most;) {
        const int middle = (high + most + 1) / 2;
        if (cost_of_job(p, tile, low, middle) <= target)
            high = middle;
        else
            most = middle - 1;
    }
    return high;
}

static int count_jobs(const planner *p, const koshi_pipeline_job *tile, double target) {
    int count = 0;
    for (int low = tile->low[0]; low < tile->high[0]; low = end_of_job(p, tile, low, target))
        count++;
    return count;
}

/* The ways to cut a tile into jobs that cost about `target` at most. */
typedef koshi_status cutting(planner *p, const koshi_pipeline_job *tile, double target);

/* What is left over at the tile's end shares a block with other such pieces. */
static koshi_status cut_greedily(planner *p, const koshi_pipeline_job *tile, double target) {
    for (int low = tile->low[0], high; low < tile->high[0]; low = high) {
        high = end_of_job(p, tile, low, target);
        KOSHI_TRY(add_job(p, tile, low, high, false));
    }
    return KOSHI_OK;
}

/* As few jobs as those, of which the longest is as short as can be. */
static koshi_status cut_evenly(planner *p, const koshi_pipeline_job *tile, double target) {
    enum { HALVINGS = 6 };
    const int fewest = count_jobs(p, tile, target);
    double least = target;
    for (int halving = 1; halving <= HALVINGS; halving++)
        least -= count_jobs(p, tile, least - ldexp(target, -halving)) <= fewest ? ldexp(target, -halving) : 0;
    return cut_greedily(p, tile, least);
}

/* Level jobs start at the same planes in every tile, so that neighbours keep in step and their shared rims are fetched
 * from memory once. They shrink from first to last. */
static koshi_status cut_level(planner *p, const koshi_pipeline_job *tile, double target) {
    static const double TAPER = 0.1; /* in all */
    const double *before = p->mean_before;
    int pieces = (int)fmax(ceil((before[tile->high[0]] - before[tile->low[0]]) / target),
                           (double)koshi_divide_up(tile->high[0] - tile->low[0], KOSHI_JOB_PLANES));
    const double ratio = pow(TAPER, 1.0 / pieces);
    for (int low = tile->low[0], high; low < tile->high[0]; low = high, pieces = koshi_max(1, pieces - 1)) {
        const double share = (before[tile->high[0]] - before[low]) * (1 - ratio) / (1 - pow(ratio, pieces));
        for (high = low + 1; high < tile->high[0] && high - low < KOSHI_JOB_PLANES &&
                             (before[high] + before[high + 1]) / 2 - before[low] < share;)
            high++;
        KOSHI_TRY(add_job(p, tile, low, high, true));
    }
    return KOSHI_OK;
}

static int compare_jobs(const void *a, const void *b) {
    const costed_job *first = a, *second = b;
    for (int r = 0; r < 2; r++)
        if (first->rank[r] != second->rank[r])
            return first->rank[r] < second->rank[r] ? -1 : 1;
    return first->job.first_seat - second->job.first_seat;
}

/* Cuts the tiles into jobs, and plays the trip through. The result replaces `best` if it should end sooner. */
static koshi_status try_cutting(planner *p, cutting *cut, double target, koshi_schedule *best) {
    p->job_count = 0;
    for (const koshi_pipeline_job *tile = p->tiling->tiles; tile < p->tiling->tiles + p->tiling->tile_count; tile++)
        KOSHI_TRY(cut(p, tile, target));
    KOSHI_NEED(p->jobs);
    qsort(p->jobs, (size_t)p->job_count, sizeof *p->jobs, compare_jobs);
    double span = 0;
    for (int block = 0; block < p->blocks; block++)
        p->busy[block] = 0;
    for (int number = 0; number < p->job_count; number++) {
        int soonest = 0;
        for (int block = 1; block < p->blocks; block++)
            soonest = p->busy[block] < p->busy[soonest] ? block : soonest;
        p->busy[soonest] += p->jobs[number].cost;
        span = fmax(span, p->busy[soonest]);
    }
    if (best->jobs && span >= best->span)
        return KOSHI_OK;
    koshi_free(p->arena, best->jobs);
    *best = (koshi_schedule){NULL, p->job_count, span};
    KOSHI_NEW(p->arena, best->jobs, p->job_count);
    for (int number = 0; number < p->job_count; number++)
        best->jobs[number] = p->jobs[number].job;
    return KOSHI_OK;
}

/* The least target with which the tiles make at most that many jobs. */
static double target_for(const planner *p, int jobs) {
    double low = p->total / jobs, high = 16 * low + 10 * COST_OF_JOB;
    while (high > 1.01 * low) {
        const double middle = sqrt(low * high);
        int count = 0;
        for (int tile = 0; tile < p->tiling->tile_count; tile++)
            count += count_jobs(p, &p->tiling->tiles[tile], middle);
        *(count <= jobs ? &high : &low) = middle;
    }
    return high;
}

/* The best of each of five kinds, so that they really differ. */
static koshi_status try_cuttings(planner *p, koshi_schedule out[KOSHI_MOST_SCHEDULES]) {
    enum { ONE_EACH, FILLED_UP, SEVERAL_EACH, FEW_LEVELS, MANY_LEVELS };
    const double one_each = target_for(p, p->blocks), share = p->total / p->blocks;
    KOSHI_TRY(try_cutting(p, cut_evenly, one_each, &out[ONE_EACH]));
    for (int attempt = 1; attempt <= 8; attempt++)
        KOSHI_TRY(try_cutting(p, cut_greedily, one_each * (1 - 0.02 * attempt), &out[FILLED_UP]));
    for (int each = 2; each <= 5; each++) {
        KOSHI_TRY(try_cutting(p, cut_evenly, target_for(p, each * p->blocks), &out[SEVERAL_EACH]));
        KOSHI_TRY(try_cutting(p, cut_level, share / (each - 0.5), &out[FEW_LEVELS]));
        KOSHI_TRY(try_cutting(p, cut_level, share / (2 * each + 2), &out[MANY_LEVELS]));
    }
    return KOSHI_OK;
}

static koshi_status find_mean_tile(planner *p) {
    const koshi_tiling *tiling = p->tiling;
    const int planes = tiling->plan->grid.size[0];
    int *tiles_in;
    KOSHI_NEW(p->arena, p->mean_before, planes + 1);
    KOSHI_NEW(p->arena, tiles_in, planes);
    for (const koshi_pipeline_job *tile = tiling->tiles; tile < tiling->tiles + tiling->tile_count; tile++)
        for (int plane = tile->low[0]; plane < tile->high[0]; plane++) {
            p->mean_before[plane + 1] += p->planes[koshi_tile_plane(tile, plane)].cost;
            tiles_in[plane]++;
        }
    for (int plane = 0; plane < planes; plane++) {
        p->total += p->mean_before[plane + 1];
        p->mean_before[plane + 1] = p->mean_before[plane] + p->mean_before[plane + 1] / koshi_max(1, tiles_in[plane]);
    }
    return KOSHI_OK;
}

static int compare_schedules(const void *a, const void *b) {
    const double difference = ((const koshi_schedule *)a)->span - ((const koshi_schedule *)b)->span;
    return (difference > 0) - (difference < 0);
}

koshi_status koshi_propose_schedules(koshi_arena *arena, const koshi_tiling *tiling, const koshi_plane_estimate *planes,
                                     int blocks, koshi_schedule out[KOSHI_MOST_SCHEDULES], int *count) {
    planner p = {arena, tiling, planes, blocks};
    KOSHI_TRY(sum_costs(&p));
    KOSHI_TRY(find_mean_tile(&p));
    KOSHI_NEW(arena, p.busy, blocks);
    for (int kind = 0; kind < KOSHI_MOST_SCHEDULES; kind++)
        out[kind] = (koshi_schedule){0};
    KOSHI_TRY(try_cuttings(&p, out));
    qsort(out, KOSHI_MOST_SCHEDULES, sizeof *out, compare_schedules);
    for (*count = 0; *count < KOSHI_MOST_SCHEDULES && out[*count].span <= 1.3 * out[0].span;)
        ++*count;
    return KOSHI_OK;
}

koshi_status koshi_correct_costs(koshi_arena *arena, const koshi_tiling *tiling, const koshi_schedule *schedule,
                                 const unsigned *cycles, koshi_plane_estimate *planes) {
    static const double MOST_CORRECTION = 2; /* more may mean that another program had the card */
    planner p = {arena, tiling, planes};
    KOSHI_TRY(sum_costs(&p));
    double all_costs = 0, all_cycles = 1;
    for (int number = 0; number < schedule->job_count; number++) {
        const koshi_pipeline_job *job = &schedule->jobs[number];
        all_costs += cost_of_job(&p, job, job->low[0], job->high[0]);
        all_cycles += cycles[number];
    }
    for (int number = 0; number < schedule->job_count; number++) {
        const koshi_pipeline_job *job = &schedule->jobs[number];
        const double ratio = cycles[number] / all_cycles * all_costs / cost_of_job(&p, job, job->low[0], job->high[0]);
        for (int plane = job->low[0]; plane < job->high[0]; plane++)
            planes[koshi_tile_plane(job, plane)].cost *= (float)fmin(fmax(ratio, 1 / MOST_CORRECTION), MOST_CORRECTION);
    }
    return KOSHI_OK;
}
