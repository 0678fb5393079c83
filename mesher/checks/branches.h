/* Warns of ports and loads that are shorted, loose, or moved to a mesh line. */
#ifndef KOSHI_MESHER_CHECKS_BRANCHES_H
#define KOSHI_MESHER_CHECKS_BRANCHES_H

#include "mesher/plan/problem.h"

void koshi_check_branches(const koshi_problem *problem, koshi_cell_reader *cells);

#endif
