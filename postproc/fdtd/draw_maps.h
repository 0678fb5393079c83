/* Near fields on lines and planes. */
#ifndef KOSHI_POSTPROC_FDTD_DRAW_MAPS_H
#define KOSHI_POSTPROC_FDTD_DRAW_MAPS_H

#include "postproc/fdtd/answers.h"
#include "postproc/report/report.h"

koshi_status koshi_draw_map(const koshi_answers *answers, const koshi_field_map *map, koshi_report *report);

/* The drawn value of a map, in V/m or A/m or their decibels, and the ends of its scale. */
double koshi_shown_field(const koshi_field_map *map, int frequency, size_t node);
koshi_label koshi_field_label(const koshi_output *output);
void koshi_shown_range(const koshi_field_map *map, int frequency, double range[2]);

#endif
