/* Reads an array of material numbers. */
#ifndef KOSHI_PARSER_IMPORT_VOXELS_H
#define KOSHI_PARSER_IMPORT_VOXELS_H

#include "parser/fdtd/model.h"

/* Appends one shape to the model for each material that the array holds. */
koshi_status koshi_add_voxels(koshi_model *model, const koshi_shape *shape);

#endif
