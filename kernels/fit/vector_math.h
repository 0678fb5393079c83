/* Vectors of KOSHI_LANE_BITS-bit numbers, and the commonest functions on them, good to two units in the last place.
 * Each function marks in `awkward` the lanes that are outside its range, for the C library to redo. */
#ifndef KOSHI_KERNELS_FIT_VECTOR_MATH_H
#define KOSHI_KERNELS_FIT_VECTOR_MATH_H

#include "common/simd.h"

#include <float.h>
#include <math.h>
#include <stdint.h>

#if KOSHI_LANE_BITS == 64
typedef double real;
typedef uint64_t lane_bits;
#define BY_WIDTH(wide, narrow) (wide)
#else
typedef float real;
typedef uint32_t lane_bits;
#define BY_WIDTH(wide, narrow) (narrow)
#endif

typedef real vector __attribute__((vector_size(KOSHI_VECTOR_BYTES), aligned(sizeof(real)), may_alias));
typedef lane_bits bits __attribute__((vector_size(KOSHI_VECTOR_BYTES)));

enum { LANES = KOSHI_VECTOR_BYTES / sizeof(real), FRACTION_BITS = BY_WIDTH(52, 23), SIGN_BIT = KOSHI_LANE_BITS - 1 };

/* Adding this rounds to a whole number, which is then in the lowest bits. */
#define ROUNDER BY_WIDTH(0x1.8p52, 0x1.8p23F)
/* Constants in parts whose products with small whole numbers are exact. */
#define LOG_2_HIGH BY_WIDTH(0x1.62e42feep-1, 0x1.62e4p-1F)
#define LOG_2_LOW BY_WIDTH(0x1.a39ef35793c76p-33, 0x1.7f7d1cp-20F)
#define HALF_PI_HIGH BY_WIDTH(0x1.921fb544p0, 0x1.92p0F)
#define HALF_PI_MIDDLE BY_WIDTH(0x1.0b4611a6p-34, 0x1.fb4p-12F)
#define HALF_PI_LOW BY_WIDTH(0x1.3198a2e037073p-69, 0x1.4442d2p-24F)

static const real inverse_factorial[] = {1,
                                         1,
                                         1 / 2.,
                                         1 / 6.,
                                         1 / 24.,
                                         1 / 120.,
                                         1 / 720.,
                                         1 / 5040.,
                                         1 / 40320.,
                                         1 / 362880.,
                                         1 / 3628800.,
                                         1 / 39916800.,
                                         1 / 479001600.,
                                         1 / 6227020800.,
                                         1 / 87178291200.,
                                         1 / 1307674368000.,
                                         1 / 20922789888000.,
                                         1 / 355687428096000.};

static inline vector spread(real value) {
    return value - (vector){0};
}

static inline vector choose(bits mask, vector if_set, vector if_clear) {
    return (vector)((mask & (bits)if_set) | (~mask & (bits)if_clear));
}

#define CHOOSE(comparison, if_true, if_false) choose((bits)(comparison), if_true, if_false)

static inline bits is_nan(vector x) {
    return (bits)(x != x); /* NOLINT(misc-redundant-expression) */
}

static inline vector magnitude(vector x) {
    return (vector)((bits)x << 1 >> 1);
}

static inline double add_lanes(vector x) {
#pragma GCC unroll 4
    for (int half = LANES / 2; half > 0; half /= 2)
#pragma GCC unroll 8
        for (int lane = 0; lane < half; lane++)
            x[lane] += x[lane + half];
    return x[0];
}

/* The sum of x^i / (first + stride i)! over the factorials up to `last`. */
static inline vector taylor(vector x, int first, int stride, int last) {
    vector sum = spread(inverse_factorial[last]);
#pragma GCC unroll 16
    for (int term = last - stride; term >= first; term -= stride)
        sum = sum * x + inverse_factorial[term];
    return sum;
}

/* Results near the subnormal range become zero. */
static inline vector vector_exp(vector x, bits *awkward) {
    const real limit = BY_WIDTH(707, 86);
    *awkward |= ~(bits)(x <= limit);
    const vector shifted = x * (real)M_LOG2E + ROUNDER, twos = shifted - ROUNDER;
    const vector rest = (x - twos * LOG_2_HIGH) - twos * LOG_2_LOW;
    const bits scaled = (bits)taylor(rest, 0, 1, BY_WIDTH(13, 7)) + ((bits)shifted << FRACTION_BITS);
    return (vector)(scaled & (bits)(x >= -limit));
}

/* With x = 2^k m and m near 1, log m = 2 atanh((m - 1) / (m + 1)). */
static inline vector vector_log(vector x, bits *awkward) {
    *awkward |= ~((bits)(x >= BY_WIDTH(DBL_MIN, FLT_MIN)) & (bits)(x <= BY_WIDTH(DBL_MAX, FLT_MAX)));
    const bits one = (bits)spread(1), exponent = ((bits)x + one - (bits)spread((real)M_SQRT1_2)) >> FRACTION_BITS;
    const vector m = (vector)((bits)x - (exponent << FRACTION_BITS) + one);
    const vector twos = (vector)((bits)spread(ROUNDER) + exponent - (one >> FRACTION_BITS)) - ROUNDER;
    const vector s = (m - 1) / (m + 1), square = s * s;
    vector sum = {0};
#pragma GCC unroll 16
    for (int odd = BY_WIDTH(21, 9); odd >= 3; odd -= 2)
        sum = sum * square + (real)2 / (real)odd;
    return twos * LOG_2_HIGH + ((m - 1) - (s * (m - 1) - (s * square * sum + twos * LOG_2_LOW)));
}

/* sin(x + quarter_turns pi / 2) */
static inline vector vector_sine(vector x, lane_bits quarter_turns, bits *awkward) {
    *awkward |= ~(bits)(magnitude(x) <= BY_WIDTH(1e6, 5e3F));
    const vector shifted = x * (real)M_2_PI + ROUNDER, turns = shifted - ROUNDER;
    const vector rest = ((x - turns * HALF_PI_HIGH) - turns * HALF_PI_MIDDLE) - turns * HALF_PI_LOW;
    const bits quadrant = (bits)shifted + quarter_turns;
    const vector value = choose(-(quadrant & 1), taylor(-rest * rest, 0, 2, BY_WIDTH(16, 10)),
                                rest * taylor(-rest * rest, 1, 2, BY_WIDTH(17, 9)));
    return (vector)((bits)value ^ (quadrant >> 1 << SIGN_BIT));
}

#endif
