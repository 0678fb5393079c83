/* The points of a sweep as jobs of their own, whose warnings and progress reach the sweep's job. */
#ifndef KOSHI_SOLVER_SWEEP_POINTS_H
#define KOSHI_SOLVER_SWEEP_POINTS_H

#include "solver/sweep.h"

koshi_status koshi_list_points(koshi_job *job, koshi_sweep *sweep);

/* Begins each point that is not skipped, gives its job to `command`, and ends it. */
koshi_status koshi_for_each_point(koshi_sweep *sweep, koshi_status (*command)(koshi_job *job));

/* Points that a failure of the whole sweep left open share that failure. Yields `status`. */
koshi_status koshi_close_points(koshi_sweep *sweep, koshi_status status);

/* Make a failed point's error that of the whole sweep, or one of its warnings. */
koshi_status koshi_fail_as_point(const koshi_sweep_point *point, koshi_status status);
void koshi_warn_of_failed_point(const koshi_sweep_point *point);

#endif
