/* `kind: fdtd`, from the input to the result folder. */
#ifndef KOSHI_SOLVER_FDTD_DRIVER_H
#define KOSHI_SOLVER_FDTD_DRIVER_H

#include "postproc/fdtd/recording_file.h"
#include "solver/fdtd/solve.h"

extern const koshi_driver koshi_fdtd_driver;

/* The stages of the driver, for commands that lay their results out differently. */

/* Reads the model and paints it. `device`, unless NULL, is set to where it should run. */
koshi_status koshi_prepare_fdtd(koshi_job *job, koshi_device *device, koshi_problem **out);

/* Likewise, for a solve that has no result folder, so that a team cannot share out whole ports. */
koshi_status koshi_prepare_varied_fdtd(koshi_job *job, koshi_variation variation, koshi_device *device,
                                       koshi_problem **out);

/* Works out the answers of a stored recording. */
koshi_status koshi_recall_fdtd(koshi_job *job, const char *path, koshi_answers *out);

/* Writes everything but the recording into the job's open folder. */
koshi_status koshi_publish_fdtd(koshi_job *job, const koshi_answers *answers);

/* The same, with more fields in the summary. */
koshi_status koshi_publish_fdtd_with(koshi_job *job, const koshi_answers *answers, koshi_summary_fields *add_fields,
                                     const void *context);

/* The fields of a summary that an interrupted run has too. Is given the koshi_answers. */
koshi_summary_fields koshi_summarise_steps;

/* Saves a fresh recording in the job's open folder, and works out its answers. */
koshi_status koshi_keep_recording(koshi_job *job, const koshi_problem *problem, koshi_recording *recording,
                                  koshi_answers *out);

#endif
