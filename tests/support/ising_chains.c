#include "tests/support/ising_chains.h"

#include "common/numbers.h"
#include "tests/support/testing.h"

static void fail_at(const koshi_ising_setting *setting, const char *what, int64_t index) {
    test_fail(__FILE__, __LINE__, "%s %lld differs: %d x %d x %d, boundary %d, algorithm %d, J = %g, h = %g", what,
              (long long)index, setting->size[0], setting->size[1], setting->size[2], setting->boundary,
              setting->algorithm, setting->coupling, setting->field);
}

static void compare_correlations(const koshi_ising_backend *backends[2], void *engines[2], const koshi_ising_plan *plan,
                                 int chain) {
    const koshi_ising_lattice *lattice = &plan->chains[chain].lattice;
    const int reach = lattice->sites > 5000 ? 2 : chain % 2 ? 3 : 70;
    const int64_t count = koshi_ising_sums_before(lattice, reach, lattice->dimensions);
    int64_t *sums = koshi_allocate(&test_arena, 2 * (size_t)count + 1, sizeof *sums);
    assert_non_null(sums);
    for (int b = 0; b < 2 && count > 0; b++)
        assert_ok(backends[b]->correlate(engines[b], chain, 1, reach, sums + b * count));
    for (int64_t s = 0; s < count; s++)
        if (sums[s] != sums[count + s])
            fail_at(&plan->settings[chain], "correlation sum", s);
    koshi_free(&test_arena, sums);
}

/* As a schedule and tempering do. */
static void change_chains(koshi_ising_plan *plan, koshi_ising_setting *settings) {
    for (int c = 0; c < plan->chain_count; c++) {
        if (settings[c].algorithm != KOSHI_ISING_WOLFF && settings[c].seed % 3 == 1) {
            settings[c].field = settings[c].field == 0 ? -0.01 : 0;
            settings[c].beta *= 1.1;
            koshi_ising_retune(plan, c);
        }
        if (c > 0 && memcmp(settings[c].size, settings[c - 1].size, sizeof settings->size) == 0 &&
            settings[c].boundary == settings[c - 1].boundary && plan->chains[c].packed == plan->chains[c - 1].packed)
            koshi_ising_exchange(plan, c - 1, c);
    }
}

void assert_same_chains(const ising_contender *contender, const koshi_ising_setting *settings, int count) {
    const koshi_ising_backend *backends[2] = {&koshi_ising_reference, contender->backend};
    koshi_arena arena = {.diag = &test_diag};
    koshi_ising_plan plans[2];
    koshi_ising_sample *samples[2];
    koshi_ising_setting *changing[2];
    void *engines[2];
    for (int b = 0; b < 2; b++) {
        changing[b] = koshi_allocate(&arena, (size_t)count, sizeof *settings);
        assert_non_null(changing[b]);
        memcpy(changing[b], settings, (size_t)count * sizeof *settings);
        assert_ok(koshi_ising_make_plan(&arena, changing[b], count, contender->threads, &plans[b]));
        plans[b].gpu = contender->gpu;
        assert_ok(backends[b]->open(&arena, &plans[b], &engines[b]));
        samples[b] = koshi_allocate(&arena, (size_t)count * plans[b].longest_batch, sizeof *samples[b]);
        assert_non_null(samples[b]);
    }
    const int steps = plans[0].longest_batch;
    for (int first = 0, batch = 1; first < steps; first += batch, batch = koshi_min(6 * batch, steps - first)) {
        for (int b = 0; b < 2; b++)
            assert_ok(backends[b]->advance(engines[b], first, batch, samples[b]));
        for (int c = 0; c < count; c++)
            for (int s = 0; s < batch && first + s < plans[0].chains[c].steps; s++)
                if (memcmp(&samples[0][c * batch + s], &samples[1][c * batch + s], sizeof **samples) != 0)
                    fail_at(&settings[c], "step", first + s);
        for (int b = 0; b < 2; b++) {
            change_chains(&plans[b], changing[b]);
            if (backends[b]->reload)
                assert_ok(backends[b]->reload(engines[b]));
        }
    }
    for (int c = 0; c < count; c++) {
        koshi_ising_state states[2];
        for (int b = 0; b < 2; b++)
            assert_ok(backends[b]->read(engines[b], c, &states[b]));
        for (int64_t site = 0; site < states[0].lattice->sites; site++)
            if (koshi_ising_is_up(&states[0], site) != koshi_ising_is_up(&states[1], site))
                fail_at(&settings[c], "site", site);
        assert_int_equal(plans[0].wolff[c].flips, plans[1].wolff[c].flips);
        if (settings[c].seed % 3 == 2)
            compare_correlations(backends, engines, plans, c);
    }
    if (contender->backend->close)
        contender->backend->close(engines[1]);
    koshi_arena_release(&arena);
}

void assert_same_small_chains(const ising_contender *contender, int count) {
    static const int widths[] = {1, 2, 3, 4, 5, 7, 8, 31, 33, 63, 64, 65, 66, 129, 130, 141};
    static const double couplings[] = {1, 1, -1, 0.5, 0}, fields[] = {0, 0, 0.3, -2, 0.002};
    koshi_ising_setting *settings = koshi_allocate(&test_arena, (size_t)count, sizeof *settings);
    assert_non_null(settings);
    uint64_t seed = 5;
    for (int c = 0; c < count; c++) {
        koshi_ising_setting *setting = &settings[c];
        *setting = (koshi_ising_setting){.algorithm = 4 * c / count, .warmup = 2, .seed = c};
        setting->size[0] = widths[test_random_between(&seed, 0, KOSHI_COUNT(widths) - 1)];
        setting->size[1] = test_random_between(&seed, 1, 11);
        setting->size[2] = test_random(&seed) < 0.6 ? 1 : test_random_between(&seed, 2, 4);
        setting->boundary = test_random_between(&seed, 0, 2);
        setting->beta = 0.1 + 0.5 * test_random(&seed);
        setting->coupling = couplings[test_random_between(&seed, 0, KOSHI_COUNT(couplings) - 1)];
        if (setting->algorithm != KOSHI_ISING_WOLFF)
            setting->field = fields[test_random_between(&seed, 0, KOSHI_COUNT(fields) - 1)];
        setting->cold = test_random(&seed) < 0.3;
        setting->turns = test_random(&seed) < 0.5;
        setting->unpacked = test_random(&seed) < 0.2;
        setting->harmonic = test_random_between(&seed, 1, 2);
        setting->steps = test_random_between(&seed, 1, 6);
        for (int axis = 0; c % 10 == 9 && axis < 3; axis++) /* seams in three dimensions */
            setting->size[axis] = test_random_between(&seed, 9, 12);
        if (c % 7 == 6) { /* chains of one lattice share its colouring */
            memcpy(setting->size, setting[-1].size, sizeof setting->size);
            setting->boundary = setting[-1].boundary;
        }
    }
    assert_same_chains(contender, settings, count);
}

void assert_same_large_chains(const ising_contender *contender, koshi_ising_algorithm algorithm) {
    static const koshi_ising_setting local[] = {
        {{768, 260, 1}, KOSHI_ISING_PERIODIC, 0.44, 1, 0, .seed = 1},
        {{256, 520, 1}, KOSHI_ISING_PERIODIC, 0.3, -1, 0},
        {{1090, 122, 1}, KOSHI_ISING_PERIODIC, 0.4, 1, 1e-4, .turns = true},
        {{65, 47, 45}, KOSHI_ISING_OPEN, 0.22, 1, 0},
        {{67, 45, 46}, KOSHI_ISING_HELICAL, 0.2, -1, 1},
        {{513, 391, 1}, KOSHI_ISING_PERIODIC, 0.44, -1, 1e-4, .turns = true},
        {{58, 60, 59}, KOSHI_ISING_HELICAL, 0.2, 1, -0.1},
        {{151, 99, 1}, KOSHI_ISING_PERIODIC, 0.44, 1, 1e-4, .seed = 2, .turns = true, .unpacked = true},
        {{26, 24, 25}, KOSHI_ISING_HELICAL, 0.2, -1, -0.1, .unpacked = true}};
    static const koshi_ising_setting clusters[] = {{{300, 220, 1}, KOSHI_ISING_PERIODIC, 0.45, 1, 0, .cold = true},
                                                   {{41, 40, 41}, KOSHI_ISING_HELICAL, 0.3, -1, 0, .cold = true},
                                                   {{131, 97, 1}, KOSHI_ISING_OPEN, 0.44, 1, 0.01, .cold = true}};
    const bool is_local = algorithm == KOSHI_ISING_METROPOLIS || algorithm == KOSHI_ISING_HEAT_BATH;
    for (size_t s = 0; s < (is_local ? KOSHI_COUNT(local) : KOSHI_COUNT(clusters)); s++) {
        koshi_ising_setting setting = is_local ? local[s] : clusters[s];
        setting.algorithm = algorithm;
        setting.field = algorithm == KOSHI_ISING_WOLFF ? 0 : setting.field;
        setting.warmup = 1;
        setting.steps = 2;
        assert_same_chains(contender, &setting, 1);
    }
}
