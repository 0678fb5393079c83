/* The table and the plots of a periodic cell's Floquet orders. */
#ifndef KOSHI_POSTPROC_FDTD_ORDERS_H
#define KOSHI_POSTPROC_FDTD_ORDERS_H

#include "postproc/fdtd/answers.h"
#include "postproc/report/report.h"

/* Gives the number of frequencies. Unless `columns` is NULL, it fills them with those, the reflectance and the
 * transmittance, each of all orders together. */
int koshi_total_orders(const koshi_recording *recording, double *const columns[3]);

koshi_status koshi_write_orders(const koshi_recording *recording, koshi_folder *folder);
void koshi_draw_orders(const koshi_answers *answers, koshi_report *report, koshi_text *headline);

#endif
