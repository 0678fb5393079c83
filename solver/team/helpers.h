/* Independent work shared over a team. Each helper loads the leader's job, does its tasks, and leaves their results as
 * checkpoints in the result folder; the leader then takes them up just as a resumed run would. */
#ifndef KOSHI_SOLVER_TEAM_HELPERS_H
#define KOSHI_SOLVER_TEAM_HELPERS_H

#include "solver/job.h"
#include "solver/team/orders.h"

/* A port, a temperature or a range of curves, of one point of a sweep (0 without one); or that whole point. */
typedef struct {
    int rank, point;
    int64_t first, end;
} koshi_task;

/* What a helper's job is given. */
typedef struct koshi_assignment {
    const koshi_task *tasks; /* of every rank */
    int count, rank;
    uint64_t fingerprint; /* of the leader's problem, for the helper to compare with its own */
} koshi_assignment;

/* Does the tasks of rank 0, or `job->helping` of any other. */
typedef koshi_status koshi_own_tasks(koshi_job *job, const koshi_assignment *assignment, void *context);

/* Returns when every rank has done its tasks, or one has failed or been interrupted, which stops the others. The job's
 * folder is open and its team free. */
koshi_status koshi_share_tasks(koshi_job *job, const koshi_assignment *assignment, koshi_own_tasks *do_own,
                               void *context);

/* Gives each task to the rank that has least so far. `costs` should fall. */
koshi_status koshi_deal_tasks(koshi_arena *arena, koshi_task *tasks, const double *costs, int count, int ranks);

void koshi_serve_as_helper(koshi_team *team, koshi_archive *order, const koshi_progress *progress);

#endif
