/* The report's section on mixed-mode S, step responses, group delay and bands. */
#ifndef KOSHI_POSTPROC_FDTD_DRAW_NETWORKS_H
#define KOSHI_POSTPROC_FDTD_DRAW_NETWORKS_H

#include "postproc/fdtd/answers.h"
#include "postproc/report/report.h"

/* Also adds the bands to `headline`. */
void koshi_draw_networks(const koshi_answers *answers, koshi_report *report, koshi_text *headline);

#endif
