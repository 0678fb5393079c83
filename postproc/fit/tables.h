/* A fit's tables. */
#ifndef KOSHI_POSTPROC_FIT_TABLES_H
#define KOSHI_POSTPROC_FIT_TABLES_H

#include "postproc/fit/results.h"

/* residuals.csv, or for a batch fits.csv. */
koshi_status koshi_write_fit_tables(const koshi_fit_results *results, koshi_folder *folder);

#endif
