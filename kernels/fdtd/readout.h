/* What is wanted of each step's record. A mode port has thousands of edges and a few signals, so a GPU takes the
 * readings itself, and sends only those. */
#ifndef KOSHI_KERNELS_FDTD_READOUT_H
#define KOSHI_KERNELS_FDTD_READOUT_H

#include "kernels/fdtd/projection.h"

/* The first `pick_count` readings are the first sources as they are, and the others are projections. */
typedef struct {
    const int *sources; /* places in a record */
    const float *weights;
    const koshi_projection *projections;
    int pick_count, source_count, weight_count, projection_count, reading_count;
} koshi_readout;

void koshi_take_readings(const koshi_readout *readout, const float *record, float *readings);

#endif
