/* mixed_mode.csv, tdr.csv, group_delay.csv and bands.csv; and active.csv and correlation.csv, of antennas with several
 * ports. docs/figures.md lists their columns. */
#ifndef KOSHI_POSTPROC_FDTD_NETWORK_TABLES_H
#define KOSHI_POSTPROC_FDTD_NETWORK_TABLES_H

#include "postproc/fdtd/answers.h"
#include "postproc/files/folder.h"

koshi_status koshi_write_network_tables(const koshi_answers *answers, koshi_folder *folder);

#endif
