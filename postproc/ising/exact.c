#include "postproc/ising/exact.h"

#include "common/numbers.h"

#include <math.h>

/* Outside this range of beta |J| the formulas cancel or overflow, and the lattice is as good as free or frozen. */
#define WEAKEST 1e-5
#define STRONGEST 5.0

/* A function of K = beta |J| with its first two derivatives. */
typedef struct {
    double value, slope, bend;
} jet;

static jet sum(jet a, double factor, jet b) {
    return (jet){a.value + factor * b.value, a.slope + factor * b.slope, a.bend + factor * b.bend};
}

static jet scaled(double factor, jet a) {
    return sum((jet){0}, factor, a);
}

static jet product(jet a, jet b) {
    return (jet){a.value * b.value, a.slope * b.value + a.value * b.slope,
                 a.bend * b.value + 2 * a.slope * b.slope + a.value * b.bend};
}

/* f(a), given f and its derivatives at a. */
static jet apply(jet a, double f, double slope, double bend) {
    return (jet){f, slope * a.slope, bend * a.slope * a.slope + slope * a.bend};
}

static jet exponential(jet a) {
    return apply(a, exp(a.value), exp(a.value), exp(a.value));
}

static jet logarithm(jet a) {
    return apply(a, log(a.value), 1 / a.value, -1 / (a.value * a.value));
}

/* ln Z = ln[(2 sinh 2K)^(N/2) (Z1 + Z2 + Z3 + Z4) / 2], where the Z are products of 2 cosh and 2 sinh of length g(k) /
 * 2 over the odd and the even k. Each factor is split as exp(length g / 2) (1 +- exp(-length g)) to keep it finite. */
static jet log_partition_function(double coupling, int width, int length) {
    const jet one = {1, 0, 0}, twice = {2 * coupling, 2, 0};
    const double s = sinh(twice.value), c = cosh(twice.value);
    const jet sine = apply(twice, s, c, s), cosine = apply(twice, c, s, c);
    const jet cosh_coth = sum(sine, 1, apply(sine, 1 / s, -1 / (s * s), 2 / (s * s * s)));
    const jet signed_g0 = sum(twice, 1, sum(logarithm(sum(cosine, -1, one)), -1, logarithm(sine)));
    jet exponent[2] = {{0}}, of_cosh[2] = {one, one}, of_sinh[2] = {one, one}; /* [even, odd] */
    for (int k = 0; k < 2 * width; k++) {
        const jet x = sum(cosh_coth, -cos(KOSHI_PI * k / width), one);
        const double root = sqrt(x.value * x.value - 1);
        const jet g = k == 0 ? scaled(copysign(1, signed_g0.value), signed_g0)
                             : apply(x, acosh(x.value), 1 / root, -x.value / (root * root * root));
        const jet decay = exponential(scaled(-length, g));
        exponent[k % 2] = sum(exponent[k % 2], length / 2.0, g);
        of_cosh[k % 2] = product(of_cosh[k % 2], sum(one, 1, decay));
        of_sinh[k % 2] = product(of_sinh[k % 2], sum(one, -1, decay));
    }
    const jet even = product(exponential(sum(exponent[0], -1, exponent[1])),
                             sum(of_cosh[0], copysign(1, signed_g0.value), of_sinh[0]));
    const jet all = sum(sum(of_cosh[1], 1, of_sinh[1]), 1, even);
    return sum(sum(exponent[1], 1, logarithm(scaled(0.5, all))), 0.5 * width * length, logarithm(scaled(2, sine)));
}

static bool is_solvable(const koshi_ising_setting *setting, const koshi_ising_lattice *lattice) {
    const double coupling = setting->beta * fabs(setting->coupling);
    return lattice->dimensions == 2 && setting->field == 0 && coupling >= WEAKEST && coupling <= STRONGEST;
}

double koshi_ising_exact_finite(const koshi_ising_setting *setting, koshi_ising_quantity quantity) {
    const koshi_ising_lattice lattice = koshi_ising_make_lattice(setting);
    if (!is_solvable(setting, &lattice) || lattice.boundary != KOSHI_ISING_PERIODIC ||
        (setting->coupling < 0 && !lattice.has_two_colours) || (quantity != KOSHI_ISING_E && quantity != KOSHI_ISING_C))
        return NAN;
    const double coupling = setting->beta * fabs(setting->coupling);
    const jet log_z = log_partition_function(coupling, koshi_min(lattice.size[0], lattice.size[1]),
                                             koshi_max(lattice.size[0], lattice.size[1]));
    return (quantity == KOSHI_ISING_E ? -fabs(setting->coupling) * log_z.slope : coupling * coupling * log_z.bend) /
           (double)lattice.sites;
}

/* The complete elliptic integrals of the first and second kind, by the arithmetic-geometric mean. */
static void elliptic_integrals(double complementary_modulus, double *first, double *second) {
    double a = 1, b = complementary_modulus, deficit = (1 - b * b) / 2;
    for (int round = 0; round < 12; round++) {
        const double gap = (a - b) / 2;
        deficit += ldexp(gap * gap, round);
        b = sqrt(a * b);
        a -= gap;
    }
    *first = KOSHI_PI / (2 * a);
    *second = *first * (1 - deficit);
}

double koshi_ising_exact_infinite(const koshi_ising_setting *setting, koshi_ising_quantity quantity) {
    const koshi_ising_lattice lattice = koshi_ising_make_lattice(setting);
    if (!is_solvable(setting, &lattice))
        return NAN;
    const double coupling = setting->beta * fabs(setting->coupling), t = tanh(2 * coupling), q = 2 * t * t - 1;
    double first, second;
    elliptic_integrals(fabs(q), &first, &second);
    if (quantity == KOSHI_ISING_E)
        return -fabs(setting->coupling) / t * (1 + 2 / KOSHI_PI * q * first);
    if (quantity == KOSHI_ISING_C)
        return 2 / KOSHI_PI * pow(coupling / t, 2) * (2 * first - 2 * second - (1 - q) * (KOSHI_PI / 2 + q * first));
    if (setting->coupling > 0 ? quantity == KOSHI_ISING_ABS_M
                              : quantity == KOSHI_ISING_ORDER && lattice.has_two_colours)
        return pow(fmax(0, 1 - pow(sinh(2 * coupling), -4)), 0.125);
    return NAN;
}
