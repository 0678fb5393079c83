/* The mesh stage: the lines of each axis, given or chosen, and where they lie in the plan. */
#ifndef KOSHI_MESHER_LINES_MAKE_MESH_H
#define KOSHI_MESHER_LINES_MAKE_MESH_H

#include "mesher/geometry/geometry.h"
#include "mesher/layout/mesh.h"

koshi_status koshi_make_mesh(const koshi_model *model, const koshi_geometry *geometry, koshi_mesh *mesh);

/* The sizes, walls and PML ranges of the plan. */
koshi_grid koshi_grid_of(const koshi_mesh *mesh);

#endif
