/* The curves of a sweep's points, drawn over one another. */
#ifndef KOSHI_SOLVER_FDTD_OVERLAYS_H
#define KOSHI_SOLVER_FDTD_OVERLAYS_H

#include "postproc/fdtd/answers.h"
#include "solver/sweep.h"

/* A point's curves are kept for when the sweep compares them. */
koshi_status koshi_keep_curves(koshi_job *job, const koshi_answers *answers);
koshi_status koshi_overlay_curves(koshi_sweep *sweep);

#endif
