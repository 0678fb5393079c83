/* Antennas with several ports: any drive as a sum of the ports' own runs, and how alike their patterns are. */
#ifndef KOSHI_POSTPROC_FDTD_ARRAYS_H
#define KOSHI_POSTPROC_FDTD_ARRAYS_H

#include "postproc/fdtd/answers.h"

/* The spectra of all signals, [frequency][signal], when the ports are driven with an output's weights. */
koshi_status koshi_weighted_spectra(const koshi_answers *answers, const koshi_output *output,
                                    const koshi_values *frequencies, double complex *out);

/* The far field of that drive, as moments and outflow at those of the output's frequencies that were recorded. */
koshi_status koshi_weighted_run(const koshi_answers *answers, const koshi_output *output, koshi_run_record *out);

/* |integral of F1 . conj(F2)|^2 over the product of the integrals of |F1|^2 and |F2|^2: the envelope correlation among
 * waves that come from all sides alike. The output's frequencies must have been recorded. */
koshi_status koshi_correlate_ports(const koshi_answers *answers, const koshi_output *output, koshi_correlation *out);

#endif
