/* `rotate`, `translate` and `repeat`. A move is worked into the shape's own numbers wherever they can express it, so
 * that a turned sheet still snaps to the mesh. */
#ifndef KOSHI_SOLVER_RELEASE1_MOVES_H
#define KOSHI_SOLVER_RELEASE1_MOVES_H

#include "solver/release1/model.h"

/* Appends the shape's copies to the model. */
koshi_status r1_move_shape(r1_model *model, const r1_shape *shape);

/* Replaces a list by one with every copy in it. */
koshi_status r1_move_lumped(koshi_arena *arena, r1_lumped **items, int *count);

#endif
