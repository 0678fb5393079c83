/* The singular field at the rims and edges of metal and round slender rods, in any direction and at any place in a
 * cell. Rims are found from where the mesh's edges leave the metal, and each sample near one is scaled for the nearest
 * (rim_scale.h). A plate's field has its true thickness, however small that is against the cells. */
#ifndef KOSHI_MESHER_CELLS_RIMS_H
#define KOSHI_MESHER_CELLS_RIMS_H

#include "mesher/cells/cells.h"

koshi_status koshi_scale_at_rims(koshi_cells *cells);

#endif
