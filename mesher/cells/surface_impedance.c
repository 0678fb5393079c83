#include "mesher/cells/surface_impedance.h"

#include "common/minimise.h"
#include "common/numbers.h"

#include <math.h>

static double permeability_of(const koshi_conductor *conductor) {
    return KOSHI_MU0 * (1 + conductor->susceptibility);
}

double koshi_skin_depth(const koshi_conductor *conductor, double frequency) {
    return 1 / sqrt(KOSHI_PI * frequency * permeability_of(conductor) * conductor->conductivity);
}

/* I0(z) / I1(z): Gauss's continued fraction, or for a large argument Hankel's expansion. */
static double complex bessel_ratio(double complex z) {
    if (cabs(z) > 100)
        return 1 + 0.5 / z + 0.375 / (z * z);
    double complex tail = 0;
    for (int order = (int)cabs(z) + 30; order > 1; order--)
        tail = 1 / (2 * order / z + tail);
    return 2 / z + tail;
}

/* Hammerstad and Jensen multiply the resistance by 1 + (2 / pi) atan(x), with x = 1.4 (roughness / skin depth)^2. This
 * is the analytic function of q = sqrt(j x) that adds that share to a smooth surface's (1 + j) Rs. The reactance that
 * comes with it makes it causal. */
static double complex roughness_excess(double roughness_in_depths) {
    const double complex q = csqrt(I * 1.4 * roughness_in_depths * roughness_in_depths);
    return 2 / KOSHI_PI * (clog(1 + q) - clog(1 + q * q) / 2 + catan(q));
}

double complex koshi_surface_impedance(const koshi_conductor *conductor, double frequency) {
    const double depth = koshi_skin_depth(conductor, frequency);
    const double complex gamma = (1 + I) / depth;
    const double complex shape = conductor->radius > 0      ? bessel_ratio(gamma * conductor->radius)
                                 : conductor->thickness > 0 ? 1 / ctanh(gamma * conductor->thickness)
                                                            : 1;
    return gamma / conductor->conductivity * (shape + roughness_excess(conductor->roughness / depth));
}

/* The section of the metal over the width of its surface; 0 if it is thick. */
static double mean_depth(const koshi_conductor *conductor) {
    return conductor->radius > 0 ? conductor->radius / 2 : conductor->thickness;
}

/* A slab's transfer impedance, gamma / (sigma sinh(gamma t)), has a positive real part up to 3 pi / 4 skin depths.
 * Beyond that no passive branch comes nearer to it than none. */
bool koshi_is_penetrated(const koshi_conductor *conductor, double frequency) {
    return mean_depth(conductor) > 0 &&
           mean_depth(conductor) < 0.75 * KOSHI_PI * koshi_skin_depth(conductor, frequency);
}

double complex koshi_network_impedance(const koshi_surface_network *network, double frequency) {
    const double complex s = I * 2 * KOSHI_PI * frequency;
    double complex sum = network->resistance + s * network->inductance;
    for (int k = 0; k < network->section_count; k++)
        sum += network->sections[k].resistance * s / (s + network->sections[k].rate);
    return network->conductance > 0 ? sum + 1 / (network->conductance + s * network->capacitance) : sum;
}

enum { POINTS = 48, MOST_UNKNOWNS = 2 + 2 * KOSHI_MOST_SECTIONS };

/* The unknowns are the logarithms of the elements, which keeps those positive. */
typedef struct {
    double frequency[POINTS];
    double complex wanted[POINTS];
    koshi_surface_network network;
} network_fit;

static koshi_status relative_errors(void *context, const double *logarithms, double *errors, double *jacobian) {
    (void)jacobian;
    network_fit *fit = context;
    koshi_surface_network *network = &fit->network;
    network->resistance = exp(logarithms[0]);
    network->inductance = exp(logarithms[1]);
    for (int k = 0; k < network->section_count; k++) {
        network->sections[k].resistance = exp(logarithms[2 + 2 * k]);
        network->sections[k].rate = exp(logarithms[3 + 2 * k]);
    }
    for (int p = 0; p < POINTS; p++) {
        const double complex error = koshi_network_impedance(network, fit->frequency[p]) - fit->wanted[p];
        errors[p] = creal(error) / creal(fit->wanted[p]);
        errors[POINTS + p] = cimag(error) / cabs(fit->wanted[p]);
    }
    return KOSHI_OK;
}

/* Starts from sqrt(s) = the integral of s / (s + p) over sqrt(p) d(ln p) / pi, by the midpoint rule, with what lies
 * below the band as the resistance and what lies above it as the inductance. Gives the largest error. */
static koshi_status fit_sections(koshi_arena *scratch, network_fit *fit, double *worst) {
    const int count = fit->network.section_count, unknowns = 2 + 2 * count;
    const double lowest = fit->frequency[0], highest = fit->frequency[POINTS - 1];
    const double reach = 3, spacing = log(reach * reach * highest / lowest) / koshi_max(1, count);
    double x[MOST_UNKNOWNS] = {0}, lower[MOST_UNKNOWNS], upper[MOST_UNKNOWNS], errors[2 * POINTS];
    x[0] = log(creal(fit->wanted[0]) / 2);
    x[1] = log(cabs(fit->wanted[POINTS - 1]) / 2 / (2 * KOSHI_PI * highest));
    for (int k = 0; k < count; k++) {
        const double complex near = fit->wanted[(2 * k + 1) * POINTS / (2 * count)];
        x[2 + 2 * k] = log(fmax(cimag(near), 1e-6 * creal(near)) * spacing / 2);
        x[3 + 2 * k] = log(2 * KOSHI_PI * lowest / reach) + (k + 0.5) * spacing;
    }
    for (int u = 0; u < unknowns; u++) { /* an element that is not needed fades, but a rate stays near the band */
        const bool is_rate = u > 2 && u % 2;
        lower[u] = x[u] - (is_rate ? 4 : 25);
        upper[u] = x[u] + 4;
    }
    koshi_minimum minimum;
    KOSHI_TRY(koshi_levenberg_marquardt(
        scratch, &(koshi_minimiser){unknowns, lower, upper, .max_steps = 60, .tolerance = 1e-5},
        &(koshi_residuals){KOSHI_COUNT(errors), relative_errors, fit}, x, NULL, &minimum));
    KOSHI_TRY(relative_errors(fit, x, errors, NULL));
    *worst = 0;
    for (size_t e = 0; e < KOSHI_COUNT(errors); e++)
        *worst = fmax(*worst, fabs(errors[e]));
    return KOSHI_OK;
}

koshi_status koshi_fit_surface_network(koshi_arena *scratch, const koshi_conductor *conductor, const double band[2],
                                       bool with_shunt, koshi_surface_network *out) {
    const double tolerance = 0.005, lowest = fmax(band[0], 1e-5 * band[1]);
    network_fit fit = {0};
    for (int p = 0; p < POINTS; p++) { /* Chebyshev's points, which crowd the ends, where least squares errs most */
        fit.frequency[p] = lowest * pow(band[1] / lowest, (1 - cos(KOSHI_PI * p / (POINTS - 1))) / 2);
        fit.wanted[p] = koshi_surface_impedance(conductor, fit.frequency[p]);
    }
    if (with_shunt) { /* the transfer admittance, sigma t (1 + (gamma t)^2 / 6 + ...) for a slab */
        const double depth = mean_depth(conductor), conductance = conductor->conductivity * depth;
        fit.network.conductance = conductance;
        fit.network.capacitance =
            conductor->radius > 0 ? 0 : conductance * permeability_of(conductor) * conductance * depth / 6;
    }
    double least = INFINITY;
    for (int count = 0; count <= KOSHI_MOST_SECTIONS && least > tolerance; count += 2) {
        double worst;
        fit.network.section_count = count;
        KOSHI_TRY(fit_sections(scratch, &fit, &worst));
        if (count == 0 || worst < least) {
            least = worst;
            *out = fit.network;
        }
    }
    return KOSHI_OK;
}
