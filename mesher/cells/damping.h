/* A PML amplifies a wave whose phase travels against its energy, and the evanescent tail of a mode that is trapped
 * beside it. Bodies that run into it carry both, unless they are plane layers or straight strips. So past such a wall
 * every medium gets a real loss, on E and on h alike, which grows with the PML's own and outweighs that gain. */
#ifndef KOSHI_MESHER_CELLS_DAMPING_H
#define KOSHI_MESHER_CELLS_DAMPING_H

#include "mesher/cells/cells.h"

/* Whether a tile that one material fills needs it. */
bool koshi_needs_damping(const koshi_cells *cells, int material);

/* The last pass: the outermost samples have been carried on past the walls. */
koshi_status koshi_damp_layers(koshi_cells *cells);

#endif
