/* The CPU back end against the reference, on seeded random models. */
#include "tests/support/random_model.h"
#include "tests/support/testing.h"

#include <stdlib.h>

enum { MODELS = 8 / TEST_THINNING };

static void run_with(const char *name, const char *value, int threads, int first_seed) {
    setenv("KOSHI_CPU_THREADS_WORTH", "16", 1);
    setenv(name, value, 1);
    test_random_models((koshi_device){KOSHI_DEVICE_CPU, 0, threads}, first_seed, MODELS, 12000, NULL);
    unsetenv(name);
}

DEFINE_TEST(widest_vectors) {
    run_with("KOSHI_SIMD", "avx512", 1, 100);
    run_with("KOSHI_SIMD", "avx512", 2, 200);
}

DEFINE_TEST(narrower_vectors) {
    run_with("KOSHI_SIMD", "avx2", 2, 300);
    run_with("KOSHI_SIMD", "portable", 2, 400);
}

DEFINE_TEST(more_threads_than_cores_on_narrow_strips) {
    setenv("KOSHI_CPU_SLABS", "0", 1);
    run_with("KOSHI_CPU_WIDTH", "2", 5, 500);
    unsetenv("KOSHI_CPU_SLABS");
}

DEFINE_TEST(several_sweeps_between_samples) {
    setenv("KOSHI_CPU_SLABS", "0", 1);
    run_with("KOSHI_CPU_DEPTH", "2", 3, 600);
    unsetenv("KOSHI_CPU_SLABS");
}

DEFINE_TEST(the_wavefront_on_one_thread_and_slabs_on_four) {
    run_with("KOSHI_CPU_SLABS", "0", 1, 900);
    run_with("KOSHI_CPU_SLABS", "1", 4, 950);
}

DEFINE_TEST(a_full_pattern_table_and_short_chunks) {
    setenv("KOSHI_CPU_CHUNK", "200", 1);
    run_with("KOSHI_CPU_PATTERNS", "3", 2, 700);
    unsetenv("KOSHI_CPU_CHUNK");
}

DEFINE_TEST(wide_ids_and_poles_on_h) {
    test_rough_models((koshi_device){KOSHI_DEVICE_CPU, 0, 2}, 800, MODELS + 4, 8000, NULL);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {TEST(widest_vectors),
                                       TEST(narrower_vectors),
                                       TEST(more_threads_than_cores_on_narrow_strips),
                                       TEST(several_sweeps_between_samples),
                                       TEST(the_wavefront_on_one_thread_and_slabs_on_four),
                                       TEST(a_full_pattern_table_and_short_chunks),
                                       TEST(wide_ids_and_poles_on_h)};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests_name("cpu back end", tests, NULL, NULL);
}
