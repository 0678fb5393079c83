/* Cuts the pipeline's tiles into jobs that keep every multiprocessor busy to the end of a trip. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_SCHEDULE_H
#define KOSHI_KERNELS_FDTD_CUDA_SCHEDULE_H

#include "kernels/fdtd/cuda/tile_costs.h"

typedef struct {
    koshi_pipeline_job *jobs; /* in the order in which blocks should take them */
    int job_count;
    double span; /* the expected cost of a trip */
} koshi_schedule;

enum { KOSHI_MOST_SCHEDULES = 5 };

/* The most promising ways of cutting the tiles into jobs for `blocks` blocks, best first. */
koshi_status koshi_propose_schedules(koshi_arena *arena, const koshi_tiling *tiling, const koshi_plane_estimate *planes,
                                     int blocks, koshi_schedule out[KOSHI_MOST_SCHEDULES], int *count);

/* Scales the costs of each job's planes by how long it really took, beside the others. */
koshi_status koshi_correct_costs(koshi_arena *arena, const koshi_tiling *tiling, const koshi_schedule *schedule,
                                 const unsigned *cycles, koshi_plane_estimate *planes);

#endif
