/* Plots of ports and probes, against frequency and time. */
#ifndef KOSHI_POSTPROC_FDTD_DRAW_CIRCUITS_H
#define KOSHI_POSTPROC_FDTD_DRAW_CIRCUITS_H

#include "postproc/fdtd/answers.h"
#include "postproc/report/report.h"

void koshi_draw_circuits(const koshi_answers *answers, koshi_report *report);
void koshi_draw_histories(const koshi_answers *answers, koshi_report *report);

/* The impedance, permittivity and loss of the ports' lines, which need no run. */
void koshi_draw_lines(const koshi_answers *answers, koshi_report *report);

#endif
