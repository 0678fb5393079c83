/* Where ports, loads and probes sit, and the feeds behind the ports. */
#ifndef KOSHI_SOLVER_RELEASE1_PORTS_H
#define KOSHI_SOLVER_RELEASE1_PORTS_H

#include "solver/release1/problem.h"

koshi_status r1_place_gaps(r1_problem *problem);

/* Paints the model, whose geometry is complete, and fills in the line of each microstrip and waveguide port. */
koshi_status r1_inspect_feeds(r1_problem *problem);

#endif
