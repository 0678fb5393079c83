/* What the host must know to launch the kernels of general.cl. */
#ifndef KOSHI_KERNELS_FDTD_GPU_GENERAL_H
#define KOSHI_KERNELS_FDTD_GPU_GENERAL_H

#include "kernels/fdtd/gpu/sizes.h"

/* The rows that a launch updates: those inside a box across axes 0 and 1, or those outside it. All zeros is every row.
 */
typedef struct {
    int low[2], high[2], inside;
} koshi_row_choice;

#endif
