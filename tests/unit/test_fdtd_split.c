/* A grid spread over a team must give the very floats of one back end, and state must pass between the two. */
#include "common/numbers.h"
#include "common/thread_team.h"
#include "solver/fdtd/saved_run.h"
#include "solver/team/split.h"
#include "tests/support/random_model.h"
#include "tests/support/testing.h"

#include <stdlib.h>

enum { MOST_RANKS = 8, BATCH = 17 };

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

/* Takes a batch, and appends its signals to `out`. */
static double *take_batch(const koshi_problem *problem, koshi_stepper *stepper, int number, double *out) {
    const koshi_plan *plan = &problem->plan;
    const int width = koshi_timeline_width(&plan->grid), interval = 1 + number * 3,
              samples = (BATCH - 2) / interval + 1;
    const int start = BATCH * number + (plan->grid.wave_count ? (int)(problem->pulse.middle / problem->mesh.dt) : 0);
    float *timeline = room(BATCH * (size_t)width, sizeof(float));
    float *phases = room(4 * (size_t)samples * (size_t)plan->frequency_count, sizeof(float));
    float *records = room(2 * BATCH * (size_t)plan->grid.edge_count, sizeof(float));
    for (int step = 0; step < BATCH; step++)
        koshi_fill_moment(problem, 0, start + step, timeline + step * width);
    for (int n = 0; n < 4 * samples * plan->frequency_count; n++)
        phases[n] = (float)cos(number + n);
    assert_ok(stepper->backend->advance(
        stepper, &(koshi_batch){BATCH, timeline, plan->grid.wave_count > 0, samples, 2, interval, phases, records}));
    for (int step = 0; step < BATCH; step++, out += problem->signal_count)
        koshi_read_signals(problem, timeline + step * width, records + 2 * step * plan->grid.edge_count, out);
    return out;
}

static void pass_state(const koshi_problem *problem, koshi_stepper *from, koshi_stepper *to) {
    koshi_archive archive = {&test_arena};
    assert_ok(koshi_transfer_saved_run(&archive, &(koshi_saved_run){problem, from, &(koshi_run_record){0}}));
    archive.reading = true;
    assert_ok(koshi_transfer_saved_run(&archive, &(koshi_saved_run){problem, to, &(koshi_run_record){0}}));
    assert_ok(from->backend->reset(from));
}

typedef struct {
    double *signals, sums[2];
    float *spectra;
} outcome;

/* Each of three batches is taken by the stepper that is named for it. */
static outcome run_on(const koshi_problem *problem, koshi_stepper *const steppers[3]) {
    outcome found = {room(3 * BATCH * (size_t)problem->signal_count, sizeof(double)),
                     .spectra = room(2 * (size_t)problem->plan.spectra_size, sizeof(float))};
    double *next = found.signals;
    for (int batch = 0; batch < 3; batch++) {
        if (batch > 0 && steppers[batch] != steppers[batch - 1])
            pass_state(problem, steppers[batch - 1], steppers[batch]);
        next = take_batch(problem, steppers[batch], batch, next);
    }
    assert_ok(steppers[2]->backend->measure(steppers[2], found.sums));
    assert_ok(steppers[2]->backend->read_spectra(steppers[2], 0, problem->plan.spectra_size, found.spectra));
    assert_ok(steppers[2]->backend->reset(steppers[2]));
    return found;
}

static bool are_alike(const koshi_problem *problem, const outcome *a, const outcome *b) {
    bool alike = true;
    for (int n = 0; n < 3 * BATCH * problem->signal_count; n++)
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

static void compare_models(koshi_device device, int first_seed, int count, int cells) {
    const int more = koshi_tuning("KOSHI_TEST_SEEDS", 1);
    for (int seed = first_seed; seed < first_seed + count * more; seed++, test_clean_up(NULL)) {
        const char *text = test_random_model((uint64_t)seed, cells);
        koshi_problem *problem;
        if (test_problem(text, &problem) != KOSHI_OK)
            continue;
        const koshi_division division = random_division(&problem->plan, (uint64_t)seed * 7919);
        koshi_stepper *one, *split;
        koshi_plan kept = problem->plan; /* the split back end puts the plan's own ids away */
        const size_t id_bytes = 6 * (size_t)kept.grid.volume;
        kept.ids = memcpy(room(id_bytes, 1), kept.ids, id_bytes);
        setenv("KOSHI_HALO_SLICES", seed % 3 ? "1" : "6", 1);
        assert_ok(koshi_stepper_open(&kept, device, &test_diag, &one));
        assert_true(koshi_engage_team(team));
        assert_ok(koshi_open_split(team, &problem->plan, &division, device, &test_diag, &split));
        const outcome expected = run_on(problem, (koshi_stepper *[]){one, one, one});
        const outcome spread = run_on(problem, (koshi_stepper *[]){split, split, split});
        const outcome passed =
            run_on(problem, seed % 2 ? (koshi_stepper *[]){one, split, one} : (koshi_stepper *[]){split, one, split});
        koshi_stepper_close(one);
        koshi_stepper_close(split);
        assert_memory_equal(problem->plan.ids, kept.ids, id_bytes);
        if (!are_alike(problem, &expected, &spread) || !are_alike(problem, &expected, &passed)) {
            fputs(text, stderr);
            test_fail(__FILE__, __LINE__, "seed %d differs in %d x %d x %d blocks%s", seed, division.blocks[0],
                      division.blocks[1], division.blocks[2],
                      are_alike(problem, &expected, &spread) ? ", once its state has been passed on" : "");
        }
    }
}

DEFINE_TEST(blocks_on_the_cpu_give_the_same_floats) {
    compare_models((koshi_device){KOSHI_DEVICE_CPU, 0, 1}, 3000, 40, 6000);
}

/* Only blocks that are thick beside their halos have inner rows. */
DEFINE_TEST(inner_rows_that_step_while_halos_travel_give_the_same_floats) {
    setenv("KOSHI_HALO_STEPS", "3", 1);
    compare_models((koshi_device){KOSHI_DEVICE_CPU, 0, 2}, 4000, 8, 40000);
    unsetenv("KOSHI_HALO_STEPS");
}

DEFINE_TEST(blocks_on_the_reference_give_the_same_floats) {
    compare_models((koshi_device){KOSHI_DEVICE_REFERENCE, 0, 1}, 2000, 2, 6000);
}

DEFINE_TEST(a_device_that_is_absent_is_reported_and_frees_the_team) {
    koshi_problem *problem;
    assert_ok(test_problem(test_random_model(3001, 2000), &problem));
    const koshi_division division = koshi_choose_division(&problem->plan, 3);
    koshi_stepper *split;
    assert_true(koshi_engage_team(team));
    assert_refused(koshi_open_split(team, &problem->plan, &division, (koshi_device){KOSHI_DEVICE_CUDA, 999, 1},
                                    &test_diag, &split),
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

/* Given a seed, prints that model instead, for the tests that start real ranks. */
int main(int argc, char **argv) {
    if (argc > 1)
        return fputs(test_random_model(strtoull(argv[1], NULL, 10), 6000), stdout) < 0;
    static koshi_diagnostics diag;
    koshi_arena arena = {.diag = &diag};
    if (koshi_start_thread_team(&arena, MOST_RANKS, serve, abandon, &team) != KOSHI_OK)
        return 1;
    const struct CMUnitTest tests[] = {TEST(blocks_on_the_cpu_give_the_same_floats),
                                       TEST(inner_rows_that_step_while_halos_travel_give_the_same_floats),
                                       TEST(blocks_on_the_reference_give_the_same_floats),
                                       TEST(a_device_that_is_absent_is_reported_and_frees_the_team),
                                       TEST(a_cube_is_cut_along_every_axis_and_a_rod_along_one)};
    const int failures = cmocka_run_group_tests_name("split grids", tests, NULL, NULL);
    if (failures) /* the team may be in the middle of a task */
        _Exit(failures);
    koshi_dismiss(team);
    koshi_join_thread_team(team);
    koshi_arena_release(&arena);
    return 0;
}
