/* The GPU back ends against the reference, on seeded random models. */
#include "common/numbers.h"
#include "common/system.h"
#include "kernels/device/gpu.h"
#include "tests/support/gpus.h"
#include "tests/support/random_model.h"
#include "tests/support/testing.h"

#include <stdlib.h>

/* Each test gets the card and the choice of kernel that it asks for, whatever became of the one before. */
static void choose(const char *kernel, const char *multiprocessors, const char *shared_bytes) {
    static const char *const switches[] = {"KOSHI_GPU_RESIDENT", "KOSHI_GPU_PIPELINE"};
    for (size_t s = 0; s < KOSHI_COUNT(switches); s++)
        setenv(switches[s], strcmp(switches[s], kernel) == 0 ? "1" : "0", 1);
    setenv("EMULATOR_MULTIPROCESSORS", multiprocessors, 1);
    setenv("KOSHI_GPU_SHARED", shared_bytes, 1);
}

static const koshi_device cuda = {KOSHI_DEVICE_CUDA, 0, 2};

DEFINE_TEST(cuda_pipeline) {
    const int cells = test_cells_for_gpu(KOSHI_DEVICE_CUDA);
    choose("KOSHI_GPU_PIPELINE", "3", "");
    test_random_models(cuda, 1000, 12, cells, "pipelined");
    test_rough_models(cuda, 1500, 6, cells, "pipelined");
}

DEFINE_TEST(cuda_pipeline_in_the_shared_memory_of_sm_75) {
    const int cells = test_cells_for_gpu(KOSHI_DEVICE_CUDA);
    choose("KOSHI_GPU_PIPELINE", "3", "65536");
    test_random_models(cuda, 1100, 3, cells, "pipelined");
}

DEFINE_TEST(cuda_pipeline_in_the_shared_memory_of_sm_86_and_sm_89) {
    const int cells = test_cells_for_gpu(KOSHI_DEVICE_CUDA);
    choose("KOSHI_GPU_PIPELINE", "3", "101376");
    test_random_models(cuda, 1200, 3, cells, "pipelined");
    test_rough_models(cuda, 1520, 3, cells, "pipelined");
}

DEFINE_TEST(cuda_in_place) {
    const int cells = test_cells_for_gpu(KOSHI_DEVICE_CUDA);
    choose("none", "3", "");
    test_random_models(cuda, 1300, 6, cells, "in place");
}

DEFINE_TEST(cuda_resident) {
    const int cells = test_cells_for_gpu(KOSHI_DEVICE_CUDA);
    choose("KOSHI_GPU_RESIDENT", "18", "");
    test_random_models(cuda, 1000, 10, cells, "resident");
    test_rough_models(cuda, 1500, 3, cells, "resident");
}

/* Large tiles give each thread several quads and messages. */
DEFINE_TEST(cuda_resident_in_a_share_of_the_card) {
    const int cells = test_cells_for_gpu(KOSHI_DEVICE_CUDA);
    choose("KOSHI_GPU_RESIDENT", "18", "");
    test_random_models((koshi_device){KOSHI_DEVICE_CUDA, 0, 2, .company = 16}, 1100, 3, cells, "resident");
}

DEFINE_TEST(cuda_resident_in_the_shared_memory_of_sm_75) {
    const int cells = test_cells_for_gpu(KOSHI_DEVICE_CUDA);
    choose("KOSHI_GPU_RESIDENT", "40", "65536");
    test_random_models(cuda, 1200, 2, koshi_min(cells, 30000), "resident");
}

DEFINE_TEST(cuda_leaves_the_callers_context_current) {
    (void)test_cells_for_gpu(KOSHI_DEVICE_CUDA);
    int (*get_context)(void **context);
    assert_true(koshi_find_function(koshi_load_library("libcuda.so.1"), "cuCtxGetCurrent", &get_context));
    void *before, *during, *after;
    koshi_gpu gpu;
    assert_int_equal(get_context(&before), 0);
    assert_ok(koshi_gpu_open(KOSHI_DEVICE_CUDA, 0, &test_diag, &gpu));
    assert_int_equal(get_context(&during), 0);
    koshi_gpu_close(&gpu);
    assert_int_equal(get_context(&after), 0);
    assert_ptr_not_equal(during, before);
    assert_ptr_equal(after, before);
}

/* The fields of 500^3 cells are 3 GB. A processor gets a buffer that is merely filled in several pieces. */
DEFINE_TEST(opencl_zeroes_a_large_buffer_to_its_end) {
    (void)test_cells_for_gpu(KOSHI_DEVICE_OPENCL);
    koshi_gpu gpu;
    assert_ok(koshi_gpu_open(KOSHI_DEVICE_OPENCL, 0, &test_diag, &gpu));
    const size_t bytes = !gpu.properties.is_processor && gpu.properties.memory > 6e9 ? 4400000000 : 150000000;
    const koshi_gpu_buffer buffer = koshi_gpu_allocate(&gpu, bytes);
    char ends[2] = {1, 1};
    koshi_gpu_upload(&gpu, buffer, bytes - 2, ends, 2);
    koshi_gpu_zero(&gpu, buffer, 0, bytes - 1);
    koshi_gpu_download(&gpu, buffer, bytes - 2, ends, 2);
    const koshi_status status = gpu.status;
    koshi_gpu_close(&gpu);
    assert_ok(status);
    assert_memory_equal(ends, ((char[]){0, 1}), 2);
}

DEFINE_TEST(opencl) {
    test_random_models((koshi_device){KOSHI_DEVICE_OPENCL, 0, 2}, 1400, 16, test_cells_for_gpu(KOSHI_DEVICE_OPENCL),
                       "in place");
}

DEFINE_TEST(cuda_with_wide_ids_and_poles_on_h) {
    const int cells = test_cells_for_gpu(KOSHI_DEVICE_CUDA);
    choose("none", "3", "");
    test_rough_models(cuda, 1500, 3, cells, "in place");
}

DEFINE_TEST(opencl_with_wide_ids_and_poles_on_h) {
    test_rough_models((koshi_device){KOSHI_DEVICE_OPENCL, 0, 2}, 1600, 6, test_cells_for_gpu(KOSHI_DEVICE_OPENCL),
                      NULL);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {TEST(cuda_pipeline),
                                       TEST(cuda_pipeline_in_the_shared_memory_of_sm_75),
                                       TEST(cuda_pipeline_in_the_shared_memory_of_sm_86_and_sm_89),
                                       TEST(cuda_in_place),
                                       TEST(cuda_resident),
                                       TEST(cuda_resident_in_a_share_of_the_card),
                                       TEST(cuda_resident_in_the_shared_memory_of_sm_75),
                                       TEST(cuda_leaves_the_callers_context_current),
                                       TEST(opencl_zeroes_a_large_buffer_to_its_end),
                                       TEST(opencl),
                                       TEST(cuda_with_wide_ids_and_poles_on_h),
                                       TEST(opencl_with_wide_ids_and_poles_on_h)};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests_name("gpu back ends", tests, NULL, NULL);
}
