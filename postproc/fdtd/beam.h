/* Beamwidths, sidelobe level and front-to-back ratio. The far field is sampled anew as finely as the model's size asks,
 * so none of them depends on an output's `step`. */
#ifndef KOSHI_POSTPROC_FDTD_BEAM_H
#define KOSHI_POSTPROC_FDTD_BEAM_H

#include "postproc/fdtd/answers.h"

/* Fills in pattern->beams. A pattern over the sphere has its widths on the two great circles through its peak, and a
 * cut has all its figures within the cut. The lobe that holds the back direction is no sidelobe. */
koshi_status koshi_measure_beams(const koshi_answers *answers, koshi_far_pattern *pattern);

#endif
