/* The GPU interface on the CUDA driver API. */
#include "kernels/device/gpu.h"

#ifdef KOSHI_WITH_CUDA

#include "common/system.h"
#include "kernels/device/cuda_versions.h"

#include <cuda.h>

#ifndef KOSHI_CUDA_PTX /* the Makefile gives these for this file alone */
#define KOSHI_CUDA_MACHINE_CODE ""
#define KOSHI_CUDA_PTX 75
#endif

/* cuda.h maps some of these names to versioned ones, which STRING then looks up. */
// clang-format off
#define DRIVER_FUNCTIONS(X) \
    X(cuInit) X(cuDriverGetVersion) \
    X(cuGetErrorString) X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetAttribute) \
    X(cuDeviceTotalMem) X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) X(cuCtxPushCurrent) \
    X(cuCtxPopCurrent) X(cuMemGetInfo) X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize) \
    X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuFuncGetAttribute) X(cuFuncSetAttribute) \
    X(cuMemAlloc) X(cuMemFree) X(cuMemsetD8Async) X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpyDtoDAsync) \
    X(cuLaunchKernel) X(cuLaunchCooperativeKernel) X(cuStreamBeginCapture) X(cuStreamEndCapture) \
    X(cuGraphInstantiateWithFlags) X(cuGraphLaunch) X(cuGraphDestroy) X(cuGraphExecDestroy) \
    X(cuMemHostAlloc) X(cuMemFreeHost)
// clang-format on
#define POINTER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses): a declaration */
#define STRING(name) #name
#define FIND(name) found = library && koshi_find_function(library, STRING(name), &cuda->name) && found;

typedef struct {
    DRIVER_FUNCTIONS(POINTER)
    CUresult (*launch_with_attributes)(const void *settings, CUfunction kernel, void **values,
                                       void **extra); /* or NULL */
    CUdevice device;
    CUcontext context;
    bool is_pushed;                      /* over that of a program which uses the library, and gets its own back */
    CUstream streams[KOSHI_GPU_STREAMS]; /* each made when it is first used */
    int stream;
    void **pinned;
    int pinned_count;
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
    const cuda_state *cuda = gpu->state;
    return cuda->streams[cuda->stream];
}

static int attribute(const cuda_state *cuda, CUdevice_attribute which) {
    int value = 0;
    return cuda->cuDeviceGetAttribute(&value, which, cuda->device) == CUDA_SUCCESS ? value : 0;
}

/* Peak rates from the clocks, over an H200's. A GPU that shares the CPU's memory may state no clock for that. */
static void rate(const cuda_state *cuda, int capability, koshi_gpu_properties *about) {
    const double reference_bytes_per_s = 4.8e12, reference_floats_per_s = 132 * 128 * 1.98e9, shared_bytes_per_s = 2e11;
    const double lanes = capability <= 80 ? 64 : 128, hertz = 1e3 * attribute(cuda, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
    const double bytes_per_s = 2e3 * attribute(cuda, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                               attribute(cuda, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
    const int floats_for_a_double = attribute(cuda, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
    about->bandwidth = (bytes_per_s > 0 ? bytes_per_s : shared_bytes_per_s) / reference_bytes_per_s;
    about->float_rate = about->multiprocessors * lanes * (hertz > 0 ? hertz : 1.5e9) / reference_floats_per_s;
    about->double_rate = about->float_rate * 2 / (floats_for_a_double > 0 ? floats_for_a_double : 64);
}

/* The driver would object only when the kernels are loaded, too late for `auto` to take another device. */
static void describe(koshi_gpu *gpu, int index, bool has_all_functions) {
    static const koshi_cuda_build build = {CUDA_VERSION, KOSHI_CUDA_MACHINE_CODE, KOSHI_CUDA_PTX};
    cuda_state *cuda = gpu->state;
    koshi_gpu_properties *about = &gpu->properties;
    size_t total = 0;
    int driver = 0;
    if (!(CALL(cuDeviceGet, &cuda->device, index) &&
          CALL(cuDeviceGetName, about->name, sizeof about->name, cuda->device) &&
          CALL(cuDeviceTotalMem, &total, cuda->device) && CALL(cuDriverGetVersion, &driver)))
        return;
    const int capability = 10 * attribute(cuda, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                           attribute(cuda, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    about->memory = about->free_memory = (double)total;
    about->multiprocessors = attribute(cuda, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    about->shared_memory = attribute(cuda, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    rate(cuda, capability, about);
    koshi_judge_cuda_card(&build, capability, driver, about);
    if (about->obstacle[0] || !has_all_functions)
        koshi_gpu_refuse(gpu, index, about->obstacle[0] ? NULL : "its driver lacks a function that koshi calls");
}

static void open_device(koshi_gpu *gpu, int index, bool connect) {
    cuda_state *cuda = gpu->state = koshi_allocate(&gpu->arena, 1, sizeof *cuda);
    if (!cuda) {
        gpu->status = KOSHI_ENOMEM;
        return;
    }
    void *library = koshi_load_library("libcuda.so.1");
    bool found = true;
    DRIVER_FUNCTIONS(FIND)
    const bool can_describe = cuda->cuInit && cuda->cuDriverGetVersion && cuda->cuGetErrorString &&
                              cuda->cuDeviceGetCount && cuda->cuDeviceGet && cuda->cuDeviceGetName &&
                              cuda->cuDeviceTotalMem && cuda->cuDeviceGetAttribute;
    int count = 0;
    const CUresult started = can_describe ? cuda->cuInit(0) : CUDA_ERROR_NOT_INITIALIZED;
    if (started != CUDA_SUCCESS || cuda->cuDeviceGetCount(&count) != CUDA_SUCCESS || index >= count) {
        koshi_gpu_refuse(gpu, index,
                         !library                  ? "no NVIDIA driver is installed"
                         : !can_describe           ? "the NVIDIA driver is too old"
                         : started != CUDA_SUCCESS ? reason_for(cuda, started)
                                                   : "the driver has no such GPU");
        return;
    }
    koshi_gpu_properties *about = &gpu->properties;
    size_t total = 0, available = 0;
    describe(gpu, index, found);
    if (about->compiles_text) /* the driver is then as new as the toolkit */
        koshi_find_function(library, "cuLaunchKernelEx", &cuda->launch_with_attributes);
    cuda->is_pushed = connect && gpu->status == KOSHI_OK &&
                      CALL(cuDevicePrimaryCtxRetain, &cuda->context, cuda->device) &&
                      CALL(cuCtxPushCurrent, cuda->context);
    if (cuda->is_pushed && CALL(cuStreamCreate, cuda->streams, CU_STREAM_NON_BLOCKING) &&
        CALL(cuMemGetInfo, &available, &total))
        about->free_memory = (double)available;
}

static void close_device(koshi_gpu *gpu) {
    cuda_state *cuda = gpu->state;
    for (int m = 0; m < cuda->module_count; m++)
        cuda->cuModuleUnload(cuda->modules[m]);
    for (int s = 0; s < KOSHI_GPU_STREAMS; s++)
        if (cuda->streams[s])
            cuda->cuStreamDestroy(cuda->streams[s]);
    for (int p = 0; p < cuda->pinned_count; p++)
        cuda->cuMemFreeHost(cuda->pinned[p]);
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

static void start_download(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, void *to, size_t bytes) {
    CALL(cuMemcpyDtoHAsync, to, buffer + offset, bytes, stream(gpu));
}

static void download(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, void *to, size_t bytes) {
    start_download(gpu, buffer, offset, to, bytes);
    wait(gpu);
}

static void *pin(koshi_gpu *gpu, size_t bytes) {
    cuda_state *cuda = gpu->state;
    void **pinned = koshi_reserve(&gpu->arena, cuda->pinned, (size_t)cuda->pinned_count + 1, sizeof(void *));
    if (!pinned) {
        gpu->status = KOSHI_ENOMEM;
        return NULL;
    }
    cuda->pinned = pinned;
    return CALL(cuMemHostAlloc, &pinned[cuda->pinned_count], bytes, 0) ? pinned[cuda->pinned_count++] : NULL;
}

static void use_stream(koshi_gpu *gpu, int number) {
    cuda_state *cuda = gpu->state;
    if (cuda->streams[number] || CALL(cuStreamCreate, &cuda->streams[number], CU_STREAM_NON_BLOCKING))
        cuda->stream = number;
}

static void copy(koshi_gpu *gpu, koshi_gpu_buffer to, koshi_gpu_buffer from, size_t bytes) {
    CALL(cuMemcpyDtoDAsync, to, from, bytes, stream(gpu));
}

static void launch(koshi_gpu *gpu, const koshi_gpu_launch *l) {
    void *values[KOSHI_GPU_MAX_ARGUMENTS];
    for (int a = 0; a < KOSHI_GPU_MAX_ARGUMENTS; a++)
        values[a] = (void *)l->arguments[a].value;
#if CUDA_VERSION >= 12030 /* from which on graphs take programmatic dependent launches */
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    if (l->overlaps && ((const cuda_state *)gpu->state)->launch_with_attributes) {
        const CUlaunchConfig settings = {l->blocks[0],  l->blocks[1],    l->blocks[2], l->threads[0], l->threads[1],
                                         l->threads[2], l->shared_bytes, stream(gpu),  &early,        1};
        CALL(launch_with_attributes, &settings, l->kernel, values, NULL);
        return;
    }
#endif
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
                                      .pin = pin,
                                      .use_stream = use_stream,
                                      .start_download = start_download,
                                      .record = record,
                                      .finish_recording = finish_recording,
                                      .replay = replay,
                                      .forget = forget};

#else

static void open_device(koshi_gpu *gpu, int index, bool connect) {
    (void)connect;
    koshi_gpu_refuse(gpu, index, "koshi was built without the CUDA Toolkit");
}

const koshi_gpu_api koshi_cuda_api = {.open = open_device};

#endif
