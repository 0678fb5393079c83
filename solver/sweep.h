/* Runs a sweep of any kind. Each point is a job of its own, with its results under points/; the top folder gets the
 * points' tables joined. A kind takes part by putting KOSHI_SWEEP_KEY in its table and a koshi_sweeper, which may be
 * all zeros, in its driver. */
#ifndef KOSHI_SOLVER_SWEEP_H
#define KOSHI_SOLVER_SWEEP_H

#include "parser/text/sweep.h"
#include "solver/job.h"

typedef struct koshi_sweep koshi_sweep;

typedef struct {
    koshi_job job;       /* its arena is released when the point ends */
    const char *label;   /* "L = 16, h = 0.1" */
    koshi_status status; /* once it has ended */
    const char *error;   /* if it failed */
    bool ended;
    bool is_elsewhere; /* another process solves it */
    bool is_recalled;  /* its results were there already */
    koshi_sweep *sweep;
    koshi_arena arena;
    koshi_diagnostics diag;
} koshi_sweep_point;

struct koshi_sweep {
    koshi_job *job;
    koshi_sweep_grid grid;
    koshi_sweep_point *points;
    void *results;  /* the kind's own, in the arena of `job`; a point's job reaches it as job->sweep->results */
    bool remembers; /* how each point ended, in a checkpoint */
    bool is_interrupted;
    double recalled_setup_s, recalled_solve_s; /* of the points solved earlier or elsewhere */
};

struct koshi_sweeper {
    /* Solves together the points that are not skipped, with koshi_sweep_begin and koshi_sweep_end around each, and sets
     * the times and the device of the sweep's job. A failure ends the sweep. If NULL, the driver's `run` is called
     * point by point. */
    koshi_status (*solve)(koshi_sweep *sweep);
    /* Adds what compares the points to the report and the headline of the sweep's job. May be NULL. Points that were
     * solved earlier or elsewhere have been through the driver's `post` instead of its `run`. */
    koshi_status (*compare)(koshi_sweep *sweep);
    koshi_summary_fields *add_fields; /* is given the koshi_sweep; may be NULL */
    bool shares_by_itself; /* `solve` shares out and checkpoints its own tasks, which are smaller than points */
};

static inline bool koshi_sweep_skips(const koshi_sweep_point *point) {
    return point->ended || point->is_elsewhere;
}

/* Makes the point's job ready for the driver: its parameters, settings and progress. */
koshi_status koshi_sweep_begin(koshi_sweep_point *point);

/* Records how the point went. Fails only for what must end the whole sweep, which is an interruption. */
koshi_status koshi_sweep_end(koshi_sweep_point *point, koshi_status status);

/* The commands, for a loaded job whose file has a sweep. */
koshi_status koshi_sweep_run(koshi_job *job);
koshi_status koshi_sweep_check(koshi_job *job);
koshi_status koshi_sweep_post(koshi_job *job);
koshi_status koshi_sweep_help(koshi_job *job); /* solves the points in which a helper has tasks */

/* For koshi_job_open_results: a point's folder, and the top folder if this is the first point to need it. */
koshi_status koshi_sweep_open_point(koshi_job *job);

#endif
