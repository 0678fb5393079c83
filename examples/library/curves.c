/* Makes a batch of noisy peaks, fits them all in one call, and compares the errors with the stated ones.
 *
 *     cc curves.c $(pkg-config --cflags --libs koshi) -lm -o curves
 *     ./curves
 */
#include <koshi.h>

#include <math.h>
#include <stdint.h>
#include <stdio.h>

#define PI 3.14159265358979323846
#define NOISE 0.05
enum { CURVES = 10000, POINTS = 64 };

static double uniform(uint64_t *seed, double low, double high) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * ((double)(*seed >> 11) + 0.5) * 0x1p-53;
}

static double normal(uint64_t *seed) {
    const double radius = sqrt(-2 * log(uniform(seed, 0, 1)));
    return radius * cos(uniform(seed, 0, 2 * PI));
}

static void build(koshi_document *model, double centres[CURVES]) {
    static double x[POINTS], y[CURVES][POINTS];
    uint64_t seed = 1;
    for (int curve = 0; curve < CURVES; curve++) {
        const double height = uniform(&seed, 1, 3), width = uniform(&seed, 0.5, 1.5);
        centres[curve] = uniform(&seed, 3, 7);
        for (int point = 0; point < POINTS; point++) {
            x[point] = 10.0 * point / (POINTS - 1);
            y[curve][point] = height * exp(-pow((x[point] - centres[curve]) / width, 2)) + NOISE * normal(&seed);
        }
    }
    koshi_ndarray shared = {"f8", x, 1, {POINTS}}, rows = {"f8", y, 2, {CURVES, POINTS}};
    koshi_set(model, "data.curves", "{x: %p, y: %p}", (void *)&shared, (void *)&rows);
    koshi_set(model, "model", "height * exp(-((x - centre) / width)^2)");
    koshi_set(model, "unknowns", "{height: y_max, centre: x_at_max, width: {start: 1, min: 0.01}}");
    koshi_set(model, "sigma", "%g", NOISE);
}

int main(void) {
    static double centres[CURVES];
    const koshi_solve_options options = {.output = "curves-results"};
    koshi_document *model;
    koshi_results *results = NULL;
    koshi_column found, errors;
    koshi_error error;
    if (koshi_document_create("fit", &model, &error) == KOSHI_OK)
        build(model, centres);
    if (error.status || koshi_solve(model, &options, &results, &error) ||
        koshi_results_column(results, "fits", "centre", &found, &error) ||
        koshi_results_column(results, "fits", "centre_error", &errors, &error)) {
        fprintf(stderr, "%s\n", error.message);
    } else {
        double squares = 0;
        for (int curve = 0; curve < CURVES; curve++)
            squares += pow((found.numbers[curve] - centres[curve]) / errors.numbers[curve], 2);
        printf("%.0f of %d converged; centres are off by %.2f standard errors RMS\n",
               koshi_results_number(results, "curves_by_status.converged"), CURVES, sqrt(squares / CURVES));
    }
    koshi_results_destroy(results);
    koshi_document_destroy(model);
    return error.status != KOSHI_OK;
}
