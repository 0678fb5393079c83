/* A batch of curves shared over a team. */
#ifndef KOSHI_SOLVER_FIT_SHARING_H
#define KOSHI_SOLVER_FIT_SHARING_H

#include "kernels/fit/plan.h"
#include "solver/job.h"

/* Solves a plan on this process's device, into a solution that has been allocated. */
typedef koshi_status koshi_fit_solver(const koshi_fit_plan *plan, koshi_fit_solution *solution, void *context);

bool koshi_fit_is_worth_sharing(const koshi_job *job, const koshi_fit_plan *plan);

/* The leader gets the whole solution. For a job that is helping, `solution` is not used. */
koshi_status koshi_share_curves(koshi_job *job, const koshi_fit_plan *plan, koshi_fit_solver *solve, void *context,
                                koshi_fit_solution *solution);

#endif
