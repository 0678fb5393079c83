/* The tables of an Ising run, and its numbers as text. */
#ifndef KOSHI_POSTPROC_ISING_TABLES_H
#define KOSHI_POSTPROC_ISING_TABLES_H

#include "postproc/ising/reweighting.h"
#include "postproc/report/report.h"

koshi_status koshi_ising_write_observables(koshi_folder *folder, const koshi_ising_result *rows, int count);
koshi_status koshi_ising_write_reweighted(koshi_folder *folder, koshi_ising_results rows); /* if there are any */

/* history.csv, and the histograms and correlations if they were recorded. */
koshi_status koshi_ising_write_records(koshi_folder *folder, const koshi_ising_record *records, int count);

/* The traces of one temperature, whose `legs` records follow one another, as an array for each quantity. */
koshi_status koshi_ising_write_traces(koshi_folder *folder, const koshi_ising_record *records, int legs,
                                      int temperature);

/* "-1.4533(12)": the error in the last two digits. */
koshi_label koshi_with_error(double value, double error);

/* "32 x 32" */
koshi_label koshi_ising_shape(const koshi_ising_setting *setting);

/* The main columns, of at most a screenful of evenly chosen rows on the terminal. */
void koshi_ising_list_rows(koshi_report *report, koshi_text *headline, const koshi_ising_result *rows, int count);

#endif
