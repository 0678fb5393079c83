/* Derivatives against differences, and the vectorised evaluator against the plain one. */
#include "kernels/fit/reduce.h"
#include "tests/support/fits.h"
#include "tests/support/testing.h"

#include <stdlib.h>

static const koshi_fit_plan *plan_for(const char *formula, const char *range, const char *more) {
    return &test_fit_problem("data: {generate: {x: {%s}, y: 0.3}}\nmodel: %s\nunknowns: {a: 0.71, b: 0.63}\n%s", range,
                             formula, more)
                ->plan;
}

/* Output `output` at one point, by the plain evaluator. */
static double run(const koshi_fit_plan *plan, const koshi_fit_program *program, const double *unknowns, int64_t point,
                  int output) {
    double slots[200] = {unknowns[0], unknowns[1]};
    for (int c = 0; c < plan->column_count; c++)
        slots[program->first_column + c] = plan->columns[c].values[point];
    koshi_fit_run_program(program, slots);
    return slots[program->first_output + output];
}

static void check_derivatives(const koshi_fit_plan *plan) {
    for (int64_t i = 0; i < plan->first[1]; i++)
        for (int k = 0; k < 2; k++) {
            double above[] = {0.71, 0.63}, below[] = {0.71, 0.63};
            above[k] += 1e-6;
            below[k] -= 1e-6;
            const double difference =
                (run(plan, &plan->value, above, i, 0) - run(plan, &plan->value, below, i, 0)) / 2e-6;
            assert_near(run(plan, &plan->gradient, plan->starts, i, k), difference, 1e-7);
        }
}

DEFINE_TEST(every_operation_has_the_right_value_and_derivatives) {
    for (koshi_operation operation = 0; operation < KOSHI_OP_CONSTANT; operation++) {
        const char *text = test_formula_using(operation);
        const koshi_fit_plan *plan = plan_for(text, "from: 0.2, to: 0.9, points: 13", "");
        const koshi_scope scope = koshi_empty_scope(&test_arena);
        koshi_formula formula;
        assert_ok(koshi_compile(&scope, text, KOSHI_NOWHERE, (const char *[]){"a", "b", "x"}, 3, &formula));
        for (int i = 0; i < 13; i++) {
            const double expected =
                koshi_formula_value(&formula, (double[]){0.71, 0.63, plan->columns[0].values[i]}) - 0.3;
            assert_near(run(plan, &plan->value, plan->starts, i, 0), expected, 1e-14);
            assert_near(run(plan, &plan->gradient, plan->starts, i, 2), expected, 1e-14);
        }
        check_derivatives(plan);
    }
}

DEFINE_TEST(robust_residuals_square_to_their_losses) {
    static const char *const keys[] = {"loss: huber\nloss_scale: 0.5", "loss: soft_l1\nloss_scale: 0.5",
                                       "loss: cauchy\nloss_scale: 0.5"};
    for (int loss = 0; loss < 3; loss++) {
        const koshi_fit_plan *plan = plan_for("0.3 + (a + b) * x", "from: -3, to: 3, points: 21", keys[loss]);
        for (int i = 0; i < 21; i++) {
            const double z = pow(1.34 * plan->columns[0].values[i] / 0.5, 2);
            const double expected[] = {z <= 1 ? z : 2 * sqrt(z) - 1, 2 * (sqrt(1 + z) - 1), log1p(z)};
            assert_near(pow(run(plan, &plan->value, plan->starts, i, 0), 2), 0.25 * expected[loss], 1e-13);
        }
        check_derivatives(plan);
    }
}

DEFINE_TEST(zero_times_infinity_is_a_slope_of_zero) {
    static const char *const formulas[] = {"exp(-(x / a)^b)", "sqrt(a * x) + b", "b / (1 + exp(a * (2000 - 2000 * x)))",
                                           "b * exp(-a / x)"};
    for (size_t f = 0; f < KOSHI_COUNT(formulas); f++) {
        const koshi_fit_plan *plan = plan_for(formulas[f], "from: 0, to: 1, points: 2", "");
        assert_near(run(plan, &plan->gradient, plan->starts, 0, 0), 0, 0);
        assert_true(isfinite(run(plan, &plan->gradient, plan->starts, 0, 1)));
    }
}

DEFINE_TEST(a_jump_falls_where_the_formula_puts_it) {
    const koshi_fit_plan *plan =
        plan_for("a * floor(x / 49) + b * floor(log10(x / 49 * 1000))", "from: 49, to: 49, points: 2", "");
    double outputs[6];
    assert_ok(koshi_fit_tabulate(&test_arena, &plan->gradient, plan->columns, 0, 0, 2, plan->starts, outputs));
    assert_near(outputs[0], 1, 0);
    assert_near(outputs[2], 3, 0);
}

/* The largest difference from the plain evaluator, relative to the larger of the value and `floor`. */
static double vector_error(const koshi_fit_plan *plan, int output, double floor) {
    const int64_t count = plan->first[1];
    double *table = koshi_allocate(&test_arena, 3 * (size_t)count, sizeof(double)), triangle[6], worst = 0;
    const koshi_fit_stretch stretch = {&plan->gradient,
                                       plan->columns,
                                       0,
                                       0,
                                       count,
                                       plan->starts,
                                       koshi_allocate(&test_arena, koshi_fit_scratch_bytes(&plan->gradient), 1),
                                       table};
    (plan->precision == KOSHI_FLOAT32 ? KOSHI_SIMD_PICK(koshi_fit_reduce_floats)
                                      : KOSHI_SIMD_PICK(koshi_fit_reduce_doubles))(&stretch, triangle);
    for (int64_t i = 0; i < count; i++) {
        if (plan->precision == KOSHI_FLOAT32)
            ((double *)plan->columns[0].values)[i] = plan->columns[0].narrow[i];
        const double expected = run(plan, &plan->gradient, plan->starts, i, output);
        const double error = fabs(table[output * count + i] - expected) / fmax(fabs(expected), floor);
        worst = error <= worst || isnan(worst) ? worst : error;
    }
    return worst;
}

DEFINE_TEST(vectors_agree_with_the_library_at_every_width) {
    static const struct {
        const char *formula, *range;
        double floor;
    } functions[] = {{"a * exp(x) + b", "from: -80, to: 80, points: 5001", 0},
                     {"a * log(x) + b", "from: 0.01, to: 3, points: 5001", 1e-30},
                     {"a * log(x) + b", "from: 1e-30, to: 1e30, points: 301", 0},
                     {"a * sin(x) + b", "from: -4000, to: 4000, points: 5001", 0.5},
                     {"a * cos(x) + b", "from: -7, to: 7, points: 5001", 0.5},
                     {"a * sin(x) + b", "from: 1e3, to: 1e15, points: 301", 0.5}};
    for (koshi_simd level = KOSHI_SIMD_PORTABLE; level <= KOSHI_SIMD_AVX512; level++)
        for (int narrow = 0; narrow < 2; narrow++) {
            setenv("KOSHI_SIMD", koshi_simd_name(level), 1);
            const char *precision = narrow ? "precision: float32" : "";
            const double epsilon = narrow ? 0x1p-23 : 0x1p-52;
            for (size_t f = 0; f < KOSHI_COUNT(functions); f++)
                assert_below(
                    vector_error(plan_for(functions[f].formula, functions[f].range, precision), 0, functions[f].floor),
                    2 * epsilon);
            for (koshi_operation operation = 0; operation < KOSHI_OP_CONSTANT; operation++)
                for (int output = 0; output < 3; output++)
                    assert_below(vector_error(plan_for(test_formula_using(operation), "from: 0.2, to: 0.9, points: 37",
                                                       precision),
                                              output, 1),
                                 8 * epsilon);
        }
    unsetenv("KOSHI_SIMD");
}

DEFINE_TEST(the_cpu_agrees_with_the_reference_and_threads_change_no_digit) {
    static const char *const methods[] = {"levenberg_marquardt", "nelder_mead"};
    for (int method = 0; method < 2; method++) {
        const koshi_fit_plan *plan =
            &test_fit_problem(
                 "data: {generate: {x: {from: 0, to: 9, points: 9001}, y: 3 * exp(-x / 2) + 1 + 0.1 * sin(1e3 * "
                 "x^2)}}\n"
                 "model: a * exp(-x / tau) + b\nsigma: 1 + x / 9\nunknowns: {a: 1, tau: 1, b: 0}\nmethod: %s",
                 methods[method])
                 ->plan;
        const koshi_fit_solution one = test_fit_on_host(plan, KOSHI_DEVICE_CPU, 1),
                                 three = test_fit_on_host(plan, KOSHI_DEVICE_CPU, 3);
        koshi_fit_plan by_marquardt = *plan;
        by_marquardt.method = KOSHI_LEVENBERG_MARQUARDT;
        const koshi_fit_solution reference = test_fit_on_host(&by_marquardt, KOSHI_DEVICE_REFERENCE, 1);
        test_fits_agree(plan, &one, &reference, method ? 1e-4 : 1e-7);
        assert_memory_equal(one.values, three.values, 3 * sizeof(double));
        assert_memory_equal(one.covariance, three.covariance, 9 * sizeof(double));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_operation_has_the_right_value_and_derivatives),
        TEST(robust_residuals_square_to_their_losses),
        TEST(zero_times_infinity_is_a_slope_of_zero),
        TEST(a_jump_falls_where_the_formula_puts_it),
        TEST(vectors_agree_with_the_library_at_every_width),
        TEST(the_cpu_agrees_with_the_reference_and_threads_change_no_digit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
