/* Finds the line that a microstrip port feeds, how far it is uniform and what it loses, and chooses where its waves are
 * measured. */
#ifndef KOSHI_SOLVER_RELEASE1_STRIPS_H
#define KOSHI_SOLVER_RELEASE1_STRIPS_H

#include "solver/release1/problem.h"

/* Fills in a microstrip port's line, once the shapes are painted. */
koshi_status r1_inspect_strip(r1_problem *problem, int port);

#endif
