/* From sampled studies to result folders. */
#ifndef KOSHI_SOLVER_ISING_RESULTS_H
#define KOSHI_SOLVER_ISING_RESULTS_H

#include "postproc/ising/scaling.h"
#include "solver/ising/study.h"
#include "solver/sweep.h"

/* What outlives the points of a sweep, as koshi_sweep.results. */
typedef struct {
    koshi_ising_result *rows; /* of the solved points, in order */
    int *point_of_row;
    int row_count;
    koshi_ising_results reweighted; /* likewise */
    int *point_of_reweighted;
    double flips;
    koshi_ising_scaling scaling;
} koshi_ising_sweep_results;

/* Writes the tables, pictures, report and summary of one study. A point of a sweep leaves its rows with the sweep. */
koshi_status koshi_ising_finish_study(const koshi_ising_study *study);

/* After an interruption: the averages so far, of the temperatures that are past their warm-up. Spoils the series. */
koshi_status koshi_ising_publish_partial(const koshi_ising_study *study);

/* For the koshi_sweeper. */
koshi_status koshi_ising_compare_points(koshi_sweep *sweep);
void koshi_ising_add_sweep_fields(koshi_json *json, const void *sweep);

/* What the rows of a schedule are drawn against: the field or the temperature if only one changes, else the step. Fills
 * `x`, and returns its label. */
const char *koshi_ising_path_of(const koshi_ising_result *rows, int count, double *x);

/* The speed, on the terminal and as a fact of the report. */
void koshi_ising_tell_speed(koshi_job *job, double flips);

#endif
