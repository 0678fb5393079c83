/* The samples of the skin and the edges that each plane of the pipeline's tiles holds: see pipeline_trip.h. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_TILE_LISTS_H
#define KOSHI_KERNELS_FDTD_CUDA_TILE_LISTS_H

#include "kernels/fdtd/cuda/tiling.h"

typedef struct {
    koshi_tile_entry *entries;
    int *first; /* [plane of a tile][list], and the count at the end */
    int count, most[KOSHI_TILE_LISTS];
} koshi_tile_lists;

koshi_status koshi_list_for_tiles(koshi_arena *arena, const koshi_tiling *tiling, int threads, koshi_tile_lists *out);

#endif
