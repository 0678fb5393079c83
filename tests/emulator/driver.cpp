/* A stand-in for libcuda.so.1 that runs the kernels named by EMULATE_KERNEL. Tests reach it through LD_LIBRARY_PATH.
 * EMULATOR_MEMORY, EMULATOR_SHARED, EMULATOR_MULTIPROCESSORS and EMULATOR_GENERATION set what card it claims to be,
 * and EMULATOR_AT_ONCE how many blocks a cooperative launch may have, if not one for each multiprocessor. */
#include "tests/emulator/fibres.h"

#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace {

using Binder = std::function<std::function<void()>(void **)>;
using Graph = std::vector<std::function<void()>>;

std::map<std::string, Binder> &kernels() {
    static std::map<std::string, Binder> table;
    return table;
}

std::map<CUdeviceptr, size_t> allocations;
std::recursive_mutex in_use; /* one thread has the card at a time */
thread_local Graph *recording;
char handle;
thread_local int pushed_contexts;

size_t setting(const char *name, size_t fallback) {
    const char *text = std::getenv(name);
    return text ? std::strtoull(text, nullptr, 10) : fallback;
}

size_t total_memory() {
    return setting("EMULATOR_MEMORY", size_t{4} << 30);
}

size_t shared_memory() {
    return setting("EMULATOR_SHARED", 227 << 10);
}

size_t multiprocessors() {
    return setting("EMULATOR_MULTIPROCESSORS", 3);
}

size_t free_memory() {
    const std::lock_guard turn(in_use);
    size_t left = total_memory();
    for (const auto &allocation : allocations)
        left -= allocation.second;
    return left;
}

void *host(CUdeviceptr address) {
    return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr): device memory is host memory here
}

CUresult enqueue(std::function<void()> work) {
    const std::lock_guard turn(in_use);
    if (recording)
        recording->push_back(std::move(work));
    else
        work();
    return CUDA_SUCCESS;
}

CUresult launch(CUfunction function, dim3 blocks, dim3 threads, unsigned shared_bytes, void **values, bool together) {
    if (threads.x * threads.y * threads.z > 1024 || blocks.y > 65535 || blocks.z > 65535 ||
        shared_bytes > shared_memory())
        return CUDA_ERROR_INVALID_VALUE;
    const std::function<void()> kernel = (*reinterpret_cast<Binder *>(function))(values);
    return enqueue([=] { emulator::run_grid(blocks, threads, shared_bytes, together, kernel); });
}

template <class T, class U>
CUresult give(T *out, U value) {
    *out = (T)value;
    return CUDA_SUCCESS;
}

} // namespace

bool emulator::add_kernel(const char *name, Binder bind) {
    return kernels().emplace(name, std::move(bind)).second;
}

/* EMULATOR_DRIVER is the driver's CUDA version, and EMULATOR_OLD_CARDS counts the Pascal cards that come first.
 * EMULATOR_BUS_BITS and EMULATOR_FLOATS_FOR_A_DOUBLE make the card slower. */
// clang-format off
CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuGetErrorString(CUresult, const char **text) { return give(text, "refused by the emulator"); }
CUresult cuDriverGetVersion(int *version) { return give(version, setting("EMULATOR_DRIVER", CUDA_VERSION)); }
CUresult cuDeviceGetCount(int *count) { return give(count, 1 + setting("EMULATOR_OLD_CARDS", 0)); }
CUresult cuDeviceGet(CUdevice *device, int index) { return give(device, index); }
CUresult cuDeviceGetName(char *name, int size, CUdevice) { std::snprintf(name, size, "emulator"); return CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice) { return give(bytes, total_memory()); }
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice) { return give(context, &handle); }
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxPushCurrent(CUcontext) { return give(&pushed_contexts, pushed_contexts + 1); }
CUresult cuCtxPopCurrent(CUcontext *context) { pushed_contexts--; return give(context, &handle); }
CUresult cuCtxGetCurrent(CUcontext *context) { return give(context, pushed_contexts ? &handle : nullptr); }
CUresult cuMemGetInfo(size_t *left, size_t *total) { *total = total_memory(); return give(left, free_memory()); }
CUresult cuStreamCreate(CUstream *stream, unsigned) { return give(stream, &handle); }
CUresult cuStreamDestroy(CUstream) { return CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream) { return CUDA_SUCCESS; }
CUresult cuMemHostAlloc(void **memory, size_t bytes, unsigned) { return give(memory, std::malloc(bytes)); }
CUresult cuMemFreeHost(void *memory) { std::free(memory); return CUDA_SUCCESS; }
CUresult cuModuleLoadData(CUmodule *module, const void *) { return give(module, &handle); }
CUresult cuModuleUnload(CUmodule) { return CUDA_SUCCESS; }
CUresult cuFuncGetAttribute(int *value, CUfunction_attribute, CUfunction) { return give(value, 0); }
CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int) { return CUDA_SUCCESS; }
CUresult cuStreamBeginCapture(CUstream, CUstreamCaptureMode) { return give(&recording, new Graph); }
CUresult cuStreamEndCapture(CUstream, CUgraph *graph) { return give(graph, std::exchange(recording, nullptr)); }
CUresult cuGraphDestroy(CUgraph graph) { delete reinterpret_cast<Graph *>(graph); return CUDA_SUCCESS; }
CUresult cuGraphExecDestroy(CUgraphExec graph) { delete reinterpret_cast<Graph *>(graph); return CUDA_SUCCESS; }
// clang-format on

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph, unsigned long long) {
    return give(executable, new Graph(*reinterpret_cast<Graph *>(graph)));
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream) {
    const std::lock_guard turn(in_use);
    for (const auto &work : *reinterpret_cast<Graph *>(graph))
        work();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice card) {
    if (attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
        return give(value, multiprocessors());
    if (attribute == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
        return give(value, shared_memory());
    if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
        return give(value, size_t(card) < setting("EMULATOR_OLD_CARDS", 0) ? 6 : setting("EMULATOR_GENERATION", 12));
    if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
        return give(value, 0);
    if (attribute == CU_DEVICE_ATTRIBUTE_CLOCK_RATE)
        return give(value, 1980000);
    if (attribute == CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)
        return give(value, 3201000);
    if (attribute == CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)
        return give(value, setting("EMULATOR_BUS_BITS", 6016));
    if (attribute == CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)
        return give(value, setting("EMULATOR_FLOATS_FOR_A_DOUBLE", 2));
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule, const char *name) {
    const auto found = kernels().find(name);
    return found == kernels().end() ? CUDA_ERROR_NOT_FOUND : give(function, &found->second);
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    const std::lock_guard turn(in_use);
    void *memory = nullptr;
    if (bytes > free_memory() || posix_memalign(&memory, bytes % (2 << 20) ? 256 : 4096, bytes) != 0)
        return CUDA_ERROR_OUT_OF_MEMORY;
    std::memset(memory, 0xff, bytes);
    give(address, memory);
    allocations[*address] = bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange(CUdeviceptr *base, size_t *bytes, CUdeviceptr address) {
    const std::lock_guard turn(in_use);
    *base = address;
    return give(bytes, allocations.at(address));
}

CUresult cuMemFree(CUdeviceptr address) {
    const std::lock_guard turn(in_use);
    allocations.erase(address);
    std::free(host(address));
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t bytes, CUstream) {
    return enqueue([=] { std::memset(host(address), value, bytes); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream) {
    return enqueue([=] { std::memcpy(host(to), from, bytes); });
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream) {
    return enqueue([=] { std::memcpy(to, host(from), bytes); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream) {
    return enqueue([=] { std::memcpy(host(to), host(from), bytes); });
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                        unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes, CUstream,
                        void **values, void **) {
    return launch(function, {blocks_x, blocks_y, blocks_z}, {threads_x, threads_y, threads_z}, shared_bytes, values,
                  false);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                                   unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                                   CUstream, void **values) {
    if (size_t{blocks_x} * blocks_y * blocks_z > setting("EMULATOR_AT_ONCE", multiprocessors()))
        return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
    return launch(function, {blocks_x, blocks_y, blocks_z}, {threads_x, threads_y, threads_z}, shared_bytes, values,
                  true);
}
