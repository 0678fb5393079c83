/* A problem's runs, one for each excitation: one after another, or side by side where the device has room. */
#ifndef KOSHI_SOLVER_FDTD_STEPPING_H
#define KOSHI_SOLVER_FDTD_STEPPING_H

#include "common/progress.h"
#include "kernels/fdtd/backend.h"
#include "mesher/plan/problem.h"
#include "postproc/fdtd/answers.h"
#include "postproc/files/folder.h"

typedef struct {
    const koshi_problem *problem;
    koshi_stepper *stepper;
    koshi_progress progress;
    koshi_folder *folder; /* for checkpoints; NULL for none */
    double checkpoint_s;  /* between them; 0 for none */
    bool resume;          /* from those that are there */
    uint64_t fingerprint; /* the problem's, or 0 to have it worked out from the ids when it is needed */
    int *blow_up;         /* if not NULL, gets the node and the step of a divergence, whose message is then left to
                           * koshi_explain_divergence */
    int twins;            /* of the stepper, to be opened for runs that step beside its own */
} koshi_stepping;

/* The stepper's description, and how many ports step at once. */
void koshi_describe_stepping(const koshi_stepping *stepping, char *text, size_t size);

/* Runs each of the problem's excitations on an open back end. After an interruption `out` holds those that had begun,
 * as far as they got. */
koshi_status koshi_take_runs(const koshi_stepping *stepping, koshi_recording *out);

/* Likewise, with no checkpoints. */
static inline koshi_status koshi_record_runs(const koshi_problem *problem, koshi_stepper *stepper,
                                             const koshi_progress *progress, koshi_recording *out) {
    return koshi_take_runs(&(koshi_stepping){problem, stepper, *progress}, out);
}

/* Takes a few steps, for about a twentieth of a second, and gives the time of one. */
koshi_status koshi_time_steps(const koshi_problem *problem, koshi_stepper *stepper, double *seconds);

/* Runs one excitation and leaves it as a checkpoint, for koshi_take_runs to take up in another process. */
koshi_status koshi_prepare_run(const koshi_stepping *stepping, int excitation);

#endif
