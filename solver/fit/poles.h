/* Chooses the poles of a material, and good starts for them. */
#ifndef KOSHI_SOLVER_FIT_POLES_H
#define KOSHI_SOLVER_FIT_POLES_H

#include "parser/fit/material.h"

/* Leaves `problem` posed with the poles that it puts in `out`. */
koshi_status koshi_choose_poles(koshi_fit_problem *problem, const koshi_progress *progress, koshi_pole_model *out);

#endif
