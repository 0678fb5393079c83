/* The GPU back ends against the reference, on seeded random models. */
#include "kernels/gpu/gpu.h"
#include "tests/support/random_model.h"
#include "tests/support/testing.h"

#include <stdlib.h>

static void run_with(koshi_device_kind kind, const char *name, const char *value, const char *path, int first_seed,
                     int models) {
    koshi_gpu_properties about;
    if (koshi_gpu_describe(kind, 0, &test_diag, &about) != KOSHI_OK) {
        print_message("skipped: this machine has no %s device\n", koshi_device_kind_name(kind));
        skip();
    }
    const bool real = !about.is_processor && strcmp(about.name, "emulator") != 0;
    setenv("KOSHI_GPU_PIPELINE", "1", 1); /* for small models too */
    setenv(name, value, 1);
    test_random_models((koshi_device){kind, 0, 2}, first_seed, models,
                       real ? koshi_tuning("KOSHI_TEST_CELLS", 60000) : 10000, path);
    unsetenv(name);
}

DEFINE_TEST(cuda_pipeline) {
    run_with(KOSHI_DEVICE_CUDA, "KOSHI_GPU_PIPELINE", "1", "pipelined", 1000, 12);
}

DEFINE_TEST(cuda_pipeline_in_the_shared_memory_of_sm_75) {
    run_with(KOSHI_DEVICE_CUDA, "KOSHI_GPU_SHARED", "65536", "pipelined", 1100, 3);
}

DEFINE_TEST(cuda_pipeline_in_the_shared_memory_of_sm_86_and_sm_89) {
    run_with(KOSHI_DEVICE_CUDA, "KOSHI_GPU_SHARED", "101376", "pipelined", 1200, 2);
}

DEFINE_TEST(cuda_in_place) {
    run_with(KOSHI_DEVICE_CUDA, "KOSHI_GPU_PIPELINE", "0", "in place", 1300, 6);
}

DEFINE_TEST(opencl) {
    const char *libraries = getenv("LD_LIBRARY_PATH");
    if (libraries && strstr(libraries, "emulator")) {
        print_message("skipped: the run without the CUDA emulator tests OpenCL\n");
        skip();
    }
    run_with(KOSHI_DEVICE_OPENCL, "KOSHI_GPU_PIPELINE", "0", "in place", 1400, 16);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {TEST(cuda_pipeline), TEST(cuda_pipeline_in_the_shared_memory_of_sm_75),
                                       TEST(cuda_pipeline_in_the_shared_memory_of_sm_86_and_sm_89), TEST(cuda_in_place),
                                       TEST(opencl)};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests_name("gpu back ends", tests, NULL, NULL);
}
