/* Random numbers, flip rules and colourings: where parallel Ising codes are known to go wrong. */
#include "kernels/ising/plan.h"
#include "kernels/ising/sites.h"
#include "tests/support/testing.h"

/* From the known-answer file of Random123, the reference implementation. */
DEFINE_TEST(philox_gives_the_published_answers) {
    static const struct {
        koshi_philox_block counter;
        uint32_t key[2], answer[4];
    } known[] = {{{{0, 0, 0, 0}}, {0, 0}, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
                 {{{~0U, ~0U, ~0U, ~0U}}, {~0U, ~0U}, {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
                 {{{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}},
                  {0xa4093822, 0x299f31d0},
                  {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}}};
    for (size_t k = 0; k < KOSHI_COUNT(known); k++) {
        const koshi_philox_block block = koshi_philox(known[k].counter, known[k].key[0], known[k].key[1]);
        assert_memory_equal(block.word, known[k].answer, sizeof block.word);
    }
}

static koshi_ising_plan plan_for(const koshi_ising_setting *settings, int count) {
    koshi_ising_plan plan;
    assert_ok(koshi_ising_make_plan(&test_arena, settings, count, 1, &plan));
    return plan;
}

static double flip_probability(const koshi_ising_chain *chain, int up, int unlike) {
    const uint32_t threshold = chain->threshold[up][2 * unlike];
    return threshold == KOSHI_ISING_CERTAIN ? 1 : ldexp(threshold, -32);
}

DEFINE_TEST(a_flip_costs_the_whole_coupling) {
    const double beta = 0.3, coupling = 0.7, field = 0.2;
    const koshi_ising_setting settings[] = {
        {{16, 16, 1}, KOSHI_ISING_PERIODIC, beta, coupling, field, KOSHI_ISING_METROPOLIS},
        {{16, 16, 1}, KOSHI_ISING_PERIODIC, beta, coupling, field, KOSHI_ISING_HEAT_BATH}};
    const koshi_ising_plan plan = plan_for(settings, 2);
    for (int up = 0; up < 2; up++)
        for (int aligned = 0; aligned <= 4; aligned++) {
            const double cost = 4 * coupling * (aligned - 2) + 2 * field * (up ? 1 : -1);
            assert_near(flip_probability(&plan.chains[0], up, 4 - aligned), fmin(1, exp(-beta * cost)), 1e-9);
            assert_near(flip_probability(&plan.chains[1], up, 4 - aligned), 1 / (1 + exp(beta * cost)), 1e-9);
        }
}

/* In stripes one site wide every flip is free, and taking them all would keep the bond sum at zero for ever. */
DEFINE_TEST(metropolis_leaves_stripes_on_a_small_lattice) {
    enum { STEPS = 20 };
    const koshi_ising_setting setting = {{4, 4, 1}, KOSHI_ISING_PERIODIC,   0.44,          1,
                                         0,         KOSHI_ISING_METROPOLIS, .steps = STEPS};
    koshi_ising_plan plan = plan_for(&setting, 1);
    void *engine;
    koshi_ising_state lattice;
    assert_ok(koshi_ising_reference.open(&test_arena, &plan, &engine));
    assert_ok(koshi_ising_reference.read(engine, 0, &lattice));
    for (int site = 0; site < 16; site++)
        ((uint8_t *)lattice.spins)[site] = site % 2;
    koshi_ising_sample samples[STEPS];
    assert_ok(koshi_ising_reference.advance(engine, 0, STEPS, samples));
    int64_t total = 0;
    for (int s = 0; s < STEPS; s++)
        total += samples[s].bond_sum;
    assert_true(total > 8 * STEPS);
}

DEFINE_TEST(metropolis_is_not_ergodic_where_every_flip_is_certain) {
    assert_false(koshi_ising_is_ergodic(&(koshi_ising_setting){{8, 8, 1}, .beta = 0, .coupling = 1}));
    assert_false(koshi_ising_is_ergodic(&(koshi_ising_setting){{8, 8, 1}, .beta = 1e-14, .coupling = 1}));
    assert_false(koshi_ising_is_ergodic(&(koshi_ising_setting){{8, 8, 1}, .beta = 1, .coupling = 0}));
    assert_true(koshi_ising_is_ergodic(&(koshi_ising_setting){{8, 8, 1}, .beta = 1, .field = 0.1}));
    assert_true(koshi_ising_is_ergodic(&(koshi_ising_setting){{8, 8, 1}, .algorithm = KOSHI_ISING_HEAT_BATH}));
}

/* The colours in which local updates take the sites, and the bonds as the cluster updates see them. */
static void check_colouring(const koshi_ising_setting *local) {
    koshi_ising_setting settings[] = {*local, *local};
    settings[1].algorithm = KOSHI_ISING_SWENDSEN_WANG;
    koshi_ising_plan plan = plan_for(settings, 2);
    char *pool;
    assert_ok(koshi_ising_make_pool(&test_arena, &plan, &pool));
    const koshi_ising_chain *chain = &plan.chains[0];
    const koshi_ising_lattice *lattice = &plan.chains[1].lattice;
    int colour_of[1000];
    for (int site = 0; site < lattice->sites; site++)
        colour_of[site] = chain->packed ? (site % lattice->size[0] + site / lattice->size[0] % lattice->size[1] +
                                           site / lattice->size[0] / lattice->size[1]) %
                                              2
                                        : -1;
    for (int colour = 0; !chain->packed && colour < chain->colours; colour++)
        for (int k = chain->colour_start[colour]; k < chain->colour_start[colour + 1]; k++)
            colour_of[((const int32_t *)(pool + chain->order_at))[k]] = colour;
    int64_t bonds = 0;
    for (int site = 0; site < lattice->sites; site++)
        for (int axis = 0; axis < lattice->dimensions; axis++) {
            const int other =
                koshi_ising_neighbour(lattice, site, (uint8_t)pool[plan.chains[1].spins_at + site], axis, true);
            assert_true(colour_of[site] >= 0 && (other == site || colour_of[other] != colour_of[site]));
            bonds += other != site;
        }
    assert_int_equal(bonds, lattice->bonds);
    assert_true(chain->packed == (chain->colours == 0));
    koshi_arena_release(&test_arena);
}

static void check_colourings(koshi_ising_boundary boundary) {
    for (int x = 1; x <= 9; x++)
        for (int y = 1; y <= 9; y++)
            for (int z = 1; z <= 5; z++)
                check_colouring(&(koshi_ising_setting){{x, y, z}, boundary, 0.4, 1, .unpacked = true});
}

DEFINE_TEST(no_bond_joins_one_colour_with_odd_periodic_or_open_sides) {
    check_colourings(KOSHI_ISING_PERIODIC);
    check_colourings(KOSHI_ISING_OPEN);
}

DEFINE_TEST(no_bond_joins_one_colour_on_a_helix) {
    check_colourings(KOSHI_ISING_HELICAL);
}

/* Free spins in a field: if each has its own number, the count of up spins is binomial, and replicas are unrelated.
 * In the stronger field the top bits of a number never turn a spin against it, so the rest are tested too. */
DEFINE_TEST(every_spin_of_every_replica_has_its_own_number) {
    enum { STEPS = 4000, SITES = 128 * 32 };
    const double fields[] = {0.4, 2.6};
    for (size_t f = 0; f < KOSHI_COUNT(fields); f++) {
        koshi_ising_setting settings[2];
        for (int replica = 0; replica < 2; replica++)
            settings[replica] =
                (koshi_ising_setting){{128, 32, 1},   KOSHI_ISING_PERIODIC, 1, 0, fields[f], KOSHI_ISING_HEAT_BATH,
                                      .steps = STEPS, .replica = replica};
        koshi_ising_plan plan = plan_for(settings, 2);
        void *engine;
        static koshi_ising_sample samples[2][STEPS];
        assert_ok(koshi_ising_cpu.open(&test_arena, &plan, &engine));
        assert_ok(koshi_ising_cpu.advance(engine, 0, STEPS, samples[0]));
        const double up = 1 / (1 + exp(-2 * fields[f])), spread = sqrt(SITES * up * (1 - up));
        double mean = 0, variance = 0, correlation = 0;
        for (int s = 0; s < STEPS; s++) {
            const double a = ((double)samples[0][s].ups - SITES * up) / spread,
                         b = ((double)samples[1][s].ups - SITES * up) / spread;
            mean += a / STEPS;
            variance += a * a / STEPS;
            correlation += a * b / STEPS;
        }
        assert_near(mean, 0, 4 / sqrt(STEPS));
        assert_near(variance, 1, 4 * sqrt(2.0 / STEPS));
        assert_near(correlation, 0, 4 / sqrt(STEPS));
    }
}

DEFINE_TEST(wolff_measures_after_a_fixed_odd_number_of_clusters) {
    const koshi_ising_setting setting = {{16, 16, 1}, KOSHI_ISING_PERIODIC, 0.35,         1,
                                         0,           KOSHI_ISING_WOLFF,    .warmup = 40, .steps = 200};
    koshi_ising_plan plan = plan_for(&setting, 1);
    void *engine;
    koshi_ising_sample samples[40];
    assert_ok(koshi_ising_cpu.open(&test_arena, &plan, &engine));
    assert_ok(koshi_ising_cpu.advance(engine, 0, 40, samples));
    const koshi_ising_wolff warm = *plan.wolff;
    assert_int_equal(warm.clusters_per_step % 2, 1);
    for (int step = 1; step <= 200; step++) {
        assert_ok(koshi_ising_cpu.advance(engine, 39 + step, 1, samples));
        assert_int_equal(plan.wolff->clusters - warm.clusters, step * warm.clusters_per_step);
    }
    assert_near((double)(plan.wolff->flips - warm.flips) / (200 * 256), 1, 0.3);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(philox_gives_the_published_answers),
                                       TEST(a_flip_costs_the_whole_coupling),
                                       TEST(metropolis_leaves_stripes_on_a_small_lattice),
                                       TEST(metropolis_is_not_ergodic_where_every_flip_is_certain),
                                       TEST(no_bond_joins_one_colour_with_odd_periodic_or_open_sides),
                                       TEST(no_bond_joins_one_colour_on_a_helix),
                                       TEST(every_spin_of_every_replica_has_its_own_number),
                                       TEST(wolff_measures_after_a_fixed_odd_number_of_clusters)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
