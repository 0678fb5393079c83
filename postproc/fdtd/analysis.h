/* From a recording to all the answers that its model asks for. */
#ifndef KOSHI_POSTPROC_FDTD_ANALYSIS_H
#define KOSHI_POSTPROC_FDTD_ANALYSIS_H

#include "postproc/fdtd/answers.h"

/* Refuses an output that needs what was not recorded. */
koshi_status koshi_work_out_answers(const koshi_model *model, const koshi_recording *recording, int threads,
                                    koshi_answers *out);

#endif
