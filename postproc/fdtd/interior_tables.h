/* The tables and arrays of power budgets, SAR and surface currents. */
#ifndef KOSHI_POSTPROC_FDTD_INTERIOR_TABLES_H
#define KOSHI_POSTPROC_FDTD_INTERIOR_TABLES_H

#include "postproc/fdtd/answers.h"
#include "postproc/files/folder.h"

koshi_status koshi_write_interior_tables(const koshi_answers *answers, koshi_folder *folder);

#endif
