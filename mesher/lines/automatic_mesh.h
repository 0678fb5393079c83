/* Places an axis's lines: first those that features need, by rank, and then enough between them that the cells follow
 * a size that grows steadily away from every feature. */
#ifndef KOSHI_MESHER_LINES_AUTOMATIC_MESH_H
#define KOSHI_MESHER_LINES_AUTOMATIC_MESH_H

#include "mesher/geometry/geometry.h"

/* Gives each automatic axis its lines, and the `air` between each of its ends and all that the model has, in m. */
koshi_status koshi_choose_lines(const koshi_model *model, const koshi_geometry *geometry, koshi_values lines[3],
                                double air[3][2]);

#endif
