/* What the host and the fused kernel agree on. fused.cu explains the method. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_FUSED_PASS_H
#define KOSHI_KERNELS_FDTD_CUDA_FUSED_PASS_H

#include "kernels/fdtd/cuda/quad.h"

enum {
    KOSHI_FUSED_THREADS = 480,  /* at most, and one warp that copies: more would leave each too few registers */
    KOSHI_STAGED_ROW_RULER = 3, /* quads of a ruler along axis 2 that a block keeps */
    KOSHI_FUSED_HEAD_QUADS = 8, /* of shared memory, before the planes */
};

/* Shared memory holds E of three planes, each with a row more than a block's `held` quads, and then two stages. A stage
 * has h of one plane, the words of both fields, and as much of the state as there is room for. These are in quads. */
KOSHI_INLINE int koshi_e_plane_quads(int held, int row_quads) {
    return 3 * (held + row_quads);
}

KOSHI_INLINE int koshi_stage_quads(int held, int state_room) {
    return 3 * held + 2 * held / KOSHI_QUAD + state_room;
}

typedef struct {
    koshi_quad_model model;
    KOSHI_DEVICE_POINTER(const unsigned) words;    /* [field][quad] */
    KOSHI_DEVICE_POINTER(koshi_quad) fields_in[6]; /* slot 0 of each component */
    KOSHI_DEVICE_POINTER(koshi_quad) fields_out[6];
    KOSHI_DEVICE_POINTER(float) state_in;
    KOSHI_DEVICE_POINTER(float) state_out;
    /* The word of a quad with KOSHI_QUAD_SKIN numbers it among those. Its true word is here, and what the skin's poles
     * add to it in this step, as [quad][component]. */
    KOSHI_DEVICE_POINTER(const unsigned) skin_words;
    KOSHI_DEVICE_POINTER(koshi_quad) skin_terms;
    KOSHI_DEVICE_POINTER(const int) skin_places; /* [listed sample]: its float among the terms */
    KOSHI_DEVICE_POINTER(const int) run_ends;    /* 0, and the plane after each run */
    koshi_row_choice rows[2];                    /* [field]: those whose results are stored */
    int is_whole;                                /* whether that is all of them */
    int plane_quads, row_quads;
    int held, state_room; /* of a block */
    int rulers[2][3];     /* [field][axis]: where a block's lie in shared memory, after the stages, in quads */
    int prefetches;       /* which pays only where blocks follow one another on a multiprocessor */
    int fits_cache;       /* one copy does, so what a pass has read should make way for what it writes */
    int step;
} koshi_pass;

#endif
