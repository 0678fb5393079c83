/* Expressions, units and parameters. */
#include "parser/load.h"
#include "parser/text/input.h"
#include "tests/support/testing.h"

static koshi_status make_scope(const char *setting, koshi_scope *scope) {
    static const char text[] = "koshi: 1\nkind: fdtd\nunits: {length: mm, frequency: GHz}\n"
                               "parameters: {h: 1.6, twice: 2*h, f: 2450 MHz}\n";
    koshi_input input;
    KOSHI_TRY(koshi_parse_input(&test_arena, "test.yaml", text, strlen(text), &input));
    return koshi_make_scope(&test_arena, &input, &setting, setting != NULL, scope);
}

static koshi_status read_as(koshi_dimension dimension, const char *text, double *value) {
    koshi_scope scope;
    KOSHI_TRY(make_scope(NULL, &scope));
    const koshi_key key = {.name = "key", .type = KOSHI_KEY_NUMBER, .dimension = dimension};
    return koshi_read_value(&scope, &key, &(koshi_node){.text = text, .where = {"test.yaml", 7, 3}}, value);
}

DEFINE_TEST(values_come_out_in_si_units) {
    static const struct {
        koshi_dimension dimension;
        const char *text;
        double value;
    } cases[] = {
        {KOSHI_PLAIN, "1 + 2*3 - 4/8", 6.5},
        {KOSHI_PLAIN, "-2^2", -4},
        {KOSHI_PLAIN, "2^3^2", 512},
        {KOSHI_PLAIN, "2**-1", 0.5},
        {KOSHI_PLAIN, "010", 10},
        {KOSHI_PLAIN, "max(1, 7, 3) + sin(pi/2)", 8},
        {KOSHI_PLAIN, "\u22123", -3},
        {KOSHI_PLAIN, "3 mm / 1.5mm", 2},
        {KOSHI_PLAIN, "(1 < 2) + 2 * (2 <= 2) + 4 * (1 > 2) + 8 * (1 >= 2) + 16 * (h == 1.6) + 32 * (h != h)", 19},
        {KOSHI_PLAIN, "1 or 0 and 0", 1},
        {KOSHI_PLAIN, "not 1 + 1 > 3 and not (0 or 0)", 1},
        {KOSHI_PLAIN, "if(h < 0, log(-h), 7)", 7},
        {KOSHI_LENGTH, "if(f > 2 GHz and 1 cm > 9 mm, 1 cm, h)", 0.01},
        {KOSHI_PLAIN, "gamma(0.5)^2 + lgamma(2)", 3.141592653589793},
        {KOSHI_PLAIN, "voigt(0, 1, 0)^-2", 2 * 3.141592653589793},
        {KOSHI_LENGTH, "h + 1 cm", 11.6e-3},
        {KOSHI_LENGTH, "twice", 3.2e-3},
        {KOSHI_LENGTH, "10 mil", 254e-6},
        {KOSHI_LENGTH, "sqrt(3mm^2 + 4mm^2)", 5e-3},
        {KOSHI_LENGTH, "35 \u00b5m", 35e-6},
        {KOSHI_FREQUENCY, "f", 2.45e9},
        {KOSHI_INDUCTANCE, "10 nH", 1e-8},
        {KOSHI_CONDUCTIVITY, "58 MS/m", 58e6},
        {KOSHI_RESISTANCE, "1.2 kohm", 1200},
        {KOSHI_ANGLE, "30 deg", 30},
    };
    for (size_t c = 0; c < KOSHI_COUNT(cases); c++) {
        double value;
        assert_ok(read_as(cases[c].dimension, cases[c].text, &value));
        assert_near(value, cases[c].value, 1e-14 * fabs(cases[c].value));
    }
}

DEFINE_TEST(mistakes_are_named) {
    static const char *const cases[][2] = {
        {"2,2", "comma is not a decimal point"},
        {"2 GHz", "takes a length"},
        {"f", "takes a length"},
        {"1 mm + 1 s", "different kinds of unit"},
        {"2 MM", "not a unit"},
        {"twise", "did you mean 'twice'"},
        {"sqr(2)", "did you mean 'sqrt'"},
        {"(1 + 2", "left open"},
        {"1/0", "not a finite number"},
        {"1 2", "left over"},
        {"y(x) = 2 * h", "only what follows the ="},
        {"1 < h < 2", "cannot be chained"},
        {"h > 1 and h = 2", "write =="},
        {"h > 1 && h < 2", "write 'and' or 'or'"},
        {"1 mm < 1 s", "different kinds of unit"},
        {"if(h > 1, 2)", "three values"},
        {"if(h > 1, 2 mm, 1 s)", "different kinds of unit"},
        {"besselj(0.5, 2)", "whole order"},
        {"complex(1, 2)", "not a finite number"},
        {"e ^ 2", "write exp(x)"},
        {"e**2", "write exp(x)"},
        {"0x10", "not a decimal number"},
        {"nan", "unknown name"},
        {"sin(30 deg)", "radians"},
        {"atan2(1)", "two values"},
        {"1 +", "test.yaml:7:3: error:"},
    };
    double value;
    for (size_t c = 0; c < KOSHI_COUNT(cases); c++)
        assert_refused(read_as(KOSHI_LENGTH, cases[c][0], &value), cases[c][1]);
    char deep[1000] = "";
    memset(deep, '(', sizeof deep - 1);
    assert_refused(read_as(KOSHI_LENGTH, deep, &value), "nest");
}

DEFINE_TEST(a_setting_reaches_the_parameters_that_use_it) {
    koshi_scope scope;
    assert_ok(make_scope("h=0.1cm", &scope));
    assert_near(scope.parameters[1].quantity.value, 2, 1e-15);
    assert_refused(make_scope("twoce=1", &scope), "did you mean 'twice'");
    assert_refused(make_scope("h", &scope), "NAME=VALUE");
}

DEFINE_TEST(formulas_fold_their_constants) {
    koshi_scope scope;
    koshi_formula formula;
    const char *const variables[] = {"x", "h"};
    assert_ok(make_scope(NULL, &scope));
    assert_ok(koshi_compile(&scope, "(twice + 0.8) * x - h", KOSHI_NOWHERE, variables, 2, &formula));
    assert_int_equal(formula.length, 5);
    assert_near(koshi_formula_value(&formula, (double[]){3, 5}), 7, 1e-14);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(values_come_out_in_si_units), TEST(mistakes_are_named),
                                       TEST(a_setting_reaches_the_parameters_that_use_it),
                                       TEST(formulas_fold_their_constants)};
    return cmocka_run_group_tests_name("expressions", tests, NULL, NULL);
}
