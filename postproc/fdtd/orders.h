/* The table and the plots of a periodic cell's Floquet orders. */
#ifndef KOSHI_POSTPROC_FDTD_ORDERS_H
#define KOSHI_POSTPROC_FDTD_ORDERS_H

#include "postproc/fdtd/answers.h"
#include "postproc/report/report.h"

koshi_status koshi_write_orders(const koshi_recording *recording, koshi_folder *folder);
void koshi_draw_orders(const koshi_answers *answers, koshi_report *report, koshi_text *headline);

#endif
