/* An antenna's figures in the report: its beam, efficiency and axial ratio, active reflection and correlation. */
#ifndef KOSHI_POSTPROC_FDTD_DRAW_ANTENNAS_H
#define KOSHI_POSTPROC_FDTD_DRAW_ANTENNAS_H

#include "postproc/fdtd/answers.h"
#include "postproc/report/report.h"

void koshi_draw_antenna_figures(const koshi_answers *answers, koshi_report *report);

#endif
