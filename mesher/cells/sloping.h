/* The medium of a sample near a curved or sloping surface between two dielectrics. */
#ifndef KOSHI_MESHER_CELLS_SLOPING_H
#define KOSHI_MESHER_CELLS_SLOPING_H

#include "mesher/cells/sample.h"
#include "mesher/geometry/stack.h"

/* In widths of a sample's cell: how far from it its medium is taken, and how far the solids may lie that decide how. */
#define KOSHI_SLOPING_REACH 1.15
enum { KOSHI_SLOPING_SIGHT = 3 };

/* Whether a solid may have such a surface. */
static inline bool koshi_may_slope(const koshi_solid *solid) {
    return solid->kind != KOSHI_SOLID_BOX && solid->material != KOSHI_CONDUCTOR && !solid->flat &&
           solid->shape->shape != KOSHI_SHAPE_VOXELS;
}

typedef struct {
    int field, axis;
    double point[3];
    double low[3], high[3]; /* its cell, which ends at a wall */
} koshi_sample_cell;

/* Whether one of the stack's solids is large enough for that, and has a surface within reach. */
bool koshi_is_near_slope(const koshi_stack *stack, const koshi_sample_cell *cell);

/* The solids that matter lie in this box. */
koshi_bounds koshi_sloping_sight(const koshi_sample_cell *cell);

/* False if no such surface is near, or if the mesh does not resolve the body; the plain average then serves. */
bool koshi_average_sloping(const koshi_stack *stack, const koshi_material_responses *media,
                           const koshi_sample_cell *cell, koshi_blend *out);

#endif
