/* Maxwell's equations on the Yee samples of a section, for the voltages v of its edges and the currents i that h
 * carries past them:
 *
 *     dv/dz = -j k eta0 Z i,      Z = L - G (1 / Ez) G' / k^2,
 *     di/dz = -j (k / eta0) Y v,  Y = C - D' (1 / Mz) D / k^2.
 *
 * L and C are each edge's inductance and capacitance, G is the gradient and D the curl, and Ez and Mz are the
 * permittivity and permeability along the line, times their areas. Since D G = 0, a mode has beta^2 v = A v and
 * beta^2 i = A' i, where A = k^2 Z Y has no term in 1 / k^2. No product here is conjugated. */
#ifndef KOSHI_MESHER_PORTS_TRANSVERSE_H
#define KOSHI_MESHER_PORTS_TRANSVERSE_H

#include "common/linear_algebra.h"
#include "common/small_matrix.h"
#include "mesher/ports/section.h"

/* The edges round a face or at a node, with their signs in D or G'. */
typedef struct {
    int spot, count, edges[4];
    double signs[4];
    double complex weight; /* 1 / Mz or 1 / Ez */
} koshi_star;

typedef struct {
    const koshi_section *section;
    koshi_arena *arena;
    int size;             /* edges that are not perfect conductors, in or round the filled part */
    int *edges;           /* each as 2 node + direction */
    koshi_star *stars[2]; /* of faces, and of nodes */
    int star_count[2];
    double frequency, wavenumber;
    bool drops_loss; /* tuning leaves out small losses, so that a first guess takes real factors, which are quicker */
    double complex *l, *c;
    double densest; /* the largest product of a dielectric's permittivity and the permeability there */
    koshi_band_matrix band;
} koshi_transverse;

koshi_status koshi_open_transverse(const koshi_section *section, koshi_arena *arena, koshi_transverse *out);

/* Sets the frequency. The factors stay as they are. */
koshi_status koshi_tune_transverse(koshi_transverse *t, double frequency);

/* y = A x, or A' x. */
void koshi_apply_transverse(const koshi_transverse *t, bool transposed, const double complex *x, double complex *y);

/* Leaves the LU factors of shift - A in the band. */
koshi_status koshi_factorise_transverse(koshi_transverse *t, double complex shift);

/* Vectors lie one after another. This gives a' b, with each term times a weight if there are any. */
koshi_square koshi_inner_products(const koshi_transverse *t, int count, const double complex *a,
                                  const double complex *weights, const double complex *b);

/* x' D' (1 / Mz) D x for stars of `kind` 0, and x' G (1 / Ez) G' x for 1. */
koshi_square koshi_star_products(const koshi_transverse *t, int kind, int count, const double complex *x);

/* Replaces the vectors x by x times the matrix. */
void koshi_mix_vectors(const koshi_transverse *t, double complex *x, const koshi_square *by);

/* Some modes, or sums of them, with v' i = 1. */
typedef struct {
    int count;
    double complex *v, *i;
    koshi_square l, c; /* i' Z i and v' Y v, once they are measured */
} koshi_mode_block;

koshi_status koshi_copy_block(const koshi_transverse *t, const koshi_mode_block *block, koshi_mode_block *out);
void koshi_measure_block(const koshi_transverse *t, koshi_mode_block *block);

/* Scales the currents so that v' i = 1. */
void koshi_pair_block(const koshi_transverse *t, koshi_mode_block *block);

#endif
