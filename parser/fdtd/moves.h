/* `rotate`, `translate` and `repeat`. A move is worked into the shape's own numbers wherever they can express it, so
 * that a turned sheet still snaps to the mesh. */
#ifndef KOSHI_PARSER_FDTD_MOVES_H
#define KOSHI_PARSER_FDTD_MOVES_H

#include "parser/fdtd/model.h"

/* With all copies, before any is made. */
koshi_status koshi_count_shapes(const koshi_model *model, int *total);

/* Appends the shape's copies to the model. */
koshi_status koshi_move_shape(koshi_model *model, const koshi_shape *shape);

/* Replaces a list of ports, loads or probes by one with every copy in it. */
koshi_status koshi_move_lumped(koshi_model *model, koshi_lumped **items, int *count);

#endif
