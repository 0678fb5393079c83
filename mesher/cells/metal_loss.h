/* The loss in real metals: their surface resistance at the centre of the band, as a conductivity on the edges that lie
 * in the surface, or on a pec wall as a magnetic one beside it. */
#ifndef KOSHI_MESHER_CELLS_METAL_LOSS_H
#define KOSHI_MESHER_CELLS_METAL_LOSS_H

#include "mesher/cells/cells.h"

koshi_status koshi_paint_metal_loss(koshi_cells *cells);

#endif
