/* One GPU, through CUDA or OpenCL, whose drivers are loaded at run time. Work runs in the order in which it is asked
 * for. The first failure is remembered and turns later calls into no-ops, so check once, with koshi_gpu_wait. */
#ifndef KOSHI_KERNELS_DEVICE_GPU_H
#define KOSHI_KERNELS_DEVICE_GPU_H

#include "common/arena.h"
#include "kernels/device/device.h"

#include <stdint.h>

typedef struct {
    char name[160];
    double memory, free_memory; /* bytes; OpenCL cannot tell what is free, and gives the total */
    int multiprocessors;
    int shared_memory;                         /* the most bytes that a block may ask for */
    bool is_processor;                         /* an OpenCL device that is really the CPU */
    double bandwidth, float_rate, double_rate; /* each as a share of koshi_reference_gpu's */
    bool compiles_text;                        /* the driver takes this build's PTX */
    char driver_for_text[40];                  /* the oldest that would */
    char obstacle[200]; /* why it cannot be used, or, with no name, why there is none; empty if it can */
} koshi_gpu_properties;

/* With CUDA this is the device address, which kernels can also take inside a struct. */
typedef uint64_t koshi_gpu_buffer;

typedef struct {
    const void *value;
    size_t size;
} koshi_gpu_argument;
#define KOSHI_ARGUMENT(variable)                                                                                       \
    { &(variable), sizeof(variable) }

enum { KOSHI_GPU_MAX_ARGUMENTS = 16, KOSHI_GPU_STREAMS = 8 };

typedef struct {
    void *kernel;
    unsigned blocks[3], threads[3]; /* a zero counts as one */
    unsigned shared_bytes;          /* CUDA only */
    bool cooperative;               /* CUDA only: all blocks are resident at once, so they may wait for each other */
    koshi_gpu_argument arguments[KOSHI_GPU_MAX_ARGUMENTS]; /* up to the first empty one */
    /* CUDA only: the kernel itself waits for the one before it, so it may be started before that has ended. */
    bool overlaps;
} koshi_gpu_launch;

typedef struct koshi_gpu koshi_gpu;

/* What each API supplies. Failures go to koshi_gpu_fail. */
typedef struct {
    /* Fills `state` and `properties`; without `connect`, only describes the device. */
    void (*open)(koshi_gpu *gpu, int index, bool connect);
    void (*close)(koshi_gpu *gpu);
    void *(*load)(koshi_gpu *gpu, const void *image);
    void *(*kernel)(koshi_gpu *gpu, void *module, const char *name);
    koshi_gpu_buffer (*allocate)(koshi_gpu *gpu, size_t bytes);
    void (*release)(koshi_gpu *gpu, koshi_gpu_buffer buffer);
    void (*zero)(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, size_t bytes);
    void (*upload)(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, const void *from, size_t bytes);
    void (*download)(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, void *to, size_t bytes);
    void (*copy)(koshi_gpu *gpu, koshi_gpu_buffer to, koshi_gpu_buffer from, size_t bytes);
    void (*launch)(koshi_gpu *gpu, const koshi_gpu_launch *launch);
    void (*wait)(koshi_gpu *gpu);
    void (*submit)(koshi_gpu *gpu); /* NULL where work starts when it is asked for */
    /* Overlapping; CUDA only. */
    void *(*pin)(koshi_gpu *gpu, size_t bytes);
    void (*use_stream)(koshi_gpu *gpu, int stream);
    void (*start_download)(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, void *to, size_t bytes);
    /* Graphs; NULL where the API has none. */
    void (*record)(koshi_gpu *gpu);
    void *(*finish_recording)(koshi_gpu *gpu);
    void (*replay)(koshi_gpu *gpu, void *graph);
    void (*forget)(koshi_gpu *gpu, void *graph);
} koshi_gpu_api;

extern const koshi_gpu_api koshi_cuda_api, koshi_opencl_api;

struct koshi_gpu {
    const koshi_gpu_api *api;
    koshi_device_kind kind;
    koshi_gpu_properties properties;
    koshi_status status;
    koshi_arena arena;
    void *state;
    koshi_gpu_buffer *buffers;
    int buffer_count;
};

/* A device that is absent, or cannot be used, is KOSHI_EINPUT. Close `gpu` whatever the outcome. */
koshi_status koshi_gpu_open(koshi_device_kind kind, int index, koshi_diagnostics *diag, koshi_gpu *gpu);
void koshi_gpu_close(koshi_gpu *gpu); /* frees its buffers and modules; accepts all zeros */

/* Cheaper than opening the device. Leaves `free_memory` at the total. */
koshi_status koshi_gpu_describe(koshi_device_kind kind, int index, koshi_diagnostics *diag, koshi_gpu_properties *out);

/* `image` is a fat binary or PTX for CUDA, and source text for OpenCL. */
void *koshi_gpu_load(koshi_gpu *gpu, const void *image);
void *koshi_gpu_kernel(koshi_gpu *gpu, void *module, const char *name);

koshi_gpu_buffer koshi_gpu_allocate(koshi_gpu *gpu, size_t bytes); /* zeroed */
koshi_gpu_buffer koshi_gpu_store(koshi_gpu *gpu, const void *from, size_t bytes);
void koshi_gpu_release(koshi_gpu *gpu, koshi_gpu_buffer buffer);
void koshi_gpu_zero(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, size_t bytes);

/* When these return, the host memory may be reused or read. */
void koshi_gpu_upload(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, const void *from, size_t bytes);
void koshi_gpu_download(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, void *to, size_t bytes);

void koshi_gpu_copy(koshi_gpu *gpu, koshi_gpu_buffer to, koshi_gpu_buffer from, size_t bytes);
void koshi_gpu_run(koshi_gpu *gpu, const koshi_gpu_launch *launch);
void koshi_gpu_submit(koshi_gpu *gpu); /* sets the work going, without waiting for it */
koshi_status koshi_gpu_wait(koshi_gpu *gpu);

/* CUDA only. Work on different streams may overlap; every call, koshi_gpu_wait too, is for the one last chosen, at
 * first 0. A copy from or to pinned host memory runs at the bus's full speed and returns at once, so that memory must
 * be left alone until its stream has been waited for. It is freed when the GPU is closed. */
void koshi_gpu_use_stream(koshi_gpu *gpu, int stream);
void *koshi_gpu_pin(koshi_gpu *gpu, size_t bytes);
void koshi_gpu_start_download(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, void *pinned, size_t bytes);

/* Launches between these two calls are stored, not run, and can then be replayed at a fraction of their cost. */
bool koshi_gpu_record(koshi_gpu *gpu); /* false where the API cannot */
void *koshi_gpu_finish_recording(koshi_gpu *gpu);
void koshi_gpu_replay(koshi_gpu *gpu, void *graph);
void koshi_gpu_forget(koshi_gpu *gpu, void *graph); /* accepts NULL */

void koshi_gpu_fail(koshi_gpu *gpu, koshi_status status, const char *format, ...) KOSHI_PRINTF(3);

/* Fails for the reason in `properties.obstacle`, which is first set to `obstacle` unless that is NULL. */
void koshi_gpu_refuse(koshi_gpu *gpu, int index, const char *obstacle);

#endif
