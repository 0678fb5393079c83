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

/* The frequency shift alpha / eps0 of the stretch s = 1 + sigma / (alpha + j omega eps0), in 1/s, `depth` cells past a
 * face. It usually lies well below the band, where it only keeps charge from building up. But a small radiator's
 * reactive field outweighs its waves by 1 / (k d)^3 at a face d away, and an imaginary stretch reflects it with a phase
 * that passes for power. There the shift falls geometrically from 3 c / d to below the band, so the first layers are a
 * real stretch, in which that field dies away, and the last absorb the waves. That takes eight layers or more. */
double koshi_layer_pole(const koshi_model *model, const koshi_axis *axis, int side, double depth);

/* sigma / eps0 of the general PML, in 1/s, likewise. Layers that the mesher adds deepen it. */
double koshi_layer_rate(const koshi_model *model, const koshi_axis *axis, int side, double depth);

#endif
