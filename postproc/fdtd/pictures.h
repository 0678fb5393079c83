/* The report of an FDTD run: its headline numbers, plots, maps and 3D view. */
#ifndef KOSHI_POSTPROC_FDTD_PICTURES_H
#define KOSHI_POSTPROC_FDTD_PICTURES_H

#include "postproc/fdtd/answers.h"
#include "postproc/report/report.h"

/* Also adds the headline numbers to `headline`. */
koshi_status koshi_draw_answers(const koshi_answers *answers, koshi_report *report, koshi_text *headline);

/* The meshed model alone, from a recording with an outline and no runs. `sections` has the cells beside each plane. */
koshi_status koshi_draw_model(const koshi_model *model, const koshi_recording *recording,
                              const koshi_plane_cut sections[3], koshi_report *report);

#endif
