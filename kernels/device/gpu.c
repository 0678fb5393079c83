#include "kernels/device/gpu.h"

#include <stdarg.h>
#include <stdio.h>

void koshi_gpu_fail(koshi_gpu *gpu, koshi_status status, const char *format, ...) {
    if (gpu->status != KOSHI_OK)
        return;
    char message[KOSHI_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    gpu->status = koshi_fail(gpu->arena.diag, status, KOSHI_NOWHERE, "%s", message);
}

void koshi_gpu_refuse(koshi_gpu *gpu, int index, const char *obstacle) {
    koshi_gpu_properties *about = &gpu->properties;
    if (obstacle)
        snprintf(about->obstacle, sizeof about->obstacle, "%s", obstacle);
    const char *kind = koshi_device_kind_name(gpu->kind), *advice = "see 'koshi devices', or use --device cpu";
    if (about->name[0])
        koshi_gpu_fail(gpu, KOSHI_EINPUT, "%s:%d, %s, cannot be used: %s; %s", kind, index, about->name,
                       about->obstacle, advice);
    else
        koshi_gpu_fail(gpu, KOSHI_EINPUT, "there is no device %s:%d (%s); %s", kind, index, about->obstacle, advice);
}

static koshi_status start(koshi_device_kind kind, int index, bool connect, koshi_diagnostics *diag, koshi_gpu *gpu) {
    *gpu = (koshi_gpu){
        .api = kind == KOSHI_DEVICE_CUDA ? &koshi_cuda_api : &koshi_opencl_api, .kind = kind, .arena.diag = diag};
    gpu->api->open(gpu, index, connect);
    return gpu->status;
}

koshi_status koshi_gpu_open(koshi_device_kind kind, int index, koshi_diagnostics *diag, koshi_gpu *gpu) {
    return start(kind, index, true, diag, gpu);
}

koshi_status koshi_gpu_describe(koshi_device_kind kind, int index, koshi_diagnostics *diag, koshi_gpu_properties *out) {
    koshi_gpu gpu;
    const koshi_status status = start(kind, index, false, diag, &gpu);
    *out = gpu.properties;
    koshi_gpu_close(&gpu);
    return status;
}

void koshi_gpu_close(koshi_gpu *gpu) {
    while (gpu->buffer_count > 0)
        koshi_gpu_release(gpu, gpu->buffers[gpu->buffer_count - 1]);
    if (gpu->state)
        gpu->api->close(gpu);
    koshi_arena_release(&gpu->arena);
    *gpu = (koshi_gpu){0};
}

static bool healthy(const koshi_gpu *gpu) {
    return gpu->status == KOSHI_OK;
}

void *koshi_gpu_load(koshi_gpu *gpu, const void *image) {
    return healthy(gpu) ? gpu->api->load(gpu, image) : NULL;
}

void *koshi_gpu_kernel(koshi_gpu *gpu, void *module, const char *name) {
    return healthy(gpu) ? gpu->api->kernel(gpu, module, name) : NULL;
}

static koshi_gpu_buffer allocate(koshi_gpu *gpu, size_t bytes) {
    if (!healthy(gpu))
        return 0;
    koshi_gpu_buffer *buffers =
        koshi_reserve(&gpu->arena, gpu->buffers, (size_t)gpu->buffer_count + 1, sizeof *buffers);
    if (!buffers) {
        gpu->status = KOSHI_ENOMEM;
        return 0;
    }
    gpu->buffers = buffers;
    const koshi_gpu_buffer buffer = gpu->api->allocate(gpu, bytes ? bytes : 1); /* neither API allows none */
    if (buffer)
        buffers[gpu->buffer_count++] = buffer;
    return buffer;
}

koshi_gpu_buffer koshi_gpu_allocate(koshi_gpu *gpu, size_t bytes) {
    const koshi_gpu_buffer buffer = allocate(gpu, bytes);
    koshi_gpu_zero(gpu, buffer, 0, bytes);
    return buffer;
}

koshi_gpu_buffer koshi_gpu_store(koshi_gpu *gpu, const void *from, size_t bytes) {
    const koshi_gpu_buffer buffer = allocate(gpu, bytes);
    koshi_gpu_upload(gpu, buffer, 0, from, bytes);
    return buffer;
}

void koshi_gpu_release(koshi_gpu *gpu, koshi_gpu_buffer buffer) {
    for (int b = gpu->buffer_count - 1; b >= 0; b--)
        if (gpu->buffers[b] == buffer) {
            gpu->buffers[b] = gpu->buffers[--gpu->buffer_count];
            gpu->api->release(gpu, buffer);
            return;
        }
}

void koshi_gpu_zero(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, size_t bytes) {
    if (healthy(gpu) && bytes)
        gpu->api->zero(gpu, buffer, offset, bytes);
}

void koshi_gpu_upload(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, const void *from, size_t bytes) {
    if (healthy(gpu) && bytes)
        gpu->api->upload(gpu, buffer, offset, from, bytes);
}

void koshi_gpu_download(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, void *to, size_t bytes) {
    if (healthy(gpu) && bytes)
        gpu->api->download(gpu, buffer, offset, to, bytes);
}

void koshi_gpu_copy(koshi_gpu *gpu, koshi_gpu_buffer to, koshi_gpu_buffer from, size_t bytes) {
    if (healthy(gpu) && bytes)
        gpu->api->copy(gpu, to, from, bytes);
}

void koshi_gpu_run(koshi_gpu *gpu, const koshi_gpu_launch *launch) {
    koshi_gpu_launch whole = *launch;
    for (int axis = 0; axis < 3; axis++) {
        whole.blocks[axis] += whole.blocks[axis] == 0;
        whole.threads[axis] += whole.threads[axis] == 0;
    }
    if (healthy(gpu))
        gpu->api->launch(gpu, &whole);
}

void koshi_gpu_submit(koshi_gpu *gpu) {
    if (healthy(gpu) && gpu->api->submit)
        gpu->api->submit(gpu);
}

koshi_status koshi_gpu_wait(koshi_gpu *gpu) {
    if (healthy(gpu))
        gpu->api->wait(gpu);
    return gpu->status;
}

void koshi_gpu_use_stream(koshi_gpu *gpu, int stream) {
    if (healthy(gpu))
        gpu->api->use_stream(gpu, stream);
}

void *koshi_gpu_pin(koshi_gpu *gpu, size_t bytes) {
    return healthy(gpu) ? gpu->api->pin(gpu, bytes) : NULL;
}

void koshi_gpu_start_download(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, void *pinned, size_t bytes) {
    if (healthy(gpu) && bytes)
        gpu->api->start_download(gpu, buffer, offset, pinned, bytes);
}

bool koshi_gpu_record(koshi_gpu *gpu) {
    if (healthy(gpu) && gpu->api->record)
        gpu->api->record(gpu);
    return healthy(gpu) && gpu->api->record;
}

void *koshi_gpu_finish_recording(koshi_gpu *gpu) {
    return gpu->api->finish_recording(gpu);
}

void koshi_gpu_replay(koshi_gpu *gpu, void *graph) {
    if (healthy(gpu))
        gpu->api->replay(gpu, graph);
}

void koshi_gpu_forget(koshi_gpu *gpu, void *graph) {
    if (graph)
        gpu->api->forget(gpu, graph);
}
