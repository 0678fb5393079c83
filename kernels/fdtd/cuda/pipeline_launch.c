#include "kernels/fdtd/cuda/pipeline_launch.h"

#include "common/numbers.h"
#include "kernels/fdtd/gpu/launches.h"

void koshi_run_pipeline(koshi_gpu_stepper *self, int first_step, int steps, bool lit, bool has_currents,
                        koshi_portion portion) {
    const koshi_grid *grid = &self->stepper.plan.grid;
    koshi_trip *trip = &self->trip;
    const koshi_job_list *list = portion == KOSHI_WHOLE_STEP
                                     ? &self->whole_trips[has_currents]
                                     : &self->portions[first_step / KOSHI_PIPELINE_DEPTH][portion];
    trip->jobs = list->jobs;
    trip->job_count = list->count;
    for (int component = 0; component < 6; component++) {
        const size_t start = sizeof(float) * (size_t)(grid->origin + component * grid->component_stride);
        trip->fields_in[component] = self->fields[self->current] + start;
        trip->fields_out[component] = self->fields[1 - self->current] + start;
    }
    trip->maps = self->tile_maps[self->current];
    trip->state_in = self->state[self->current];
    self->current = 1 - self->current;

    trip->state_out = self->state[self->current];
    trip->first_step = first_step;
    trip->steps = steps;
    trip->model.lit = lit;
    trip->live_flags = koshi_live_flags(has_currents);
    if (has_currents)
        RUN(self->find_terms, trip->terms.count, steps, KOSHI_ARGUMENT(trip->terms), KOSHI_ARGUMENT(self->currents),
            KOSHI_ARGUMENT(self->current_table), KOSHI_ARGUMENT(self->knots), KOSHI_ARGUMENT(first_step));
    koshi_gpu_run(&self->gpu,
                  &(koshi_gpu_launch){self->pipeline,
                                      {(unsigned)koshi_min(trip->job_count, self->gpu.properties.multiprocessors)},
                                      {32 * KOSHI_PIPELINE_WARPS},
                                      (unsigned)self->shared_bytes,
                                      .arguments = {KOSHI_ARGUMENT(*trip)},
                                      .overlaps = self->overlaps});
}
