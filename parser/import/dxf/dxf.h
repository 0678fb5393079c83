/* The outlines of a DXF drawing, as prisms. */
#ifndef KOSHI_PARSER_IMPORT_DXF_DXF_H
#define KOSHI_PARSER_IMPORT_DXF_DXF_H

#include "parser/fdtd/model.h"

/* Appends a prism to the model's geometry for each separate area, and for each copy. */
koshi_status koshi_add_dxf(koshi_model *model, const koshi_shape *shape);

#endif
