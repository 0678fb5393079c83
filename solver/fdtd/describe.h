/* All that postproc/ is told of a problem. */
#ifndef KOSHI_SOLVER_FDTD_DESCRIBE_H
#define KOSHI_SOLVER_FDTD_DESCRIBE_H

#include "kernels/fdtd/backend.h"
#include "mesher/plan/problem.h"
#include "postproc/fdtd/recording.h"
#include "solver/job.h"

/* The recording of a painted problem, with its runs still empty. */
koshi_status koshi_begin_recording(const koshi_problem *problem, koshi_recording *out);

/* Fills in a run's far and near fields from the back end's sums. */
koshi_status koshi_collect_fields(const koshi_problem *problem, koshi_stepper *stepper, koshi_recording *recording,
                                  koshi_run_record *run);

/* Adds the outline that pictures need. */
koshi_status koshi_record_outline(const koshi_problem *problem, int threads, koshi_recording *recording);

/* Meshes and paints the job's model with no warning and no error message, to compare it with a stored run. Gives its
 * empty recording and, unless `plan_fingerprint` is NULL, that of its checkpoints. */
koshi_status koshi_describe_quietly(koshi_job *job, koshi_variation variation, bool with_outline, koshi_recording *out,
                                    uint64_t *plan_fingerprint);

/* The meshed model alone, for `koshi check`. */
koshi_status koshi_draw_problem(const koshi_problem *problem, int threads, koshi_report *report);

#endif
