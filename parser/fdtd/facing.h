/* Finds line ports whose `travel` points away from the model. */
#ifndef KOSHI_PARSER_FDTD_FACING_H
#define KOSHI_PARSER_FDTD_FACING_H

#include "parser/fdtd/problem.h"

/* Warns of each port that has only a dead end ahead of it, and more than that behind. Needs the painted ids. */
void koshi_check_facing(const koshi_problem *problem);

#endif
