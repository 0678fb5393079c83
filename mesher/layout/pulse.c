#include "mesher/layout/pulse.h"

#include "common/numbers.h"

#include <math.h>

double koshi_pulse_value(const koshi_pulse *pulse, double time) {
    const double s = pulse->rate * (time - pulse->middle),
                 envelope = fabs(s) < 2 * KOSHI_PULSE_HALF_SPAN ? pulse->peak * exp(-s * s) : 0;
    if (pulse->shape == KOSHI_PULSE_BAND) /* odd, so that it leaves no charge behind */
        return envelope * sin(2 * KOSHI_PI * pulse->carrier * (time - pulse->middle));
    return pulse->shape == KOSHI_PULSE_GAUSSIAN ? envelope : s * envelope;
}

double complex koshi_pulse_spectrum(const koshi_pulse *pulse, double dt, int steps, double frequency) {
    /* A pulse of many more steps, which mostly comes of a wrong unit, is so smooth that a part of its samples serves.
     */
    enum { MOST_TERMS = 1000000 };
    const double length = fmin(steps, (pulse->middle + 2 * KOSHI_PULSE_HALF_SPAN / pulse->rate) / dt);
    const int stride = (int)fmax(1, length / MOST_TERMS);
    double complex sum = 0;
    for (int64_t n = 0; (double)n < length; n += stride)
        sum += koshi_pulse_value(pulse, (double)n * dt) * cexp(-2 * I * KOSHI_PI * frequency * (double)n * dt);
    return stride * sum * cexp(-2 * I * KOSHI_PI * frequency * pulse->phase_delay);
}

double koshi_pulse_strength(const koshi_pulse *pulse, double frequency) {
    const double x = KOSHI_PI * frequency / pulse->rate, carrier = KOSHI_PI * pulse->carrier / pulse->rate;
    if (pulse->shape == KOSHI_PULSE_BAND)
        return exp(-(x - carrier) * (x - carrier)) - exp(-(x + carrier) * (x + carrier));
    return pulse->shape == KOSHI_PULSE_GAUSSIAN ? exp(-x * x) : sqrt(2 * exp(1)) * x * exp(-x * x);
}

void koshi_spherical_basis(double theta_deg, double phi_deg, double basis[3][3]) {
    const double st = sin(theta_deg * KOSHI_DEGREE), ct = cos(theta_deg * KOSHI_DEGREE);
    const double sp = sin(phi_deg * KOSHI_DEGREE), cp = cos(phi_deg * KOSHI_DEGREE);
    const double vectors[3][3] = {{st * cp, st * sp, ct}, {ct * cp, ct * sp, -st}, {-sp, cp, 0}};
    for (int n = 0; n < 9; n++) /* exact zeros at right angles */
        basis[n / 3][n % 3] = fabs(vectors[n / 3][n % 3]) < 1e-14 ? 0 : vectors[n / 3][n % 3];
}

double koshi_wave_delay(const koshi_wave *wave, const double point[3]) {
    double distance = 0;
    for (int a = 0; a < 3; a++)
        distance += wave->travel[a] * (point[a] - wave->reference[a]);
    return distance / KOSHI_C0 - wave->phase_delay;
}
