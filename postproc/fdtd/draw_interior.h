/* The report's sections on the power budget, SAR and surface currents. */
#ifndef KOSHI_POSTPROC_FDTD_DRAW_INTERIOR_H
#define KOSHI_POSTPROC_FDTD_DRAW_INTERIOR_H

#include "postproc/fdtd/answers.h"
#include "postproc/report/report.h"

/* Also adds the first budget and the peaks of SAR to `headline`. */
koshi_status koshi_draw_interior(const koshi_answers *answers, koshi_report *report, koshi_text *headline);

#endif
