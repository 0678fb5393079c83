/* The matrix product behind the far field. */
#ifndef KOSHI_POSTPROC_FDTD_PRODUCT_H
#define KOSHI_POSTPROC_FDTD_PRODUCT_H

#include "common/simd.h"

#include <stddef.h>

/* Rows are taken, and columns read and written, in whole groups; arrays need room for the surplus. */
enum { KOSHI_PRODUCT_ROWS = 4, KOSHI_PRODUCT_COLUMNS = 32 };

typedef struct {
    float *values;
    size_t stride; /* between rows */
} koshi_matrix;

/* out[rows][columns] = left[rows][inner] right[inner][columns] */
typedef void koshi_product_code(koshi_matrix out, koshi_matrix left, koshi_matrix right, int rows, int inner,
                                int columns);
KOSHI_SIMD_DECLARE(koshi_product_code, koshi_product);

#endif
