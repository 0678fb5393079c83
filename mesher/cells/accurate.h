/* The accurate painter: cut cells, averaged dielectrics, rims, thin wires and the loss in real metals. */
#ifndef KOSHI_MESHER_CELLS_ACCURATE_H
#define KOSHI_MESHER_CELLS_ACCURATE_H

#include "mesher/cells/walk.h"

koshi_brush koshi_accurate_brush(const koshi_scene *scene);

/* All that follows the shapes. */
koshi_status koshi_finish_accurately(koshi_cells *cells);

#endif
