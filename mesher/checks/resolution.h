/* Warns of cells that are too coarse or too thin, and of a pulse that does not suit the band. */
#ifndef KOSHI_MESHER_CHECKS_RESOLUTION_H
#define KOSHI_MESHER_CHECKS_RESOLUTION_H

#include "mesher/plan/problem.h"

/* Refuses a pulse that has no energy anywhere in the band, or that falls between two time steps. */
koshi_status koshi_require_energy(const koshi_problem *problem);

void koshi_check_resolution(const koshi_problem *problem);

/* Two lines for `koshi check`: the fewest cells per wavelength, and the cell that sets the time step. */
void koshi_describe_cells(const koshi_problem *problem, koshi_text *out);

#endif
