/* Plots of far fields and cross sections. */
#ifndef KOSHI_POSTPROC_FDTD_DRAW_PATTERNS_H
#define KOSHI_POSTPROC_FDTD_DRAW_PATTERNS_H

#include "postproc/fdtd/answers.h"
#include "postproc/report/report.h"

koshi_status koshi_draw_far_fields(const koshi_answers *answers, koshi_report *report);

/* The drawn value of a pattern, whose powers are multiplied by `scale`. */
double koshi_shown_power(const koshi_far_pattern *pattern, double scale, const koshi_direction *direction,
                         int polarisation);
koshi_label koshi_pattern_label(const koshi_answers *answers, const koshi_output *output);
koshi_plot_axis koshi_pattern_axis(const koshi_far_pattern *pattern);

#endif
