/* The ray tracer: where a straight line passes through the surface of a solid. */
#ifndef KOSHI_MESHER_GEOMETRY_CROSSINGS_H
#define KOSHI_MESHER_GEOMETRY_CROSSINGS_H

#include "mesher/geometry/solid.h"

/* Visits every crossing between the line's ends, in no order, and perhaps some places where a face would be crossed if
 * it went on. A line that runs along a face or a side, within `slack`, crosses where that ends. The normals have unit
 * length, and point in or out. Paths have no crossings. */
void koshi_cross_solid(const koshi_solid *solid, const koshi_segment *line, double slack, koshi_crossing_visitor *visit,
                       void *context);

#endif
