/* From a painted problem to its recording, on one device or over a team. */
#ifndef KOSHI_SOLVER_FDTD_SOLVE_H
#define KOSHI_SOLVER_FDTD_SOLVE_H

#include "postproc/fdtd/answers.h"
#include "solver/fdtd/spread.h"

/* `open_results`, unless NULL, is called once the device is open, just before the first step. The job's folder then
 * takes checkpoints and, after an interruption, the partial results. */
koshi_status koshi_solve_fdtd(koshi_job *job, const koshi_problem *problem, koshi_device device,
                              koshi_status (*open_results)(koshi_job *job), koshi_recording *out);

/* Runs the ports that are a helper's tasks. */
koshi_status koshi_help_with_fdtd(koshi_job *job);

#endif
