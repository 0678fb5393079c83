/* What the host and the pipeline kernel agree on. pipeline.cu explains the method.
 *
 * A place is the number of a quad in a block's shared memory, which holds in turn: the job's planes, each warp's
 * stations, the stage, the rulers of the tile's rows and columns, and the shelves. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_PIPELINE_TRIP_H
#define KOSHI_KERNELS_FDTD_CUDA_PIPELINE_TRIP_H

#include "kernels/fdtd/cuda/quad.h"

enum {
    KOSHI_PIPELINE_DEPTH = 3,  /* steps in a trip */
    KOSHI_PIPELINE_WARPS = 16, /* at most: more would leave each too few registers */
    KOSHI_JOB_PLANES = 128,
    KOSHI_JOB_WINDOW = KOSHI_JOB_PLANES + 2 * KOSHI_PIPELINE_DEPTH,
    /* These are in quads. */
    KOSHI_WINDOW_QUADS = (4 * KOSHI_JOB_WINDOW + 7 + 7) / 8 * 8,
    KOSHI_STATION_QUADS = 6 * 32, /* of a warp: [component][lane] */
    KOSHI_WARP_QUADS = KOSHI_PIPELINE_DEPTH * KOSHI_STATION_QUADS +
                       (KOSHI_PIPELINE_DEPTH + 1) * 16, /* with the words of their planes and of the next */
    KOSHI_COLUMN_RULER_QUADS = 9 /* of both fields, and a spare one that spreads them over the banks */
};

/* Of component 0 of a thread's quad, at the first station. */
KOSHI_INLINE int koshi_seat_place(int thread) {
    return KOSHI_WINDOW_QUADS + (thread >> 5) * KOSHI_WARP_QUADS + (thread & 31);
}

/* Of state in a quad. Where no pole uses its second value, those are left out. */
KOSHI_INLINE int koshi_box_values(int box, int pole_count, int pole_order) {
    return box == KOSHI_POLE_BOX ? 3 * pole_order * pole_count : 4;
}

/* A shelf holds one thread's state in one box: first where its four samples lie in a plane of that box, and then the
 * values of the planes at the stations and of the one on its way in. The size is odd, which spreads shelves over the
 * banks. */
KOSHI_INLINE int koshi_shelf_quads(int values) {
    return 1 + (KOSHI_PIPELINE_DEPTH + 1) * values;
}

/* Where a thread stands in a tile. */
typedef struct KOSHI_ALIGNED(16) {
    int quad;                            /* within a plane; -1 if another tile stores it */
    int word;                            /* within a plane of words; -1 for a lane past the tile's end */
    unsigned short staged, stage_stride; /* the place of its quad on the stage, and from there to the next component */
    /* [axis - 1][field]: the place of the quad below for E, and of that above for h. Along axis 2 it is 0 where the
     * next lane has it. */
    unsigned short beside[2][2];
    unsigned short rulers[2];                  /* places, of its row and of its column */
    unsigned short shelves[KOSHI_STATE_BOXES]; /* places, or 0 */
} koshi_pipeline_seat;

enum { KOSHI_TILE_SKIN, KOSHI_TILE_EDGES, KOSHI_TILE_LISTS };

/* A sample of the skin, or an edge. */
typedef struct KOSHI_ALIGNED(8) {
    unsigned short place; /* in floats, at the first station */
    unsigned short id;    /* of the skin's medium */
    int number;           /* in the plan; inverted bit by bit where another tile stores the sample */
} koshi_tile_entry;

/* A run of planes of one tile, for one block. Along axis 2 these count quads. */
typedef struct KOSHI_ALIGNED(16) {
    int corner[3], size[3]; /* what the tile reads, before wrapping */
    int low[3], high[3];    /* the slots whose results the job stores */
    int first_seat, warps;
    int first_plane; /* the number of the tile's first among the planes of all tiles */
    int has_walls;   /* Mur's, across axis 1 or 2 */
    int has_seam;    /* across axis 2 */
    int is_rough;    /* many of its planes send a warp the general way. Its others then take that way or the first */
    int map;         /* the copy engine's for tiles of this size, or -1 */
} koshi_pipeline_job;

/* The stage is [field][component][row][column]. The copy engine needs each field to start on 128 bytes. */
KOSHI_INLINE int koshi_staged_field_quads(int tile_quads) {
    return (3 * tile_quads + 7) & ~7;
}

KOSHI_INLINE int koshi_stage_place(const koshi_pipeline_job *tile) {
    return KOSHI_WINDOW_QUADS + tile->warps * KOSHI_WARP_QUADS;
}

KOSHI_INLINE int koshi_rulers_place(const koshi_pipeline_job *tile) {
    return koshi_stage_place(tile) + 2 * koshi_staged_field_quads(tile->size[1] * tile->size[2]);
}

typedef struct {
    unsigned char bytes[128];
} koshi_tile_map;

/* Where one of the plan's currents goes among the terms. */
typedef struct {
    int number, quad, sample;
} koshi_term;

/* See pipeline_currents.h. Terms are negated and then subtracted, so that a zero changes no bit. */
typedef struct {
    KOSHI_DEVICE_POINTER(koshi_quad) values;      /* [step of the trip][quad][component] */
    KOSHI_DEVICE_POINTER(const int) in_plane;     /* [as the words]: a quad's number among its plane's */
    KOSHI_DEVICE_POINTER(const int) before_plane; /* [plane]: the quads of those before it */
    KOSHI_DEVICE_POINTER(const koshi_term) list;
    int count, quad_count;
} koshi_terms;

/* The flags of a word that matter in a trip. */
KOSHI_INLINE unsigned koshi_live_flags(bool has_currents) {
    return ((1U << KOSHI_QUAD_SHIFT) - 1) & ~(has_currents ? 0U : (unsigned)KOSHI_QUAD_CURRENTS);
}

typedef struct {
    koshi_quad_model model;
    KOSHI_DEVICE_POINTER(const koshi_pipeline_job) jobs;
    KOSHI_DEVICE_POINTER(const koshi_pipeline_seat) seats;
    KOSHI_DEVICE_POINTER(const unsigned) words;    /* [distinct plane][quad][field] */
    KOSHI_DEVICE_POINTER(const int) word_planes;   /* [plane]: the quad among those at which its own start */
    KOSHI_DEVICE_POINTER(const int) first_entries; /* [plane of a tile][list], and the count at the end */
    KOSHI_DEVICE_POINTER(const koshi_tile_entry) entries;
    KOSHI_DEVICE_POINTER(const koshi_quad) fields_in[6]; /* slot 0 of each component */
    KOSHI_DEVICE_POINTER(koshi_quad) fields_out[6];
    KOSHI_DEVICE_POINTER(const koshi_tile_map) maps; /* of fields_in */
    KOSHI_DEVICE_POINTER(const float) state_in;
    KOSHI_DEVICE_POINTER(float) state_out;
    /* Where the state of entries waits between steps: [block][plane at a station][value][entry]. */
    KOSHI_DEVICE_POINTER(float) scratch[KOSHI_TILE_LISTS];
    KOSHI_DEVICE_POINTER(unsigned) cycles; /* [job]: takes how long each lasted, unless it is NULL */
    KOSHI_DEVICE_POINTER(unsigned) ticket; /* counts the jobs that are done, and then starts again from zero */
    int most_entries[KOSHI_TILE_LISTS];    /* in a plane of a tile */
    int plane_quads, row_quads;
    int job_count;
    int first_step, steps; /* within the batch; 1 to KOSHI_PIPELINE_DEPTH */
    unsigned live_flags;
    koshi_terms terms;
} koshi_trip;

#endif
