/* Paints an FDTD model over a team, each rank its own block. This is the leader's side; painter.h has the ranks'. */
#ifndef KOSHI_SOLVER_TEAM_CREW_H
#define KOSHI_SOLVER_TEAM_CREW_H

#include "solver/team/painter.h"

/* As koshi_complete_problem, on a free team, each of whose ranks must have `bytes` on its host. The other ranks keep
 * their blocks until they paint another problem or take on other work, so the problem must be solved and drawn first.
 */
koshi_status koshi_spread_problem(koshi_team *team, const koshi_division *division, int threads, double bytes,
                                  koshi_problem *problem);

/* Of a problem that was spread. */
koshi_team *koshi_crew_team(const koshi_crew *crew);
koshi_canvas *koshi_leaders_canvas(const koshi_crew *crew);

#endif
