/* The current along each edge on the surface of metal, by Ampere's law round that edge. */
#ifndef KOSHI_SOLVER_FDTD_METAL_CURRENTS_H
#define KOSHI_SOLVER_FDTD_METAL_CURRENTS_H

#include "solver/fdtd/inner_fields.h"

/* Fills `metal`, unless an earlier run has, and the run's `currents`. */
koshi_status koshi_measure_currents(koshi_inner_fields *fields, koshi_recorded_metal *metal, koshi_run_record *run);

#endif
