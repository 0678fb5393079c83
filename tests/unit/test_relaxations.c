#include "common/numbers.h"
#include "parser/fdtd/relaxations.h"
#include "tests/support/testing.h"

/* Returns the number of poles. */
static int assert_fits(double ratio, double power) {
    koshi_relaxations poles;
    assert_ok(koshi_fit_relaxations(&test_arena, (double[]){1e9, 1e9 * ratio}, 1e9, power, &poles));
    for (int n = 0; n <= 200; n++) {
        const double x = pow(ratio, n / 200.0);
        assert_near(-cimag(koshi_relaxed_susceptibility(&poles, 1e9 * x)) * pow(x, power), 1, 0.0125);
    }
    return poles.count;
}

DEFINE_TEST(a_narrow_band_takes_few_poles) {
    assert_int_equal(assert_fits(1, 0.01), 1);
    assert_int_equal(assert_fits(1.5, 0.001), 1);
    assert_int_equal(assert_fits(5, 0.01), 2);
    assert_int_equal(assert_fits(20, 0.01), 3);
}

DEFINE_TEST(the_loss_holds_over_up_to_five_decades) {
    for (int n = 0; n <= 20; n++)
        assert_fits(pow(10, n / 4.0), n % 2 ? 1e-5 : 0.2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_narrow_band_takes_few_poles),
        TEST(the_loss_holds_over_up_to_five_decades),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
