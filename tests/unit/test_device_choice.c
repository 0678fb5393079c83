/* Which cards and drivers can run a build, by NVIDIA's rules of compatibility. */
#include "kernels/device/cuda_versions.h"
#include "tests/support/testing.h"

#include <string.h>

static const struct {
    koshi_cuda_build build;
    int capability, driver;
    const char *obstacle; /* a part of it; NULL for none */
    bool compiles_text;
} cases[] = {
    {{13000, "75 80 90", 90}, 86, 13000, NULL, true},
    {{13000, "75 80 90", 90}, 120, 13010, NULL, true},
    {{12080, "80 90", 90}, 89, 12020, NULL, false}, /* machine code runs on an earlier minor version */
    {{12080, "80 90", 90}, 120, 12020, "CUDA 12.8 (release 570)", false},
    {{12080, "", 75}, 86, 12040, "CUDA 12.8 (release 570)", false},
    {{12080, "80", 80}, 80, 11080, "CUDA 12.0 (release 525)", false},
    {{13000, "90", 90}, 90, 12090, "CUDA 13.0 (release 580)", false},
    {{11080, "80", 80}, 80, 11020, "CUDA 11.4 (release 470)", false},
    {{13000, "100 120", 120}, 110, 13000, "CUDA_ARCHS=110", true}, /* between two generations, and before the PTX */
    {{13000, "86", 86}, 80, 13000, "CUDA_ARCHS=80", true},
    {{13000, "", 75}, 61, 13000, "compute capability 6.1", true},
};

DEFINE_TEST(a_card_is_judged_by_its_generation_and_its_driver) {
    for (size_t c = 0; c < KOSHI_COUNT(cases); c++) {
        koshi_gpu_properties card = {""};
        koshi_judge_cuda_card(&cases[c].build, cases[c].capability, cases[c].driver, &card);
        if (cases[c].obstacle)
            assert_non_null(strstr(card.obstacle, cases[c].obstacle));
        else
            assert_string_equal(card.obstacle, "");
        assert_int_equal(card.compiles_text, cases[c].compiles_text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(a_card_is_judged_by_its_generation_and_its_driver)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
