#include "common/minimise.h"
#include "tests/support/testing.h"

static koshi_status rosenbrock(void *context, const double *x, double *residuals, double *jacobian) {
    (void)context;
    residuals[0] = 10 * (x[1] - x[0] * x[0]);
    residuals[1] = 1 - x[0];
    if (jacobian)
        memcpy(jacobian, (double[]){-20 * x[0], 10, -1, 0}, 4 * sizeof(double));
    return KOSHI_OK;
}

/* With a context, fails once that many calls are used up. */
static koshi_status rosenbrock_sum(void *context, const double *x, double *value) {
    double residuals[2];
    rosenbrock(NULL, x, residuals, NULL);
    *value = residuals[0] * residuals[0] + residuals[1] * residuals[1];
    return context && (*(int *)context)-- == 0 ? KOSHI_EINTERRUPTED : KOSHI_OK;
}

/* Methods 0 and 1 are Levenberg-Marquardt without and with a Jacobian; 2 is Nelder-Mead. */
static koshi_minimum descend_valley(int method, const koshi_minimiser *how, double *x) {
    koshi_minimum found;
    const koshi_residuals residuals = {2, rosenbrock, NULL, method == 1};
    assert_ok(method == 2 ? koshi_nelder_mead(&test_arena, how, rosenbrock_sum, NULL, x, &found)
                          : koshi_levenberg_marquardt(&test_arena, how, &residuals, x, NULL, &found));
    return found;
}

DEFINE_TEST(both_methods_follow_a_curved_valley) {
    for (int method = 0; method < 3; method++) {
        double x[] = {-1.2, 1};
        assert_true(koshi_converged(descend_valley(method, &(koshi_minimiser){.unknowns = 2}, x).stop));
        assert_near(x[0], 1, 1e-8);
        assert_near(x[1], 1, 1e-8);
    }
}

DEFINE_TEST(both_methods_stop_at_a_bound_and_leave_one_they_start_on) {
    const double lower[] = {-1.2, -INFINITY}, upper[] = {0.5, 1};
    for (int method = 0; method < 3; method++) {
        double x[] = {-1.2, 0.5};
        const koshi_minimum found = descend_valley(method, &(koshi_minimiser){2, lower, upper, .restarts = 5}, x);
        assert_true(koshi_converged(found.stop));
        assert_near(x[0], 0.5, 1e-9);
        assert_near(x[1], 0.25, 1e-7);
        assert_near(found.value, 0.25, 1e-9);
    }
}

DEFINE_TEST(the_step_limit_is_reported) {
    for (int method = 0; method < 3; method++) {
        double x[] = {-1.2, 1};
        const koshi_minimum found = descend_valley(method, &(koshi_minimiser){2, .max_steps = 3}, x);
        assert_int_equal(found.stop, KOSHI_STOP_MAX_STEPS);
        assert_int_equal(found.steps, 3);
    }
}

DEFINE_TEST(a_failing_callback_ends_the_search_at_the_best_point) {
    double x[] = {-1.2, 1}, value;
    int calls = 30;
    koshi_minimum found;
    assert_int_equal(koshi_nelder_mead(&test_arena, &(koshi_minimiser){2}, rosenbrock_sum, &calls, x, &found),
                     KOSHI_EINTERRUPTED);
    rosenbrock_sum(NULL, x, &value);
    assert_near(found.value, value, 0);
    assert_below(value, 5);
}

static koshi_status cubic_squares(void *context, const double *p, double *value) {
    (void)context;
    enum { POINTS = 30000 };
    *value = 0;
    for (int i = 0; i < POINTS; i++) {
        const double x = 50.0 * i / (POINTS - 1);
        const double residual = ((p[3] * x + p[2]) * x + p[1]) * x + p[0] - ((0.0014 * x - 0.08) * x + 0.8) * x;
        *value += residual * residual;
    }
    return KOSHI_OK;
}

/* The figures are those of SciPy 1.10.1 from the same first simplex. */
DEFINE_TEST(nelder_mead_takes_the_standard_path) {
    double p[] = {0.5, 0.7, 0, 0};
    const koshi_minimiser how = {4, .max_steps = 200, .tolerance = -1, .offset = (double[]){0.1, 0.1, 0.1, 0.01}};
    koshi_minimum found;
    assert_ok(koshi_nelder_mead(&test_arena, &how, cubic_squares, NULL, p, &found));
    assert_int_equal(found.evaluations, 334);
    assert_near(found.value, 2.624507, 2e-5);
    assert_near(p[1], 0.8006718337, 1e-7);
}

enum { LINE_POINTS = 11 };

/* a + (b + c) t, or a + b t with two unknowns, for t from -5 to 5, against 3 + 2 t + t^2. */
static koshi_status line(void *context, const double *x, double *residuals, double *jacobian) {
    (void)jacobian;
    for (int i = 0; i < LINE_POINTS; i++) {
        const double t = i - 5;
        residuals[i] = x[0] + (x[1] + (*(int *)context == 3 ? x[2] : 0)) * t - (3 + 2 * t + t * t);
    }
    return KOSHI_OK;
}

DEFINE_TEST(covariance_matches_the_closed_form_and_marks_what_is_undetermined) {
    for (int n = 2; n <= 3; n++) {
        double x[] = {0, 1, 0.5}, covariance[9];
        koshi_minimum found;
        assert_ok(koshi_levenberg_marquardt(&test_arena, &(koshi_minimiser){n},
                                            &(koshi_residuals){LINE_POINTS, line, &n}, x, covariance, &found));
        assert_true(koshi_converged(found.stop));
        assert_near(x[0], 13, 1e-7);
        assert_near(x[1] + (n == 3 ? x[2] : 0), 2, 1e-7);
        assert_near(covariance[0], 1.0 / LINE_POINTS, 1e-8);
        if (n == 2) {
            assert_near(covariance[1], 0, 1e-8);
            assert_near(covariance[3], 1.0 / 110, 1e-8);
        } else {
            assert_true(isnan(covariance[4]) && isnan(covariance[8]) && isnan(covariance[1]));
        }
    }
}

static koshi_status logarithm(void *context, const double *x, double *residuals, double *jacobian) {
    (void)context;
    residuals[0] = log(x[0]) + 9;
    jacobian[0] = 1 / x[0];
    return KOSHI_OK;
}

DEFINE_TEST(points_without_a_value_are_avoided_but_cannot_be_the_start) {
    const koshi_residuals residuals = {1, logarithm, NULL, true};
    koshi_minimum found;
    double x = 5;
    assert_ok(koshi_levenberg_marquardt(&test_arena, &(koshi_minimiser){1}, &residuals, &x, NULL, &found));
    assert_near(x, exp(-9), 1e-13);
    x = -1;
    assert_ok(koshi_levenberg_marquardt(&test_arena, &(koshi_minimiser){1}, &residuals, &x, NULL, &found));
    assert_int_equal(found.stop, KOSHI_STOP_NOT_FINITE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(both_methods_follow_a_curved_valley),
        TEST(both_methods_stop_at_a_bound_and_leave_one_they_start_on),
        TEST(the_step_limit_is_reported),
        TEST(a_failing_callback_ends_the_search_at_the_best_point),
        TEST(nelder_mead_takes_the_standard_path),
        TEST(covariance_matches_the_closed_form_and_marks_what_is_undetermined),
        TEST(points_without_a_value_are_avoided_but_cannot_be_the_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
