/* Warns of loads, materials and shapes whose numbers are out of all proportion to the band or to the mesh. */
#ifndef KOSHI_MESHER_CHECKS_MAGNITUDES_H
#define KOSHI_MESHER_CHECKS_MAGNITUDES_H

#include "mesher/plan/problem.h"

void koshi_check_magnitudes(const koshi_problem *problem);

#endif
