/* Fits a batch whose curves share some unknowns, on the CPU. */
#ifndef KOSHI_KERNELS_FIT_JOINT_H
#define KOSHI_KERNELS_FIT_JOINT_H

#include "kernels/fit/workbench.h"

/* Every curve that takes part gets the shared values, and errors that allow for theirs. The shared unknowns start from
 * the mean of the curves' starts. */
koshi_status koshi_fit_jointly(const koshi_fit_crew *crew, const koshi_fit_plan *plan, koshi_fit_solution *solution);

#endif
