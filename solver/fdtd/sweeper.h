/* Solves a sweep's points. A small model cannot fill a GPU or many cores, so small ones are stepped side by side, each
 * on a thread and a GPU stream of its own. All else, files and messages included, stays on the first thread. */
#ifndef KOSHI_SOLVER_FDTD_SWEEPER_H
#define KOSHI_SOLVER_FDTD_SWEEPER_H

#include "solver/sweep.h"

extern const koshi_sweeper koshi_fdtd_sweeper;

#endif
