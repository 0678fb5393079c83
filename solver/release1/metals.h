/* The loss in real metals: their surface resistance at the centre of the band, as a conductivity on the edges that lie
 * in the surface, or on a pec wall as a magnetic one beside it. */
#ifndef KOSHI_SOLVER_RELEASE1_METALS_H
#define KOSHI_SOLVER_RELEASE1_METALS_H

#include "solver/release1/problem.h"

koshi_status r1_paint_metals(r1_problem *problem);

#endif
