/* Wires thinner than a cell. A row of metal edges acts as a wire of some radius that the mesh dictates. Scaling the
 * permittivity of the edges that leave it, and the permeability of the faces that circle it, makes up the difference
 * in capacitance and inductance to the radius that is wanted. */
#ifndef KOSHI_SOLVER_RELEASE1_WIRES_H
#define KOSHI_SOLVER_RELEASE1_WIRES_H

#include "solver/release1/problem.h"

koshi_status r1_paint_wires(r1_problem *problem);

#endif
