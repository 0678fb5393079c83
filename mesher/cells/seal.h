/* Keeps metal tight where it is too thin for cut cells, which have one field for each face and so cannot hold both
 * sides of a wall. There it is a staircase.
 *
 * The field gets from one edge to another only through a face that they share. So wherever a wall of metal parts the
 * midpoints of two edges of a face, the nearer of them becomes metal. In the plane of a sheet, the same rule keeps a
 * narrow strip unbroken. The corner of a thick body parts nothing, since there is a way round it. */
#ifndef KOSHI_MESHER_CELLS_SEAL_H
#define KOSHI_MESHER_CELLS_SEAL_H

#include "mesher/geometry/stack.h"
#include "mesher/layout/mesh.h"

/* Whether any metal of the stack may be that thin. */
bool koshi_may_need_sealing(const koshi_stack *stack);

/* For an edge whose midpoint is not in metal. The stack needs the cut-outs that reach any of the edge's four faces, and
 * the thin metal within half a cell of them. */
bool koshi_edge_seals(const koshi_stack *stack, const koshi_mesh *mesh, int axis, const int at[3]);

/* Whether such a wall lies on the straight line between two points. */
bool koshi_wall_parts(const koshi_stack *stack, const double from[3], const double to[3], double slack);

/* Whether an edge outside a solid is near enough to have been made metal for its sake. */
bool koshi_may_seal(const koshi_solid *solid, const koshi_mesh *mesh, int axis, const int at[3]);

#endif
