/* From a solved fit to warnings, tables, plots, the report and the summary. */
#ifndef KOSHI_POSTPROC_FIT_RESULTS_H
#define KOSHI_POSTPROC_FIT_RESULTS_H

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

/* Set the first four, then call koshi_judge_fit. */
typedef struct {
    koshi_arena *arena;
    const koshi_fit_problem *problem;
    koshi_fit_solution solution;
    const koshi_pole_model *material; /* NULL for an ordinary fit */

    koshi_fit_program model; /* the model alone, with its derivatives */
    double *values, *errors; /* [unknown], fixed ones included; of a batch, the medians */
    double rss;              /* this and the next three cover the curves that have values */
    int64_t dof, evaluations;
    int steps; /* the most for one curve */
    int64_t curves_in[KOSHI_CURVE_STATES];
    double relative_error; /* of a material: the root mean square over its rows */
} koshi_fit_results;

/* Fills in the rest, and warns of what should not be trusted. */
koshi_status koshi_judge_fit(koshi_fit_results *results);

/* Sets `model` alone, which with the values is enough to predict and to plot. */
koshi_status koshi_translate_model(koshi_fit_results *results);

koshi_curve_state koshi_state_of_curve(const koshi_fit_results *results, int64_t curve);

/* What turns the inverse of J'J into a covariance: 1 with sigma, rss / dof without. */
double koshi_variance_scale(const koshi_fit_results *results, int64_t curve);

/* The `status` of summary.json. */
const char *koshi_fit_status(const koshi_fit_results *results);

/* The fitted model at `count` points, at most KOSHI_PREDICTION_POINTS, from point `begin` of columns laid out like the
 * plan's. `errors` gets its standard errors, or NaN where they are not known. */
enum { KOSHI_PREDICTION_POINTS = 4096 };
koshi_status koshi_predict(const koshi_fit_results *results, int64_t curve, const koshi_fit_column *columns,
                           int64_t begin, int64_t count, double *values, double *errors);

/* residuals.csv, or for a batch fits.csv. */
koshi_status koshi_write_fit_tables(const koshi_fit_results *results, koshi_folder *folder);

koshi_status koshi_report_fit(const koshi_fit_results *results, koshi_report *report, koshi_text *headline);

/* A koshi_summary_fields, whose context is the results. */
void koshi_summarise_fit(koshi_json *json, const void *context);

/* Data with the curve, and the residuals. `name` starts the files' names. */
koshi_status koshi_plot_curve(const koshi_fit_results *results, int64_t curve, const char *name, const char *title,
                              koshi_report *report);
koshi_status koshi_plot_batch(const koshi_fit_results *results, koshi_report *report);

/* materials.yaml, and its part of the report. */
koshi_status koshi_report_material(const koshi_fit_results *results, koshi_report *report, koshi_text *headline);

/* Reorders `values`. The share `rank`, from 0 to 1, of them lie below the result; NaN if there are none. */
double koshi_fit_quantile(double *values, int64_t count, double rank);

/* The finite values of an unknown, or their errors, over the curves that converged. Returns how many. */
int64_t koshi_gather_unknown(const koshi_fit_results *results, int index, bool errors, double *out);

#endif
