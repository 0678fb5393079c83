/* Cuts a plan into the pipeline's tiles, notes what fills each of their planes, and shares the work out as jobs. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_TILING_H
#define KOSHI_KERNELS_FDTD_CUDA_TILING_H

#include "common/catalogue.h"
#include "kernels/fdtd/cuda/pipeline_trip.h"
#include "kernels/fdtd/parts.h"

typedef struct {
    const koshi_plan *plan;
    int warps;
    koshi_pipeline_job *tiles; /* each as one job over all of its planes */
    int tile_count;
    uint32_t *fills;
    koshi_catalogue sheets;
    int *first_edge;
} koshi_tiling;

koshi_status koshi_make_tiling(koshi_arena *arena, const koshi_plan *plan, int warps, int threads, koshi_tiling *out);

/* Narrows a box of whole rows to whole tiles, and gives the runs of planes that lie inside it and those outside. */
koshi_status koshi_divide_tiling(koshi_arena *arena, const koshi_tiling *tiling, koshi_slots *box, koshi_tiling *inside,
                                 koshi_tiling *outside);

typedef struct {
    koshi_pipeline_job *jobs; /* in the order in which blocks should take them */
    int job_count;
    double span; /* the expected time of a trip, in plain planes */
} koshi_schedule;

enum { KOSHI_MOST_SCHEDULES = 6 };

/* The most promising ways of cutting the tiles into jobs for `blocks` blocks, best first. */
koshi_status koshi_propose_schedules(koshi_arena *arena, const koshi_tiling *tiling, int blocks,
                                     koshi_schedule out[KOSHI_MOST_SCHEDULES], int *count);

#endif
