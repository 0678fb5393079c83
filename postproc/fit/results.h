/* A solved fit, judged: its estimates, its totals and its doubts. */
#ifndef KOSHI_POSTPROC_FIT_RESULTS_H
#define KOSHI_POSTPROC_FIT_RESULTS_H

#include "kernels/fit/workbench.h"
#include "parser/fit/material.h"
#include "postproc/files/json.h"
#include "postproc/report/report.h"

typedef enum {
    KOSHI_CURVE_CONVERGED,
    KOSHI_CURVE_MAX_STEPS,
    KOSHI_CURVE_STALLED,
    KOSHI_CURVE_NOT_FINITE, /* this and what follows have no values */
    KOSHI_CURVE_TOO_FEW_POINTS,
    KOSHI_CURVE_STATES
} koshi_curve_state;

extern const char *const koshi_curve_state_names[KOSHI_CURVE_STATES];

/* Why a curve's fit should not be trusted, although its search may have converged. */
typedef enum { KOSHI_NO_DOUBT, KOSHI_DOUBT_STRUCTURE, KOSHI_DOUBT_CHI_SQUARE, KOSHI_DOUBTS } koshi_fit_doubt;

extern const char *const koshi_fit_doubt_names[KOSHI_DOUBTS];

/* What a search from other starts did. */
typedef struct {
    int tried;
    int64_t evaluations;
    double first_rss; /* from the given start */
    bool improved;
} koshi_fit_restarts;

/* Set the first five, then call koshi_judge_fit. */
typedef struct {
    koshi_arena *arena;
    const koshi_fit_problem *problem;
    koshi_fit_solution solution;
    const koshi_pole_model *material; /* NULL for an ordinary fit */
    koshi_fit_restarts restarts;

    koshi_fit_workbench *benches; /* one for each thread */
    float *scores;                /* [curve]: of the structure in its residuals */
    int64_t curves_with[KOSHI_DOUBTS];
    double *derived;         /* [curve][quantity]: its value and its error */
    double *intervals;       /* [curve][unknown of the plan]: the two ends; NULL unless they are asked for */
    koshi_fit_program model; /* the model alone, with its derivatives */
    double *values,
        *errors; /* of the unknowns, fixed ones included, then the derived quantities; of a batch, medians */
    double rss;  /* this and the next three cover the curves that have values */
    int64_t dof, evaluations;
    int steps; /* the most for one curve */
    int64_t curves_in[KOSHI_CURVE_STATES];
    double relative_error; /* of a material: the root mean square over its rows */
} koshi_fit_results;

/* Fills in the rest, and warns of what should not be trusted. */
koshi_status koshi_judge_fit(const koshi_fit_crew *crew, koshi_fit_results *results);

/* Sets `model` alone, which with the values is enough to predict and to plot. */
koshi_status koshi_translate_model(koshi_fit_results *results);

koshi_curve_state koshi_state_of_curve(const koshi_fit_results *results, int64_t curve);

koshi_fit_doubt koshi_doubt_of(const koshi_fit_results *results, int64_t curve, double score);

/* Without sigma there is no chi-square to give a poor minimum of a lone curve away. */
bool koshi_is_no_better_than_mean(const koshi_fit_problem *problem, double squares);

/* Shared unknowns are counted only in the whole batch's. */
static inline int64_t koshi_curve_dof(const koshi_fit_plan *plan, int64_t curve) {
    return koshi_fit_points(plan, curve) - (plan->unknowns - plan->shared);
}

/* At most `most_rows` of a curve's, spread over it, in columns like the plan's that hold `points`. */
koshi_status koshi_sample_curve(koshi_arena *arena, const koshi_fit_problem *problem, int64_t curve, int64_t most_rows,
                                koshi_fit_column **columns, int64_t *points);

/* What turns the inverse of J'J into a covariance: 1 if the noise is known, and otherwise rss / dof, which curves that
 * share unknowns pool. */
double koshi_variance_scale(const koshi_fit_results *results, int64_t curve);

/* The `status` of summary.json. */
const char *koshi_fit_status(const koshi_fit_results *results);

/* The fitted model at `count` points, at most KOSHI_PREDICTION_POINTS, from point `begin` of columns laid out like the
 * plan's. `errors` gets its standard errors, or NaN where they are not known. */
enum { KOSHI_PREDICTION_POINTS = 4096 };
koshi_status koshi_predict(const koshi_fit_results *results, int64_t curve, const koshi_fit_column *columns,
                           int64_t begin, int64_t count, double *values, double *errors);

/* Reorders `values`. The share `rank`, from 0 to 1, of them lie below the result; NaN if there are none. */
double koshi_fit_quantile(double *values, int64_t count, double rank);

/* Estimates are numbered as `values` is. The ends of an interval are NaN where there is none. */
typedef enum { KOSHI_VALUE, KOSHI_ERROR, KOSHI_LOW, KOSHI_HIGH } koshi_estimate_field;
double koshi_estimate(const koshi_fit_results *results, int64_t curve, int estimate, koshi_estimate_field field);

static inline int koshi_estimate_count(const koshi_fit_problem *problem) {
    return problem->unknown_count + problem->derived_count;
}

static inline const char *koshi_estimate_name(const koshi_fit_problem *problem, int estimate) {
    return estimate < problem->unknown_count ? problem->unknowns[estimate].name
                                             : problem->derived[estimate - problem->unknown_count].name;
}

/* A field's finite values over the curves that converged. Returns how many. */
int64_t koshi_gather_estimate(const koshi_fit_results *results, int estimate, koshi_estimate_field field, double *out);

#endif
