/* All that one step does to some rows of slots along axis 2: the Yee update, walls, the skin and lumped edges. */
#ifndef KOSHI_KERNELS_FDTD_CPU_ROWS_H
#define KOSHI_KERNELS_FDTD_CPU_ROWS_H

#include "kernels/fdtd/cpu/yee.h"

enum { KOSHI_UPDATE_E = 1 << KOSHI_E, KOSHI_UPDATE_H = 1 << KOSHI_H, KOSHI_UPDATE_BOTH = 3 };

typedef struct {
    int lanes;
    /* Takes live rows (i, first_j) to (i, end_j - 1) through a step: h, then E. On a periodic axis the last node goes
     * with the first, and h is copied to its images. */
    void (*update)(const koshi_row_work *work, unsigned fields, int i, int first_j, int end_j);
} koshi_row_code;

KOSHI_SIMD_DECLARE(const koshi_row_code, koshi_rows);

#endif
