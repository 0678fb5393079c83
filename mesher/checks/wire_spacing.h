/* Warns of a wire whose cells are wrong for its radius or for the conductor beside it, and of wires that only the mesh
 * joins. */
#ifndef KOSHI_MESHER_CHECKS_WIRE_SPACING_H
#define KOSHI_MESHER_CHECKS_WIRE_SPACING_H

#include "mesher/plan/problem.h"

koshi_status koshi_check_wire_spacing(const koshi_problem *problem, koshi_cell_reader *cells);

#endif
