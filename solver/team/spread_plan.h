/* Paints an FDTD model over a team, each rank its own block. This is the leader's side; painter.h has the ranks'. */
#ifndef KOSHI_SOLVER_TEAM_SPREAD_PLAN_H
#define KOSHI_SOLVER_TEAM_SPREAD_PLAN_H

#include "mesher/plan/problem.h"
#include "solver/team/painter.h"

/* Stands in for the ids of a plan that lies on several ranks. */
typedef struct koshi_spread {
    koshi_team *team;
    koshi_division division;
    uint32_t checksum; /* the CRC-32 of all the ids */
    koshi_block_painter own;
} koshi_spread;

/* As koshi_paint_problem, on a free team, each of whose ranks must have `bytes` on its host. The other ranks keep their
 * blocks until they paint another problem or take on other work, so the problem must be solved first. */
koshi_status koshi_spread_problem(koshi_team *team, const koshi_division *division, int threads, double bytes,
                                  const koshi_progress *progress, koshi_problem *problem);

/* The CRC-32 of the whole plan's ids, wherever they lie. */
uint32_t koshi_ids_checksum(const koshi_problem *problem);

#endif
