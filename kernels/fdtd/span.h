/* Floats that lie evenly spaced in one of a back end's arrays, laid out alike on the host and on every GPU. */
#ifndef KOSHI_KERNELS_FDTD_SPAN_H
#define KOSHI_KERNELS_FDTD_SPAN_H

#include "kernels/device/dialect.h"

enum { KOSHI_IN_FIELDS, KOSHI_IN_STATE, KOSHI_IN_SPECTRA };

/* Float (v, i, j, k) lies at offset + v * stride[0] + i * stride[1] + j * stride[2] + k. */
typedef struct {
    koshi_index offset, stride[3];
    koshi_index packed; /* where the floats start in a buffer that holds them side by side */
    int size[4];
    int array, unused;
} koshi_span;

KOSHI_INLINE koshi_index koshi_span_rows(KOSHI_GLOBAL const koshi_span *span) {
    return (koshi_index)span->size[0] * span->size[1] * span->size[2];
}

KOSHI_INLINE koshi_index koshi_span_row_start(KOSHI_GLOBAL const koshi_span *span, koshi_index row) {
    const koshi_index plane = row / span->size[2];
    return span->offset + plane / span->size[1] * span->stride[0] + plane % span->size[1] * span->stride[1] +
           row % span->size[2] * span->stride[2];
}

#endif
