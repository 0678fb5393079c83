/* Near metal the arrays do not hold the plain field: a cut edge holds its open share of it, an edge that leaves a wire
 * its flux, and the field beside a wire is too steep to interpolate. These factors put near fields right. */
#ifndef KOSHI_SOLVER_FDTD_FIELD_FACTORS_H
#define KOSHI_SOLVER_FDTD_FIELD_FACTORS_H

#include "mesher/plan/problem.h"
#include "postproc/fdtd/sums.h"

/* An edge's true E over what the arrays hold. */
double koshi_field_factor(const koshi_sample *edge);

/* The lists lie in `arena`. */
koshi_status koshi_list_field_factors(koshi_arena *arena, const koshi_problem *problem, koshi_sums *sums);

#endif
