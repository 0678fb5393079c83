/* Coefficients ready for vector loads. Looking each sample's id up would need slow gathers, but a model has few
 * distinct *runs* of ids, each as long as a vector. So each run has a code, which gives the kind of its *pattern* and
 * the place where that holds its coefficients side by side. A pattern has only the vectors that its kind needs. */
#ifndef KOSHI_KERNELS_FDTD_CPU_PATTERNS_H
#define KOSHI_KERNELS_FDTD_CPU_PATTERNS_H

#include "kernels/fdtd/plan.h"
#include "kernels/fdtd/sample.h"

/* A code is the number of the pattern's first vector times KOSHI_RUN_KINDS, plus its kind. */
enum {
    KOSHI_RUN_VACUUM,     /* no vectors */
    KOSHI_RUN_METAL,      /* none: the field is zero, and stays so */
    KOSHI_RUN_LOSSLESS,   /* gain[3] */
    KOSHI_RUN_LOSSY,      /* gain[3], keep[3] */
    KOSHI_RUN_DISPERSIVE, /* those, and for each component a koshi_run_poles in a vector's room, then its vectors */
    KOSHI_RUN_UNLISTED,   /* the table was full, so the pattern is made each time that it is needed */
    KOSHI_RUN_KINDS = 8
};

/* Followed, unless `count` is zero, by the sum of `direct`, and for each pole change[0][0], drive[0] and out[0]. Poles
 * of the second order go on with change[0][1], change[1][0], change[1][1], drive[1] and out[1]. */
typedef struct {
    int count;
    int first_order; /* so many of them, from the first on, leave their second value at zero */
} koshi_run_poles;

/* What a row has among its runs. */
enum { KOSHI_ROW_MATTER = 1, KOSHI_ROW_MATTER_IN_LAYERS = 2, KOSHI_ROW_UNLISTED = 4 };

typedef struct {
    int lanes;      /* slots in a run */
    bool has_rates; /* some medium scales the PML's loss */
    bool is_full;   /* so that some runs are not listed */
    float *vectors;
    uint32_t *codes;
    uint32_t *row_codes[2]; /* [field][row]: where its codes begin; rows that are alike share them */
    uint8_t *row_has[2];    /* [field][row] */
    double bytes;
} koshi_patterns;

/* The plan's state is laid out, to an alignment of `lanes`. */
koshi_status koshi_list_patterns(koshi_arena *arena, const koshi_plan *plan, int lanes, koshi_patterns *out);

/* A bit for each component that is a Mur ghost all along a row, and so is left as it is. */
static inline uint8_t koshi_frozen_components(const koshi_grid *grid, int field, int i, int j) {
    const bool on_wall[2] = {koshi_is_mur_ghost(grid, 0, i), koshi_is_mur_ghost(grid, 1, j)};
    return field == KOSHI_E ? 0 : (uint8_t)(on_wall[1] | on_wall[0] << 1 | (on_wall[0] || on_wall[1]) << 2);
}

/* Of the largest pattern. */
static inline int koshi_pattern_vectors(const koshi_grid *grid) {
    return 6 + 3 * (2 + 8 * grid->pole_count);
}

/* Makes the pattern of the run from slot `at` on, and returns its kind: lossy or dispersive. */
int koshi_make_pattern(const koshi_plan *plan, int lanes, int field, const int at[3], float *out);

#endif
