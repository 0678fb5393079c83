/* What the host and the kernels of bloch.cl agree on. */
#ifndef KOSHI_KERNELS_FDTD_GPU_BLOCH_LAYOUT_H
#define KOSHI_KERNELS_FDTD_GPU_BLOCH_LAYOUT_H

#include "kernels/device/dialect.h"

/* Copy 2 c is the real part of channel c, and the next its imaginary part. A batch lists the channels that take it, and
 * its timeline, knots and records are in the order of that list. */
typedef struct {
    koshi_index fields, state; /* floats, from one copy to the next */
    koshi_index spectra;       /* complex numbers, from one channel to the next */
    koshi_index columns;       /* of a table of currents */
    int step, steps;
} koshi_bloch_layout;

enum { KOSHI_SEAM_SHIFTS = 27 };

/* A slot of the halo, and that of which it is the image. */
typedef struct KOSHI_ALIGNED(8) {
    koshi_index halo, home;
    int shift; /* the sum over the axes of (1 + the periods between them) times 9, 3 and 1 */
} koshi_seam_slot;

typedef struct KOSHI_ALIGNED(8) {
    koshi_index table; /* where its table of currents starts */
    float turns[KOSHI_SEAM_SHIFTS][2];
} koshi_bloch_channel;

#endif
