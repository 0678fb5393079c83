/* The CSV tables and .npy arrays of an FDTD run. docs/results.md lists their columns. */
#ifndef KOSHI_POSTPROC_FDTD_TABLES_H
#define KOSHI_POSTPROC_FDTD_TABLES_H

#include "postproc/fdtd/answers.h"
#include "postproc/files/folder.h"

koshi_status koshi_write_tables(const koshi_answers *answers, koshi_folder *folder);

/* "near_field_2", or "near_field_2_port3" when each port has its own run. */
koshi_label koshi_output_name(const koshi_answers *answers, const char *stem, int number, int run);

/* lines.csv alone, which needs no run. */
koshi_status koshi_write_lines(const koshi_answers *answers, koshi_folder *folder);

#endif
