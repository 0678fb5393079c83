/* The widest vector of floats, for *.simd.c files.
 *
 * A sample must get the same floats whichever path its run takes, since runs depend on how a grid is split. So products
 * are fused here by name, and none is left beside a sum for the compiler to fuse in one path and not in another. */
#ifndef KOSHI_KERNELS_FDTD_CPU_VECTOR_H
#define KOSHI_KERNELS_FDTD_CPU_VECTOR_H

#include "common/simd.h"
#include "kernels/device/dialect.h"

#ifdef __FMA__
#include <immintrin.h>
#endif

enum { LANES = KOSHI_VECTOR_BYTES / sizeof(float) };
typedef float vector __attribute__((vector_size(KOSHI_VECTOR_BYTES), aligned(4)));
#define AT(address) (*(vector *)(address))

KOSHI_INLINE vector splat(float value) {
    return value - (vector){0};
}

/* a * b + c */
KOSHI_INLINE vector fuse(vector a, vector b, vector c) {
#if defined(__AVX512F__)
    return _mm512_fmadd_ps(a, b, c);
#elif KOSHI_VECTOR_BYTES == 32 && defined(__FMA__)
    return _mm256_fmadd_ps(a, b, c);
#elif defined(__FP_FAST_FMAF) || defined(__ARM_FEATURE_FMA)
    for (int lane = 0; lane < LANES; lane++)
        c[lane] = __builtin_fmaf(a[lane], b[lane], c[lane]);
    return c;
#else
    return a * b + c;
#endif
}

KOSHI_INLINE float fuse_one(float a, float b, float c) {
#if defined(__FP_FAST_FMAF) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)
    return __builtin_fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

/* c - a * b */
KOSHI_INLINE vector fuse_minus(vector a, vector b, vector c) {
#if defined(__AVX512F__)
    return _mm512_fnmadd_ps(a, b, c);
#elif KOSHI_VECTOR_BYTES == 32 && defined(__FMA__)
    return _mm256_fnmadd_ps(a, b, c);
#else
    return fuse(-a, b, c);
#endif
}

/* Left to itself, GCC loads an operand again for each use, and loads are what limits these loops. */
KOSHI_INLINE vector load_once(const float *address) {
    vector value = AT(address);
#ifdef __SSE__
    __asm__("" : "+x"(value));
#endif
    return value;
}

#endif
