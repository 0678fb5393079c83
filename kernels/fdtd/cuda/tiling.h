/* Cuts a plan into the pipeline's tiles. Each is as large as a block's threads and shared memory allow, so those with
 * much state are smaller. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_TILING_H
#define KOSHI_KERNELS_FDTD_CUDA_TILING_H

#include "kernels/fdtd/cuda/pipeline_trip.h"
#include "kernels/fdtd/cuda/word_planes.h"

typedef struct {
    const koshi_plan *plan;
    const koshi_word_planes *words;
    koshi_pipeline_job *tiles; /* each as one job over all of its planes */
    int tile_count;            /* 0 if a block has no room for a tile */
    koshi_pipeline_seat *seats;
    uint16_t *threads;           /* [seat of a tile]: the thread of that quad, counting along rows */
    int seat_count, plane_count; /* of all tiles */
    int places;                  /* the most that a tile takes */
} koshi_tiling;

/* For blocks with room for `places` quads. */
koshi_status koshi_make_tiling(koshi_arena *arena, const koshi_plan *plan, const koshi_word_planes *words, int places,
                               koshi_tiling *out);

/* The number of a tile's plane among those of all tiles. */
static inline int koshi_tile_plane(const koshi_pipeline_job *tile, int plane) {
    return tile->first_plane + plane - tile->corner[0];
}

/* Narrows a box of whole rows to whole tiles, and gives the runs of planes that lie inside it and those outside. */
koshi_status koshi_divide_tiling(koshi_arena *arena, const koshi_tiling *tiling, koshi_slots *box, koshi_tiling *inside,
                                 koshi_tiling *outside);

#endif
