/* What the host and the pipeline kernel agree on. pipeline.cu explains the method. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_PIPELINE_TRIP_H
#define KOSHI_KERNELS_FDTD_CUDA_PIPELINE_TRIP_H

#include "kernels/fdtd/cuda/device_pointer.h"
#include "kernels/fdtd/grid.h"

enum {
    KOSHI_PIPELINE_DEPTH = 3,   /* steps in a trip */
    KOSHI_PIPELINE_WARPS = 12,  /* at most: more would leave each too few registers */
    KOSHI_TILE_COLUMNS = 64,    /* slots along axis 2: a warp's 32 threads hold two each, in two rows */
    KOSHI_TILE_RIM_COLUMNS = 4, /* the depth, rounded up to what one copy moves */
    KOSHI_MOST_SHELVES = 1023,
    KOSHI_SHEET_WORDS = 3 * 32 * KOSHI_PIPELINE_WARPS,
    KOSHI_JOB_PLANES = 256,
    KOSHI_JOB_WINDOW = KOSHI_JOB_PLANES + 3 * KOSHI_PIPELINE_DEPTH + 2,
    /* Shared memory in bytes: the tables, each warp's own, and the shelves. */
    KOSHI_PIPELINE_TABLE_BYTES = (2 * (KOSHI_IDS + 1) * 16 + KOSHI_JOB_WINDOW * 36 +
                                  (2 * KOSHI_PIPELINE_WARPS + KOSHI_TILE_COLUMNS) * 28 + 16 + 127) /
                                 128 * 128,
    KOSHI_WARP_BYTES = 6144,
    KOSHI_SHELF_LANES = 4 * (KOSHI_PIPELINE_DEPTH + 1) + 1,
    KOSHI_SHELF_BYTES = 16 * KOSHI_SHELF_LANES,
    /* Lanes of scratch, of 16 bytes a thread, in which state waits between one step and the next. */
    KOSHI_LANE_SHELVES = 0,                                      /* [axis] */
    KOSHI_LANE_COPIES = 2 * (KOSHI_PIPELINE_DEPTH - 1),          /* of each value below: [step][parity of the plane] */
    KOSHI_LANE_EDGES = 3 * KOSHI_SHELF_LANES,                    /* [component][cell][copy] */
    KOSHI_LANE_POLES = KOSHI_LANE_EDGES + 12 * KOSHI_LANE_COPIES /* [pole][component][2 values][copy] */
};

/* What one field holds in one plane of one tile: these flags, and above them the one id, or the number of a sheet.
 * A sheet is [thread][component] words, each with the ids of a thread's four cells. */
enum {
    KOSHI_FILL_MIXED = 1,
    KOSHI_FILL_SCATTERS = 2,
    KOSHI_FILL_POLES = 4,
    KOSHI_FILL_EDGES = 8,
    /* The kernel adds these, from where the plane lies. */
    KOSHI_FILL_ACTIVE = 16, /* not outside the grid, nor a low wall's ghosts */
    KOSHI_FILL_LOW_WALL = 32,
    KOSHI_FILL_HIGH_WALL = 64,
    KOSHI_FILL_LAYER = 128,
    KOSHI_FILL_SHIFT = 8
};

/* What a job meets. The kernel runs the leanest of its variants that covers these. */
enum {
    KOSHI_MEETS_END_WALL = 1, /* a Mur wall across axis 2 */
    KOSHI_MEETS_LAYERS = 2,   /* on its own, only in a model with no Mur wall */
    KOSHI_MEETS_EXTRAS = 4,   /* poles, the plane wave's sources, or a trip of fewer steps */
    KOSHI_MEETS_SEAM = 8      /* of a periodic axis 2 */
};

/* A run of planes of one tile, for one block. */
typedef struct {
    int corner[3];       /* along axes 1 and 2: the tile's first slot, before wrapping */
    int low[3], high[3]; /* the slots whose results it stores */
    int tile;
    int meets[2]; /* without and with the plane wave */
} koshi_pipeline_job;

typedef struct {
    koshi_grid grid;
    KOSHI_DEVICE_POINTER(const koshi_medium) media;
    KOSHI_DEVICE_POINTER(const float) lines;
    KOSHI_DEVICE_POINTER(const koshi_pole) poles;
    KOSHI_DEVICE_POINTER(const koshi_edge) edges;
    KOSHI_DEVICE_POINTER(const int) first_edge; /* [plane], and the count at the end */
    KOSHI_DEVICE_POINTER(const unsigned) fills; /* [tile][plane][field] */
    KOSHI_DEVICE_POINTER(const unsigned) sheets;
    KOSHI_DEVICE_POINTER(const koshi_pipeline_job) jobs;
    KOSHI_DEVICE_POINTER(const float) fields_in[6]; /* slot 0 of each component */
    KOSHI_DEVICE_POINTER(const float) state_in;
    KOSHI_DEVICE_POINTER(float) fields_out[6];
    KOSHI_DEVICE_POINTER(float) state_out;
    KOSHI_DEVICE_POINTER(float) scratch;        /* [block][lane][thread] */
    KOSHI_DEVICE_POINTER(const float) timeline; /* from this trip's first step on */
    KOSHI_DEVICE_POINTER(float) records;        /* likewise */
    KOSHI_DEVICE_POINTER(int) tickets;          /* two counters of jobs taken, used in turn */
    int plane_slots;                            /* grid.stride[0], which here fits 32 bits */
    int layer_plane_slots[3];                   /* likewise, of the PML state along each axis */
    int job_count, ticket;
    int steps; /* 1 to KOSHI_PIPELINE_DEPTH */
    int lit, shelves, lanes;
    int has_cache; /* shared memory leaves enough of it for planes on their way in */
} koshi_trip;

#endif
