/* Tests whether a curve's residuals are more than noise. */
#ifndef KOSHI_POSTPROC_FIT_STRUCTURE_H
#define KOSHI_POSTPROC_FIT_STRUCTURE_H

#include "kernels/fit/workbench.h"
#include "parser/fit/problem.h"

/* The score of a good fit is at most a standard normal number, and passes this limit under three times in a thousand.
 */
#define KOSHI_STRUCTURE_LIMIT 3.1
#define KOSHI_STRUCTURE_CHANCE 0.003

/* One thread's means. */
typedef struct {
    const koshi_fit_problem *problem;
    koshi_fit_workbench *bench;
    double *piece, *series;
    struct koshi_placed_residual *placed;
} koshi_structure_test;

/* One for each of the benches, whose plan has the problem's columns or a sample of their points. */
koshi_status koshi_make_structure_tests(koshi_arena *arena, const koshi_fit_problem *problem,
                                        koshi_fit_workbench *benches, int count, koshi_structure_test **out);

/* How far the residuals of neighbouring points are alike, in standard deviations. Zero for a fit that is exact, or
 * much closer than its sigma. `squares` is the curve's rss at those values. */
double koshi_structure_score(const koshi_structure_test *test, int64_t curve, const double *values, double squares);

/* The sum of squares that the mean of a curve's response would leave. `size`, if given, gets that about zero. */
double koshi_squares_about_mean(const koshi_fit_problem *problem, const koshi_fit_plan *plan, int64_t curve,
                                double *size);

#endif
