/* The Yee update of some rows of one plane, with their PML, poles of E and plane wave, in one pass. */
#ifndef KOSHI_KERNELS_FDTD_CPU_YEE_H
#define KOSHI_KERNELS_FDTD_CPU_YEE_H

#include "common/simd.h"
#include "kernels/fdtd/cpu/tables.h"

/* One thread's view of one step. */
typedef struct {
    const koshi_cpu_tables *tables;
    float *pattern; /* room for one that is not listed */
    const float *moment;
    float *record;
    bool lit, is_first_step; /* of its batch */
} koshi_row_work;

/* Rows (i, first_j) to (i, end_j - 1). */
typedef void koshi_yee_code(const koshi_row_work *work, int field, int i, int first_j, int end_j);
KOSHI_SIMD_DECLARE(koshi_yee_code, koshi_yee);

#endif
