/* Keeps cut cells, rims, wires and gaps stable at the time step that was chosen, by raising the permittivity of the
 * edges that need it. It is a proof, and local.
 *
 * Leapfrog is stable if K <= (2 / c dt)^2 C, for the curl-curl form K and the edges' capacitances C. stiffness.h bounds
 * the bare mesh's K0. Applied to the voltages v times factors g <= 1, that bound uses up a part of each C, and what K
 * has beyond it is a term for each face:
 *
 *     k0 [ (sum of v)^2 / mu - (sum of g v)^2 ]  <=  sum of d v^2.
 *
 * Each edge shares what is left of its C among its faces, as their d. Where a face needs more, a small corner is
 * enlarged, and then its smallest d are raised to a common level. Those belong to its longest edges, which lie most
 * nearly along the metal and hold the least field. */
#ifndef KOSHI_MESHER_CELLS_STABILISE_H
#define KOSHI_MESHER_CELLS_STABILISE_H

#include "mesher/cells/cells.h"

koshi_status koshi_stabilise(koshi_cells *cells);

#endif
