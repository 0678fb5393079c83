/* Good conductors that the parser has not made metals, such as graphite or sea water. Whether one acts through its
 * surface depends on how its shape compares with its skin depth. */
#ifndef KOSHI_MESHER_GEOMETRY_CONDUCTORS_H
#define KOSHI_MESHER_GEOMETRY_CONDUCTORS_H

#include "mesher/geometry/stack.h"

/* Makes the geometry, after turning into metal each shape whose skin is too thin for the mesh. */
koshi_status koshi_make_geometry_with_metals(koshi_model *model, koshi_geometry *out);

/* The cell that resolves the skin of any other such solid along an axis; or infinity. `around` holds it and the
 * solids that touch it. */
double koshi_cell_in_skin(const koshi_model *model, const koshi_stack *around, const koshi_solid *solid, int axis);

#endif
