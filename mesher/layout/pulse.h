/* The sources' waveforms. */
#ifndef KOSHI_MESHER_LAYOUT_PULSE_H
#define KOSHI_MESHER_LAYOUT_PULSE_H

#include "mesher/layout/mesh.h"

#include <complex.h>

enum { KOSHI_PULSE_HALF_SPAN = 4 }; /* of s; the envelope is 1e-7 there */

/* Every pulse has the envelope exp(-s^2), with s = rate * (t - middle). */
typedef struct {
    koshi_pulse_shape shape;
    double rate, middle;
    double carrier;       /* Hz, of a band pulse */
    double peak;          /* scales it */
    double end;           /* by when the last source has finished, anywhere in the mesh */
    double top_frequency; /* above which it holds under 1e-5 of its peak */
    double phase_delay;   /* s: how much later a plane wave reaches the point where its phase is zero */
} koshi_pulse;

double koshi_pulse_value(const koshi_pulse *pulse, double time);

/* The sum of the first `steps` samples against exp(-j omega t), by which field spectra are divided. */
double complex koshi_pulse_spectrum(const koshi_pulse *pulse, double dt, int steps, double frequency);

/* The strength of the spectrum at `frequency`, over its peak. */
double koshi_pulse_strength(const koshi_pulse *pulse, double frequency);

/* The most steps between samples that keep apart all the frequencies in the pulse. */
static inline double koshi_nyquist_steps(const koshi_pulse *pulse, double dt) {
    return 1 / (2.2 * pulse->top_frequency * dt);
}

/* A plane wave, whose pulse passes `reference` at the pulse's own time. */
typedef struct {
    double travel[3], amplitude[6], reference[3];
    double phase_delay; /* the pulse's */
} koshi_wave;

/* How much later than the point of zero phase the wave reaches `point`, in seconds. */
double koshi_wave_delay(const koshi_wave *wave, const double point[3]);

/* The unit vectors r, theta and phi. */
void koshi_spherical_basis(double theta_deg, double phi_deg, double basis[3][3]);

#endif
