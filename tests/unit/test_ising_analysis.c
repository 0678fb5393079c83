/* Exact solutions, error bars and the scaling fit, on data whose answers are known. */
#include "common/numbers.h"
#include "postproc/ising/exact.h"
#include "postproc/ising/scaling.h"
#include "postproc/ising/tables.h"
#include "tests/support/testing.h"

static koshi_ising_setting square(int width, int length, double beta) {
    return (koshi_ising_setting){{width, length, 1}, KOSHI_ISING_PERIODIC, beta, 1};
}

DEFINE_TEST(the_finite_formula_equals_a_sum_over_states) {
    const double betas[] = {0.01, 0.3, koshi_ising_critical_coupling(2), 0.6, 2};
    for (int width = 2; width <= 5; width++)
        for (size_t b = 0; b < KOSHI_COUNT(betas); b++) {
            const int sites = 3 * width;
            double z = 0, mean = 0, squares = 0; /* of the energy above the ground state */
            for (unsigned spins = 0; spins < 1U << sites; spins++) {
                int energy = 0;
                for (int site = 0; site < sites; site++)
                    energy += 2 * ((spins >> site ^ spins >> (site / width * width + (site + 1) % width)) & 1) +
                              2 * ((spins >> site ^ spins >> (site + width) % sites) & 1);
                const double weight = exp(-betas[b] * energy);
                z += weight;
                mean += weight * energy;
                squares += weight * energy * energy;
            }
            const koshi_ising_setting setting = square(width, 3, betas[b]);
            assert_near(koshi_ising_exact_finite(&setting, KOSHI_ISING_E), mean / z / sites - 2, 1e-10);
            assert_near(koshi_ising_exact_finite(&setting, KOSHI_ISING_C),
                        pow(betas[b], 2) * (squares / z - pow(mean / z, 2)) / sites, 1e-10);
        }
}

DEFINE_TEST(a_large_lattice_approaches_onsager) {
    for (int tenth = 3; tenth <= 6; tenth++) {
        const koshi_ising_setting setting = square(1024, 2048, 0.1 * tenth);
        for (koshi_ising_quantity q = KOSHI_ISING_E; q <= KOSHI_ISING_C; q += KOSHI_ISING_C)
            assert_near(koshi_ising_exact_finite(&setting, q), koshi_ising_exact_infinite(&setting, q), 1e-9);
    }
    koshi_ising_setting setting = square(8, 8, 0.5);
    assert_near(koshi_ising_exact_infinite(&setting, KOSHI_ISING_ABS_M), 0.9113193778775, 1e-12);
    setting.field = 0.1;
    assert_true(isnan(koshi_ising_exact_finite(&setting, KOSHI_ISING_E)));
}

static double gaussian(uint64_t *seed) {
    return sqrt(-2 * log(1 - test_random(seed))) * cos(2 * KOSHI_PI * test_random(seed));
}

/* e follows x' = memory x + noise, with a variance of 1e-8 about -1; `bump` is added at first and dies away. */
static koshi_ising_result estimate_process(double memory, int64_t steps, int replicas, double bump, uint64_t *seed) {
    enum { BATCH = 777 };
    koshi_ising_setting setting = square(10000, 10000, 1);
    setting.steps = steps;
    koshi_ising_series series = koshi_ising_make_series(&setting, replicas);
    assert_ok(koshi_ising_allocate_bins(&test_arena, &series));
    for (int replica = 0; replica < replicas; replica++) {
        double x = gaussian(seed);
        for (int64_t first = 0; first < steps; first += BATCH) {
            koshi_ising_sample samples[BATCH];
            for (int s = 0; s < BATCH; s++) {
                x = memory * x + sqrt(1 - memory * memory) * gaussian(seed);
                const double offset = bump == 0 ? 0 : bump * exp(-(double)(first + s) / 300);
                samples[s] = (koshi_ising_sample){llround(1e8 + 1e4 * (x + offset)), 60000000};
            }
            koshi_ising_add_samples(&series, replica, first, BATCH, samples);
        }
    }
    const koshi_ising_result result = koshi_ising_estimate(&series, 1);
    koshi_free(&test_arena, series.bins);
    return result;
}

DEFINE_TEST(errors_and_tau_allow_for_the_memory_of_the_chain) {
    static const struct {
        double tau;
        int steps, replicas;
    } cases[] = {{0.5, 1000, 1}, {3, 1000, 8}, {3, 30000, 1}, {40, 50000, 1}};
    enum { RUNS = 40 };
    uint64_t seed = 7;
    for (size_t c = 0; c < KOSHI_COUNT(cases); c++) {
        const double tau = cases[c].tau, samples = (double)cases[c].steps * cases[c].replicas;
        double mean_tau = 0, mean_error = 0, mean_c = 0;
        for (int run = 0; run < RUNS; run++) {
            const koshi_ising_result result =
                estimate_process((2 * tau - 1) / (2 * tau + 1), cases[c].steps, cases[c].replicas, 0, &seed);
            mean_tau += result.tau_e / RUNS;
            mean_error += result.error[KOSHI_ISING_E] / RUNS;
            mean_c += result.value[KOSHI_ISING_C] / RUNS;
            assert_below(result.drift, 6);
        }
        assert_near(mean_tau / tau, 1, 0.1);
        assert_near(mean_error / (1e-4 * sqrt(2 * tau / samples)), 1, 0.1);
        assert_near(mean_c, 1, 0.03);
    }
}

DEFINE_TEST(a_start_that_has_not_settled_shows_as_drift) {
    uint64_t seed = 3;
    assert_true(estimate_process(0.5, 50000, 1, 2, &seed).drift > 6);
}

enum { SIZES = 4, BETAS = 11 };
static const double truth[] = {0.31, 1.3, 1.9, 0.4};

/* Scaling functions times 1 + correction / L, with errors of 0.01 %. */
static koshi_ising_results make_scaling_rows(double correction) {
    static koshi_ising_result rows[SIZES * BETAS];
    uint64_t seed = 11;
    for (int r = 0; r < SIZES * BETAS; r++) {
        const int side = 10 << r / BETAS;
        const double x = 0.2 * (r % BETAS - 4.7), bent = 1 + correction / side;
        rows[r] = (koshi_ising_result){.setting = square(side, side, truth[0] * (1 + x / pow(side, truth[1]) / bent))};
        rows[r].setting.boundary = KOSHI_ISING_OPEN;
        rows[r].lattice = koshi_ising_make_lattice(&rows[r].setting);
        rows[r].value[KOSHI_ISING_ORDER_BINDER] = 0.45 + 0.2 * tanh((x + correction / side) / 2);
        rows[r].value[KOSHI_ISING_ORDER2] = pow(side, truth[2] - 2) * bent * exp(0.4 * x);
        rows[r].value[KOSHI_ISING_ORDER] = pow(side, -truth[3]) * bent * (1 + 0.3 * x);
        for (int q = 0; q < KOSHI_ISING_QUANTITIES; q++) {
            rows[r].error[q] = 1e-4 * rows[r].value[q];
            for (int part = 0; part < KOSHI_ISING_RESAMPLES; part++)
                rows[r].resampled[part][q] =
                    rows[r].value[q] + rows[r].error[q] * gaussian(&seed) / sqrt(KOSHI_ISING_RESAMPLES);
        }
    }
    return (koshi_ising_results){rows, SIZES * BETAS};
}

DEFINE_TEST(the_scaling_fit_finds_the_numbers_that_made_the_data_despite_corrections) {
    for (int correction = 0; correction <= 1; correction++) {
        koshi_ising_scaling scaling;
        assert_ok(
            koshi_ising_fit_scaling(&test_arena, make_scaling_rows(correction), (koshi_ising_results){0}, &scaling));
        assert_true(scaling.found);
        for (int n = 0; n < KOSHI_ISING_CRITICAL_NUMBERS; n++) {
            assert_near(scaling.value[n], truth[n], correction ? scaling.error[n] : 1e-5);
            assert_below(scaling.error[n], 0.02);
        }
    }
}

DEFINE_TEST(the_scaling_fit_says_what_it_lacks) {
    const koshi_ising_results rows = make_scaling_rows(0), none = {0};
    koshi_ising_scaling scaling;
    assert_ok(koshi_ising_fit_scaling(&test_arena, (koshi_ising_results){rows.items, 2 * BETAS}, none, &scaling));
    assert_true(!scaling.found && strstr(scaling.obstacle, "only two sizes"));
    for (int r = 0; r < rows.count; r++)
        rows.items[r].value[KOSHI_ISING_ORDER_BINDER] = 1.0 / rows.items[r].setting.size[0];
    assert_ok(koshi_ising_fit_scaling(&test_arena, rows, none, &scaling));
    assert_true(!scaling.found && strstr(scaling.obstacle, "do not cross"));
}

/* Reweighting by one standard deviation, after the grid has widened many times. */
DEFINE_TEST(sums_over_the_energy_grid_equal_those_over_the_samples) {
    static double sums[KOSHI_ISING_BLOCKS][KOSHI_ISING_NODES][KOSHI_ISING_MOMENTS];
    koshi_ising_energy_grid grid = {2, 1e-4, {sizeof *sums / sizeof(double), .sums = &sums[0][0][0]}};
    uint64_t seed = 9;
    double direct = 0, from_nodes = 0;
    for (int s = 0; s < 5000; s++) {
        const double energy = gaussian(&seed), order = test_random(&seed);
        direct += exp(energy) * order * order;
        koshi_ising_add_to_grid(&grid, koshi_ising_next_block(&grid.blocks), energy, order);
    }
    assert_int_equal(koshi_ising_block_count(&grid.blocks), 20);
    for (int b = 0; b < KOSHI_ISING_BLOCKS; b++)
        for (int node = 0; node < KOSHI_ISING_NODES; node++)
            from_nodes += exp(koshi_ising_node_energy(&grid, node)) * sums[b][node][2];
    assert_near(from_nodes / direct, 1, 1e-4);
}

DEFINE_TEST(errors_are_written_in_the_last_digits) {
    assert_string_equal(koshi_with_error(-1.45331, 0.00123).text, "-1.4533(12)");
    assert_string_equal(koshi_with_error(0.5, 0.00998).text, "0.500(10)");
    assert_string_equal(koshi_with_error(4.12, 1.63).text, "4.1(1.6)");
    assert_string_equal(koshi_with_error(482.7, 411).text, "483(411)");
    assert_string_equal(koshi_with_error(NAN, NAN).text, "-");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(the_finite_formula_equals_a_sum_over_states),
                                       TEST(a_large_lattice_approaches_onsager),
                                       TEST(errors_and_tau_allow_for_the_memory_of_the_chain),
                                       TEST(a_start_that_has_not_settled_shows_as_drift),
                                       TEST(the_scaling_fit_finds_the_numbers_that_made_the_data_despite_corrections),
                                       TEST(the_scaling_fit_says_what_it_lacks),
                                       TEST(sums_over_the_energy_grid_equal_those_over_the_samples),
                                       TEST(errors_are_written_in_the_last_digits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
