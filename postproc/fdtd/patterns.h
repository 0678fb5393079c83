/* Gain and cross sections. */
#ifndef KOSHI_POSTPROC_FDTD_PATTERNS_H
#define KOSHI_POSTPROC_FDTD_PATTERNS_H

#include "postproc/fdtd/answers.h"

koshi_status koshi_make_pattern_for(const koshi_answers *answers, const koshi_output *output, int run,
                                    koshi_far_pattern *out);
koshi_status koshi_answer_cross_sections(koshi_answers *answers);
void koshi_polarisations(const koshi_direction *direction, double powers[KOSHI_POLARISATIONS]); /* each as |F|^2 */
/* At most this, which stands for a linear polarisation: a weaker minor axis is only rounding. */
enum { KOSHI_LINEAR_DB = 100 };
double koshi_axial_ratio_db(const koshi_direction *direction);
const koshi_direction *koshi_strongest(const koshi_far_pattern *pattern, int frequency);

/* What a drawn or logged pattern's powers are multiplied by: the output's `realized` and `normalize`. */
double koshi_shown_scale(const koshi_far_pattern *pattern, int frequency);

#endif
