#include "common/decimal.h"
#include "tests/support/testing.h"

#include <math.h>

static void assert_like_printf(double value, int width, int decimals) {
    char found[400] = "", wanted[400] = "";
    *koshi_write_number(found, value) = '\0';
    if (isfinite(value))
        snprintf(wanted, sizeof wanted, "%.12g", value == 0 ? 0 : value);
    assert_string_equal(found, wanted);

    FILE *out = fmemopen(found, sizeof found, "w");
    koshi_print_fixed(out, width, decimals, value);
    koshi_print_scientific(out, width, decimals, value);
    fclose(out);
    snprintf(wanted, sizeof wanted, "%*.*f%*.*e", width, decimals, value, width, decimals, value);
    assert_string_equal(found, wanted);
}

DEFINE_TEST(awkward_numbers_print_like_printf) {
    const double values[] = {0,    -0.0,           1,    0.125, 2.5,    1e-4,     9.99999999999e-5, 0.99999999999951,
                             1e11, 999999999999.6, 1e12, 1e300, 5e-324, INFINITY, -0.00004,         NAN};
    for (size_t v = 0; v < KOSHI_COUNT(values); v++)
        for (int decimals = 1; decimals <= 9; decimals++)
            for (int nudge = -1; nudge <= 1; nudge++)
                assert_like_printf(nudge ? nextafter(values[v], nudge * HUGE_VAL) : values[v], 11, decimals);
}

DEFINE_TEST(random_numbers_print_like_printf) {
    uint64_t seed = 1;
    for (int n = 0; n < 200000; n++) {
        const double value = (test_random(&seed) - 0.5) * pow(10, test_random_between(&seed, -6, 13));
        assert_like_printf(n % 2 ? value : round(value * 200) / 200, n % 17, 1 + n % 9);
    }
}

DEFINE_TEST(numbers_of_every_size_print_like_printf) {
    uint64_t seed = 2;
    for (int n = 0; n < 200000; n++) {
        const double size = pow(10, test_random_between(&seed, -35, 35));
        const double digits = n % 5 ? test_random(&seed) - 0.5 : test_random_between(&seed, -1000, 1000);
        assert_like_printf(n < 600 ? pow(10, n % 60 - 30) * (1 - n * 2e-15) : size * digits, 0, 1 + n % 9);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(awkward_numbers_print_like_printf), TEST(random_numbers_print_like_printf),
                                       TEST(numbers_of_every_size_print_like_printf)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
