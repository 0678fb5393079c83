/* Warns of gaps in metal, and strips of it, whose sides slope or curve and which span too few cells.
 *
 * Such a gap may be a cut-out, or lie between any two shapes, so it is found by looking: lines are drawn over the faces
 * of each solid, and wherever one follows the surface of metal, the way across to the next surface is measured. */
#ifndef KOSHI_MESHER_CHECKS_NARROWS_H
#define KOSHI_MESHER_CHECKS_NARROWS_H

#include "mesher/plan/problem.h"

koshi_status koshi_check_narrows(const koshi_problem *problem);

#endif
