#include "postproc/fit/student.h"

#include "common/numbers.h"

enum { MOST_SUMMED = 2000 };

/* The share within t = sqrt(dof) tan(angle), by the finite series for whole degrees of freedom. With none, the normal
 * share within tan(angle). */
static double share_within(double angle, int dof) {
    if (dof == 0)
        return erf(tan(angle) / sqrt(2));
    const double cosine = cos(angle);
    double term = dof % 2 ? cosine : 1, sum = 0;
    for (int power = dof % 2; power <= dof - 2; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return dof % 2 ? 2 / KOSHI_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
}

double koshi_coverage_factor(double confidence, double dof) {
    if (!(dof >= 1))
        return NAN;
    const int summed = dof <= MOST_SUMMED ? (int)dof : 0;
    double low = 0, high = KOSHI_PI / 2;
    for (int halving = 0; halving < 52; halving++)
        *(share_within((low + high) / 2, summed) < confidence ? &low : &high) = (low + high) / 2;
    const double z = tan(low), z2 = z * z; /* then Fisher's expansion in 1 / dof */
    return summed ? sqrt(dof) * z : z * (1 + ((z2 + 1) / 4 + ((5 * z2 + 16) * z2 + 3) / 96 / dof) / dof);
}
