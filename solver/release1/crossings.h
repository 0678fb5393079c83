/* Where a straight line passes through the surface of a solid. */
#ifndef KOSHI_SOLVER_RELEASE1_CROSSINGS_H
#define KOSHI_SOLVER_RELEASE1_CROSSINGS_H

#include "solver/release1/solid.h"

/* Visits every crossing between the line's ends, in no order, and perhaps some places where a face would be crossed if
 * it went on. The normals have unit length, and point in or out. Paths, voxels and flat bodies have no crossings. */
void r1_cross_solid(const r1_solid *solid, const r1_segment *line, r1_crossing_visitor *visit, void *context);

#endif
