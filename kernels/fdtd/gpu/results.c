/* The readings follow the stop test's sums, [block][field], in their buffer, so that one copy brings both. */
#include "kernels/fdtd/gpu/results.h"

#include "kernels/fdtd/gpu/launches.h"

#include <string.h>

_Static_assert((int)KOSHI_LANES == KOSHI_BLOCK_THREADS, "koshi_read_records has a thread for each lane");

static size_t sum_bytes(const koshi_gpu_stepper *self) {
    return 2 * (size_t)measuring_blocks(&GRID) * sizeof(float);
}

static size_t reading_bytes(const koshi_gpu_stepper *self, int steps) {
    return (size_t)steps * (size_t)self->stepper.plan.readout.reading_count * sizeof(float);
}

void koshi_store_readout(koshi_gpu_stepper *self) {
    const koshi_readout *readout = &self->stepper.plan.readout;
    self->sources = koshi_stepper_buffer(self, readout->sources, (size_t)readout->source_count * sizeof(int));
    self->weights = koshi_stepper_buffer(self, readout->weights, (size_t)readout->weight_count * sizeof(float));
    self->projections =
        koshi_stepper_buffer(self, readout->projections, (size_t)readout->projection_count * sizeof(koshi_projection));
}

koshi_status koshi_make_room_for_results(koshi_gpu_stepper *self) {
    const size_t bytes = sum_bytes(self) + reading_bytes(self, KOSHI_MAX_BATCH);
    self->sums = koshi_stepper_buffer(self, NULL, bytes);
    if (self->gpu.kind == KOSHI_DEVICE_CUDA)
        self->landing = koshi_gpu_pin(&self->gpu, bytes);
    else
        KOSHI_NEW(&self->stepper.arena, self->landing, bytes / sizeof(float));
    return self->gpu.status;
}

static void send_home(koshi_gpu_stepper *self, size_t from, size_t to) {
    (self->gpu.kind == KOSHI_DEVICE_CUDA ? koshi_gpu_start_download : koshi_gpu_download)(
        &self->gpu, self->sums, from, self->landing + from / sizeof(float), to - from);
}

static void queue_measure(koshi_gpu_stepper *self) {
    if (self->pipeline)
        koshi_wrap_seams(self);
    RUN(self->measure, measuring_blocks(&GRID) * KOSHI_BLOCK_THREADS, 1, FIELD_ARGUMENTS, KOSHI_ARGUMENT(self->sums));
    self->is_measured = true;
}

void koshi_queue_results(koshi_gpu_stepper *self, const koshi_batch *batch) {
    enum { STEPS_BEFORE_A_TEST = 24 }; /* a stop test is unlikely to follow a shorter batch */
    const koshi_readout *readout = &self->stepper.plan.readout;
    const size_t readings = batch->readings ? reading_bytes(self, batch->steps) : 0;
    const int record_size = 2 * GRID.edge_count, first = 2 * measuring_blocks(&GRID);
    if (self->resident && batch->steps >= STEPS_BEFORE_A_TEST) /* a second wait would cost as much as five steps */
        queue_measure(self);
    if (readings)
        RUN(self->take_readings, (readout->projection_count + 1) * KOSHI_BLOCK_THREADS, batch->steps,
            KOSHI_ARGUMENT(self->records), KOSHI_ARGUMENT(record_size), KOSHI_ARGUMENT(self->sources),
            KOSHI_ARGUMENT(self->weights), KOSHI_ARGUMENT(self->projections), KOSHI_ARGUMENT(readout->pick_count),
            KOSHI_ARGUMENT(self->sums), KOSHI_ARGUMENT(first), KOSHI_ARGUMENT(readout->reading_count));
    send_home(self, self->is_measured ? 0 : sum_bytes(self), sum_bytes(self) + readings);
}

koshi_status koshi_collect_results(koshi_gpu_stepper *self, const koshi_batch *batch) {
    if (!batch->readings)
        koshi_gpu_download(&self->gpu, self->records, 0, batch->records, record_bytes(&GRID, batch->steps));
    KOSHI_TRY(koshi_gpu_wait(&self->gpu));
    if (batch->readings)
        memcpy(batch->readings, self->landing + 2 * measuring_blocks(&GRID), reading_bytes(self, batch->steps));
    return KOSHI_OK;
}

koshi_status koshi_gpu_measure(koshi_stepper *stepper, double sums[2]) {
    koshi_gpu_stepper *self = (koshi_gpu_stepper *)stepper;
    if (!self->is_measured) {
        queue_measure(self);
        send_home(self, 0, sum_bytes(self));
        koshi_gpu_wait(&self->gpu);
    }
    add_up_measures(&GRID, self->landing, sums);
    return self->gpu.status;
}
