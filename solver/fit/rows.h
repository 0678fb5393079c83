/* One long curve whose points are shared over a team. The ranks take whole pieces of it, which the leader merges in
 * their order, so their number changes no digit. */
#ifndef KOSHI_SOLVER_FIT_ROWS_H
#define KOSHI_SOLVER_FIT_ROWS_H

#include "common/team.h"
#include "kernels/fit/plan.h"

bool koshi_fit_has_rows_to_share(const koshi_team *team, const koshi_fit_plan *plan);

/* As koshi_fit_on_host on the CPU, with `threads` on each rank. */
koshi_status koshi_fit_on_team(koshi_arena *arena, koshi_team *team, const koshi_fit_plan *plan, int threads,
                               const koshi_progress *progress, koshi_fit_solution *solution);

/* The other ranks' side, from KOSHI_ORDER_HOLD_ROWS until the search ends. */
void koshi_serve_rows(koshi_team *team, koshi_archive *order, const koshi_progress *progress);

#endif
