/* OpenFDTD's painter: each sample takes the material at its own place, and conductors then grow. */
#ifndef KOSHI_MESHER_CELLS_OPENFDTD_H
#define KOSHI_MESHER_CELLS_OPENFDTD_H

#include "mesher/cells/walk.h"

koshi_brush koshi_openfdtd_brush(const koshi_scene *scene);

/* All that follows the shapes. */
koshi_status koshi_finish_as_openfdtd(koshi_cells *cells);

/* What a material becomes in OpenFDTD's PML, which ignores conductivity and takes a dispersive medium as vacuum. */
koshi_sample koshi_openfdtd_layer(const koshi_model *model, int field, int material);

#endif
