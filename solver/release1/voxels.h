/* An array of material numbers, as one body for each number. */
#ifndef KOSHI_SOLVER_RELEASE1_VOXELS_H
#define KOSHI_SOLVER_RELEASE1_VOXELS_H

#include "solver/release1/body.h"

/* Appends one shape to the model for each material that the array holds. */
koshi_status r1_add_voxels(r1_model *model, const r1_shape *shape);

#endif
