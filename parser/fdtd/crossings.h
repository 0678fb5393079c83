/* Where a straight line passes through the surface of a solid. */
#ifndef KOSHI_PARSER_FDTD_CROSSINGS_H
#define KOSHI_PARSER_FDTD_CROSSINGS_H

#include "parser/fdtd/solid.h"

/* Visits every crossing between the line's ends, in no order, and perhaps some places where a face would be crossed if
 * it went on. The normals have unit length, and point in or out. Paths, voxels and flat bodies have no crossings. */
void koshi_cross_solid(const koshi_solid *solid, const koshi_segment *line, koshi_crossing_visitor *visit,
                       void *context);

#endif
