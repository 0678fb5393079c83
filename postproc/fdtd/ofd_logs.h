/* OpenFDTD's text logs, in its layout, so that scripts which read them keep working. */
#ifndef KOSHI_POSTPROC_FDTD_OFD_LOGS_H
#define KOSHI_POSTPROC_FDTD_OFD_LOGS_H

#include "postproc/fdtd/answers.h"
#include "postproc/files/folder.h"

typedef struct {
    const char *title;
    const char *feed_log, *point_log; /* file names */
    double total_s;
} koshi_ofd_logs;
void koshi_compose_ofd_log(const koshi_answers *answers, const koshi_ofd_logs *logs, koshi_text *out);
koshi_status koshi_write_signal_logs(const koshi_answers *answers, const koshi_ofd_logs *logs, koshi_folder *folder);
koshi_status koshi_write_field_logs(const koshi_answers *answers, koshi_folder *folder);

#endif
