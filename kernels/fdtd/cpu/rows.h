/* The CPU's vector code, which works on rows of slots along axis 2. */
#ifndef KOSHI_KERNELS_FDTD_CPU_ROWS_H
#define KOSHI_KERNELS_FDTD_CPU_ROWS_H

#include "common/simd.h"
#include "kernels/fdtd/cpu/patterns.h"
#include "kernels/fdtd/host_fields.h"

/* What Mur walls need, gathered so that a row finds it in cache. */
typedef struct {
    float *side_ratios[2][2];  /* [axis][side], each [row of the wall][turn to the component of h][column] */
    float (*end_ratios)[2][2]; /* [row][side][component of h]: at the ends of each row */
} koshi_wall_tables;

/* One thread's view of the model, with its own scratch rows. */
typedef struct {
    const koshi_host_fields *host;
    const koshi_patterns *patterns;
    const koshi_wall_tables *walls;
    const int *first_skin; /* [row]: the number of its first sample in the skin, or of the next row's */
    float *components[6];
    koshi_pattern *unlisted; /* one row of patterns */
    uint32_t *in_order;      /* 0, 1, 2, ...: indexes them */
    float *extra[3];         /* sources and polarisation currents of a row */
    float *discard;          /* takes the update of a row of ghosts */
} koshi_row_worker;

enum { KOSHI_UPDATE_E = 1 << KOSHI_E, KOSHI_UPDATE_H = 1 << KOSHI_H };

typedef struct {
    /* Takes rows (i, first_j) to (i, end_j - 1) through one step of the batch: in each row h, then E. */
    void (*update)(const koshi_row_worker *worker, const koshi_batch *batch, int step, unsigned fields, int i,
                   int first_j, int end_j);
    /* Adds share `part` of `parts` of a monitor's slots to its sums. */
    void (*sample)(const koshi_host_fields *host, const koshi_monitor *monitor, const float *phases, int part,
                   int parts);
    /* The stop test's sums over one plane of cells. */
    void (*measure)(const koshi_host_fields *host, int plane, double sums[2]);
} koshi_row_code;

KOSHI_SIMD_DECLARE(const koshi_row_code, koshi_rows);

#endif
