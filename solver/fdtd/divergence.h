/* Where the fields of a run blew up, and what is likely to blame. */
#ifndef KOSHI_SOLVER_FDTD_DIVERGENCE_H
#define KOSHI_SOLVER_FDTD_DIVERGENCE_H

#include "kernels/fdtd/backend.h"
#include "mesher/plan/problem.h"

/* The middle of the region where E has overflowed, or else the place where it is largest. */
koshi_status koshi_find_blow_up(const koshi_problem *problem, koshi_stepper *stepper, int node[3]);

/* `blow_up` is that node and the step. A split back end must be closed first: until then its ranks show no ids. */
koshi_status koshi_explain_divergence(const koshi_problem *problem, const int blow_up[4]);

#endif
