/* The Floquet orders of a periodic cell under a plane wave, from the tangential E on the two faces of its surface. */
#ifndef KOSHI_SOLVER_FDTD_FLOQUET_H
#define KOSHI_SOLVER_FDTD_FLOQUET_H

#include "solver/fdtd/lit_sums.h"

/* Adds none unless the model is such a cell. `sums` reads by way of `lit`. */
koshi_status koshi_collect_orders(koshi_lit_sums *lit, const koshi_sums *sums, koshi_recording *recording);

#endif
