/* The CUDA back end gives the reference's chains. */
#include "tests/support/ising_chains.h"
#include "tests/support/testing.h"

static koshi_gpu gpu;
static koshi_diagnostics gpu_diag;
static const ising_contender cuda = {&koshi_ising_cuda, 1, &gpu};

DEFINE_TEST(small_chains_match_in_shared_launches) {
    assert_same_small_chains(&cuda, 160);
}

DEFINE_TEST(large_chains_match_when_blocks_share_them) {
    for (koshi_ising_algorithm algorithm = 0; algorithm < 4; algorithm++)
        assert_same_large_chains(&cuda, algorithm);
}

DEFINE_TEST(a_replayed_graph_keeps_time) {
    const koshi_ising_setting settings[] = {
        {{40, 9, 1}, KOSHI_ISING_PERIODIC, 0.44, 1, 0, KOSHI_ISING_SWENDSEN_WANG, .steps = 120},
        {{9, 9, 1}, KOSHI_ISING_OPEN, 0.44, 1, 0.1, KOSHI_ISING_SWENDSEN_WANG, .steps = 50}};
    assert_same_chains(&cuda, settings, KOSHI_COUNT(settings));
}

/* With blocks counted for two multiprocessors, each thread takes several turns, as it does on the largest lattices. */
DEFINE_TEST(chains_match_when_threads_take_several_turns) {
    const koshi_ising_setting settings[] = {
        {{768, 4400, 1}, KOSHI_ISING_PERIODIC, 0.44, 1, 0, KOSHI_ISING_METROPOLIS, .steps = 1},
        {{70, 25000, 1}, KOSHI_ISING_OPEN, 0.44, 1, 0, KOSHI_ISING_HEAT_BATH, .steps = 1},
        {{341, 339, 1}, KOSHI_ISING_PERIODIC, 0.44, 1, 0, KOSHI_ISING_HEAT_BATH, .steps = 2, .unpacked = true},
        {{400, 300, 1}, KOSHI_ISING_PERIODIC, 0.44, 1, 0.001, KOSHI_ISING_SWENDSEN_WANG, true, .steps = 2}};
    const int multiprocessors = gpu.properties.multiprocessors;
    gpu.properties.multiprocessors = 2;
    for (size_t s = 0; s < KOSHI_COUNT(settings); s++)
        assert_same_chains(&cuda, &settings[s], 1);
    gpu.properties.multiprocessors = multiprocessors;
}

/* Races between blocks need lattices that fill a real GPU. */
DEFINE_TEST(chains_match_on_a_full_gpu) {
    if (strcmp(gpu.properties.name, "emulator") == 0)
        skip();
    const koshi_ising_setting settings[] = {
        {{2304, 1100, 1}, KOSHI_ISING_PERIODIC, 0.44, 1, 0, KOSHI_ISING_METROPOLIS, .steps = 4},
        {{2047, 1101, 1}, KOSHI_ISING_PERIODIC, 0.44, -1, 1e-6, KOSHI_ISING_METROPOLIS, .steps = 4, .turns = true},
        {{128, 100, 91}, KOSHI_ISING_HELICAL, 0.22, 1, 0, KOSHI_ISING_HEAT_BATH, .steps = 4, .seed = 2},
        {{1500, 1100, 1}, KOSHI_ISING_PERIODIC, 0.4407, 1, 0, KOSHI_ISING_SWENDSEN_WANG, true, .steps = 6},
        {{110, 100, 90}, KOSHI_ISING_PERIODIC, 0.2217, 1, 1e-4, KOSHI_ISING_SWENDSEN_WANG, true, .steps = 4},
        {{1000, 900, 1}, KOSHI_ISING_PERIODIC, 0.4407, 1, 0, KOSHI_ISING_WOLFF, true, 3, 4}};
    assert_same_chains(&cuda, settings, KOSHI_COUNT(settings));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(small_chains_match_in_shared_launches), TEST(large_chains_match_when_blocks_share_them),
        TEST(a_replayed_graph_keeps_time), TEST(chains_match_when_threads_take_several_turns),
        TEST(chains_match_on_a_full_gpu)};
    int failures = 0;
    if (koshi_gpu_open(KOSHI_DEVICE_CUDA, 0, &gpu_diag, &gpu) == KOSHI_OK)
        failures = cmocka_run_group_tests(tests, NULL, NULL);
    else
        print_message("[ SKIPPED  ] the Ising kernels, as there is no CUDA device\n");
    if (gpu.status == KOSHI_EDEVICE)
        print_error("%s\n", gpu_diag.error);
    koshi_gpu_close(&gpu);
    return failures;
}
