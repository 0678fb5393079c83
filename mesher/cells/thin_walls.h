/* Makes the staircase that stands for a thin wall (seal.h) act as the wall itself, on both of its sides.
 *
 * The samples that the staircase has closed held some open space, and those beside it may reach through the wall. So
 * each open sample there is cut as in cut_cells.h, but up to where the wall really lies, which may be past its own end:
 * an edge that ends on the staircase takes the length of its line up to the wall, and the last open face of a column
 * takes that column's area. Their `covered` share is then negative. A uniform field beside a plane wall is exact, as in
 * the ghost fluid method. */
#ifndef KOSHI_MESHER_CELLS_THIN_WALLS_H
#define KOSHI_MESHER_CELLS_THIN_WALLS_H

#include "mesher/cells/cells.h"

/* Whether an edge is a part of such a staircase, and whether a node is. */
static inline bool koshi_is_stair(const koshi_cells *cells, koshi_index edge) {
    return cells->marks[edge] & KOSHI_STAIRCASE && cells->samples[cells->numbers[edge]].is_metal;
}

bool koshi_is_on_stairs(const koshi_cells *cells, const int at[3]);

/* Marks the samples beside staircases as KOSHI_BY_STAIRS, and cuts them. */
koshi_status koshi_reach_thin_walls(koshi_cells *cells);

#endif
