/* Reads STL files, text or binary. Their normals are ignored: the order of the corners says which side is out. */
#ifndef KOSHI_PARSER_IMPORT_STL_H
#define KOSHI_PARSER_IMPORT_STL_H

#include "parser/fdtd/model.h"

/* Gives the shape its triangles, in metres, without those that have no area. */
koshi_status koshi_load_stl(koshi_model *model, koshi_shape *shape);

/* Sets a shape's triangles from any such file, whose numbers are in `unit` metres. */
koshi_status koshi_read_stl(koshi_arena *arena, const char *path, koshi_position where, double unit,
                            koshi_shape *shape);

#endif
