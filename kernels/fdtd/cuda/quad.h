/* A quad is four slots along axis 2, which one thread of the resident kernel or the pipeline updates. For each field it
 * has a word: flags, and above them the number of its pattern. Patterns hold the coefficients of each sample, and equal
 * ones are stored once, so they stay in cache however many ids a plan has. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_QUAD_H
#define KOSHI_KERNELS_FDTD_CUDA_QUAD_H

#include "kernels/fdtd/cuda/device_pointer.h"
#include "kernels/fdtd/gpu/general.h"
#include "kernels/fdtd/grid.h"

typedef struct KOSHI_ALIGNED(16) {
    float at[KOSHI_QUAD];
} koshi_quad;

enum {
    KOSHI_QUAD_LAYER = 1,     /* shifted by the axis: it has PML state along that */
    KOSHI_QUAD_WALL = 8,      /* likewise: for E it meets a Mur wall, and for h that wall's ghosts */
    KOSHI_QUAD_WALLS = 7 * 8, /* those three */
    KOSHI_QUAD_POLES = 64,
    KOSHI_QUAD_SCATTERS = 128,
    KOSHI_QUAD_CURRENTS = 256, /* only in the pipeline, and for E: see pipeline_currents.h */
    KOSHI_QUAD_SHIFT = 9,
    KOSHI_MOST_PATTERNS = 1 << 23 /* which take 1.7 GB */
};

/* Each array is by component. Pattern 0 is vacuum. */
typedef struct {
    koshi_quad keep[3], gain[3], layer_rate[3], wall_speed[3];
    int first_pole, pole_count; /* among the koshi_quad_poles; the count is the most that any of its samples uses */
    unsigned word;              /* with the flags that follow from the media */
} koshi_quad_pattern;

/* One koshi_pole of each sample of a pattern, by component. An unused one is all zeros, and changes nothing. */
typedef struct {
    struct {
        koshi_quad change[2][2], drive[2], out[2], direct;
    } of[3];
} koshi_quad_poles;

/* A ruler holds what one field's update needs of a quad's position along an axis. Along axes 0 and 1 it is one quad of
 * these values, and along axis 2 it has a quad for each, and a spare one that spreads rulers over the banks of shared
 * memory. The slot is a float too. */
enum { KOSHI_RULER_METRIC, KOSHI_RULER_LOSS, KOSHI_RULER_SHIFT, KOSHI_RULER_SLOT, KOSHI_ROW_RULER_QUADS = 5 };

/* The parts of the state that cover boxes: the PML's along each axis, and the poles'. */
enum { KOSHI_POLE_BOX = 3, KOSHI_STATE_BOXES };

/* Value v of quad (i, j, k) lies origin + v stride[0] + i stride[1] + j stride[2] + k quads into an array. For the PML,
 * the middle of its axis is first cut out, as in koshi_layer_index. */
typedef struct KOSHI_ALIGNED(16) {
    int origin, stride[3];
} koshi_quad_view;

typedef struct {
    koshi_grid grid;
    KOSHI_DEVICE_POINTER(const koshi_quad_pattern) patterns;
    KOSHI_DEVICE_POINTER(const koshi_quad_poles) poles;
    KOSHI_DEVICE_POINTER(const koshi_quad) rulers[2][3]; /* [field][axis] */
    KOSHI_DEVICE_POINTER(const koshi_medium) media;
    KOSHI_DEVICE_POINTER(const float) lines;
    KOSHI_DEVICE_POINTER(const koshi_pole) skin_poles;
    KOSHI_DEVICE_POINTER(const koshi_skin_sample) skin;
    KOSHI_DEVICE_POINTER(const koshi_edge) edges;
    KOSHI_DEVICE_POINTER(const float) timeline;
    KOSHI_DEVICE_POINTER(float) records;
    koshi_quad_view views[KOSHI_STATE_BOXES]; /* of the state array */
    int end_ghosts[2]; /* the slots of the Mur ghosts along axis 2; far outside where there is none */
    int pole_order;    /* 1 if no pole uses its second value, as in a Debye medium; else 2 */
    int lit;
} koshi_quad_model;

#endif
