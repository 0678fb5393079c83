/* Everything that is written from the answers. */
#ifndef KOSHI_POSTPROC_FDTD_WRITERS_H
#define KOSHI_POSTPROC_FDTD_WRITERS_H

#include "postproc/fdtd/answers.h"
#include "postproc/fdtd/outline.h"
#include "postproc/report/report.h"

koshi_status koshi_write_tables(const koshi_answers *answers, koshi_folder *folder);     /* tables.c */
koshi_status koshi_write_touchstone(const koshi_answers *answers, koshi_folder *folder); /* touchstone.c */

/* For other programs, in vtk.c and hdf5.c. */
koshi_status koshi_write_vtk_fields(const koshi_answers *answers, koshi_folder *folder);
koshi_status koshi_write_vtk_geometry(const koshi_mesh *mesh, const koshi_outline *outline, koshi_folder *folder);
koshi_status koshi_write_hdf5(const koshi_answers *answers, koshi_folder *folder); /* if built with it */

/* OpenFDTD's text files, in ofd_logs.c. */
typedef struct {
    const char *title;
    const char *feed_log, *point_log; /* file names */
    double total_s;
} koshi_ofd_logs;
void koshi_compose_ofd_log(const koshi_answers *answers, const koshi_ofd_logs *logs, koshi_text *out);
koshi_status koshi_write_signal_logs(const koshi_answers *answers, const koshi_ofd_logs *logs, koshi_folder *folder);
koshi_status koshi_write_field_logs(const koshi_answers *answers, koshi_folder *folder);

/* "near_field_2", or "near_field_2_port3" when each port has its own run. */
koshi_label koshi_output_name(const koshi_answers *answers, const char *stem, int number, int run);

#endif
