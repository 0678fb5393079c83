/* Which device runs a problem, whether it fits there, and how long it may take. */
#ifndef KOSHI_SOLVER_FDTD_PLACEMENT_H
#define KOSHI_SOLVER_FDTD_PLACEMENT_H

#include "kernels/device/device.h"
#include "mesher/plan/problem.h"

/* Resolves `auto`, and refuses a problem that is too large for the device or for the host. */
koshi_status koshi_place_problem(const koshi_problem *problem, koshi_device wanted, koshi_device *out);

/* A rough figure from the kind of device alone. */
double koshi_expected_seconds(const koshi_problem *problem, koshi_device device, double steps);

/* The steps that a model with no sharp resonance takes to die down. */
double koshi_likely_steps(const koshi_problem *problem);

#endif
