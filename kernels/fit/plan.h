/* A fit as flat arrays, and the back ends that solve it. */
#ifndef KOSHI_KERNELS_FIT_PLAN_H
#define KOSHI_KERNELS_FIT_PLAN_H

#include "common/progress.h"
#include "kernels/device/device.h"
#include "kernels/fit/outcome.h"
#include "kernels/fit/program.h"

#include <stdint.h>

typedef enum { KOSHI_LEVENBERG_MARQUARDT, KOSHI_NELDER_MEAD } koshi_fit_method;
typedef enum { KOSHI_FLOAT64, KOSHI_FLOAT32 } koshi_fit_precision;

enum { KOSHI_FIT_SIMPLEX_RESTARTS = 20 };

typedef struct {
    const double *values;
    const float *narrow; /* the same in float32, if the plan asks for that */
    bool shared;         /* the curves are of one length, and this column holds one curve's values for them all */
} koshi_fit_column;

typedef struct {
    koshi_fit_program value, gradient; /* without and with derivatives */
    koshi_fit_column *columns;
    int column_count;
    int64_t curves;
    const int64_t *first; /* [curves + 1]: curve c has the points from first[c] up to first[c + 1] */
    int unknowns;
    int shared;                           /* so many of them, the last, have one value for all the curves */
    const double *lower, *upper, *offset; /* [unknowns]; offsets are the edges of the first simplex, or zero */
    const double *starts;                 /* [curves][unknowns] */
    koshi_fit_method method;
    koshi_fit_precision precision;
    int max_steps;
    double tolerance;
    struct koshi_fit_partners *partners; /* other ranks that share the points of a lone curve on the CPU, or NULL */
} koshi_fit_plan;

static inline int64_t koshi_fit_points(const koshi_fit_plan *plan, int64_t curve) {
    return plan->first[curve + 1] - plan->first[curve];
}

static inline int64_t koshi_fit_column_length(const koshi_fit_plan *plan, int column) {
    return plan->columns[column].shared ? koshi_fit_points(plan, 0) : plan->first[plan->curves];
}

static inline double koshi_fit_datum(const koshi_fit_plan *plan, const koshi_fit_column *column, int64_t curve,
                                     int64_t point) {
    return column->values[point + (column->shared ? 0 : plan->first[curve])];
}

/* A rough count of the cycles that one CPU core spends on the whole plan. */
double koshi_fit_cost(const koshi_fit_plan *plan);
#define KOSHI_FIT_CORE_HZ 3e9

/* The same for one evaluation of a curve of that length, by the plan's method. */
double koshi_fit_evaluation_cost(const koshi_fit_plan *plan, double points);

typedef struct {
    koshi_fit_outcome *outcomes; /* [curves] */
    double *values, *variances;  /* [curves][unknowns]; variances are not yet scaled by rss / dof */
    double *covariance;          /* [unknowns][unknowns], when there is one curve */
    double *shared_triangle;     /* what all the curves know of the shared unknowns, if there are any */
    double compile_s, transfer_s, solve_s;
    int64_t refined; /* curves that koshi_fit_refine took up */
} koshi_fit_solution;

koshi_status koshi_fit_allocate_solution(koshi_arena *arena, const koshi_fit_plan *plan, koshi_fit_solution *out);

static inline koshi_status koshi_fit_interrupted(koshi_diagnostics *diag) {
    return koshi_fail(diag, KOSHI_EINTERRUPTED, KOSHI_NOWHERE, "interrupted before the fit had finished");
}

/* `device` is the CPU or the reference. */
koshi_status koshi_fit_on_host(koshi_arena *arena, const koshi_fit_plan *plan, const koshi_device *device,
                               const koshi_progress *progress, koshi_fit_solution *solution);

/* Float32 loses digits as unknowns grow correlated, and so do the normal equations that a GPU sums. This continues, on
 * the CPU with orthogonal factors in float64, the curves that lost too many or did not converge cleanly. */
koshi_status koshi_fit_refine(koshi_arena *arena, const koshi_fit_plan *plan, int threads,
                              const koshi_progress *progress, koshi_fit_solution *solution);

/* Runs a program at `count` points of a curve, from its point `begin`, in float64. `outputs` is [output][count]. */
koshi_status koshi_fit_tabulate(koshi_arena *arena, const koshi_fit_program *program, const koshi_fit_column *columns,
                                int64_t origin, int64_t begin, int64_t count, const double *unknowns, double *outputs);

#endif
