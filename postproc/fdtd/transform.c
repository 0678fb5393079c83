#include "postproc/fdtd/transform.h"

#include "common/numbers.h"

#include <math.h>

/* By Horner's rule over blocks, whose own sums do not wait for each other. */
double complex koshi_transform_at(koshi_samples x, double angle) {
    enum { BLOCK = 8 };
    const double complex turn = cexp(-I * angle), leap = cexp(-I * angle * BLOCK);
    double complex phases[BLOCK] = {1};
    double real = 0, imaginary = 0;
    for (int k = 1; k < BLOCK; k++)
        phases[k] = phases[k - 1] * turn;
    for (int first = (x.count - 1) / BLOCK * BLOCK; first >= 0; first -= BLOCK) {
        double complex block = 0;
        for (int k = 0; k < koshi_min(BLOCK, x.count - first); k++)
            block += phases[k] * x.first[(size_t)(first + k) * x.stride];
        const double turned = real * creal(leap) - imaginary * cimag(leap) + creal(block);
        imaginary = real * cimag(leap) + imaginary * creal(leap) + cimag(block);
        real = turned;
    }
    return real + I * imaginary;
}

enum { MOMENTS = 16, LONGEST_BLOCK = 1024 };

/* The sums of x[first + k] turns[k] u^m over a block, in which u runs from 0 to 1. */
static void take_moments(koshi_samples x, int first, int length, const double complex *turns, double real[MOMENTS],
                         double imaginary[MOMENTS]) {
    for (int m = 0; m < MOMENTS; m++)
        real[m] = imaginary[m] = 0;
    for (int k = 0; k < koshi_min(length, x.count - first); k++) {
        const double u = (double)k / length, square = u * u;
        const double complex value = x.first[(size_t)(first + k) * x.stride] * turns[k];
        double powers[2] = {1, u};
        for (int m = 0; m < MOMENTS; m += 2)
            for (int odd = 0; odd < 2; odd++) {
                real[m + odd] += creal(value) * powers[odd];
                imaginary[m + odd] += cimag(value) * powers[odd];
                powers[odd] *= square;
            }
    }
}

/* Within a block, exp(-j angle k) is that of the band's middle times a Taylor series in k, which is short if the band's
 * ends drift from its middle by under 0.7 radians. So each block is reduced to moments once, for all the angles. */
void koshi_transform_band(koshi_samples x, const double *angles, int count, double complex *out) {
    const double most_drift = 0.7; /* the first term left out is then 2e-16 */
    double low = INFINITY, high = -INFINITY;
    for (int f = 0; f < count; f++) {
        low = fmin(low, angles[f]);
        high = fmax(high, angles[f]);
    }
    const double middle = (low + high) / 2;
    const int length = (int)fmin(LONGEST_BLOCK, most_drift / ((high - low) / 2));
    if (count < 2 * MOMENTS || length < 3 * MOMENTS) {
        for (int f = 0; f < count; f++)
            out[f] = koshi_transform_at(x, angles[f]);
        return;
    }
    double complex turns[LONGEST_BLOCK], leaps[KOSHI_BAND_ANGLES];
    for (int k = 0; k < length; k++)
        turns[k] = cexp(-I * middle * k);
    for (int f = 0; f < count; f++) {
        leaps[f] = cexp(-I * angles[f] * length);
        out[f] = 0;
    }
    for (int first = (x.count - 1) / length * length; first >= 0; first -= length) {
        double real[MOMENTS], imaginary[MOMENTS], factorial = 1;
        take_moments(x, first, length, turns, real, imaginary);
        for (int m = 1; m < MOMENTS; m++) {
            factorial *= m;
            real[m] /= factorial;
            imaginary[m] /= factorial;
        }
        for (int f = 0; f < count; f++) { /* Horner's rule, in -j drift and then over the blocks */
            const double drift = (angles[f] - middle) * length;
            double sum[2] = {0, 0};
            for (int m = MOMENTS - 1; m >= 0; m--) {
                const double turned = real[m] + drift * sum[1];
                sum[1] = imaginary[m] - drift * sum[0];
                sum[0] = turned;
            }
            out[f] = out[f] * leaps[f] + (sum[0] + I * sum[1]);
        }
    }
}
