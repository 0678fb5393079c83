/* Whether a run can go on from what another version of koshi left. If that version made another plan of the same input,
 * its fields mean something else, so the model is solved afresh and the earlier run is kept whole beside the new one.
 */
#ifndef KOSHI_SOLVER_FDTD_RESUMING_H
#define KOSHI_SOLVER_FDTD_RESUMING_H

#include "postproc/fdtd/recording.h"
#include "solver/job.h"

/* What to change in the job's model so that it goes on from its checkpoints, with their pulse and their watch points.
 */
koshi_status koshi_variation_to_resume(koshi_job *job, koshi_variation *out);

/* For a resumed job whose folder is still as it was. `present` describes the run in hand. Clears `job->resumed`, and
 * says why, if any checkpoint has another plan. */
koshi_status koshi_judge_plan(koshi_job *job, const koshi_recording *present, uint64_t plan_fingerprint);

/* Likewise for a sweep, from the checkpoints or the recording in one point's folder. For koshi_driver. */
koshi_status koshi_judge_fdtd_point(koshi_job *point, koshi_folder *folder);

#endif
