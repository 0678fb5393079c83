/* Where a problem is painted and solved: by this process alone, or in blocks over the job's team. */
#ifndef KOSHI_SOLVER_FDTD_SPREAD_H
#define KOSHI_SOLVER_FDTD_SPREAD_H

#include "mesher/plan/problem.h"
#include "solver/job.h"

/* As koshi_place_problem, but where the job has a team the device is this rank's, and need only hold its share. */
koshi_status koshi_place_fdtd(const koshi_job *job, const koshi_problem *problem, koshi_device wanted,
                              koshi_device *out);

/* Completes an outlined problem. A free team paints it in blocks, unless `may_share_ports` and whole ports are the
 * better share. `device`, unless NULL, is set to where it should run. */
koshi_status koshi_paint_fdtd(const koshi_job *job, koshi_problem *problem, bool may_share_ports, koshi_device *device);

/* Whether the team is free, and could give each of its ranks a port of its own. */
bool koshi_has_port_for_each(const koshi_team *team, const koshi_problem *problem);

#endif
