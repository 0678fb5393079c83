/* The static field round a straight rim of metal, as a complex potential F(z) = phi + j psi. z = x + j y lies across
 * the rim, with x pointing away from the metal. phi is the electric potential, zero on the metal, and psi the magnetic
 * one.
 *
 *     wedge, with an angle alpha of space round it:  F = z^(pi / alpha)
 *     plate of thickness pi a^2, centred on y = 0:   z = F sqrt(F^2 + a^2) + a^2 asinh(F / a)  (Schwarz-Christoffel)
 *     round rod of radius r, whose side is at z = 0:  F = ln(1 + z / r)
 *
 * A sheet is both a wedge and a plate. */
#ifndef KOSHI_MESHER_CELLS_EDGE_FIELD_H
#define KOSHI_MESHER_CELLS_EDGE_FIELD_H

#include <complex.h>

/* Potentials that were found before. Along a rim that follows an axis, every slice asks for the same ones. */
enum { KOSHI_REMEMBERED = 1024 };
typedef struct {
    double keys[KOSHI_REMEMBERED][6];
    double complex values[KOSHI_REMEMBERED];
} koshi_edge_memo;

typedef struct {
    double thickness; /* infinite for a wedge */
    double angle;
    double slack;          /* a point this near the metal lies on it */
    double radius;         /* of a rod, which is otherwise a wedge of 180 degrees; or 0 */
    koshi_edge_memo *memo; /* may be NULL */
} koshi_edge_shape;

/* Inside the metal, that of the nearest point on its surface. */
double complex koshi_edge_potential(const koshi_edge_shape *shape, double complex z);

/* The shares of the way from one point to another between which a line lies in the metal; equal if it misses. */
void koshi_clip_to_metal(const koshi_edge_shape *shape, double complex from, double complex to, double shares[2]);

#endif
