#include "tests/support/testing.h"

#include "common/trust_region.h"

#include <complex.h>

enum { MOST = 8 };

typedef struct {
    int unknowns;
    int (*respond)(const double *x, double *responses); /* returns how many */
    double (*formula)(const double *responses, int count);
    double responses[64];
    int evaluations;
} problem;

static koshi_status evaluate(void *context, double *x, double *value, const double **responses, int *count) {
    problem *p = context;
    for (int k = 0; k < p->unknowns; k++)
        assert_true(x[k] >= 0 && x[k] <= 1);
    assert_below(++p->evaluations, 1000);
    *count = p->respond(x, p->responses);
    *responses = p->responses;
    *value = p->formula(p->responses, *count);
    return KOSHI_OK;
}

static koshi_status combine(void *context, const double *responses, int count, double *value) {
    const problem *p = context;
    *value = p->formula(responses, count);
    return KOSHI_OK;
}

/* Searches from seeded starts within `spread` of `answer`, and returns the mean number of evaluations. */
static double search(problem p, const double answer[MOST], double spread, double tolerance) {
    enum { STARTS = 12 };
    uint64_t seed = 5;
    double total = 0;
    for (int start = 0; start < STARTS; start++) {
        double x[MOST] = {0};
        for (int k = 0; k < p.unknowns; k++)
            x[k] = fmax(0, fmin(1, answer[k] + spread * (2 * test_random(&seed) - 1)));
        p.evaluations = 0;
        assert_ok(
            koshi_trust_region(&test_arena, &(koshi_costly_function){p.unknowns, tolerance, &p, evaluate, combine}, x));
        for (int k = 0; k < p.unknowns; k++)
            assert_near(x[k], answer[k], 3 * tolerance);
        total += p.evaluations;
    }
    return total / STARTS;
}

static double decibels(const double *responses, int count) {
    double sum = 0;
    for (int r = 0; r < count; r++)
        sum += responses[r] * responses[r];
    return 10 * log10(sum + 1e-24);
}

static double largest(const double *responses, int count) {
    double most = responses[0];
    for (int r = 1; r < count; r++)
        most = fmax(most, responses[r]);
    return most;
}

/* A parallel resonator, tuned by one unknown and coupled by the other. */
static int reflection(const double *x, double *out) {
    const double complex y = (1 + 10 * I * (x[0] - 0.47)) / pow((0.3 + x[1]) / 0.75, 2), s = (1 - y) / (1 + y);
    out[0] = creal(s), out[1] = cimag(s);
    return 2;
}

DEFINE_TEST(a_null_in_decibels_takes_a_dozen_evaluations) {
    assert_below(search((problem){2, reflection, decibels}, (double[MOST]){0.47, 0.45}, 0.3, 0.01), 13);
}

static int valley(const double *x, double *out) {
    const double u = 4 * x[0] - 2, v = 4 * x[1] - 2;
    out[0] = 10 * (v - u * u), out[1] = 1 - u;
    return 2;
}

DEFINE_TEST(it_follows_rosenbrocks_valley) {
    assert_below(search((problem){2, valley, decibels}, (double[MOST]){0.75, 0.75}, 0.7, 1e-4), 25);
}

static int bowl(const double *x, double *out) {
    out[0] = 0;
    for (int k = 0; k < 5; k++)
        out[0] += (k + 1) * (cosh(2 * (x[k] - 0.4)) - 1) + 0.8 * (x[k] - 0.4) * (x[(k + 1) % 5] - 0.4);
    return 1;
}

DEFINE_TEST(a_lone_smooth_response_is_minimised_in_five_unknowns) {
    assert_below(search((problem){5, bowl, largest}, (double[MOST]){0.4, 0.4, 0.4, 0.4, 0.4}, 0.4, 0.01), 60);
}

/* The errors of a quadratic against t^3 on [-1, 1], which are least for Chebyshev's 0.75 t. */
static int ripple(const double *x, double *out) {
    for (int n = 0; n < 21; n++) {
        const double t = n / 10.0 - 1;
        out[n] = t * t * t - ((x[0] - 0.5) + x[1] * t + (x[2] - 0.5) * t * t);
        out[21 + n] = -out[n];
    }
    return 42;
}

DEFINE_TEST(a_minimax_has_equal_ripples) {
    assert_below(search((problem){3, ripple, largest}, (double[MOST]){0.5, 0.75, 0.5}, 0.5, 1e-3), 20);
}

static int slope_by_a_cliff(const double *x, double *out) {
    out[0] = x[1] > 0.65 ? NAN : pow(x[1] - 0.6, 2) - x[0];
    return 1;
}

DEFINE_TEST(it_ends_on_a_bound_and_backs_away_from_points_without_a_value) {
    assert_below(search((problem){2, slope_by_a_cliff, largest}, (double[MOST]){1, 0.6}, 0.12, 0.01), 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_null_in_decibels_takes_a_dozen_evaluations),
        TEST(it_follows_rosenbrocks_valley),
        TEST(a_lone_smooth_response_is_minimised_in_five_unknowns),
        TEST(a_minimax_has_equal_ripples),
        TEST(it_ends_on_a_bound_and_backs_away_from_points_without_a_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
