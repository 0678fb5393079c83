/* Taking up the run that a result folder holds. */
#ifndef KOSHI_SOLVER_RESUME_H
#define KOSHI_SOLVER_RESUME_H

#include "solver/job.h"

/* A hash of the input and its parameters, less what a resumed run may change. */
uint64_t koshi_job_identity(const koshi_job *job);

typedef enum {
    KOSHI_NO_EARLIER_RUN,
    KOSHI_RUN_TO_CONTINUE,
    KOSHI_RUN_IS_COMPLETE /* from this very input, with nothing to extend */
} koshi_earlier_run;

/* Opens the job's folder if it holds a run, and changes nothing there. Refuses a run of another input,
 * damaged checkpoints, and checkpoints from before a change to a file that the input names. */
koshi_status koshi_find_earlier_run(koshi_job *job, const char *path, koshi_earlier_run *found);

/* Whether two inputs have the same text under one of their top keys. */
bool koshi_inputs_agree_on(const koshi_input *a, const koshi_input *b, const char *key);

/* For a study, which sets parameters of its own: refuses a folder whose input or files differ in anything else. */
koshi_status koshi_require_same_model(koshi_job *job, const char *folder);

#endif
