/* What the CPU's vector code reads, worked out once from the plan. */
#ifndef KOSHI_KERNELS_FDTD_CPU_TABLES_H
#define KOSHI_KERNELS_FDTD_CPU_TABLES_H

#include "kernels/fdtd/cpu/patterns.h"
#include "kernels/fdtd/host_fields.h"

/* One field's tables along one axis. The PML's state takes decay * state - drive * (the difference of its term), which
 * is koshi_stretch for a layer_rate of one, without the division. */
typedef struct {
    const float *metric;
    float *decay, *drive;
} koshi_axis_tables;

/* Two poles of the skin, a lane for each of their values y: y += own * y + other * (its partner) + drive * h. */
typedef struct KOSHI_ALIGNED(16) {
    float own[4], other[4], drive[4], out[4];
} koshi_pole_pair;

/* Where a lumped edge's curl is, in the fields: weight[0] * (at[0] - at[1]) + weight[1] * (at[2] - at[3]). */
typedef struct {
    koshi_index own, at[4];
    float weight[2];
} koshi_edge_stencil;

/* Mur's condition at the two ends of a row: [side][component of h]. */
typedef struct {
    float ratio[2][2], bracket[2][2];
} koshi_row_ends;

typedef struct {
    const koshi_host_fields *host;
    koshi_slots live; /* the slots that take updates; on a periodic axis 0 or 1, without the last node */
    int chunk_rows;   /* whose h stays in a core's cache until E has read it */
    bool has_mur;
    koshi_patterns patterns;
    koshi_axis_tables axes[2][3]; /* [field] */
    float *side_ratios[2][2];     /* Mur's: [axis][side], each [row of the wall][turn to the component of h][column] */
    koshi_row_ends *row_ends;     /* [row], or NULL */
    int *first_skin, *first_edge; /* [row]: the number of its first, or of the next row's; NULL if there are none */
    koshi_pole_pair *skin_pairs;  /* [id][pair] */
    float (*skin_media)[2];       /* [id]: gain, and the sum of its poles' `direct` */
    koshi_edge_stencil *stencils; /* [edge] */
} koshi_cpu_tables;

koshi_status koshi_make_cpu_tables(koshi_host_fields *host, int lanes, koshi_cpu_tables *out);

#endif
