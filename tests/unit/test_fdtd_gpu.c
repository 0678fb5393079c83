/* The GPU back ends against the reference, on seeded random models. */
#include "common/numbers.h"
#include "common/system.h"
#include "kernels/device/gpu.h"
#include "tests/support/gpus.h"
#include "tests/support/random_model.h"
#include "tests/support/relay.h"
#include "tests/support/rough_plan.h"
#include "tests/support/settings.h"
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

DEFINE_TEST(cuda_with_currents) {
    const int cells = test_cells_for_gpu(KOSHI_DEVICE_CUDA);
    choose("KOSHI_GPU_PIPELINE", "3", "");
    test_models_with_currents(cuda, 1900, 8, cells, "pipelined");
    choose("KOSHI_GPU_RESIDENT", "18", "");
    test_models_with_currents(cuda, 1900, 2, cells, "resident");
    choose("none", "3", "");
    test_models_with_currents(cuda, 1900, 2, cells, "in place");
}

static koshi_stepper *open_with(const koshi_problem *problem, const char *kernel) {
    koshi_stepper *stepper;
    choose(kernel, "18", "");
    assert_ok(koshi_stepper_open(&problem->plan, cuda, &test_diag, &stepper));
    return stepper;
}

/* The largest difference in the fields between a run that the pipeline begins and one that is resident throughout. */
static double difference_after_leaving_the_pipeline(const koshi_problem *problem) {
    koshi_stepper *pipeline = open_with(problem, "KOSHI_GPU_PIPELINE"),
                  *steppers[2] = {open_with(problem, "KOSHI_GPU_RESIDENT"), open_with(problem, "KOSHI_GPU_RESIDENT")};
    assert_int_equal(pipeline->form, KOSHI_FORM_PIPELINE);
    double *signals = koshi_allocate(&test_arena, TEST_BATCH * (size_t)problem->branches.signal_count, sizeof *signals);
    test_take_batch(problem, steppers[0], 1, signals); /* ends between samples, which would complete the fields */
    test_take_batch(problem, pipeline, 1, signals);
    test_pass_state(problem, pipeline, steppers[1]);
    for (int s = 0; s < 2; s++)
        test_take_batch(problem, steppers[s], 2, signals);
    const double difference = test_field_difference(problem, steppers);
    koshi_stepper_close(pipeline);
    for (int s = 0; s < 2; s++)
        koshi_stepper_close(steppers[s]);
    return difference;
}

DEFINE_TEST(cuda_periodic_runs_go_on_from_the_pipeline_with_the_same_floats) {
    (void)test_cells_for_gpu(KOSHI_DEVICE_CUDA);
    for (int seed = 1700, left = 16 * test_setting("KOSHI_TEST_SEEDS", 1); left > 0; seed++, test_clean_up(NULL)) {
        koshi_problem *problem;
        if (test_problem(test_random_model((uint64_t)seed, 1000), &problem) != KOSHI_OK ||
            !koshi_has_seam(&problem->plan.grid) || !problem->plan.seamless)
            continue;
        if (left-- % 2)
            test_add_skin(&problem->plan, (uint64_t)seed);
        const double difference = difference_after_leaving_the_pipeline(problem);
        if (difference != 0)
            test_fail(__FILE__, __LINE__, "seed %d differs by %g", seed, difference);
    }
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
                                       TEST(cuda_with_currents),
                                       TEST(cuda_periodic_runs_go_on_from_the_pipeline_with_the_same_floats),
                                       TEST(cuda_leaves_the_callers_context_current),
                                       TEST(opencl_zeroes_a_large_buffer_to_its_end),
                                       TEST(opencl),
                                       TEST(cuda_with_wide_ids_and_poles_on_h),
                                       TEST(opencl_with_wide_ids_and_poles_on_h)};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests_name("gpu back ends", tests, NULL, NULL);
}
