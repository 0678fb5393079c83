#include "tests/support/random_currents.h"

#include "kernels/fdtd/host_fields.h"
#include "kernels/fdtd/sample.h"
#include "tests/support/testing.h"

enum { ROWS = 20, COLUMNS = 37 };

void test_add_currents(koshi_plan *plan, uint64_t seed) {
    const koshi_grid *grid = &plan->grid;
    float *table = koshi_allocate(&test_arena, (size_t)ROWS * COLUMNS, sizeof *table);
    for (int n = 0; n < ROWS * COLUMNS; n++)
        table[n] = (float)(test_random(&seed) - 0.5);
    int sheets[3], end[3], count = 0;
    for (int axis = 0; axis < 3; axis++) {
        sheets[axis] = grid->first[axis] + test_random_between(&seed, 0, grid->cells[axis] - 1);
        end[axis] = koshi_wall_node(grid, axis, 1) + 1;
    }
    koshi_current *items = koshi_allocate(&test_arena, 3 * (size_t)grid->volume, sizeof *items);
    for (int component = 0; component < 3; component++)
        KOSHI_FOR_BOX (at, grid->first, end) {
            int home[3];
            bool is_in_sheet = false;
            for (int axis = 0; axis < 3; axis++) {
                home[axis] = koshi_home_slot(grid, axis, at[axis]);
                is_in_sheet = is_in_sheet || home[axis] == sheets[axis];
            }
            uint64_t own = seed + (uint64_t)(3 * koshi_slot(grid, home) + component);
            if (is_in_sheet && at[component] + 1 < end[component] && test_random(&own) < 0.6)
                items[count++] = (koshi_current){component * grid->component_stride + koshi_slot(grid, at),
                                                 test_random_between(&own, 0, COLUMNS - 1),
                                                 {(float)(0.5 + test_random(&own))}};
        }
    plan->currents = (koshi_currents){items, count, table, (koshi_index)ROWS * COLUMNS, COLUMNS};
}

const koshi_knots *test_random_knots(int steps, uint64_t seed) {
    koshi_knots *knots = koshi_allocate(&test_arena, (size_t)steps, sizeof *knots);
    for (koshi_knots *own = knots; own < knots + steps; own++) {
        own->is_on = test_random(&seed) < 0.8;
        for (int k = 0; k < KOSHI_KNOTS; k++) {
            own->starts[k] = (koshi_index)COLUMNS * test_random_between(&seed, 0, ROWS - 1);
            own->weights[k] = (float)test_random(&seed);
        }
    }
    return knots;
}

static void take_step(koshi_stepper *stepper, const koshi_batch *batch, int step) {
    const koshi_grid *grid = &stepper->plan.grid;
    const koshi_currents *currents = &stepper->plan.currents;
    const koshi_batch one = {1, batch->timeline + step * koshi_timeline_width(grid), batch->lit, .sample_interval = 1,
                             .records = batch->records + 2 * step * grid->edge_count};
    assert_ok(stepper->backend->advance(stepper, &one));
    float *fields = koshi_host_component((koshi_host_fields *)stepper, 0);
    for (int n = 0; n < currents->count && batch->knots[step].is_on; n++)
        fields[currents->items[n].place] +=
            koshi_current_term(currents->items + n, currents->table, batch->knots + step);
}

void test_advance_with_currents(koshi_stepper *stepper, const koshi_batch *batch) {
    if (!batch->knots || stepper->form != KOSHI_FORM_HOST) {
        assert_ok(stepper->backend->advance(stepper, batch));
        return;
    }
    for (int sample = 0, step = 0; sample <= batch->samples; sample++) {
        for (; step < koshi_steps_before_sample(batch, sample); step++)
            take_step(stepper, batch, step);
        const koshi_batch none = {.samples = sample < batch->samples,
                                  .sample_interval = 1,
                                  .phases = batch->phases + 4 * sample * stepper->plan.frequency_count};
        assert_ok(stepper->backend->advance(stepper, &none));
    }
}
