/* The special functions that the C library or CUDA's lacks. One text serves the host and the GPU, in double. */
#ifndef KOSHI_COMMON_SPECIAL_H
#define KOSHI_COMMON_SPECIAL_H

#include <math.h>
#include <stdbool.h>

#ifdef __CUDACC__
#define KOSHI_SPECIAL static __device__ __forceinline__
#define KOSHI_ROLLED _Pragma("unroll 1")
#else
#define KOSHI_SPECIAL static inline
#define KOSHI_ROLLED
#endif

#ifdef _WIN32 /* whose <math.h> hides them from strict C */
double jn(int order, double x);
double yn(int order, double x);
#endif

/* psi = gamma' / gamma: by reflection and recurrence to x >= 12, where its asymptotic series holds to 1e-16. */
KOSHI_SPECIAL double koshi_digamma(double x) {
    double sum = x < 0.5 ? -M_PI / tan(M_PI * (x - floor(x))) : 0;
    x = x < 0.5 ? 1 - x : x;
    KOSHI_ROLLED
    while (x < 12)
        sum -= 1 / x++;
    const double u = 1 / (x * x);
    const double tail = 1. / 252 - u * (1. / 240 - u * (1. / 132 - u * (691. / 32760)));
    return sum + log(x) - 0.5 / x - u * (1. / 12 - u * (1. / 120 - u * tail));
}

/* Bessel functions are of whole order. */
KOSHI_SPECIAL bool koshi_is_bessel_order(double n) {
    return n == round(n) && fabs(n) <= 1000;
}

/* J and Y of order -n are (-1)^n times those of order n, which CUDA's jn and yn leave to their caller. */
KOSHI_SPECIAL double koshi_bessel_sign(double n) {
    return !koshi_is_bessel_order(n) ? NAN : n < 0 && (int)n % 2 ? -1 : 1;
}

KOSHI_SPECIAL int koshi_bessel_order(double n) {
    return koshi_is_bessel_order(n) ? (int)fabs(n) : 0;
}

/* I_n by its power series, whose terms all have one sign. */
KOSHI_SPECIAL double koshi_bessel_i(double n, double x) {
    const int order = koshi_bessel_order(n);
    double term = koshi_is_bessel_order(n) ? 1 + 0 * x : NAN;
    KOSHI_ROLLED
    for (int k = 1; k <= order; k++)
        term *= x / (2 * k);
    double sum = term;
    KOSHI_ROLLED
    for (int k = 1; fabs(term) > 1e-17 * fabs(sum); k++) {
        term *= x * x / (4.0 * k * (k + order));
        sum += term;
    }
    return sum;
}

/* K_n = the integral of exp(-x cosh t) cosh(n t) over t > 0, by the trapezoidal rule, which converges exponentially. */
KOSHI_SPECIAL double koshi_bessel_k(double n, double x) {
    if (!koshi_is_bessel_order(n) || !(x > 0) || x > 1e4)
        return !koshi_is_bessel_order(n) || !(x >= 0) ? NAN : x == 0 ? INFINITY : 0;
    const double step = 0.6 / sqrt(x + fabs(n) + 9);
    double sum = 0.5, term = 1;
    KOSHI_ROLLED
    for (int k = 1; term > 1e-17 * sum; k++) {
        const double t = k * step, half = sinh(t / 2);
        term = exp(fabs(n) * t - 2 * x * half * half) * (1 + exp(-2 * fabs(n) * t)) / 2;
        sum += term;
    }
    return sum * step * exp(-x);
}

/* The real or the imaginary part of Faddeeva's w(z) = exp(-z^2) erfc(-jz), z = x + jy. For y > 0 it is j / pi times the
 * integral of exp(-t^2) / (z - t): here by the trapezoidal rule with the pole's residue added (Matta and Reichel), on
 * nodes that put x midway between two. A step of 1/2 leaves an error of exp(-4 pi^2). Below, w(z) = 2 exp(-z^2) -
 * w(-z).
 */
KOSHI_SPECIAL double koshi_faddeeva_by_quadrature(double x, double y, bool imaginary) {
    const double height = fabs(y), first = x - floor(2 * x) / 2 - 6.75;
    double sum = 0;
    KOSHI_ROLLED
    for (int k = 0; k < 27; k++) {
        const double t = first + 0.5 * k, gap = x - t;
        sum += exp(-t * t) * (imaginary ? gap : y) / (gap * gap + y * y);
    }
    const double residue = height < 2 * M_PI ? 2 / (1 + exp(4 * M_PI * height)) : 0;
    const double size = y < 0 || residue > 0 ? (y < 0 ? 2 - residue : residue) * exp((y - x) * (y + x)) : 0;
    return sum / (2 * M_PI) + (size == 0 ? 0 : size * (imaginary ? -sin(2 * x * y) : cos(2 * x * y)));
}

#if defined(KOSHI_WITH_CERF) && !defined(__cplusplus)
#include <cerf.h>
#define KOSHI_FADDEEVA(x, y, imaginary) ((imaginary) ? im_w_of_z(x, y) : re_w_of_z(x, y))
#else
#define KOSHI_FADDEEVA(x, y, imaginary) koshi_faddeeva_by_quadrature(x, y, imaginary)
#endif

#endif
