#include "tests/support/fits.h"

#include "common/minimise.h"
#include "parser/fit/reader.h"
#include "parser/load.h"
#include "tests/support/testing.h"

#include <stdio.h>

koshi_fit_problem *test_fit_problem(const char *format, ...) {
    char text[8000] = "koshi: 1\nkind: fit\n";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + strlen(text), sizeof text - strlen(text), format, arguments);
    va_end(arguments);
    koshi_input input;
    koshi_scope *scope = koshi_allocate(&test_arena, 1, sizeof *scope);
    koshi_fit_problem *problem = koshi_allocate(&test_arena, 1, sizeof *problem);
    assert_ok(koshi_parse_input(&test_arena, "test.yaml", text, strlen(text), &input));
    assert_ok(koshi_make_scope(&test_arena, &input, NULL, 0, scope));
    assert_ok(koshi_read_fit_keys(scope, &input, 1, problem));
    assert_ok(koshi_read_fit_model(problem));
    return problem;
}

koshi_fit_solution test_fit_on_host(const koshi_fit_plan *plan, koshi_device_kind kind, int threads) {
    koshi_fit_solution solution;
    assert_ok(koshi_fit_allocate_solution(&test_arena, plan, &solution));
    assert_ok(koshi_fit_on_host(&test_arena, plan, &(koshi_device){kind, 0, threads}, &(koshi_progress){0}, &solution));
    return solution;
}

void test_fits_agree(const koshi_fit_plan *plan, const koshi_fit_solution *found, const koshi_fit_solution *expected,
                     double share) {
    for (int64_t curve = 0, at = 0; curve < plan->curves; curve++) {
        const double squares = expected->outcomes[curve].squares;
        assert_true(koshi_converged(expected->outcomes[curve].stop));
        assert_true(koshi_converged(found->outcomes[curve].stop));
        assert_near(found->outcomes[curve].squares / squares, 1, share);
        for (int k = 0; k < plan->unknowns; k++, at++) {
            const double error = sqrt(expected->variances[at] * squares / (double)koshi_fit_points(plan, curve));
            assert_near(found->values[at], expected->values[at], share * error);
            assert_near(found->variances[at] / expected->variances[at], 1, share);
        }
    }
}

const char *test_formula_using(koshi_operation operation) {
    const char *name = koshi_operation_name(operation);
    if (operation <= KOSHI_OP_DIVIDE)
        return koshi_format(&test_arena, "(a * x^2) %s (b + x)", name);
    if (operation >= KOSHI_OP_FLOOR && operation <= KOSHI_OP_ROUND)
        return koshi_format(&test_arena, "a * %s(7 * x) + b", name);
    if (operation >= KOSHI_OP_LESS && operation <= KOSHI_OP_OR)
        return koshi_format(&test_arena, "a * x + b * (floor(4 * x) %s 2 * (x < 0.8))", name);
    if (operation == KOSHI_OP_WHEN || operation == KOSHI_OP_UNLESS)
        return "if(a * x < 0.3, b * log(2.4 - a * x), sqrt(a * x - 0.1))";
    if (operation == KOSHI_OP_COMPLEX)
        return "real(complex(a * x, 0)) * b + a";
    if (operation == KOSHI_OP_DIGAMMA) /* which only slopes use */
        return "lgamma(a * x) + b";
    if (operation >= KOSHI_OP_BESSEL_J && operation <= KOSHI_OP_BESSEL_K)
        return koshi_format(&test_arena, "b * %s(0, a * x + 1) + a", name);
    if (operation == KOSHI_OP_SIGN || operation == KOSHI_OP_ABS)
        return koshi_format(&test_arena, "%s(a * x - 0.3) * b + a * x", name);
    return koshi_format(&test_arena,
                        koshi_operand_count(operation) == 1 ? "b * %s(a * x) + a" : "%s(a * x + 0.2, b - x / 7)", name);
}
