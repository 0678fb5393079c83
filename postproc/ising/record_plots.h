/* Plots of what lies behind the averages, for a few of the rows: histories, histograms and correlations. */
#ifndef KOSHI_POSTPROC_ISING_RECORD_PLOTS_H
#define KOSHI_POSTPROC_ISING_RECORD_PLOTS_H

#include "postproc/ising/estimates.h"
#include "postproc/ising/record.h"
#include "postproc/report/report.h"

/* `records` and `rows` have all the model's rows. */
koshi_status koshi_ising_plot_records(koshi_report *report, const koshi_ising_model *model,
                                      const koshi_ising_record *records, const koshi_ising_result *rows);

#endif
