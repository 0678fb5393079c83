/* One excitation as a checkpoint: what it has recorded so far, and the back end's state. */
#ifndef KOSHI_SOLVER_FDTD_SAVED_RUN_H
#define KOSHI_SOLVER_FDTD_SAVED_RUN_H

#include "kernels/fdtd/backend.h"
#include "mesher/plan/problem.h"
#include "postproc/fdtd/recording.h"
#include "solver/checkpoint.h"
#include "solver/fdtd/field_tails.h"

#define KOSHI_EXCITATION_STEM "excitation"

typedef struct {
    const koshi_problem *problem;
    koshi_stepper *stepper;
    koshi_run_record *run;
    double seconds;                     /* spent on it so far */
    int closed;                         /* the run is over and its spectra are final, so the fields are left out */
    const koshi_recording *description; /* of what is being solved, for writing */
    koshi_extrapolated_sums *extrapolated;
    int form; /* the koshi_form of the state in the archive; the transfer sets it */
} koshi_saved_run;

/* A hash of all that decides the fields and what is recorded of them, but for when the run stops. */
uint64_t koshi_problem_fingerprint(const koshi_problem *problem);

/* For koshi_checkpoint.transfer; the context is a koshi_saved_run. */
koshi_status koshi_transfer_saved_run(koshi_archive *archive, void *context);

/* What a verified checkpoint says of the run that wrote it. `out->fingerprint` is 0 for release 1's, which say nothing.
 */
koshi_status koshi_describe_saved_run(koshi_folder *folder, int excitation, koshi_recording *out);

/* Refuses the verified checkpoints in a folder if this stepper could not go on from them. */
koshi_status koshi_judge_saved_runs(koshi_folder *folder, const koshi_problem *problem, uint64_t fingerprint,
                                    koshi_stepper *stepper);

#endif
