/* Under `symmetry`, what was recorded of a part becomes a recording of the whole model. So no answer or picture needs
 * to know of symmetry. The ports' signals are those of the whole already. */
#ifndef KOSHI_POSTPROC_FDTD_UNFOLD_H
#define KOSHI_POSTPROC_FDTD_UNFOLD_H

#include "postproc/fdtd/recording.h"

/* Without symmetry, gives `part` itself. */
koshi_status koshi_unfold_recording(const koshi_model *model, const koshi_recording *part, const koshi_recording **out);

/* Makes a grid of the part's cells one of the whole mesh's. */
koshi_status koshi_unfold_materials(const koshi_model *model, const koshi_mesh *part, koshi_material_grid *grid);

#endif
