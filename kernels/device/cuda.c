/* The GPU interface on the CUDA driver API. */
#include "kernels/device/gpu.h"

#ifdef KOSHI_WITH_CUDA

#include "common/system.h"

#include <cuda.h>
#include <stdlib.h>

#ifndef KOSHI_OLDEST_ARCH /* the first of the Makefile's CUDA_ARCHS */
#define KOSHI_OLDEST_ARCH "75"
#endif

/* cuda.h maps some of these names to versioned ones, which STRING then looks up. */
// clang-format off
#define DRIVER_FUNCTIONS(X) \
    X(cuInit) X(cuGetErrorString) X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetAttribute) \
    X(cuDeviceTotalMem) X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) X(cuCtxPushCurrent) \
    X(cuCtxPopCurrent) X(cuMemGetInfo) X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize) \
    X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuFuncGetAttribute) X(cuFuncSetAttribute) \
    X(cuMemAlloc) X(cuMemFree) X(cuMemsetD8Async) X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpyDtoDAsync) \
    X(cuLaunchKernel) X(cuLaunchCooperativeKernel) X(cuStreamBeginCapture) X(cuStreamEndCapture) \
    X(cuGraphInstantiateWithFlags) X(cuGraphLaunch) X(cuGraphDestroy) X(cuGraphExecDestroy)
// clang-format on
#define POINTER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses): a declaration */
#define STRING(name) #name
#define FIND(name) found = found && koshi_find_function(library, STRING(name), &cuda->name);

typedef struct {
    DRIVER_FUNCTIONS(POINTER)
    CUdevice device;
    CUcontext context;
    bool is_pushed; /* over that of a program which uses the library, and gets its own back */
    CUstream stream;
    CUmodule *modules;
    int module_count;
} cuda_state;

/* The driver gives NULL for a code that it does not know. */
static const char *reason_for(const cuda_state *cuda, CUresult result) {
    const char *reason = NULL;
    cuda->cuGetErrorString(result, &reason);
    return reason ? reason : "unknown error";
}

static bool succeeded(koshi_gpu *gpu, CUresult result, const char *call) {
    if (result == CUDA_SUCCESS)
        return true;
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        koshi_gpu_fail(gpu, KOSHI_ENOMEM,
                       "the GPU is out of memory; stop other programs that use it, make the job "
                       "smaller, or use --device cpu");
    else
        koshi_gpu_fail(gpu, KOSHI_EDEVICE, "CUDA failed in %s: %s; update the NVIDIA driver, or use --device cpu", call,
                       reason_for(gpu->state, result));
    return false;
}

#define CALL(function, ...) succeeded(gpu, ((cuda_state *)gpu->state)->function(__VA_ARGS__), #function)

static CUstream stream(const koshi_gpu *gpu) {
    return ((const cuda_state *)gpu->state)->stream;
}

/* The driver would say so only when the kernels are loaded, too late for `auto` to take another device. */
static void refuse_if_too_old(koshi_gpu *gpu, int index) {
    const cuda_state *cuda = gpu->state;
    const long oldest = strtol(KOSHI_OLDEST_ARCH, NULL, 10);
    int major = 0, minor = 0;
    if (CALL(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, cuda->device) &&
        CALL(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, cuda->device) &&
        10 * major + minor < oldest)
        koshi_gpu_fail(gpu, KOSHI_EINPUT,
                       "there is no device cuda:%d (%s has compute capability %d.%d, but koshi was built for %ld.%ld "
                       "and later); use --device opencl or --device cpu",
                       index, gpu->properties.name, major, minor, oldest / 10, oldest % 10);
}

static void open_device(koshi_gpu *gpu, int index, bool connect) {
    cuda_state *cuda = gpu->state = koshi_allocate(&gpu->arena, 1, sizeof *cuda);
    if (!cuda) {
        gpu->status = KOSHI_ENOMEM;
        return;
    }
    void *library = koshi_load_library("libcuda.so.1");
    bool found = library != NULL;
    DRIVER_FUNCTIONS(FIND)
    int count = 0;
    const CUresult started = found ? cuda->cuInit(0) : CUDA_ERROR_NOT_INITIALIZED;
    if (started != CUDA_SUCCESS || cuda->cuDeviceGetCount(&count) != CUDA_SUCCESS || index >= count) {
        koshi_gpu_fail(gpu, KOSHI_EINPUT, "there is no device cuda:%d (%s); see 'koshi devices', or use --device cpu",
                       index,
                       !library                  ? "no NVIDIA driver is installed"
                       : !found                  ? "the NVIDIA driver is too old"
                       : started != CUDA_SUCCESS ? reason_for(cuda, started)
                                                 : "the driver has no such GPU");
        return;
    }
    koshi_gpu_properties *about = &gpu->properties;
    size_t total = 0, available = 0;
    CALL(cuDeviceGet, &cuda->device, index);
    CALL(cuDeviceGetName, about->name, sizeof about->name, cuda->device);
    CALL(cuDeviceTotalMem, &total, cuda->device);
    CALL(cuDeviceGetAttribute, &about->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, cuda->device);
    CALL(cuDeviceGetAttribute, &about->shared_memory, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
         cuda->device);
    about->memory = about->free_memory = (double)total;
    refuse_if_too_old(gpu, index);
    cuda->is_pushed = connect && gpu->status == KOSHI_OK &&
                      CALL(cuDevicePrimaryCtxRetain, &cuda->context, cuda->device) &&
                      CALL(cuCtxPushCurrent, cuda->context);
    if (cuda->is_pushed && CALL(cuStreamCreate, &cuda->stream, CU_STREAM_NON_BLOCKING) &&
        CALL(cuMemGetInfo, &available, &total))
        about->free_memory = (double)available;
}

static void close_device(koshi_gpu *gpu) {
    cuda_state *cuda = gpu->state;
    for (int m = 0; m < cuda->module_count; m++)
        cuda->cuModuleUnload(cuda->modules[m]);
    if (cuda->stream)
        cuda->cuStreamDestroy(cuda->stream);
    if (cuda->is_pushed)
        cuda->cuCtxPopCurrent(&(CUcontext){NULL});
    if (cuda->context)
        cuda->cuDevicePrimaryCtxRelease(cuda->device);
}

static void *load(koshi_gpu *gpu, const void *image) {
    cuda_state *cuda = gpu->state;
    CUmodule *modules = koshi_reserve(&gpu->arena, cuda->modules, (size_t)cuda->module_count + 1, sizeof(CUmodule));
    if (!modules) {
        gpu->status = KOSHI_ENOMEM;
        return NULL;
    }
    cuda->modules = modules;
    return CALL(cuModuleLoadData, &modules[cuda->module_count], image) ? modules[cuda->module_count++] : NULL;
}

static void *find_kernel(koshi_gpu *gpu, void *module, const char *name) {
    CUfunction kernel = NULL;
    int fixed_bytes = 0;
    if (CALL(cuModuleGetFunction, &kernel, module, name) &&
        CALL(cuFuncGetAttribute, &fixed_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel))
        CALL(cuFuncSetAttribute, kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
             gpu->properties.shared_memory - fixed_bytes);
    return kernel;
}

static koshi_gpu_buffer allocate(koshi_gpu *gpu, size_t bytes) {
    CUdeviceptr address = 0;
    return CALL(cuMemAlloc, &address, bytes) ? address : 0;
}

static void release(koshi_gpu *gpu, koshi_gpu_buffer buffer) {
    ((cuda_state *)gpu->state)->cuMemFree(buffer);
}

static void wait(koshi_gpu *gpu) {
    CALL(cuStreamSynchronize, stream(gpu));
}

static void zero(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, size_t bytes) {
    CALL(cuMemsetD8Async, buffer + offset, 0, bytes, stream(gpu));
}

/* The driver has copied pageable memory by the time this call returns. */
static void upload(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, const void *from, size_t bytes) {
    CALL(cuMemcpyHtoDAsync, buffer + offset, from, bytes, stream(gpu));
}

static void download(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, void *to, size_t bytes) {
    if (CALL(cuMemcpyDtoHAsync, to, buffer + offset, bytes, stream(gpu)))
        wait(gpu);
}

static void copy(koshi_gpu *gpu, koshi_gpu_buffer to, koshi_gpu_buffer from, size_t bytes) {
    CALL(cuMemcpyDtoDAsync, to, from, bytes, stream(gpu));
}

static void launch(koshi_gpu *gpu, const koshi_gpu_launch *l) {
    void *values[KOSHI_GPU_MAX_ARGUMENTS];
    for (int a = 0; a < KOSHI_GPU_MAX_ARGUMENTS; a++)
        values[a] = (void *)l->arguments[a].value;
    if (l->cooperative)
        CALL(cuLaunchCooperativeKernel, l->kernel, l->blocks[0], l->blocks[1], l->blocks[2], l->threads[0],
             l->threads[1], l->threads[2], l->shared_bytes, stream(gpu), values);
    else
        CALL(cuLaunchKernel, l->kernel, l->blocks[0], l->blocks[1], l->blocks[2], l->threads[0], l->threads[1],
             l->threads[2], l->shared_bytes, stream(gpu), values, NULL);
}

static void record(koshi_gpu *gpu) {
    CALL(cuStreamBeginCapture, stream(gpu), CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
}

static void *finish_recording(koshi_gpu *gpu) {
    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    if (CALL(cuStreamEndCapture, stream(gpu), &graph)) {
        CALL(cuGraphInstantiateWithFlags, &executable, graph, 0);
        CALL(cuGraphDestroy, graph);
    }
    return executable;
}

static void replay(koshi_gpu *gpu, void *graph) {
    CALL(cuGraphLaunch, graph, stream(gpu));
}

static void forget(koshi_gpu *gpu, void *graph) {
    ((cuda_state *)gpu->state)->cuGraphExecDestroy(graph);
}

const koshi_gpu_api koshi_cuda_api = {.open = open_device,
                                      .close = close_device,
                                      .load = load,
                                      .kernel = find_kernel,
                                      .allocate = allocate,
                                      .release = release,
                                      .zero = zero,
                                      .upload = upload,
                                      .download = download,
                                      .copy = copy,
                                      .launch = launch,
                                      .wait = wait,
                                      .record = record,
                                      .finish_recording = finish_recording,
                                      .replay = replay,
                                      .forget = forget};

#else

static void open_device(koshi_gpu *gpu, int index, bool connect) {
    (void)connect;
    koshi_gpu_fail(gpu, KOSHI_EINPUT,
                   "there is no device cuda:%d (koshi was built without the CUDA Toolkit); install it and "
                   "build again, or use --device cpu",
                   index);
}

const koshi_gpu_api koshi_cuda_api = {.open = open_device};

#endif
