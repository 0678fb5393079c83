/* The field beside a straight thin wire falls as 1 / r. Within a few cells the mesh's own answer to a line of charge or
 * current differs from that, and interpolating it to the nodes adds more. */
#ifndef KOSHI_MESHER_CELLS_WIRE_FIELD_H
#define KOSHI_MESHER_CELLS_WIRE_FIELD_H

#include "mesher/cells/wire_edges.h"

enum { KOSHI_WIRE_REACH = 5 }; /* in nodes; the error is under 2 % beyond */

/* The true field at the nodes round a wire over the interpolated one: [way][node][node], for E along the next axis
 * after the wire's or the one after that, and for h along the other. The wire is in the middle. */
typedef double koshi_wire_field[2][2 * KOSHI_WIRE_REACH + 1][2 * KOSHI_WIRE_REACH + 1];

void koshi_measure_wire_field(const koshi_mesh *mesh, const koshi_wire_edge *edge, koshi_wire_field out);

#endif
