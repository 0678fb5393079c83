/* Solids as a mesh takes them: sheets and wires lie on its lines, and oblique wires on paths of its edges. */
#ifndef KOSHI_MESHER_CELLS_FITTING_H
#define KOSHI_MESHER_CELLS_FITTING_H

#include "mesher/geometry/geometry.h"
#include "mesher/layout/mesh.h"

koshi_status koshi_fit_geometry(const koshi_model *model, const koshi_geometry *given, const koshi_mesh *mesh,
                                koshi_geometry *out);

/* The largest cell in a solid's bounding box, on one axis or on any. */
double koshi_largest_cell_along(const koshi_mesh *mesh, const koshi_solid *solid, int a);
double koshi_largest_cell_in(const koshi_mesh *mesh, const koshi_solid *solid);

/* The nodes round a solid: from `low` up to but not including `high`. */
void koshi_nodes_around(const koshi_mesh *mesh, const koshi_solid *solid, int low[3], int high[3]);

#endif
