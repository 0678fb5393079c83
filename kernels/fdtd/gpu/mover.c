#include "kernels/fdtd/gpu/mover.h"

#include "common/embedded.h"
#include "common/numbers.h"
#include "kernels/fdtd/gpu/general.h"
#include "kernels/fdtd/gpu/state.h"

KOSHI_EMBEDDED(spans_fatbin);
KOSHI_EMBEDDED(spans_opencl);

typedef struct {
    koshi_gpu_buffer buffer;
    size_t bytes;
} growing_buffer;

struct koshi_mover {
    void *kernel;
    growing_buffer spans, staging;
};

static void make_room(koshi_gpu *gpu, growing_buffer *room, size_t bytes) {
    if (bytes <= room->bytes)
        return;
    koshi_gpu_release(gpu, room->buffer);
    *room = (growing_buffer){koshi_gpu_allocate(gpu, bytes), bytes};
}

static koshi_status open_mover(koshi_stepper *stepper) {
    koshi_gpu *gpu = &((koshi_gpu_stepper *)stepper)->gpu;
    if (stepper->mover)
        return KOSHI_OK;
    KOSHI_NEW(&stepper->arena, stepper->mover, 1);
    const void *image = gpu->kind == KOSHI_DEVICE_CUDA ? koshi_embedded_spans_fatbin : koshi_embedded_spans_opencl;
    stepper->mover->kernel = koshi_gpu_kernel(gpu, koshi_gpu_load(gpu, image), "koshi_move_spans");
    return KOSHI_OK;
}

/* `stored` is the device's copy of the spans. */
static void launch(koshi_gpu_stepper *self, const koshi_span *spans, int count, koshi_gpu_buffer stored,
                   koshi_gpu_buffer packed, int inward) {
    enum { MOST_SPANS = 65535, ROWS_PER_BLOCK = 16, MOST_BLOCKS = 2048 };
    self->is_measured = self->is_measured && !inward;
    koshi_set_readable(self, false);
    koshi_index rows = 1;
    for (int s = 0; s < count; s++)
        rows = koshi_span_rows(&spans[s]) > rows ? koshi_span_rows(&spans[s]) : rows;
    const koshi_index blocks = koshi_divide_up(rows, ROWS_PER_BLOCK);
    for (int first = 0; first < count; first += MOST_SPANS)
        koshi_gpu_run(
            &self->gpu,
            &(koshi_gpu_launch){
                self->stepper.mover->kernel,
                {blocks < MOST_BLOCKS ? (unsigned)blocks : MOST_BLOCKS, (unsigned)koshi_min(count - first, MOST_SPANS)},
                {KOSHI_BLOCK_THREADS},
                .arguments = {KOSHI_ARGUMENT(self->fields[self->current]), KOSHI_ARGUMENT(self->state[self->current]),
                              KOSHI_ARGUMENT(self->spectra), KOSHI_ARGUMENT(stored), KOSHI_ARGUMENT(packed),
                              KOSHI_ARGUMENT(first), KOSHI_ARGUMENT(inward)}});
}

koshi_status koshi_gpu_move(koshi_stepper *stepper, const koshi_span *spans, int count, koshi_packed packed,
                            koshi_index floats, bool inward) {
    koshi_gpu_stepper *self = (koshi_gpu_stepper *)stepper;
    koshi_gpu *gpu = &self->gpu;
    KOSHI_TRY(open_mover(stepper));
    growing_buffer *stored = &stepper->mover->spans, *staging = &stepper->mover->staging;
    make_room(gpu, stored, (size_t)count * sizeof *spans);
    koshi_gpu_upload(gpu, stored->buffer, 0, spans, (size_t)count * sizeof *spans);
    if (packed.on_device) {
        launch(self, spans, count, stored->buffer, (uintptr_t)packed.floats, inward);
        return koshi_gpu_wait(gpu);
    }
    const size_t bytes = (size_t)floats * sizeof(float);
    make_room(gpu, staging, bytes);
    if (inward)
        koshi_gpu_upload(gpu, staging->buffer, 0, packed.floats, bytes);
    launch(self, spans, count, stored->buffer, staging->buffer, inward);
    if (!inward)
        koshi_gpu_download(gpu, staging->buffer, 0, packed.floats, bytes);
    return koshi_gpu_wait(gpu);
}

/* The spans without a box are many and small, so they have a launch of their own, with few blocks for each. */
static void queue_mail(koshi_gpu_stepper *self, const koshi_mail *mail, bool incoming) {
    for (int p = 0; p < mail->counts[incoming]; p++) {
        koshi_parcel *parcel = &mail->parcels[incoming][p];
        const int boxes = parcel->box_count;
        if (!parcel->stored)
            parcel->stored =
                koshi_gpu_store(&self->gpu, parcel->spans, (size_t)parcel->span_count * sizeof(koshi_span));
        launch(self, parcel->spans, boxes, parcel->stored, (uintptr_t)parcel->floats, incoming);
        launch(self, parcel->spans + boxes, parcel->span_count - boxes,
               parcel->stored + (size_t)boxes * sizeof(koshi_span), (uintptr_t)parcel->floats, incoming);
    }
}

koshi_status koshi_gpu_advance_with_mail(koshi_stepper *stepper, const koshi_batch *batch, const koshi_mail *mail) {
    koshi_gpu_stepper *self = (koshi_gpu_stepper *)stepper;
    KOSHI_TRY(open_mover(stepper));
    queue_mail(self, mail, true);
    if (!batch)
        return self->gpu.status;
    stepper->backend->start(stepper, batch);
    queue_mail(self, mail, false);
    return stepper->backend->advance(stepper, batch);
}

/* Copies to and from pinned memory need no second copy inside the driver. */
koshi_status koshi_cuda_halo_buffer(koshi_stepper *stepper, koshi_index floats, bool on_device, koshi_packed *out) {
    koshi_gpu *gpu = &((koshi_gpu_stepper *)stepper)->gpu;
    const size_t bytes = (size_t)floats * sizeof(float);
    *out = (koshi_packed){.on_device = on_device};
    if (on_device)
        out->floats = (float *)(uintptr_t)koshi_gpu_allocate(gpu, bytes); // NOLINT(performance-no-int-to-ptr)
    else
        out->floats = koshi_gpu_pin(gpu, bytes + sizeof(float)); /* never of no size */
    return koshi_gpu_wait(gpu);
}
