/* The plots of an Ising run's averages. */
#ifndef KOSHI_POSTPROC_ISING_PLOTS_H
#define KOSHI_POSTPROC_ISING_PLOTS_H

#include "postproc/ising/scaling.h"
#include "postproc/report/report.h"

/* Rows that are drawn in one colour: those of one size, as a rule. */
typedef struct {
    const char *label;
    const koshi_ising_result **rows;
    const double *x; /* for each row; NULL to plot against temperature */
    int count;
    koshi_ising_results reweighted;
} koshi_ising_curve;

/* Each quantity with its error bars, the exact solutions that apply, and a ring round each row in doubt. `x_label` goes
 * with the curves' own `x`. */
koshi_status koshi_ising_plot_quantities(koshi_report *report, const koshi_ising_curve *curves, int count,
                                         const char *x_label);

/* The curves of all sizes, rescaled by the fitted numbers so that they fall on one another. */
koshi_status koshi_ising_plot_collapse(koshi_report *report, const koshi_ising_curve *curves, int count,
                                       const koshi_ising_scaling *scaling);

#endif
