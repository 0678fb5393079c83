#include "mesher/cells/edge_field.h"

#include "common/numbers.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The library's complex functions guard against overflow and cancellation that do not matter here, at several times the
 * cost. */
static double size_of(double complex z) {
    return sqrt(creal(z) * creal(z) + cimag(z) * cimag(z));
}

static double complex log_of(double complex z) {
    return log(size_of(z)) + I * carg(z);
}

static double complex root_of(double complex z) {
    const double larger = sqrt((size_of(z) + fabs(creal(z))) / 2), other = larger > 0 ? cimag(z) / (2 * larger) : 0;
    return creal(z) >= 0 ? larger + I * other : fabs(other) + I * copysign(larger, cimag(z));
}

static double complex quotient_of(double complex above, double complex below) {
    return above * conj(below) * (1 / (creal(below) * creal(below) + cimag(below) * cimag(below)));
}

/* For y >= 0. */
static double complex wedge_potential(const koshi_edge_shape *shape, double x, double y) {
    const double power = KOSHI_PI / shape->angle, along = cos(shape->angle / 2), across = sin(shape->angle / 2);
    if (x * across - y * along <= shape->slack) { /* its height over the face */
        const double distance = x * along + y * across;
        return distance > shape->slack ? I * pow(distance, power) : 0;
    }
    const double turn = power * atan2(y, x);
    return pow(x * x + y * y, power / 2) * (cos(turn) + I * sin(turn));
}

/* By Newton's method, in units in which a = 1. It starts from the corner's own expansion where that is near. */
static double complex invert_plate_map(double complex z) {
    const double complex from_corner = z - I * KOSHI_PI / 2;
    double complex f = root_of(z - log_of(4 * z) / 2 - 0.5);
    if (size_of(from_corner) < 4) {
        const double size = pow(size_of(from_corner) * 3 / (4 * sqrt(2)), 2.0 / 3);
        const double turn =
            (carg(from_corner) + (carg(from_corner) < -KOSHI_PI / 2 - 0.1 ? 2 * KOSHI_PI : 0) - KOSHI_PI / 4) * 2 / 3;
        f = I + size * cexp(I * turn);
        if (size < 1e-3)
            return f;
    }
    for (int round = 0; round < 20; round++) {
        f = fmax(creal(f), 1e-12) + I * cimag(f);
        const double complex root = root_of(f * f + 1), step = quotient_of(f * root + log_of(f + root) - z, 2 * root);
        f -= step;
        if (size_of(step) < 1e-4 * size_of(f - I))
            break;
    }
    return f;
}

/* For y >= 0. */
static double complex plate_potential(const koshi_edge_shape *shape, double x, double y) {
    const double half = shape->thickness / 2, square = shape->thickness / KOSHI_PI;
    const bool is_inside = x <= shape->slack && y <= half + shape->slack;
    if (is_inside) {
        const bool under_top = half - y < -x;
        x = under_top && x < -shape->slack ? x : 0;
        y = under_top || y > half ? half : y;
    }
    const double complex f = half == 0 ? root_of(x + I * y) : sqrt(square) * invert_plate_map((x + I * y) / square);
    return is_inside ? I * fabs(cimag(f)) : f;
}

static double complex find_potential(const koshi_edge_shape *shape, double complex z) {
    if (shape->radius > 0) {
        const double distance = size_of(z + shape->radius);
        return (distance > shape->radius + shape->slack ? log(distance / shape->radius) : 0) +
               I * carg(z + shape->radius);
    }
    const double complex f =
        (isinf(shape->thickness) ? wedge_potential : plate_potential)(shape, creal(z), fabs(cimag(z)));
    return cimag(z) < 0 ? conj(f) : f;
}

double complex koshi_edge_potential(const koshi_edge_shape *shape, double complex z) {
    if (!shape->memo)
        return find_potential(shape, z);
    const double key[6] = {creal(z), cimag(z), shape->thickness, shape->angle, shape->slack, shape->radius};
    uint64_t words[3];
    memcpy(words, key, sizeof words);
    const size_t slot =
        (((words[0] * 0x9E3779B97F4A7C15U) ^ words[1] ^ words[2] >> 20) * 0xBF58476D1CE4E5B9U >> 40) % KOSHI_REMEMBERED;
    koshi_edge_memo *memo = shape->memo;
    if (memcmp((const char *)memo->keys[slot], (const char *)key, sizeof key) != 0) {
        memcpy(memo->keys[slot], key, sizeof key);
        memo->values[slot] = find_potential(shape, z);
    }
    return memo->values[slot];
}

/* `from` is measured from the centre. */
static void clip_to_circle(double radius, double complex from, double complex run, double shares[2]) {
    const double square = fmax(creal(run * conj(run)), 1e-12 * radius * radius),
                 middle = -creal(from * conj(run)) / square;
    const double half = sqrt(fmax(0, middle * middle - (creal(from * conj(from)) - radius * radius) / square));
    for (int end = 0; end < 2; end++)
        shares[end] = fmin(1, fmax(0, middle + (2 * end - 1) * half));
}

void koshi_clip_to_metal(const koshi_edge_shape *shape, double complex from, double complex to, double shares[2]) {
    if (shape->radius > 0) {
        clip_to_circle(shape->radius + shape->slack, from + shape->radius, to - from, shares);
        return;
    }
    const bool is_wedge = isinf(shape->thickness);
    const double complex face = is_wedge ? sin(shape->angle / 2) - I * cos(shape->angle / 2) : I;
    const double complex normals[3] = {face, conj(face), 1};
    shares[0] = 0;
    shares[1] = 1;
    for (int n = 0; n < 3 - is_wedge; n++) {
        const double level = is_wedge || n == 2 ? 0 : shape->thickness / 2;
        const double first = creal(from * conj(normals[n])) - level, second = creal(to * conj(normals[n])) - level;
        if (first > shape->slack && second > shape->slack)
            shares[1] = 0;
        else if (first > shape->slack)
            shares[0] = fmax(shares[0], first / (first - second));
        else if (second > shape->slack)
            shares[1] = fmin(shares[1], first / (first - second));
    }
    shares[0] = fmin(shares[0], 1);
    shares[1] = fmax(shares[0], shares[1]);
}
