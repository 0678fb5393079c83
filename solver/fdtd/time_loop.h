/* One excitation's run: batches of steps, the stop rule, checkpoints, and what is recorded. A batch is started and
 * finished by separate calls, so that one thread can keep several runs going. */
#ifndef KOSHI_SOLVER_FDTD_TIME_LOOP_H
#define KOSHI_SOLVER_FDTD_TIME_LOOP_H

#include "kernels/fdtd/backend.h"
#include "mesher/plan/problem.h"
#include "solver/checkpoint.h"
#include "solver/fdtd/forecast.h"

/* What the runs of one problem have in common. */
typedef struct {
    const koshi_problem *problem;
    const koshi_recording *recording; /* says what the signals are */
    koshi_folder *folder;             /* for checkpoints; NULL for none */
    double checkpoint_s;              /* between them; 0 for none */
    bool resume;
    bool hands_over;      /* the end of a run must be left as a checkpoint */
    int open_runs;        /* that have begun side by side, and are not yet closed */
    uint64_t fingerprint; /* 0 until a checkpoint needs it */
    int *blow_up;         /* see koshi_stepping */
    double paused;        /* the seconds spent on checkpoints, which no run counts */
} koshi_course;

typedef struct {
    /* These last from run to run. */
    koshi_course *course;
    const koshi_problem *problem;
    koshi_stepper *stepper;
    bool is_used; /* the stepper's fields are not zero */
    koshi_checkpoint_clock clock;
    koshi_arena arenas[3];
    float *timeline, *phases, *records, *readings;
    int longest_batch;

    int excitation;
    koshi_run_record *run;
    koshi_batch batch; /* under way, if it has steps */
    int first_step;    /* of this process */
    bool closed;       /* the spectra are final */
    double started, seconds;
    double peak[2], peak_while_driven;
    double level;   /* of the fields at the last test, over their peak */
    int decayed_at; /* the step at which that first lay under `decay`, or 0 */
    koshi_forecaster forecaster;
    koshi_extrapolated_sums extrapolated;
} koshi_time_loop;

/* The caller releases *out, even after a failure. */
koshi_status koshi_equip_loop(koshi_course *course, koshi_stepper *stepper, koshi_time_loop *out);
void koshi_release_loop(koshi_time_loop *loop);

/* From the start, or from a checkpoint, which may leave it closed. */
koshi_status koshi_begin_run(koshi_time_loop *loop, int excitation, koshi_run_record *run);

/* Starts the next batch, after a checkpoint if one is due, or else closes the run. */
koshi_status koshi_go_on(koshi_time_loop *loop);

/* Waits for the batch, records it, and applies the stop rule. */
koshi_status koshi_finish_batch(koshi_time_loop *loop);

/* Between batches: leaves a checkpoint, and closes the run where it stands. */
koshi_status koshi_break_off(koshi_time_loop *loop);

/* Takes and records steps, with no stop rule. */
koshi_status koshi_record_steps(koshi_time_loop *loop, int steps);

/* From 0 to 1. */
double koshi_share_done(const koshi_time_loop *loop);

#endif
