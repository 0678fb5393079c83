/* Cuts a grid into a tile for each block of the resident kernel, and lays out each tile's shared memory. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_RESIDENT_TILING_H
#define KOSHI_KERNELS_FDTD_CUDA_RESIDENT_TILING_H

#include "kernels/fdtd/cuda/quad_survey.h"
#include "kernels/fdtd/cuda/resident_stay.h"

/* Where a quad is held. */
typedef struct {
    uint16_t tile, number;
} koshi_seat;

typedef struct {
    koshi_tile *tiles;
    int tile_count;    /* 0 if the grid does not fit */
    koshi_seat *seats; /* [quad of the grid] */
    int fields_place;
    int most_quads, places; /* that any tile has, and takes */
} koshi_resident_tiling;

/* A quick test that rules out most of the grids that do not fit. */
bool koshi_may_be_resident(const koshi_grid *grid, int blocks, int places);

/* For at most `blocks` blocks, each with room for `places` floats. The tiles' lists are left empty. */
koshi_status koshi_tile_for_residence(koshi_arena *arena, const koshi_plan *plan, const koshi_quad_survey *survey,
                                      int blocks, int places, koshi_resident_tiling *out);

/* Of a quad with this word. */
static inline int koshi_state_quads(const koshi_quad_survey *survey, uint32_t word) {
    return 2 * (int)((word & 1) + (word >> 1 & 1) + (word >> 2 & 1)) +
           (word & KOSHI_QUAD_POLES ? 6 * survey->patterns[word >> KOSHI_QUAD_SHIFT].pole_count : 0);
}

/* A halo has the two components across its axis: of E past a tile's high face, and of h before its low one. They lie as
 * far apart as in the fields, with other entries between them. This is where the first component would be, for the
 * quad of the face, or along axis 2 its sample, that has this number. */
static inline int koshi_halo_place(const koshi_tile *tile, int field, int axis, int number) {
    const int first = tile->halos[field][axis];
    return axis == 0   ? first + 2 * KOSHI_QUAD * number - KOSHI_QUAD
           : axis == 1 ? first + 2 * KOSHI_QUAD * number - number % 2 * KOSHI_QUAD
                       : first + 2 * number - number % KOSHI_QUAD;
}

#endif
