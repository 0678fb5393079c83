/* The singular field at the rims and edges of metal, in any direction and at any place in a cell.
 *
 * Each sample near a rim gets the scale that makes the rim's own static field (edge_field.h) an exact solution on the
 * mesh: for an edge, the flux through its dual face over the voltage along it, and for a face the other way round. With
 * t along the rim, the electric flux is the circulation of psi t and the magnetic flux that of phi t, so both are
 * conserved exactly. Beside a flat wall this is Dey and Mittra's rule. A plate's field has its true thickness, however
 * small that is against the cells. */
#ifndef KOSHI_MESHER_CELLS_RIMS_H
#define KOSHI_MESHER_CELLS_RIMS_H

#include "mesher/cells/cells.h"

koshi_status koshi_scale_at_rims(koshi_cells *cells);

#endif
