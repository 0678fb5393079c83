/* One thread's means to work on single curves of a plan, in float64. The searches that are built on whole fits use it:
 * those from other starts, for shared unknowns and for profile intervals. */
#ifndef KOSHI_KERNELS_FIT_WORKBENCH_H
#define KOSHI_KERNELS_FIT_WORKBENCH_H

#include "kernels/fit/curve_search.h"
#include "kernels/fit/reduce.h"

typedef struct {
    const koshi_fit_plan *plan;
    koshi_search_rules rules;                /* the plan's at first */
    double *lower, *upper;                   /* the rules' bounds; equal ones hold an unknown */
    double *values, *variances, *covariance; /* of one curve */
    koshi_curve_search search;
    koshi_fit_reducer *reduce;
    void *scratch;
    double *space;
} koshi_fit_workbench;

/* One for each thread. */
koshi_status koshi_fit_make_workbenches(koshi_arena *arena, const koshi_fit_plan *plan, int threads,
                                        koshi_fit_workbench **out);

/* Searches from `values` by the plan's method, and leaves the result there. */
koshi_fit_outcome koshi_fit_minimise(koshi_fit_workbench *bench, int64_t curve);

/* The triangle of a curve at those values. It lies in the bench, until that is next used. */
double *koshi_fit_linearise(koshi_fit_workbench *bench, int64_t curve, const double *values);

/* Sets `variances` and `covariance` at a curve's solution, not yet scaled by rss / dof. Returns the inflation. */
double koshi_fit_curve_covariance(koshi_fit_workbench *bench, const koshi_fit_solution *solution, int64_t curve);

/* The weighted residuals of a curve's points from `begin` up to `end`. */
void koshi_fit_residuals(koshi_fit_workbench *bench, int64_t curve, const double *values, int64_t begin, int64_t end,
                         double *out);

/* Runs `work` on the indices below `count`, in batches of about equal cost, between which it reports progress.
 * `cycles` is the rough cost of one. */
typedef struct {
    koshi_arena *arena;
    const koshi_progress *progress;
    int threads;
} koshi_fit_crew;
koshi_status koshi_fit_for_each(const koshi_fit_crew *crew, const char *doing, int64_t count, double cycles,
                                void (*work)(void *context, int64_t index, int thread), void *context);

#endif
