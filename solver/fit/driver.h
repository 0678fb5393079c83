/* Runs `kind: fit`. */
#ifndef KOSHI_SOLVER_FIT_DRIVER_H
#define KOSHI_SOLVER_FIT_DRIVER_H

#include "solver/job.h"

extern const koshi_driver koshi_fit_driver;

#endif
