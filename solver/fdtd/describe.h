/* All that postproc/ is told of a problem. */
#ifndef KOSHI_SOLVER_FDTD_DESCRIBE_H
#define KOSHI_SOLVER_FDTD_DESCRIBE_H

#include "kernels/fdtd/backend.h"
#include "parser/fdtd/problem.h"
#include "postproc/fdtd/recording.h"
#include "postproc/report/report.h"

/* The recording of a painted problem, with its runs still empty. */
koshi_status koshi_begin_recording(const koshi_problem *problem, koshi_recording *out);

/* Fills in a run's far and near fields from the back end's sums. */
koshi_status koshi_collect_fields(const koshi_problem *problem, koshi_stepper *stepper, koshi_recording *recording,
                                  koshi_run_record *run);

/* Adds the outline that pictures need. */
koshi_status koshi_record_outline(const koshi_problem *problem, koshi_recording *recording);

/* The meshed model alone, for `koshi check`. */
koshi_status koshi_draw_problem(const koshi_problem *problem, koshi_report *report);

#endif
