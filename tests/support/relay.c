#include "tests/support/relay.h"

#include "mesher/plan/signals.h"
#include "solver/fdtd/saved_run.h"
#include "tests/support/testing.h"

#include <math.h>

double *test_take_batch(const koshi_problem *problem, koshi_stepper *stepper, int number, double *out) {
    const koshi_plan *plan = &problem->plan;
    const int width = koshi_timeline_width(&plan->grid), interval = 1 + number * 3,
              samples = (TEST_BATCH - 2) / interval + 1;
    const int start =
        TEST_BATCH * number + (plan->grid.wave_count ? (int)(problem->sources.pulse.middle / problem->mesh.dt) : 0);
    float *timeline = koshi_allocate(&test_arena, TEST_BATCH * (size_t)width, sizeof(float));
    float *phases = koshi_allocate(&test_arena, 4 * (size_t)samples * (size_t)plan->frequency_count, sizeof(float));
    float *records = koshi_allocate(&test_arena, 2 * TEST_BATCH * (size_t)plan->grid.edge_count, sizeof(float));
    for (int step = 0; step < TEST_BATCH; step++)
        koshi_fill_moment(problem, 0, start + step, timeline + step * width);
    for (int n = 0; n < 4 * samples * plan->frequency_count; n++)
        phases[n] = (float)cos(number + n);
    const int count = plan->readout.reading_count;
    float *readings = koshi_allocate(&test_arena, TEST_BATCH * (size_t)count, sizeof(float));
    assert_ok(koshi_stepper_advance(stepper, &(koshi_batch){TEST_BATCH, timeline, plan->grid.wave_count > 0, samples, 2,
                                                            interval, phases, records, .readings = readings}));
    for (int step = 0; step < TEST_BATCH; step++, out += problem->branches.signal_count)
        koshi_read_signals(problem, timeline + step * width, readings + step * count, out);
    return out;
}

void test_pass_state(const koshi_problem *problem, koshi_stepper *from, koshi_stepper *to) {
    koshi_archive archive = {&test_arena};
    assert_ok(koshi_transfer_saved_run(
        &archive, &(koshi_saved_run){problem, from, &(koshi_run_record){0}, .description = &(koshi_recording){0}}));
    archive.reading = true;
    assert_ok(koshi_transfer_saved_run(&archive, &(koshi_saved_run){problem, to, &(koshi_run_record){0}}));
    assert_ok(from->backend->reset(from));
}
