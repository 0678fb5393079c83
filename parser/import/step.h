/* The solids of a STEP file, which an installed Open CASCADE or Gmsh cuts into triangles. */
#ifndef KOSHI_PARSER_IMPORT_STEP_H
#define KOSHI_PARSER_IMPORT_STEP_H

#include "parser/fdtd/model.h"

/* Appends a shape of triangles to the model's geometry for each solid, and for each copy. */
koshi_status koshi_add_step(koshi_model *model, const koshi_shape *shape);

#endif
