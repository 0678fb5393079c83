/* The yardstick for the cubic problem: the same 200 simplex steps over a plain loop with the cubic compiled in. Prints
 * the seconds that they take and the sum of squares that they reach. */
#include "common/minimise.h"
#include "common/system.h"

enum { POINTS = 30000 };
static double x[POINTS], y[POINTS];

static koshi_status squares(void *context, const double *p, double *value) {
    (void)context;
    double sum = 0;
    for (int i = 0; i < POINTS; i++) {
        const double residual = ((p[3] * x[i] + p[2]) * x[i] + p[1]) * x[i] + p[0] - y[i];
        sum += residual * residual;
    }
    *value = sum;
    return KOSHI_OK;
}

int main(void) {
    for (int i = 0; i < POINTS; i++) {
        x[i] = 50.0 * i / (POINTS - 1);
        y[i] = ((0.0014 * x[i] - 0.08) * x[i] + 0.8) * x[i];
    }
    double p[] = {0.5, 0.7, 0, 0};
    const koshi_minimiser how = {4, .max_steps = 200, .tolerance = -1, .offset = (double[]){0.1, 0.1, 0.1, 0.01}};
    koshi_arena arena = {0};
    koshi_minimum found;
    const double started = koshi_seconds();
    if (koshi_nelder_mead(&arena, &how, squares, NULL, p, &found) != KOSHI_OK)
        return 1;
    printf("%.9f %.9f\n", koshi_seconds() - started, found.value);
    return 0;
}
