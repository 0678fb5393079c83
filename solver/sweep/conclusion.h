/* The tables, the report and the summary at the top of a sweep's folder, once all its points have ended. */
#ifndef KOSHI_SOLVER_SWEEP_CONCLUSION_H
#define KOSHI_SOLVER_SWEEP_CONCLUSION_H

#include "solver/sweep.h"

/* Fails if any point did, after writing the results of the others. */
koshi_status koshi_conclude_sweep(koshi_sweep *sweep);

/* Writes what there is, and fails with KOSHI_EINTERRUPTED. */
koshi_status koshi_conclude_interrupted_sweep(koshi_sweep *sweep);

#endif
