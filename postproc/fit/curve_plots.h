/* Draws one curve's data with its fit. */
#ifndef KOSHI_POSTPROC_FIT_CURVE_PLOTS_H
#define KOSHI_POSTPROC_FIT_CURVE_PLOTS_H

#include "postproc/fit/results.h"

/* NAME.png and NAME_residuals.png. A complex curve has its magnitude in the first, and also NAME_phase.png and
 * NAME_plane.png. */
koshi_status koshi_plot_curve(const koshi_fit_results *results, int64_t curve, const char *name, const char *title,
                              koshi_report *report);

#endif
