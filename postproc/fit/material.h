/* A fitted material as an entry for an FDTD model, and its plot. */
#ifndef KOSHI_POSTPROC_FIT_MATERIAL_H
#define KOSHI_POSTPROC_FIT_MATERIAL_H

#include "postproc/fit/results.h"

/* materials.yaml, and its part of the report. */
koshi_status koshi_report_material(const koshi_fit_results *results, koshi_report *report, koshi_text *headline);

#endif
