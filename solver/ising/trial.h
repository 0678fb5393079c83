/* Corrects the forecast for the CPU by a short trial, since processors differ by more than its figures allow for. */
#ifndef KOSHI_SOLVER_ISING_TRIAL_H
#define KOSHI_SOLVER_ISING_TRIAL_H

#include "solver/ising/machine.h"

/* The solving time of the study on the machine. The trial takes a fiftieth of it, and at most a twentieth of a second.
 */
koshi_status koshi_ising_tried_forecast(const koshi_ising_machine *machine, koshi_ising_study *study, double *seconds);

#endif
