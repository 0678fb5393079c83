/* Each shape of kernel, compiled and interpreted, against the reference. */
#include "kernels/fit/cuda.h"
#include "tests/support/fits.h"
#include "tests/support/testing.h"

#include <stdlib.h>

static koshi_gpu_properties card;
static koshi_gpu held; /* keeps the driver's context alive from one fit to the next */
static koshi_fit_gpu last;

static void need_gpu(void) {
    if (!held.state) {
        print_message("skipped: there is no CUDA device\n");
        skip();
    }
}

/* `settings` may give the size of a chunk and the length of a launch. */
static koshi_fit_solution fit_in_chunks(const koshi_fit_plan *plan, bool compiled, koshi_fit_chunks settings) {
    setenv("KOSHI_FIT_KERNEL", compiled ? "compiled" : "interpreted", 1);
    koshi_fit_solution solution;
    last = (koshi_fit_gpu){.chunks = settings};
    assert_ok(koshi_fit_allocate_solution(&test_arena, plan, &solution));
    assert_ok(koshi_fit_open_gpu(&test_arena, plan, &(koshi_device){KOSHI_DEVICE_CUDA, 0, 3}, &last, &solution));
    assert_ok(koshi_fit_solve_chunks(&last.chunks, &(koshi_progress){0}, &solution));
    koshi_gpu_close(&last.gpu);
    return solution;
}

static koshi_fit_solution fit_on_gpu(const koshi_fit_plan *plan, bool compiled) {
    return fit_in_chunks(plan, compiled, (koshi_fit_chunks){0});
}

/* The emulator runs blocks one after another, so there a curve must be short enough for one. */
static int long_curve(void) {
    return strcmp(card.name, "emulator") == 0 ? 1001 : 300007;
}

/* Cuts the plan's one curve into that many of unequal length. */
static void cut_into_curves(koshi_fit_plan *plan, int curves) {
    const size_t n = (size_t)plan->unknowns;
    int64_t *first = koshi_allocate(&test_arena, (size_t)curves + 1, sizeof *first);
    double *starts = koshi_allocate(&test_arena, (size_t)curves * n, sizeof *starts);
    for (int c = 0; c < curves; c++) {
        first[c + 1] = plan->first[1] * (c + 1) / curves - (c + 1 < curves ? c % 3 : 0);
        for (size_t k = 0; k < n; k++)
            starts[c * n + k] = plan->starts[k] * (1 + 0.02 * (c % 5));
    }
    for (int c = 0; c < plan->column_count; c++)
        plan->columns[c].shared = false;
    plan->curves = curves;
    plan->first = first;
    plan->starts = starts;
}

static koshi_fit_plan *peaks(int curves, int length, const char *keys) {
    koshi_fit_plan *plan =
        &test_fit_problem("data:\n  generate:\n    i: {from: 0, to: %d, points: %d}\n    x: mod(i * 0.618034, 1) * 8\n"
                          "    y: 5 * exp(-(x - 4)^2 / 2) + 1 + 0.2 * sin(mod(i^2, 1009))\n    sigma: 1 + x / 8\n"
                          "model: a * exp(-((x - m) / s)^2 / 2) + b\n"
                          "unknowns: {a: 4, m: 3.6, s: {start: 1.2, min: 0.1}, b: 0.5}\n%s",
                          curves * length - 1, curves * length, keys)
             ->plan;
    cut_into_curves(plan, curves);
    return plan;
}

static void check_peaks(int curves, int length, const char *keys, double share) {
    const koshi_fit_plan *plan = peaks(curves, length, keys);
    koshi_fit_plan exact = *plan;
    exact.method = KOSHI_LEVENBERG_MARQUARDT;
    exact.tolerance = 1e-10;
    const koshi_fit_solution expected = test_fit_on_host(&exact, KOSHI_DEVICE_REFERENCE, 1);
    for (int compiled = 0; compiled < 2; compiled++) {
        const koshi_fit_solution found = fit_on_gpu(plan, compiled);
        test_fits_agree(plan, &found, &expected, share);
        for (int e = 0; curves == 1 && e < 16; e++)
            assert_near(found.covariance[e], expected.covariance[e],
                        share * sqrt(expected.variances[e / 4] * expected.variances[e % 4]));
    }
}

static void check_both_precisions_and_methods(int curves, int length) {
    check_peaks(curves, length, "", 1e-6);
    check_peaks(curves, length, "precision: float32", 0.05);
    check_peaks(curves, length, "method: nelder_mead", 1e-3);
}

DEFINE_TEST(a_grid_fits_one_curve) {
    need_gpu();
    check_both_precisions_and_methods(1, long_curve());
    assert_true(last.chunks.whole_grid);
    check_peaks(1, 21, "loss: cauchy\nloss_scale: 0.1", 1e-6);
    check_peaks(2, long_curve(), "", 1e-6);
}

DEFINE_TEST(blocks_fit_a_curve_each) {
    need_gpu();
    check_both_precisions_and_methods(7, 301);
    assert_false(last.chunks.whole_grid);
    check_peaks(20 * card.multiprocessors, 23, "", 1e-6);
}

DEFINE_TEST(threads_fit_a_curve_each) {
    need_gpu();
    check_both_precisions_and_methods(33 * card.multiprocessors, 23);
    assert_int_equal(last.chunks.launch.shared_bytes, 0);
}

DEFINE_TEST(many_unknowns_take_the_wide_kernel) {
    need_gpu();
    koshi_text model = {&test_arena}, unknowns = {&test_arena};
    for (int k = 0; k < KOSHI_FIT_GPU_UNKNOWNS; k++) {
        koshi_append(&model, " + c%d * cos(%d * x)", k, k);
        koshi_append(&unknowns, "  c%d: 0\n", k);
        for (int narrow = 0; (k == 9 || k == KOSHI_FIT_GPU_UNKNOWNS - 1) && narrow < (k == 9 ? 2 : 1); narrow++) {
            const koshi_fit_plan *plan =
                &test_fit_problem("data: {generate: {x: {from: 0, to: pi, points: %d}, y: exp(x) + sin(1e3 * x^2)}}\n"
                                  "model: 0%s\nunknowns:\n%s%s",
                                  long_curve() / 2, model.data, unknowns.data, narrow ? "precision: float32" : "")
                     ->plan;
            const koshi_fit_solution expected = test_fit_on_host(plan, KOSHI_DEVICE_REFERENCE, 1),
                                     found = fit_on_gpu(plan, true);
            test_fits_agree(plan, &found, &expected, narrow ? 0.05 : 1e-6);
        }
    }
}

DEFINE_TEST(every_operation_matches_the_reference) {
    need_gpu();
    enum { AT_ONCE = 8 };
    for (int first = 0; first < KOSHI_OP_CONSTANT; first += AT_ONCE)
        for (int variant = 0; variant < 3; variant++) {
            koshi_text model = {&test_arena};
            for (int operation = first; operation < first + AT_ONCE && operation < KOSHI_OP_CONSTANT; operation++)
                koshi_append(&model, " + %d * (%s)", operation + 1, test_formula_using(operation));
            const koshi_fit_plan *plan =
                &test_fit_problem("data: {generate: {x: {from: 0.2, to: 0.9, points: 37}, y: x}}\nmodel: 0%s\n"
                                  "unknowns: {a: 0.71, b: 0.63}\nrun: {steps: 0}\n%s",
                                  model.data, variant == 2 ? "precision: float32" : "")
                     ->plan;
            const koshi_fit_solution expected = test_fit_on_host(plan, KOSHI_DEVICE_REFERENCE, 1),
                                     found = fit_on_gpu(plan, variant);
            assert_near(found.outcomes->squares / expected.outcomes->squares, 1, variant == 2 ? 1e-5 : 1e-13);
            for (int e = 0; e < 4; e++)
                assert_near(found.covariance[e] / expected.covariance[e], 1,
                            expected.outcomes->inflation * (variant == 2 ? 1e-5 : 1e-13));
        }
}

DEFINE_TEST(counts_match_the_reference_in_every_shape) {
    need_gpu();
    const int shapes[][2] = {{1, long_curve()}, {7, 301}, {33 * card.multiprocessors, 41}};
    for (size_t s = 0; s < KOSHI_COUNT(shapes); s++) {
        koshi_fit_plan *plan =
            peaks(shapes[s][0], shapes[s][1], "likelihood: poisson\nresponse: floor(2 * y + sin(i))");
        const koshi_fit_solution expected = test_fit_on_host(plan, KOSHI_DEVICE_REFERENCE, 1);
        for (int compiled = 0; compiled < 2; compiled++) {
            const koshi_fit_solution found = fit_on_gpu(plan, compiled);
            test_fits_agree(plan, &found, &expected, 1e-5);
        }
    }
}

DEFINE_TEST(neither_pauses_nor_chunks_change_a_digit) {
    need_gpu();
    const int shapes[][2] = {{1, long_curve()}, {2, long_curve()}, {23, 101}, {33 * card.multiprocessors, 23}};
    for (size_t s = 0; s < KOSHI_COUNT(shapes); s++)
        for (int simplex = 0; simplex < 2; simplex++) {
            const koshi_fit_plan *plan = peaks(
                shapes[s][0], shapes[s][1], simplex ? "method: nelder_mead\nrun: {steps: 20}" : "precision: float32");
            const koshi_fit_solution expected = fit_on_gpu(plan, !simplex);
            const koshi_fit_chunks settings[] = {
                {.cycles = 1}, {.cycles = 1, .chunk_bytes = 2048 + (int64_t)koshi_fit_gpu_bytes(plan) / 9}};
            for (size_t way = 0; way < KOSHI_COUNT(settings); way++) {
                const koshi_fit_solution found = fit_in_chunks(plan, !simplex, settings[way]);
                assert_int_equal(last.chunks.lane_count, way && !last.chunks.whole_grid ? KOSHI_FIT_LANES : 1);
                assert_true(last.chunks.launches >= expected.outcomes->evaluations);
                assert_memory_equal(found.outcomes, expected.outcomes, (size_t)plan->curves * sizeof *found.outcomes);
                assert_memory_equal(found.values, expected.values, (size_t)plan->curves * 4 * sizeof(double));
                assert_memory_equal(found.variances, expected.variances, (size_t)plan->curves * 4 * sizeof(double));
            }
        }
}

static bool stop_at_third_report(void *listener, koshi_progress_report report) {
    (void)report;
    return ++*(int *)listener < 3;
}

DEFINE_TEST(an_endless_batch_can_be_interrupted) {
    need_gpu();
    const koshi_fit_plan *plan =
        peaks(33 * card.multiprocessors, 23, "method: nelder_mead\nrun: {steps: 1e7, tolerance: 0}");
    koshi_fit_solution solution;
    setenv("KOSHI_FIT_KERNEL", "interpreted", 1);
    last = (koshi_fit_gpu){0};
    assert_ok(koshi_fit_allocate_solution(&test_arena, plan, &solution));
    assert_ok(koshi_fit_open_gpu(&test_arena, plan, &(koshi_device){KOSHI_DEVICE_CUDA}, &last, &solution));
    assert_int_equal(
        koshi_fit_solve_chunks(&last.chunks, &(koshi_progress){stop_at_third_report, &(int){0}}, &solution),
        KOSHI_EINTERRUPTED);
    assert_int_equal(last.chunks.launches, 3);
    koshi_gpu_close(&last.gpu);
}

int main(void) {
    if (koshi_gpu_open(KOSHI_DEVICE_CUDA, 0, &test_diag, &held) != KOSHI_OK)
        koshi_gpu_close(&held);
    card = held.properties;
    cmocka_set_test_filter(getenv("KOSHI_TEST_FILTER"));
    const struct CMUnitTest tests[] = {
        TEST(a_grid_fits_one_curve),
        TEST(blocks_fit_a_curve_each),
        TEST(threads_fit_a_curve_each),
        TEST(many_unknowns_take_the_wide_kernel),
        TEST(every_operation_matches_the_reference),
        TEST(counts_match_the_reference_in_every_shape),
        TEST(neither_pauses_nor_chunks_change_a_digit),
        TEST(an_endless_batch_can_be_interrupted),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    koshi_gpu_close(&held);
    return failures;
}
