/* A GPU that starts on its inner slots while a halo is on its way must keep to them, and end with the same fields. */
#include "common/numbers.h"
#include "mesher/plan/signals.h"
#include "tests/support/gpus.h"
#include "tests/support/random_model.h"
#include "tests/support/settings.h"
#include "tests/support/testing.h"

#include <stdlib.h>

enum { STEPS = 7 };

typedef struct {
    koshi_piece *pieces;
    int count;
    size_t floats;
} selection;

static void add_box(const koshi_plan *plan, koshi_slots box, selection *to) {
    for (int part = 0; part < koshi_first_monitor_part(plan); part++) {
        koshi_piece piece = koshi_whole_part(plan, part);
        piece.box = koshi_common_slots(piece.box, box);
        if (!koshi_piece_floats(&piece))
            continue;
        assert_non_null(to->pieces = koshi_reserve(&test_arena, to->pieces, (size_t)to->count + 1, sizeof piece));
        to->pieces[to->count++] = piece;
        to->floats += (size_t)koshi_piece_floats(&piece);
    }
}

static selection outside(const koshi_plan *plan, koshi_slots box) {
    selection found = {0};
    koshi_slots rest = koshi_all_slots(&plan->grid);
    for (int axis = 0; axis < 2; axis++) {
        koshi_slots below = rest, above = rest;
        below.high[axis] = rest.low[axis] = box.low[axis];
        above.low[axis] = rest.high[axis] = box.high[axis];
        add_box(plan, below, &found);
        add_box(plan, above, &found);
    }
    return found;
}

static float *room_for(size_t floats) {
    return koshi_allocate(&test_arena, floats, sizeof(float));
}

static float *get(koshi_stepper *stepper, const selection *what) {
    float *values = room_for(what->floats);
    assert_ok(koshi_stepper_move(stepper, what->pieces, what->count, (koshi_packed){values}, false));
    return values;
}

static void put(koshi_stepper *stepper, const selection *what, float *values) {
    assert_ok(koshi_stepper_move(stepper, what->pieces, what->count, (koshi_packed){values}, true));
}

static float *noise(size_t count, double size, uint64_t *seed) {
    float *values = room_for(count);
    for (size_t n = 0; n < count; n++)
        values[n] = (float)(size * (test_random(seed) - 0.5));
    return values;
}

static bool have_same_bits(const void *a, const void *b, size_t floats) {
    return memcmp(a, b, floats * sizeof(float)) == 0;
}

/* A block holds all of a periodic axis, or has cut it into a ring, which is then not periodic. */
static koshi_slots random_inner(const koshi_grid *grid, uint64_t *seed) {
    koshi_slots inner = koshi_all_slots(grid);
    for (int axis = 0; axis < 2; axis++) {
        const int most = koshi_min(grid->size[axis] / 4, 24), cuts = test_random_between(seed, 1, 3);
        if (grid->periodic[axis] || most < 2)
            continue;
        inner.low[axis] += cuts & 1 ? test_random_between(seed, 2, most) : 0;
        inner.high[axis] -= cuts & 2 ? test_random_between(seed, 2, most) : 0;
    }
    return inner;
}

/* Meanwhile what it may not read is nonsense. Returns whether it changed anything. */
static bool start_early(const koshi_plan *plan, koshi_stepper *stepper, const koshi_batch *batch, uint64_t *seed) {
    const selection all = outside(plan, (koshi_slots){0}), kept = outside(plan, plan->inner),
                    unread = outside(plan, koshi_shrunk_slots(&plan->grid, plan->inner, -1, -1));
    float *halo = get(stepper, &kept), *before = get(stepper, &all);
    put(stepper, &unread, noise(unread.floats, 1e6, seed));
    const float *spoiled = get(stepper, &kept);
    stepper->backend->start_early(stepper, batch, NULL);
    const bool wraps = koshi_has_seam(&plan->grid);
    assert_true(wraps || have_same_bits(spoiled, get(stepper, &kept), kept.floats));
    put(stepper, &kept, halo);
    return !have_same_bits(before, get(stepper, &all), all.floats);
}

/* Returns in how many batches the head start could be seen. */
static int compare_batches(const koshi_problem *problem, koshi_stepper *const steppers[2], uint64_t seed) {
    const koshi_plan *plan = &problem->plan;
    const selection all = outside(plan, (koshi_slots){0});
    const size_t recorded = 2 * STEPS * (size_t)plan->grid.edge_count, width = koshi_timeline_width(&plan->grid);
    float *start = noise(all.floats, 1, &seed), *timeline = room_for(STEPS * width);
    for (int step = 0; step < STEPS; step++)
        koshi_fill_moment(problem, 0, (int)(problem->sources.pulse.middle / problem->mesh.dt) + step,
                          timeline + step * width);
    int seen = 0;
    for (int number = 0; number < 4; number++) {
        const int steps = (int[]){1, STEPS, 6, 2}[number], samples = number == 2 && plan->monitor_count;
        koshi_batch batch = {steps,
                             timeline,
                             plan->grid.wave_count > 0,
                             samples,
                             2 + (int)(seed % 4),
                             STEPS,
                             room_for(4 * (size_t)plan->frequency_count)};
        float *records[2] = {room_for(recorded), room_for(recorded)};
        for (int s = 0; s < 2; s++) {
            if (number == 0)
                put(steppers[s], &all, start);
            batch.records = records[s];
            if (s == 1 && number > 0)
                seen += start_early(plan, steppers[s], &batch, &seed);
            assert_ok(steppers[s]->backend->advance(steppers[s], &batch));
        }
        assert_true(have_same_bits(records[0], records[1], recorded));
        assert_true(test_field_difference(problem, steppers) == 0);
    }
    return seen;
}

static void compare_models(koshi_device_kind kind, int first_seed, int count) {
    const int cells = test_cells_for_gpu(kind), end = first_seed + count * test_setting("KOSHI_TEST_SEEDS", 1);
    int seen = 0;
    for (int seed = first_seed; seed < end; seed++, test_clean_up(NULL)) {
        koshi_problem *problem;
        if (test_problem(test_random_model((uint64_t)seed, 3 * cells), &problem) != KOSHI_OK)
            continue;
        koshi_plan *plan = &problem->plan;
        const koshi_slots inner = random_inner(&plan->grid, &(uint64_t){(uint64_t)seed});
        if (koshi_slot_count(inner) == koshi_slot_count(koshi_all_slots(&plan->grid)))
            continue;
        plan->inner = inner;
        koshi_stepper *steppers[2];
        for (int s = 0; s < 2; s++)
            assert_ok(koshi_stepper_open(plan, (koshi_device){kind, 0, 1}, &test_diag, &steppers[s]));
        seen += compare_batches(problem, steppers, (uint64_t)seed);
        for (int s = 0; s < 2; s++)
            koshi_stepper_close(steppers[s]);
    }
    assert_true(seen >= 3);
}

/* Little shared memory makes narrow tiles, so that a small model has inner ones. */
DEFINE_TEST(cuda_pipeline) {
    setenv("KOSHI_GPU_PIPELINE", "1", 1);
    setenv("KOSHI_GPU_SHARED", "65536", 1);
    compare_models(KOSHI_DEVICE_CUDA, 5000, 8);
    unsetenv("KOSHI_GPU_SHARED");
}

DEFINE_TEST(cuda_in_place) {
    setenv("KOSHI_GPU_PIPELINE", "0", 1);
    compare_models(KOSHI_DEVICE_CUDA, 5100, 3);
}

DEFINE_TEST(opencl) {
    compare_models(KOSHI_DEVICE_OPENCL, 5200, 8);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {TEST(cuda_pipeline), TEST(cuda_in_place), TEST(opencl)};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests_name("head starts on a gpu", tests, NULL, NULL);
}
