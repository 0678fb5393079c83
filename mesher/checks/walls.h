/* Warns of walls that spoil a result: too near, in the wrong place, or periodic for a wave that is not. */
#ifndef KOSHI_MESHER_CHECKS_WALLS_H
#define KOSHI_MESHER_CHECKS_WALLS_H

#include "mesher/plan/problem.h"

/* Refuses a periodic cell that is nothing but plates of metal, from whose size an automatic mesh took the period. */
koshi_status koshi_require_period(const koshi_problem *problem);

void koshi_check_walls(const koshi_problem *problem);

/* The first solid, of material `least` or a later one, that comes nearer than `distance` to such a wall; or NULL. */
const koshi_solid *koshi_solid_near_wall(const koshi_problem *problem, int least, double distance, koshi_wall wall);

#endif
