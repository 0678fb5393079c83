/* The waves on a port's line. Most of this reads the microstrip and waveguide ports of release 1's stored runs, which
 * measured their lines at a few places. */
#ifndef KOSHI_POSTPROC_FDTD_FEED_LINES_H
#define KOSHI_POSTPROC_FDTD_FEED_LINES_H

#include "postproc/fdtd/answers.h"

koshi_status koshi_measure_strips(koshi_answers *answers);
koshi_wave_constants koshi_feed_at(const koshi_answers *answers, int port, double frequency);

/* Replaces a microstrip or waveguide port's voltage and current, among a run's spectra, by those at its reference
 * plane. A waveguide's are scaled so that its mode's impedance becomes the port's. */
void koshi_refer_to_plane(const koshi_answers *answers, int port, double frequency, double complex *spectra);

static inline double koshi_effective_permittivity(koshi_wave_constants line, double frequency) {
    return pow(cimag(line.gamma) * KOSHI_C0 / (2 * KOSHI_PI * frequency), 2);
}

static inline bool koshi_has_feeds(const koshi_answers *answers) {
    const koshi_recording *recording = answers->recording;
    return recording->signal_count > 2 * recording->ports.count + recording->probes.count + recording->hidden_probes;
}

#endif
