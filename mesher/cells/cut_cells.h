/* Conformal metal, by the method of Dey and Mittra: dH/dt = -(sum of l E over the face's edges) / (mu A), with l the
 * open share of an edge's length and A that of the face's area. The arrays hold l E, so this is the plain update with
 * eps / l and mu A. */
#ifndef KOSHI_MESHER_CELLS_CUT_CELLS_H
#define KOSHI_MESHER_CELLS_CUT_CELLS_H

#include "mesher/cells/cells.h"
#include "mesher/geometry/trace.h"

/* Traces an edge of the mesh, and a little way past both its ends. Shares count along the edge itself. */
void koshi_trace_edge(const koshi_mesh *mesh, const koshi_stack *stack, int axis, const int node[3], koshi_trace *out);

/* The share of such an edge that lies in metal, and the marks of its open ends. */
double koshi_covered_share(const koshi_trace *edge, uint8_t *marks);

/* Once the edges are cut: makes thin walls a staircase, marks the gaps, joins their ends and those of wires to the
 * metal that they reach, and cuts the faces. */
koshi_status koshi_cut_faces(koshi_cells *cells);

#endif
