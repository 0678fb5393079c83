/* Gives every sample of the mesh the id of the shapes round it. */
#ifndef KOSHI_SOLVER_RELEASE1_PAINT_H
#define KOSHI_SOLVER_RELEASE1_PAINT_H

#include "solver/release1/problem.h"

/* Leaves `kept_ids` unused. */
koshi_status r1_paint_shapes(r1_problem *problem, int kept_ids);

#endif
