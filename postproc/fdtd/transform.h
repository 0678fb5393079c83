/* The discrete-time Fourier transform of a recorded signal: the sum of x[n] exp(-j angle n), with the angle in radians
 * for each step. */
#ifndef KOSHI_POSTPROC_FDTD_TRANSFORM_H
#define KOSHI_POSTPROC_FDTD_TRANSFORM_H

#include <complex.h>
#include <stddef.h>

/* x[n] is first[n * stride]. */
typedef struct {
    const double *first;
    size_t stride;
    int count;
} koshi_samples;

double complex koshi_transform_at(koshi_samples x, double angle);

/* The same, to rounding, at up to KOSHI_BAND_ANGLES angles. Where they lie close together it is many times faster. */
enum { KOSHI_BAND_ANGLES = 256 };
void koshi_transform_band(koshi_samples x, const double *angles, int count, double complex *out);

#endif
