/* Commands that solve one file many times: sweeps, searches and refinements. */
#ifndef KOSHI_SOLVER_FDTD_STUDY_H
#define KOSHI_SOLVER_FDTD_STUDY_H

#include "kernels/device/gpu.h"
#include "postproc/fdtd/objective.h"
#include "solver/fdtd/driver.h"
#include "solver/sweep.h"

#define KOSHI_STUDY_FILES "history.csv", "history.png", "search.txt", "best.yaml", "refinement.csv", "refinement.png"

/* What the files of these commands share. */

/* Start from {job}. */
typedef struct {
    koshi_job *job;
    koshi_gpu gpu; /* held open, so that each solve finds the device awake */
    bool holds_gpu;
    double solve_s;
    char doing[96];             /* leads the progress line */
    koshi_progress_point point; /* if set, stands for those of the solves */
    double done, share;         /* of the whole, before the solve in hand and in it */
} koshi_study;

/* Loads the file, performs the study and closes all that it opened. */
koshi_status koshi_run_study(koshi_arena *arena, const char *path, const koshi_options *options, koshi_job *job,
                             koshi_status (*perform)(koshi_study *study));
void koshi_hold_device(koshi_study *study, koshi_device device);

/* One solve whose memory and warnings are its own, and which writes nothing. */
typedef struct {
    koshi_job job;
    koshi_arena arena;
    koshi_diagnostics diag;
    koshi_recording recording;
    koshi_answers answers;
} koshi_trial;

/* Release the trial's arena whatever the outcome. An error is also left in the study's job. */
koshi_status koshi_solve_trial(koshi_study *study, const koshi_node *root, const char *const *settings,
                               int setting_count, koshi_variation variation, koshi_trial *trial);

/* Solves the study's own job, opens its folder if that is not open yet, and keeps the recording there. */
koshi_status koshi_solve_last(koshi_study *study, koshi_variation variation, koshi_answers *out);

#endif
