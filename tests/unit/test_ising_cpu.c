/* The CPU back end gives the reference's chains, at every vector width and thread count. */
#include "tests/support/ising_chains.h"
#include "tests/support/testing.h"

#include <stdlib.h>

static const char *const widths[] = {"portable", "avx2", "avx512"};

DEFINE_TEST(small_chains_match_at_every_vector_width) {
    for (int w = 0; w < 3; w++) {
        setenv("KOSHI_SIMD", widths[w], 1);
        assert_same_small_chains(&(ising_contender){&koshi_ising_cpu, .threads = 1 + w}, 400);
    }
}

DEFINE_TEST(large_chains_match_when_threads_share_them) {
    for (koshi_ising_algorithm algorithm = 0; algorithm < 4; algorithm++) {
        setenv("KOSHI_SIMD", widths[(algorithm + 2) % 3], 1);
        assert_same_large_chains(&(ising_contender){&koshi_ising_cpu, .threads = 3}, algorithm);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(small_chains_match_at_every_vector_width),
                                       TEST(large_chains_match_when_threads_share_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
