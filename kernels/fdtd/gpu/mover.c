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

static void launch(koshi_gpu_stepper *self, const koshi_span *spans, int count, koshi_gpu_buffer packed, int inward) {
    enum { MOST_SPANS = 65535, ROWS_PER_BLOCK = 16, MOST_BLOCKS = 2048 };
    struct koshi_mover *mover = self->stepper.mover;
    koshi_index rows = 1;
    for (int s = 0; s < count; s++)
        rows = koshi_span_rows(&spans[s]) > rows ? koshi_span_rows(&spans[s]) : rows;
    const koshi_index blocks = koshi_divide_up(rows, ROWS_PER_BLOCK);
    make_room(&self->gpu, &mover->spans, (size_t)count * sizeof *spans);
    koshi_gpu_upload(&self->gpu, mover->spans.buffer, 0, spans, (size_t)count * sizeof *spans);
    for (int first = 0; first < count; first += MOST_SPANS)
        koshi_gpu_run(
            &self->gpu,
            &(koshi_gpu_launch){
                mover->kernel,
                {blocks < MOST_BLOCKS ? (unsigned)blocks : MOST_BLOCKS, (unsigned)koshi_min(count - first, MOST_SPANS)},
                {KOSHI_BLOCK_THREADS},
                .arguments = {KOSHI_ARGUMENT(self->fields[self->current]), KOSHI_ARGUMENT(self->state[self->current]),
                              KOSHI_ARGUMENT(self->spectra), KOSHI_ARGUMENT(mover->spans.buffer),
                              KOSHI_ARGUMENT(packed), KOSHI_ARGUMENT(first), KOSHI_ARGUMENT(inward)}});
}

koshi_status koshi_gpu_move(koshi_stepper *stepper, const koshi_span *spans, int count, koshi_packed packed,
                            koshi_index floats, bool inward) {
    koshi_gpu_stepper *self = (koshi_gpu_stepper *)stepper;
    koshi_gpu *gpu = &self->gpu;
    if (!stepper->mover) {
        KOSHI_NEW(&stepper->arena, stepper->mover, 1);
        const void *image = gpu->kind == KOSHI_DEVICE_CUDA ? koshi_embedded_spans_fatbin : koshi_embedded_spans_opencl;
        stepper->mover->kernel = koshi_gpu_kernel(gpu, koshi_gpu_load(gpu, image), "koshi_move_spans");
    }
    self->is_measured = self->is_measured && !inward;
    koshi_set_readable(self, false);
    if (packed.on_device) {
        launch(self, spans, count, (koshi_gpu_buffer)(uintptr_t)packed.floats, inward);
        return koshi_gpu_wait(gpu);
    }
    const size_t bytes = (size_t)floats * sizeof(float);
    growing_buffer *staging = &stepper->mover->staging;
    make_room(gpu, staging, bytes);
    if (inward)
        koshi_gpu_upload(gpu, staging->buffer, 0, packed.floats, bytes);
    launch(self, spans, count, staging->buffer, inward);
    if (!inward)
        koshi_gpu_download(gpu, staging->buffer, 0, packed.floats, bytes);
    return koshi_gpu_wait(gpu);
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
