/* Scales the samples round thin wires, as wire_edges.h describes. */
#ifndef KOSHI_MESHER_CELLS_WIRES_H
#define KOSHI_MESHER_CELLS_WIRES_H

#include "mesher/cells/cells.h"

koshi_status koshi_scale_round_wires(koshi_cells *cells);

#endif
