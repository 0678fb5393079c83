/* Steps a problem whose sources are made from their spectra (mesher/plan/lighting.h). It stands above the back ends.
 * A GPU is given the sources as tables, and takes whole batches. The CPU and split grids take single steps, between
 * which the sources are added; once those are off, a model without Bloch walls goes on in whole batches there too. */
#ifndef KOSHI_SOLVER_FDTD_LIT_STEPPER_H
#define KOSHI_SOLVER_FDTD_LIT_STEPPER_H

#include "kernels/fdtd/backend.h"
#include "mesher/plan/problem.h"

/* Opens whatever steps a problem: a back end, a split one, or this one above those. The caller closes *out, even after
 * a failure. */
koshi_status koshi_open_problem_stepper(const koshi_problem *problem, koshi_device device, koshi_stepper **out);

#endif
