/* The medium of a sample near a curved or sloping surface between two dielectrics. */
#ifndef KOSHI_MESHER_CELLS_SLOPING_H
#define KOSHI_MESHER_CELLS_SLOPING_H

#include "mesher/cells/sample.h"
#include "mesher/geometry/stack.h"
#include "mesher/layout/mesh.h"

/* In widths of a sample's cell: how far from it its medium is taken, and how far the solids may lie that decide how. */
#define KOSHI_SLOPING_REACH 1.15
enum { KOSHI_SLOPING_SIGHT = 3 };

/* A solid's `slopes`. It falls to 0 for a grain or a fibre of a few cells, whose curvature spoils the method. */
double koshi_rate_slopes(const koshi_mesh *mesh, const koshi_solid *solid);

typedef struct {
    int field, axis;
    double point[3];
    double low[3], high[3]; /* its cell, which ends at a wall */
} koshi_sample_cell;

/* The largest `slopes` among the solids whose surfaces are within reach. */
double koshi_slopes_near(const koshi_stack *stack, const koshi_sample_cell *cell);

/* The solids that matter lie in this box. */
koshi_bounds koshi_sloping_sight(const koshi_sample_cell *cell);

/* False if no such surface is near, or if the mesh does not resolve the body; the plain average then serves. */
bool koshi_average_sloping(const koshi_stack *stack, const koshi_material_responses *media,
                           const koshi_sample_cell *cell, double slopes, koshi_blend *out);

#endif
