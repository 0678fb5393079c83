#include "parser/fdtd/relaxations.h"

#include "common/minimise.h"
#include "common/numbers.h"

#include <math.h>

enum { POINTS = 128 };

double complex koshi_relaxed_susceptibility(const koshi_relaxations *poles, double frequency) {
    double complex sum = 0;
    for (int p = 0; p < poles->count; p++) {
        const double x = frequency / poles->corner[p];
        sum += poles->strength[p] / (1 + x * x) * (1 - I * x);
    }
    return sum;
}

/* The unknowns are the logarithms of each corner and strength. */
typedef struct {
    double frequency[POINTS], wanted[POINTS];
    koshi_relaxations *poles;
} loss_fit;

static koshi_status relative_errors(void *context, const double *logarithms, double *errors, double *jacobian) {
    const loss_fit *fit = context;
    koshi_relaxations *poles = fit->poles;
    for (int p = 0; p < poles->count; p++) {
        poles->corner[p] = exp(logarithms[2 * p]);
        poles->strength[p] = exp(logarithms[2 * p + 1]);
    }
    for (int n = 0; n < POINTS; n++) {
        errors[n] = -1;
        for (int p = 0; p < poles->count; p++) {
            const double x = fit->frequency[n] / poles->corner[p];
            const double share = poles->strength[p] * x / (1 + x * x) / fit->wanted[n];
            errors[n] += share;
            if (jacobian) {
                jacobian[2 * (n * poles->count + p)] = share * (x * x - 1) / (x * x + 1);
                jacobian[2 * (n * poles->count + p) + 1] = share;
            }
        }
    }
    return KOSHI_OK;
}

/* Starts from corners spread evenly over the band. Gives the largest error. */
static koshi_status fit_poles(koshi_arena *arena, loss_fit *fit, double *worst) {
    const int count = fit->poles->count;
    const double lowest = log(fit->frequency[0]), highest = log(fit->frequency[POINTS - 1]);
    const double reach = 1.5; /* past the band; a corner further below would take much permittivity for little loss */
    double x[2 * KOSHI_MOST_RELAXATIONS] = {0}, lower[KOSHI_COUNT(x)], upper[KOSHI_COUNT(x)], errors[POINTS];
    for (int p = 0; p < count; p++) {
        const double place = count > 1 ? p / (count - 1.0) : 0.5,
                     strength = log((count > 1 ? 1 : 2) * fit->wanted[(int)(place * (POINTS - 1))]);
        x[2 * p] = lowest + place * (highest - lowest);
        x[2 * p + 1] = strength;
        lower[2 * p] = lowest - reach;
        upper[2 * p] = highest + reach;
        lower[2 * p + 1] = strength - 20;
        upper[2 * p + 1] = strength + 5;
    }
    koshi_minimum minimum;
    KOSHI_TRY(koshi_levenberg_marquardt(arena,
                                        &(koshi_minimiser){2 * count, lower, upper, .max_steps = 60, .tolerance = 1e-8},
                                        &(koshi_residuals){POINTS, relative_errors, fit, true}, x, NULL, &minimum));
    KOSHI_TRY(relative_errors(fit, x, errors, NULL));
    *worst = 0;
    for (int n = 0; n < POINTS; n++)
        *worst = fmax(*worst, fabs(errors[n]));
    return KOSHI_OK;
}

koshi_status koshi_fit_relaxations(koshi_arena *arena, const double band[2], double reference, double power,
                                   koshi_relaxations *out) {
    const double tolerance = 0.012; /* one pole then serves a band of 1.5 to 1 */
    loss_fit fit = {.poles = out};
    for (int n = 0; n < POINTS; n++) { /* Chebyshev's points, at which least squares is nearly minimax */
        fit.frequency[n] = band[0] * pow(band[1] / band[0], (1 - cos(KOSHI_PI * n / (POINTS - 1))) / 2);
        fit.wanted[n] = pow(fit.frequency[n] / reference, -power);
    }
    double worst = INFINITY;
    for (out->count = 0; out->count < KOSHI_MOST_RELAXATIONS && worst > tolerance;) {
        out->count++;
        KOSHI_TRY(fit_poles(arena, &fit, &worst));
    }
    return KOSHI_OK;
}
