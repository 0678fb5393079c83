/* How each point of a sweep ended, kept as a checkpoint so that it is not solved again. */
#ifndef KOSHI_SOLVER_SWEEP_MEMORY_H
#define KOSHI_SOLVER_SWEEP_MEMORY_H

#include "solver/sweep.h"

/* For a point that has just ended with `status`, before its arena is released. */
koshi_status koshi_remember_point(koshi_sweep_point *point, koshi_status status);

bool koshi_point_is_remembered(const koshi_sweep_point *point);

typedef struct {
    koshi_status status;
    char summary_status[24];
    bool has_folder;
    double setup_s, solve_s;
    char device[sizeof((koshi_job *)0)->device];
    char error[KOSHI_MESSAGE_SIZE];
    int warning_count;
    char (*warnings)[KOSHI_MESSAGE_SIZE];
} koshi_point_outcome;

/* For a point that has begun. The warnings are in its arena. */
koshi_status koshi_recall_outcome(koshi_sweep_point *point, koshi_point_outcome *out);

#endif
