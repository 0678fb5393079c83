/* A body bounded by triangles. A point is inside if the surface winds round it, so bodies that overlap in one file add
 * up. */
#ifndef KOSHI_MESHER_GEOMETRY_HULL_H
#define KOSHI_MESHER_GEOMETRY_HULL_H

#include "mesher/geometry/body.h"
#include "parser/fdtd/model.h"

/* It refers to the shape's triangles, and is in the same coordinates. */
koshi_status koshi_make_hull(koshi_arena *arena, const koshi_shape *shape, const koshi_body **out);

#endif
