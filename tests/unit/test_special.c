/* The special functions that koshi works out itself, against identities and the C library. */
#include "common/special.h"
#include "tests/support/testing.h"

DEFINE_TEST(digamma_has_its_known_values_and_is_the_slope_of_lgamma) {
    const double euler = 0.57721566490153286;
    assert_near(koshi_digamma(1), -euler, 2e-15);
    assert_near(koshi_digamma(0.5), -euler - 2 * log(2), 2e-15);
    for (int i = 0; i < 80; i++) {
        const double x = -7.3 + 0.5 * i;
        assert_near(koshi_digamma(x), (lgamma(x + 1e-6) - lgamma(x - 1e-6)) / 2e-6, 1e-7);
    }
}

/* I_n K_n+1 + I_n+1 K_n = 1 / x, and exp(x) = I_0 + 2 I_1 + 2 I_2 + ... */
DEFINE_TEST(modified_bessel_functions_keep_their_wronskian_and_their_sum) {
    for (int power = -40; power <= 13; power++) {
        const double x = pow(1.6, power);
        for (int n = -2; n <= 12; n++)
            assert_near(
                x * (koshi_bessel_i(n, x) * koshi_bessel_k(n + 1, x) + koshi_bessel_i(n + 1, x) * koshi_bessel_k(n, x)),
                1, 1e-13);
        double sum = koshi_bessel_i(0, -x);
        for (int n = 1; n < 300; n++)
            sum += 2 * koshi_bessel_i(n, x);
        assert_near(sum / exp(x), 1, 1e-13);
    }
    assert_true(isnan(koshi_bessel_i(0.5, 1)) && isnan(koshi_bessel_k(0, -1)) && isnan(koshi_bessel_i(0, NAN)));
    assert_true(isinf(koshi_bessel_i(0, 1e9)) && isinf(koshi_bessel_k(1, 0)) && koshi_bessel_k(0, 1e9) == 0);
}

/* Laplace's continued fraction, which converges well away from the real axis. */
static void faddeeva_by_fraction(double x, double y, double *w) {
    double re = x, im = y;
    for (int k = 2000; k > 0; k--) {
        const double scale = k / 2.0 / (re * re + im * im);
        re = x - scale * re;
        im = y + scale * im;
    }
    w[0] = im / (re * re + im * im) / sqrt(M_PI);
    w[1] = re / (re * re + im * im) / sqrt(M_PI);
}

DEFINE_TEST(faddeeva_holds_on_both_axes_and_between_them) {
    for (int i = -60; i <= 60; i++) {
        const double t = i / 4.0 + (i % 2) * 0.013;
        assert_near(koshi_faddeeva_by_quadrature(t, 0, false) / exp(-t * t), 1, 1e-13);
        assert_near(koshi_faddeeva_by_quadrature(0, t, false) / (exp(t * t) * erfc(t)), 1, 1e-13);
        for (int power = 0; power < 12; power++) {
            const double x = t * (1 + power % 3 * 500), y = pow(2.5, power);
            double w[2];
            faddeeva_by_fraction(x, y, w);
            assert_near(koshi_faddeeva_by_quadrature(x, y, false) / w[0], 1, 1e-13);
            assert_near(koshi_faddeeva_by_quadrature(x, y, true), w[1], 1e-14 * hypot(w[0], w[1]));
            assert_near(KOSHI_FADDEEVA(t, y / 3000 - 1, true), koshi_faddeeva_by_quadrature(t, y / 3000 - 1, true),
                        1e-12);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(digamma_has_its_known_values_and_is_the_slope_of_lgamma),
                                       TEST(modified_bessel_functions_keep_their_wronskian_and_their_sum),
                                       TEST(faddeeva_holds_on_both_axes_and_between_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
