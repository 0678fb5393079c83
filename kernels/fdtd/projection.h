/* Weighted sums of one step's record, laid out alike on the host and on every GPU. Their order is fixed, so that a card
 * and the host give the same bits: term n goes to lane n % KOSHI_LANES, and the upper half of the lanes is then added
 * to the lower, until one is left. */
#ifndef KOSHI_KERNELS_FDTD_PROJECTION_H
#define KOSHI_KERNELS_FDTD_PROJECTION_H

#include "kernels/device/dialect.h"

enum { KOSHI_LANES = 128, KOSHI_PROJECTION_ROWS = 8 };

/* Its weights are [row][source], and each row gives one reading. */
typedef struct {
    int first_source, count;
    int first_weight, first_reading, rows;
} koshi_projection;

/* The smallest terms are left out, so that no sum is subnormal: devices differ in whether they flush those. */
KOSHI_INLINE float koshi_projected_term(float weight, float value) {
    const float term = KOSHI_PRODUCT(weight, value);
    return term < 1e-30F && term > -1e-30F ? 0 : term;
}

#endif
