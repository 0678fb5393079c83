/* Places an axis's lines: first those that features need, by rank, and then enough between them that the cells follow
 * a size that grows steadily away from every feature. */
#ifndef KOSHI_SOLVER_RELEASE1_AUTOMATIC_MESH_H
#define KOSHI_SOLVER_RELEASE1_AUTOMATIC_MESH_H

#include "solver/release1/mesh.h"

/* Places the lines of every axis, given or automatic. An automatic one needs the complete geometry. */
koshi_status r1_make_mesh(r1_model *model, r1_mesh *mesh);

#endif
