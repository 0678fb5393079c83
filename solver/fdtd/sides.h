/* Which side of a curved dielectric surface each sample and node lies on; see postproc/fdtd/one_sided.h. */
#ifndef KOSHI_SOLVER_FDTD_SIDES_H
#define KOSHI_SOLVER_FDTD_SIDES_H

#include "mesher/geometry/stack.h"
#include "mesher/plan/problem.h"
#include "postproc/fdtd/sums.h"

/* Whether a stack has a curved or sloping dielectric that the mesh resolves. */
bool koshi_holds_slopes(const koshi_stack *stack);

/* For the three patches of E over a region. The lists lie in `arena`, and are NULL if it holds no such body. */
koshi_status koshi_map_sides(koshi_arena *arena, const koshi_problem *problem, const koshi_region *region,
                             koshi_sides out[3]);

/* Sets the `sided` of the sums, for every near field. */
koshi_status koshi_list_sided_nodes(koshi_arena *arena, const koshi_problem *problem, koshi_sums *sums);

#endif
