/* CUDA IPC and peer access for the emulator, whose device memory is the host's. A buffer that is shared is mapped anew,
 * in place, from a file in memory, which the other process opens. With EMULATOR_NO_IPC set, opening fails.
 * EMULATOR_CARD, one word, tells the cards of processes apart. */
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <fcntl.h>
#include <map>
#include <string>
#include <sys/mman.h>
#include <unistd.h>

namespace {

struct Handle {
    pid_t process;
    int file;
    size_t bytes;
};

std::map<CUdeviceptr, size_t> opened;

void *host(CUdeviceptr address) {
    return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
}

} // namespace

CUresult cuIpcGetMemHandle(CUipcMemHandle *out, CUdeviceptr address) {
    Handle handle = {getpid(), memfd_create("device", MFD_CLOEXEC), 0};
    CUdeviceptr base = 0;
    if (cuMemGetAddressRange(&base, &handle.bytes, address) != CUDA_SUCCESS ||
        ftruncate(handle.file, static_cast<off_t>(handle.bytes)) != 0 ||
        mmap(host(address), handle.bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, handle.file, 0) == MAP_FAILED)
        return CUDA_ERROR_INVALID_VALUE;
    std::memcpy(out, &handle, sizeof handle);
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *address, CUipcMemHandle given, unsigned) {
    Handle handle;
    std::memcpy(&handle, &given, sizeof handle);
    if (handle.process == getpid() || std::getenv("EMULATOR_NO_IPC"))
        return CUDA_ERROR_INVALID_CONTEXT;
    const int file =
        open(("/proc/" + std::to_string(handle.process) + "/fd/" + std::to_string(handle.file)).c_str(), O_RDONLY);
    if (file < 0)
        return CUDA_ERROR_MAP_FAILED;
    void *memory = mmap(nullptr, handle.bytes, PROT_READ, MAP_SHARED, file, 0);
    close(file);
    if (memory == MAP_FAILED)
        return CUDA_ERROR_MAP_FAILED;
    *address = reinterpret_cast<CUdeviceptr>(memory);
    opened[*address] = handle.bytes;
    return CUDA_SUCCESS;
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
    munmap(host(address), opened.at(address));
    opened.erase(address);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
    *device = 0;
    return CUDA_SUCCESS;
}

extern "C" CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice) {
    const char *card = std::getenv("EMULATOR_CARD");
    std::snprintf(uuid->bytes, sizeof uuid->bytes, "%s", card ? card : "emulator");
    return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext, unsigned) {
    return CUDA_SUCCESS;
}
