/* An FDTD back end that spreads one grid over a team. The leader sees an ordinary stepper; each of its calls becomes an
 * order that every rank carries out on its own block, and a failure anywhere comes back as that call's. */
#ifndef KOSHI_SOLVER_TEAM_SPLIT_H
#define KOSHI_SOLVER_TEAM_SPLIT_H

#include "kernels/fdtd/backend.h"
#include "solver/team/spread_plan.h"

/* As koshi_stepper_open, for a problem that has been spread, whose team is busy until the stepper is closed. Its
 * `read_spectra` takes whole frequencies of monitors, and its `read_plane` shows a GPU's ghosts as their memory. */
koshi_status koshi_open_split(const koshi_problem *problem, koshi_device device, koshi_stepper **out);

#endif
