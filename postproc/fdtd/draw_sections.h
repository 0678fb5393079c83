/* Sections through the meshed model. */
#ifndef KOSHI_POSTPROC_FDTD_DRAW_SECTIONS_H
#define KOSHI_POSTPROC_FDTD_DRAW_SECTIONS_H

#include "postproc/fdtd/answers.h"
#include "postproc/report/report.h"

koshi_status koshi_draw_sections(const koshi_model *model, const koshi_recording *recording,
                                 const koshi_plane_cut sections[3], koshi_report *report);

/* The node through which the section across an axis is cut: at the first port, or else well within the shapes. */
int koshi_section_plane(const koshi_model *model, const koshi_recording *recording, int normal);

#endif
