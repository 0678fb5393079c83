/* The report's section on the ports' lines and guides: their figures, and the field of each mode. It needs no run. */
#ifndef KOSHI_POSTPROC_FDTD_DRAW_MODES_H
#define KOSHI_POSTPROC_FDTD_DRAW_MODES_H

#include "postproc/fdtd/chart.h"

koshi_status koshi_draw_modes(const koshi_answers *answers, koshi_report *report);

#endif
