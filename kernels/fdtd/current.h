/* Electric currents that are given as tables in time, laid out alike on the host and on every GPU. Each is added to a
 * sample of E after a step. A table is [row][part][column], and holds the coefficients of a quintic B-spline. */
#ifndef KOSHI_KERNELS_FDTD_CURRENT_H
#define KOSHI_KERNELS_FDTD_CURRENT_H

#include "kernels/device/dialect.h"

typedef struct KOSHI_ALIGNED(8) {
    koshi_index place; /* in the fields, from the grid's origin */
    koshi_index column;
    float gain[2]; /* its medium's, times its Bloch phase */
} koshi_current;

enum { KOSHI_KNOTS = 6 };

/* Where one step lies in a table. */
typedef struct KOSHI_ALIGNED(8) {
    koshi_index starts[KOSHI_KNOTS]; /* of the rows */
    float weights[KOSHI_KNOTS];
    int is_on; /* otherwise all the values are zero */
} koshi_knots;

/* Each product is rounded by itself, as on the host, so that a card that is split gives the bits of a whole one. */
#ifdef KOSHI_FUSE
#define KOSHI_ROUNDED_PRODUCT(a, b) KOSHI_FUSE(a, b, 0.0F)
#else
#define KOSHI_ROUNDED_PRODUCT(a, b) ((a) * (b))
#endif

KOSHI_INLINE float koshi_spline_value(KOSHI_GLOBAL const float *column, KOSHI_GLOBAL const koshi_knots *knots) {
    float sum = 0;
    for (int k = 0; k < KOSHI_KNOTS; k++)
        sum += KOSHI_ROUNDED_PRODUCT(knots->weights[k], column[knots->starts[k]]);
    return sum;
}

/* What joins the field, where the table has one part. */
KOSHI_INLINE float koshi_current_term(KOSHI_GLOBAL const koshi_current *current, KOSHI_GLOBAL const float *table,
                                      KOSHI_GLOBAL const koshi_knots *knots) {
    return KOSHI_ROUNDED_PRODUCT(current->gain[0], koshi_spline_value(table + current->column, knots));
}

#endif
