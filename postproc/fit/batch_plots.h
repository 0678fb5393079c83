/* Draws a batch: some or all of its curves, and how each estimate varies over them. */
#ifndef KOSHI_POSTPROC_FIT_BATCH_PLOTS_H
#define KOSHI_POSTPROC_FIT_BATCH_PLOTS_H

#include "postproc/fit/results.h"

koshi_status koshi_plot_batch(const koshi_fit_results *results, koshi_report *report);

#endif
