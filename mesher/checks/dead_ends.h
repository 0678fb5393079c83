/* Finds line ports whose `travel` points away from the model. */
#ifndef KOSHI_MESHER_CHECKS_DEAD_ENDS_H
#define KOSHI_MESHER_CHECKS_DEAD_ENDS_H

#include "mesher/plan/problem.h"

/* Warns of each port that has only a dead end ahead of it, and more than that behind. */
void koshi_check_dead_ends(const koshi_problem *problem, koshi_cell_reader *cells);

#endif
