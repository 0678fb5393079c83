/* Estimates how long each plane of each of the pipeline's tiles takes. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_TILE_COSTS_H
#define KOSHI_KERNELS_FDTD_CUDA_TILE_COSTS_H

#include "kernels/fdtd/cuda/tile_lists.h"

typedef struct {
    float cost;    /* in the time of a plain warp's three turns, which is 130 ns on an H200 */
    bool is_rough; /* whether it sends a warp the general way */
} koshi_plane_estimate;

/* *out is numbered as by koshi_tile_plane. */
koshi_status koshi_estimate_planes(koshi_arena *arena, const koshi_tiling *tiling, const koshi_tile_lists *lists,
                                   bool has_currents, int threads, koshi_plane_estimate **out);

#endif
