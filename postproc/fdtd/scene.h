/* The data for the report's 3D view, which viewer.js draws. */
#ifndef KOSHI_POSTPROC_FDTD_SCENE_H
#define KOSHI_POSTPROC_FDTD_SCENE_H

#include "postproc/fdtd/answers.h"
#include "postproc/report/report.h"

/* `answers` may be NULL. */
koshi_status koshi_add_viewer(const koshi_model *model, const koshi_recording *recording, const koshi_answers *answers,
                              koshi_report *report);

#endif
