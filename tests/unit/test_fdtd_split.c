/* A grid spread over a team must have the very ids of one painter and give the very floats of one back end, and state
 * must pass between the two. */
#include "common/numbers.h"
#include "common/thread_team.h"
#include "mesher/stages.h"
#include "solver/fdtd/saved_run.h"
#include "solver/team/split.h"
#include "tests/support/crowded_model.h"
#include "tests/support/gpus.h"
#include "tests/support/random_model.h"
#include "tests/support/relay.h"
#include "tests/support/rough_plan.h"
#include "tests/support/settings.h"
#include "tests/support/testing.h"

#include <stdlib.h>

enum { MOST_RANKS = 8 };

static koshi_team *team;

static void serve(koshi_team *member) {
    koshi_serve(member, &(koshi_progress){0});
}

static void abandon(koshi_team *member, const char *error) {
    fprintf(stderr, "rank %d gave up: %s\n", member->rank, error);
    abort();
}

static void *room(size_t count, size_t size) {
    return koshi_allocate(&test_arena, count, size);
}

typedef struct {
    double *signals, sums[2];
    float *spectra;
} outcome;

/* Each of three batches is taken by the stepper that is named for it. */
static outcome run_on(const koshi_problem *problem, koshi_stepper *const steppers[3]) {
    outcome found = {room(3 * TEST_BATCH * (size_t)problem->branches.signal_count, sizeof(double)),
                     .spectra = room(2 * (size_t)problem->plan.spectra_size, sizeof(float))};
    double *next = found.signals;
    for (int batch = 0; batch < 3; batch++) {
        if (batch > 0 && steppers[batch] != steppers[batch - 1])
            test_pass_state(problem, steppers[batch - 1], steppers[batch]);
        next = test_take_batch(problem, steppers[batch], batch, next);
    }
    assert_ok(steppers[2]->backend->measure(steppers[2], found.sums));
    assert_ok(steppers[2]->backend->read_spectra(steppers[2], 0, problem->plan.spectra_size, found.spectra));
    assert_ok(steppers[2]->backend->reset(steppers[2]));
    return found;
}

static bool are_alike(const koshi_problem *problem, const outcome *a, const outcome *b) {
    bool alike = true;
    for (int n = 0; n < 3 * TEST_BATCH * problem->branches.signal_count; n++)
        alike = alike && a->signals[n] == b->signals[n];
    for (koshi_index n = 0; n < 2 * problem->plan.spectra_size; n++)
        alike = alike && a->spectra[n] == b->spectra[n];
    for (int field = 0; field < 2; field++) /* summed in floats, in another order */
        alike = alike && fabs(a->sums[field] - b->sums[field]) <= 1e-5 * a->sums[field];
    return alike;
}

static koshi_division random_division(const koshi_plan *plan, uint64_t seed) {
    int blocks[3] = {1, 1, 1}, left = seed % 4 ? MOST_RANKS : 3; /* three make slabs */
    const int first = test_random_between(&seed, 0, 2);
    for (int turn = 0; turn < 3; turn++) {
        const int axis = (first + turn) % 3;
        blocks[axis] =
            koshi_min(koshi_min(left, koshi_most_blocks(plan, axis)), test_random_between(&seed, turn ? 1 : 2, 4));
        left /= blocks[axis];
    }
    return koshi_divide(plan, blocks);
}

static koshi_problem *spread_problem(const char *text, const koshi_division *division) {
    koshi_problem *problem;
    assert_ok(test_outlined_problem(text, &problem));
    assert_ok(koshi_connect_problem(problem, 1));
    assert_ok(koshi_spread_problem(team, division, 2, 0, NULL, problem));
    assert_null(problem->plan.ids);
    return problem;
}

/* Returns the plan's grid, which is all zeros if the model is refused. */
static koshi_grid compare_model(koshi_device device, const char *text, int seed, bool adds_skin) {
    koshi_problem *problem;
    if (test_problem(text, &problem) != KOSHI_OK)
        return (koshi_grid){0};
    const koshi_division division = random_division(&problem->plan, (uint64_t)seed * 7919);
    koshi_stepper *one, *split;
    setenv("KOSHI_HALO_SLICES", seed % 3 ? "1" : "6", 1);
    setenv("KOSHI_HALO_PEERS", seed % 7 ? "1" : "0", 1);
    koshi_problem *blocks = spread_problem(text, &division);
    if (adds_skin) {
        test_add_skin(&problem->plan, (uint64_t)seed);
        test_add_skin(&blocks->plan, (uint64_t)seed);
    }
    assert_ok(koshi_stepper_open(&problem->plan, device, &test_diag, &one));
    assert_ok(koshi_open_split(blocks, device, &split));
    const outcome expected = run_on(problem, (koshi_stepper *[]){one, one, one});
    const outcome spread = run_on(problem, (koshi_stepper *[]){split, split, split});
    const outcome passed =
        run_on(problem, seed % 2 ? (koshi_stepper *[]){one, split, one} : (koshi_stepper *[]){split, one, split});
    const koshi_grid grid = one->plan.grid;
    koshi_stepper_close(one);
    koshi_stepper_close(split);
    if (!are_alike(problem, &expected, &spread) || !are_alike(problem, &expected, &passed)) {
        fputs(text, stderr);
        test_fail(__FILE__, __LINE__, "seed %d differs in %d x %d x %d blocks%s", seed, division.blocks[0],
                  division.blocks[1], division.blocks[2],
                  are_alike(problem, &expected, &spread) ? ", once its state has been passed on" : "");
    }
    return grid;
}

static void compare_models(koshi_device device, int first_seed, int count, int cells) {
    const int more = test_setting("KOSHI_TEST_SEEDS", 1);
    for (int seed = first_seed; seed < first_seed + count * more; seed++, test_clean_up(NULL))
        compare_model(device, test_random_model((uint64_t)seed, cells), seed, seed % 5 < 2);
}

static void compare_crowded_models(koshi_device device, int count) {
    int found = 0;
    for (int seed = 1; seed <= count * test_setting("KOSHI_TEST_SEEDS", 1); seed++, test_clean_up(NULL)) {
        const koshi_grid grid =
            compare_model(device, test_crowded_model((uint64_t)seed, "examples/fdtd/"), seed, false);
        found += koshi_has_wide_ids(&grid) && grid.skin_count > 0;
    }
    assert_true(found > 0);
}

DEFINE_TEST(blocks_with_ids_of_two_bytes_and_real_metal_give_the_same_floats) {
    compare_crowded_models((koshi_device){KOSHI_DEVICE_CPU, 0, 1}, 3 / TEST_THINNING + 1);
}

DEFINE_TEST(blocks_on_the_cpu_give_the_same_floats) {
    compare_models((koshi_device){KOSHI_DEVICE_CPU, 0, 1}, 3000, 40 / TEST_THINNING, 6000);
}

/* Only blocks that are thick beside their halos have inner rows. */
DEFINE_TEST(inner_rows_that_step_while_halos_travel_give_the_same_floats) {
    setenv("KOSHI_HALO_STEPS", "3", 1);
    setenv("KOSHI_HALO_OVERLAP", "1", 1);
    compare_models((koshi_device){KOSHI_DEVICE_CPU, 0, 2}, 4000, 8 / TEST_THINNING, 40000);
    unsetenv("KOSHI_HALO_STEPS");
    unsetenv("KOSHI_HALO_OVERLAP");
}

/* Strips narrower than their skew, on two threads, and sweeps shorter than the time between exchanges. */
DEFINE_TEST(a_wavefront_that_packs_and_unpacks_as_it_goes_gives_the_same_floats) {
    static const char *const names[] = {"KOSHI_CPU_SLABS", "KOSHI_CPU_WIDTH", "KOSHI_CPU_DEPTH",
                                        "KOSHI_CPU_THREADS_WORTH"};
    static const char *const values[][KOSHI_COUNT(names)] = {
        {"0", "100", "6", "1"}, {"0", "3", "6", "2"}, {"0", "7", "2", "2"}};
    for (int v = 0; v < (int)KOSHI_COUNT(values); v++) {
        for (size_t n = 0; n < KOSHI_COUNT(names); n++)
            setenv(names[n], values[v][n], 1);
        compare_models((koshi_device){KOSHI_DEVICE_CPU, 0, 2}, 6000 + 1000 * v, 8 / TEST_THINNING, 6000);
    }
    for (size_t n = 0; n < KOSHI_COUNT(names); n++)
        unsetenv(names[n]);
}

/* The blocks are threads of one process, which read each other's halos in place, or else copy them as two cards do. */
DEFINE_TEST(blocks_on_a_cuda_gpu_give_the_same_floats) {
    const int cells = test_cells_for_gpu(KOSHI_DEVICE_CUDA);
    static const char *const paths[] = {"KOSHI_GPU_RESIDENT", "KOSHI_GPU_PIPELINE"};
    for (size_t p = 0; p < KOSHI_COUNT(paths); p++) /* whole and blocks must round alike */
        setenv(paths[p], "0", 1);
    compare_models((koshi_device){KOSHI_DEVICE_CUDA, 0, 1}, 5000, 4, cells);
    setenv("KOSHI_HALO_OVERLAP", "1", 1);
    compare_models((koshi_device){KOSHI_DEVICE_CUDA, 0, 1}, 5004, 2, cells);
    unsetenv("KOSHI_HALO_OVERLAP");
    compare_crowded_models((koshi_device){KOSHI_DEVICE_CUDA, 0, 1}, 2);
}

DEFINE_TEST(blocks_on_the_reference_give_the_same_floats) {
    compare_models((koshi_device){KOSHI_DEVICE_REFERENCE, 0, 1}, 2000, 2, 6000);
}

/* The checksum covers only the ids that each rank answers for. */
static bool has_its_halo(const koshi_problem *one, const koshi_block_painter *painter) {
    const koshi_grid *grid = &one->plan.grid;
    const koshi_slots *extent = &painter->place.extent;
    bool alike = true;
    KOSHI_FOR_BOX (slot, extent->low, extent->high) {
        koshi_index whole = 0, own = 0;
        for (int p = 0; p < 3; p++) {
            whole += koshi_home_of(grid, &painter->place, p, slot[p]) * grid->stride[p];
            own += (slot[p] - extent->low[p]) * painter->block.grid.stride[p];
        }
        for (int c = 0; c < 6; c++)
            alike = alike && koshi_id(&(koshi_plan){painter->block.grid, .ids = painter->block.ids}, c, own) ==
                                 koshi_id(&one->plan, c, whole);
    }
    return alike;
}

static bool warned_as_before(const koshi_diagnostics *before) {
    bool alike = before->warning_count == test_diag.warning_count;
    for (int w = 0; w < before->warning_count; w++)
        alike = alike && strcmp(before->warnings[w], test_diag.warnings[w]) == 0;
    return alike;
}

DEFINE_TEST(blocks_are_painted_as_the_whole_is) {
    const int count = 12 / TEST_THINNING * test_setting("KOSHI_TEST_SEEDS", 1);
    int wide = 0, rings = 0;
    for (int seed = 0; seed < count; seed++, test_clean_up(NULL)) {
        const char *text = test_crowded_model((uint64_t)seed, "examples/fdtd/");
        koshi_problem *one;
        if (test_problem(text, &one) != KOSHI_OK) {
            assert_non_null(strstr(test_diag.error, "of uniform line"));
            continue;
        }
        koshi_diagnostics *said = memcpy(room(1, sizeof test_diag), &test_diag, sizeof test_diag);
        memset(&test_diag, 0, sizeof test_diag);
        koshi_division division = random_division(&one->plan, (uint64_t)seed * 7919);
        division.depth = seed % 5 ? division.depth : 1;
        const koshi_problem *spread = spread_problem(text, &division);
        const koshi_block_painter *own = &spread->spread->own;
        wide += koshi_has_wide_ids(&one->plan.grid);
        rings += own->place.period[0] || own->place.period[1] || own->place.period[2];
        const char *difference = koshi_problem_fingerprint(one) != koshi_problem_fingerprint(spread) ? "fingerprint"
                                 : !warned_as_before(said)                                           ? "warnings"
                                 : !has_its_halo(one, own)                                           ? "halo"
                                                                                                     : NULL;
        if (difference) {
            fputs(text, stderr);
            test_fail(__FILE__, __LINE__, "seed %d differs in its %s in %d x %d x %d blocks", seed, difference,
                      division.blocks[0], division.blocks[1], division.blocks[2]);
        }
    }
    assert_true(wide >= 3 / TEST_THINNING && rings >= 3 / TEST_THINNING);
}

DEFINE_TEST(a_problem_whose_blocks_have_made_way_is_not_solved_with_anothers) {
    const koshi_division division = {{2, 1, 1}, 1};
    const koshi_problem *first = spread_problem(test_crowded_model(1, "examples/fdtd/"), &division);
    spread_problem(test_crowded_model(2, "examples/fdtd/"), &division);
    koshi_stepper *split;
    assert_int_equal(koshi_open_split(first, (koshi_device){KOSHI_DEVICE_CPU, 0, 1}, &split), KOSHI_EDEVICE);
    assert_non_null(strstr(test_diag.error, "has made way"));
    koshi_stepper_close(split);
}

DEFINE_TEST(a_host_that_is_too_small_refuses_before_painting) {
    koshi_problem *problem;
    assert_ok(test_outlined_problem(test_random_model(3001, 2000), &problem));
    const koshi_division division = koshi_choose_division(&problem->plan, 3);
    assert_refused(koshi_spread_problem(team, &division, 1, 1e18, NULL, problem), "or a coarser mesh (on device 1)");
}

DEFINE_TEST(a_device_that_is_absent_is_reported_and_frees_the_team) {
    koshi_problem *problem;
    const char *text = test_random_model(3001, 2000);
    assert_ok(test_problem(text, &problem));
    const koshi_division division = koshi_choose_division(&problem->plan, 3);
    koshi_stepper *split;
    assert_refused(koshi_open_split(spread_problem(text, &division), (koshi_device){KOSHI_DEVICE_CUDA, 999, 1}, &split),
                   "no device cuda:999");
    koshi_stepper_close(split);
    assert_true(koshi_team_is_free(team));
}

DEFINE_TEST(a_cube_is_cut_along_every_axis_and_a_rod_along_one) {
    koshi_plan plan = {.grid = {.size = {1002, 1002, 1008}, .cells = {1000, 1000, 1000}, .used_columns = 1002}};
    const koshi_division cube = koshi_choose_division(&plan, 512);
    for (int axis = 0; axis < 3; axis++)
        assert_in_range(cube.blocks[axis], 2, 16);
    plan.grid = (koshi_grid){.size = {12, 2002, 16}, .cells = {10, 2000, 10}, .used_columns = 12};
    assert_int_equal(koshi_choose_division(&plan, 7).blocks[1], 7);
    plan.grid = (koshi_grid){.size = {5, 6, 16}, .cells = {3, 4, 3}, .used_columns = 5};
    const koshi_division tiny = koshi_choose_division(&plan, 7);
    assert_int_equal(koshi_block_count(&tiny), 2);
}

static int cells_of_block(const koshi_grid *grid, int blocks, int rank) {
    const koshi_slots mesh = koshi_place_block(grid, &(koshi_division){{blocks, 1, 1}, 6}, rank).mesh;
    return mesh.high[0] - mesh.low[0];
}

DEFINE_TEST(the_blocks_at_the_ends_make_up_for_a_halo_and_for_a_pml) {
    const koshi_grid grid = {.size = {214, 12, 16}, .first = {1}, .cells = {200, 10, 10}, .used_columns = 12};
    assert_true(cells_of_block(&grid, 4, 0) > cells_of_block(&grid, 4, 1) + 4);
    assert_true(cells_of_block(&grid, 4, 3) < cells_of_block(&grid, 4, 2) - 4);
    for (int blocks = 2; blocks <= 200 / 7; blocks++)
        for (int rank = 0; rank < blocks; rank++)
            assert_in_range(cells_of_block(&grid, blocks, rank), 7, 200);
}

/* Given `random` or `crowded` and a seed, prints that model instead, for the tests that start real ranks. */
int main(int argc, char **argv) {
    if (argc > 2) {
        const uint64_t seed = strtoull(argv[2], NULL, 10);
        return fputs(strcmp(argv[1], "crowded") == 0 ? test_crowded_model(seed, "") : test_random_model(seed, 6000),
                     stdout) < 0;
    }
    static koshi_diagnostics diag;
    koshi_arena arena = {.diag = &diag};
    if (koshi_start_thread_team(&arena, MOST_RANKS, serve, abandon, &team) != KOSHI_OK)
        return 1;
    const struct CMUnitTest tests[] = {TEST(blocks_are_painted_as_the_whole_is),
                                       TEST(a_problem_whose_blocks_have_made_way_is_not_solved_with_anothers),
                                       TEST(a_host_that_is_too_small_refuses_before_painting),
                                       TEST(blocks_on_the_cpu_give_the_same_floats),
                                       TEST(blocks_with_ids_of_two_bytes_and_real_metal_give_the_same_floats),
                                       TEST(inner_rows_that_step_while_halos_travel_give_the_same_floats),
                                       TEST(a_wavefront_that_packs_and_unpacks_as_it_goes_gives_the_same_floats),
                                       TEST(blocks_on_a_cuda_gpu_give_the_same_floats),
                                       TEST(blocks_on_the_reference_give_the_same_floats),
                                       TEST(a_device_that_is_absent_is_reported_and_frees_the_team),
                                       TEST(a_cube_is_cut_along_every_axis_and_a_rod_along_one),
                                       TEST(the_blocks_at_the_ends_make_up_for_a_halo_and_for_a_pml)};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const int failures = cmocka_run_group_tests_name("split grids", tests, NULL, NULL);
    if (failures) /* the team may be in the middle of a task */
        _Exit(failures);
    koshi_dismiss(team);
    koshi_join_thread_team(team);
    koshi_arena_release(&arena);
    return 0;
}
