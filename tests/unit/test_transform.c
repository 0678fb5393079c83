/* The transforms of a signal against the closed form for a damped cosine. */
#include "postproc/fdtd/transform.h"
#include "tests/support/testing.h"

static void check_band(int steps, double low, double high, int count) {
    const double complex pole = cexp(-2e-4 + 0.051 * I);
    double *x = koshi_allocate(&test_arena, 3 * (size_t)steps, sizeof *x), angles[KOSHI_BAND_ANGLES];
    double complex found[KOSHI_BAND_ANGLES];
    for (int n = 0; n < steps; n++)
        x[3 * n] = 2 * creal(cpow(pole, n));
    for (int f = 0; f < count; f++)
        angles[f] = high + (low - high) * sqrt((double)f / count);
    koshi_transform_band((koshi_samples){x, 3, steps}, angles, count, found);
    for (int f = 0; f < count; f++) {
        const double complex a = pole * cexp(-I * angles[f]), b = conj(pole) * cexp(-I * angles[f]);
        assert_below(cabs(found[f] - (1 - cpow(a, steps)) / (1 - a) - (1 - cpow(b, steps)) / (1 - b)), 1e-8);
    }
}

DEFINE_TEST(narrow_and_wide_bands_give_the_closed_form) {
    check_band(10007, 0.0505, 0.0515, KOSHI_BAND_ANGLES);
    check_band(10007, 0.04, 0.06, 101);
    check_band(5000, 0.01, 1, 64);
    check_band(5000, 0.05, 0.05, 40);
    check_band(5000, 0.04, 0.06, 3);
}

DEFINE_TEST(signals_shorter_than_a_block_give_it_too) {
    for (int steps = 0; steps < 3; steps++)
        check_band(steps, 0.04, 0.06, 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(narrow_and_wide_bands_give_the_closed_form),
                                       TEST(signals_shorter_than_a_block_give_it_too)};
    return cmocka_run_group_tests_name("transforms", tests, NULL, NULL);
}
