#ifndef KOSHI_SOLVER_ISING_DRIVER_H
#define KOSHI_SOLVER_ISING_DRIVER_H

#include "solver/job.h"

extern const koshi_driver koshi_ising_driver;

#endif
