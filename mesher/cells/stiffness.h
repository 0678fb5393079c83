/* A bound, edge by edge, on the curl-curl operator of the bare mesh. The scheme is stable if every edge has a
 * permittivity of at least its bound times (c dt / 2)^2.
 *
 * Adding grad-div, which can only raise it, makes curl-curl the vector Laplacian, a sum of one operator for each axis.
 * Each of those lies below the diagonal (|L| w) / w for any positive w (Collatz-Wielandt), and a few power iterations
 * bring that close to its largest eigenvalue. On even cells this is Courant's limit; one thin cell costs far less. */
#ifndef KOSHI_MESHER_CELLS_STIFFNESS_H
#define KOSHI_MESHER_CELLS_STIFFNESS_H

#include "mesher/layout/mesh.h"

typedef struct {
    double *along[3][2]; /* [axis][at cell centres][node]: that axis's share, in 1/m^2; it reaches past the walls */
    double largest;      /* of any edge */
    double least[2];     /* the least instant permittivity and permeability of any material in use; at most 1 */
} koshi_stiffness;

koshi_status koshi_bound_stiffness(const koshi_model *model, const koshi_mesh *mesh, koshi_stiffness *out);

/* The width of a cell that may lie past a wall: round a periodic axis, mirrored in a reflecting wall, or else as wide
 * as the end cell. */
double koshi_extended_width(const koshi_axis *axis, int cell);

/* One axis's share for a sample there, which may lie past a wall. */
double koshi_stiffness_along(const koshi_stiffness *stiffness, const koshi_mesh *mesh, int axis, bool centred,
                             int node);

#endif
