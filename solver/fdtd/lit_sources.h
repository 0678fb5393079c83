/* The currents of an exact incident wave: which samples have one, and which column of the waveforms each reads. */
#ifndef KOSHI_SOLVER_FDTD_LIT_SOURCES_H
#define KOSHI_SOLVER_FDTD_LIT_SOURCES_H

#include "kernels/fdtd/parts.h"
#include "mesher/plan/problem.h"

/* The pieces of E that hold all those samples. Returns their number. */
int koshi_list_source_slabs(const koshi_problem *problem, koshi_piece slabs[6]);

/* Sets the items and their count. Places are in the fields of `grid` or, if that is NULL, among the floats of the slabs
 * side by side. `bloch` is the wavenumber along each axis of the model. */
koshi_status koshi_list_currents(koshi_arena *arena, const koshi_problem *problem, const koshi_grid *grid,
                                 const double bloch[3], koshi_currents *out);

#endif
