/* The mass of tissue in each cell, and the power that it takes. */
#ifndef KOSHI_SOLVER_FDTD_TISSUE_H
#define KOSHI_SOLVER_FDTD_TISSUE_H

#include "solver/fdtd/inner_fields.h"

/* Fills `tissue`, alike for every run, and the run's `absorbed`. */
koshi_status koshi_measure_tissue(koshi_inner_fields *fields, koshi_tissue *tissue, koshi_run_record *run);

#endif
