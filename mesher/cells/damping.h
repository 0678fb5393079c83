/* A PML amplifies a wave whose phase travels against its energy. A dense or plasma-like body that runs into it carries
 * such backward waves, unless it is part of a stack of plane layers. So inside the PML such a body gets a real loss,
 * which grows with the PML's own and outweighs that gain. */
#ifndef KOSHI_MESHER_CELLS_DAMPING_H
#define KOSHI_MESHER_CELLS_DAMPING_H

#include "mesher/cells/cells.h"

/* Whether a tile that one material fills needs it. */
bool koshi_needs_damping(const koshi_cells *cells, int material);

/* The last pass: the outermost samples have been carried on past the walls. */
koshi_status koshi_damp_layers(koshi_cells *cells);

#endif
