/* Which PML each face gets.
 *
 * The general one is graded as a polynomial, and takes any medium, guide or near field. A face that stands off in open
 * air gets a *fitted* one of half the thickness: each of its half cells has a stretch s = kappa + sigma / (j k dx) of
 * its own, fitted to the exact reflection of the Yee grid (an optimal grid, in the sense of Druskin and Knizhnerman).
 */
#ifndef KOSHI_MESHER_LINES_ABSORBERS_H
#define KOSHI_MESHER_LINES_ABSORBERS_H

#include "mesher/geometry/geometry.h"
#include "mesher/layout/mesh.h"

enum { KOSHI_FITTED_LAYERS = 4 };

typedef struct {
    double kappa, sigma;
} koshi_layer_stretch;

/* [twice the depth in cells], from the wall's own node on. */
extern const koshi_layer_stretch koshi_fitted_stretches[2 * KOSHI_FITTED_LAYERS];

/* The air that an automatic axis leaves before a `pml` or `mur` wall; `cell` is its largest. In m. */
double koshi_default_margin(const koshi_model *model, koshi_wall wall, double cell);

/* Sets the layers of one face of an axis that has its nodes and walls. `air` is how far the face lies from all that the
 * automatic mesh surveyed, in m; 0 on an axis given by hand. */
void koshi_choose_layers(const koshi_model *model, const koshi_geometry *geometry, int a, int side, double air,
                         koshi_axis *axis);

#endif
