#include "common/numbers.h"
#include "mesher/cells/surface_impedance.h"
#include "tests/support/testing.h"

static const double COPPER = 5.8e7;

static double smooth_resistance(double frequency) {
    return sqrt(KOSHI_PI * frequency * KOSHI_MU0 / COPPER);
}

DEFINE_TEST(a_slab_goes_from_its_sheet_resistance_to_the_skin_effect) {
    const koshi_conductor slab = {COPPER, .thickness = 35e-6};
    assert_near(creal(koshi_surface_impedance(&slab, 1e3)) * COPPER * 35e-6, 1, 1e-6);
    assert_below(cabs(koshi_surface_impedance(&slab, 1e11) / smooth_resistance(1e11) - (1 + I)), 1e-12);
    /* The least resistance, at a quarter of a wavelength in the metal, is tanh(pi / 2) of a thick slab's. */
    const koshi_conductor best = {COPPER,
                                  .thickness = KOSHI_PI / 2 * koshi_skin_depth(&(koshi_conductor){COPPER}, 1e9)};
    assert_near(creal(koshi_surface_impedance(&best, 1e9)) / smooth_resistance(1e9), tanh(KOSHI_PI / 2), 1e-12);
}

/* Over the resistance to direct current, from Kelvin's functions of sqrt(2) radius / skin depth. */
DEFINE_TEST(a_wire_has_the_impedance_of_kelvins_functions) {
    const double rows[][3] = {
        {1, 1.00519, 0.12468}, {3, 1.31809, 0.95081}, {10, 3.79858, 3.52024}, {200, 70.9613, 70.7100}};
    for (size_t r = 0; r < KOSHI_COUNT(rows); r++) {
        const koshi_conductor wire = {COPPER, .radius = rows[r][0] / sqrt(2) *
                                                        koshi_skin_depth(&(koshi_conductor){COPPER}, 1e6)};
        const double complex ratio = koshi_surface_impedance(&wire, 1e6) * COPPER * wire.radius / 2;
        assert_near(creal(ratio) / rows[r][1], 1, 1e-4);
        assert_near(cimag(ratio) / rows[r][2], 1, 1e-4);
    }
}

DEFINE_TEST(roughness_has_hammerstad_and_jensens_loss) {
    for (int decade = 7; decade <= 12; decade++) {
        const double f = pow(10, decade), depths = 1e-6 / koshi_skin_depth(&(koshi_conductor){COPPER}, f);
        const double complex rough = koshi_surface_impedance(&(koshi_conductor){COPPER, .roughness = 1e-6}, f);
        assert_near(creal(rough) / smooth_resistance(f), 1 + 2 / KOSHI_PI * atan(1.4 * depths * depths), 1e-12);
        assert_below(creal(rough), cimag(rough));
    }
}

/* Returns the number of sections. Only a causal impedance can be fitted in both its parts. */
static int assert_fits(const koshi_conductor *conductor, double low, double high, bool with_shunt) {
    koshi_surface_network network;
    assert_ok(koshi_fit_surface_network(&test_arena, conductor, (double[]){low, high}, with_shunt, &network));
    assert_true(network.resistance >= 0 && network.inductance >= 0 && (network.conductance > 0) == with_shunt);
    for (int k = 0; k < network.section_count; k++)
        assert_true(network.sections[k].resistance >= 0 && network.sections[k].rate > 0);
    for (int p = 0; p <= 100; p++) {
        const double f = low * pow(high / low, p / 100.0);
        const double complex exact = koshi_surface_impedance(conductor, f),
                             found = koshi_network_impedance(&network, f);
        assert_near(creal(found) / creal(exact), 1, 0.0052);
        assert_near(cimag(found - exact) / cabs(exact), 0, 0.0052);
    }
    return network.section_count;
}

DEFINE_TEST(a_narrow_band_takes_few_sections) {
    const koshi_conductor copper = {COPPER}, film = {5e5, .thickness = 1e-8};
    assert_int_equal(assert_fits(&copper, 2.45e9, 2.45e9, false), 0);
    assert_int_equal(assert_fits(&copper, 2e9, 1e10, false), 2);
    assert_int_equal(assert_fits(&copper, 1e8, 1e10, false), 6);
    assert_int_equal(assert_fits(&film, 1e6, 1e10, true), 0);
}

DEFINE_TEST(random_conductors_fit_over_random_bands) {
    uint64_t seed = 17;
    for (int trial = 0; trial < 60; trial++) {
        const double high = pow(10, 6 + 6 * test_random(&seed)), low = high * pow(10, -4 * test_random(&seed));
        koshi_conductor conductor = {pow(10, 5 + 3 * test_random(&seed))};
        const double depth = koshi_skin_depth(&conductor, high);
        const double size = depth * pow(10, 4 * test_random(&seed) - 1);
        conductor.roughness = trial % 2 * 3 * depth * test_random(&seed);
        conductor.thickness = trial % 3 == 1 ? size : 0;
        conductor.radius = trial % 3 == 2 ? size : 0;
        assert_fits(&conductor, low, high, trial % 5 && koshi_is_penetrated(&conductor, low));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_slab_goes_from_its_sheet_resistance_to_the_skin_effect),
        TEST(a_wire_has_the_impedance_of_kelvins_functions),
        TEST(roughness_has_hammerstad_and_jensens_loss),
        TEST(a_narrow_band_takes_few_sections),
        TEST(random_conductors_fit_over_random_bands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
