/* The voxels of an array that hold one number, as a body. Its detail is the size of a voxel. */
#ifndef KOSHI_MESHER_GEOMETRY_VOXEL_BODY_H
#define KOSHI_MESHER_GEOMETRY_VOXEL_BODY_H

#include "mesher/geometry/body.h"
#include "parser/fdtd/model.h"

koshi_status koshi_make_voxel_body(koshi_arena *arena, const koshi_shape *shape, const koshi_body **out);

#endif
