/* Lets a C++ compiler build koshi's CUDA kernels for the CPU, so that their logic is tested where there is no GPU.
 * Each thread of a block is a fibre that runs until it meets a barrier or a warp operation. Blocks run one after
 * another. Those of a cooperative launch may wait for each other, if they call let_other_blocks_run while they do and
 * have only dynamic shared memory. Inline PTX goes under `#ifdef __CUDA_ARCH__`. */
#ifndef KOSHI_TESTS_EMULATOR_CUDA_ON_CPU_H
#define KOSHI_TESTS_EMULATOR_CUDA_ON_CPU_H

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ctime>
#include <functional>
#include <math.h>
#include <utility>

#define KOSHI_EMULATED_CUDA
#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__ static

struct dim3 {
    unsigned x, y, z;
};
struct alignas(8) float2 {
    float x, y;
};
struct alignas(16) float4 {
    float x, y, z, w;
};
struct alignas(8) uint2 {
    unsigned x, y;
};
struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

extern dim3 threadIdx, blockIdx, blockDim, gridDim;
using std::max;
using std::min;

namespace emulator {

extern unsigned char *dynamic_shared; /* in place of `extern __shared__` */

void wait_for_block();
void let_other_blocks_run();
int lane();

/* Every live lane of the warp gives a value and gets those of all 32; lanes that have returned give zero. */
const uint64_t *gather_warp(uint64_t value);

template <class T>
T read_lane(T value, int source) {
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    const uint64_t *all = gather_warp(bits);
    if (source >= 0 && source < 32)
        std::memcpy(&value, &all[source], sizeof value);
    return value;
}

bool add_kernel(const char *name, std::function<std::function<void()>(void **)> bind);

template <class... Parameters, size_t... Index>
std::function<void()> bind_arguments(void (*kernel)(Parameters...), void **values, std::index_sequence<Index...>) {
    return std::bind(kernel, *static_cast<Parameters *>(values[Index])...);
}

template <class... Parameters>
bool add_kernel(const char *name, void (*kernel)(Parameters...)) {
    return add_kernel(name, [kernel](void **values) {
        return bind_arguments(kernel, values, std::index_sequence_for<Parameters...>());
    });
}

} // namespace emulator

/* After including a .cu file, name each of its kernels with this. */
#define EMULATE_KERNEL(name) static const bool name##_is_emulated = emulator::add_kernel(#name, name)

inline void __syncthreads() {
    emulator::wait_for_block();
}
inline void __syncwarp(unsigned = ~0U) {
    emulator::gather_warp(0);
}
inline void __threadfence() {}
inline int __popc(unsigned bits) {
    return __builtin_popcount(bits);
}

template <class T>
T __ldg(const T *address) {
    return *address;
}

template <class T>
T __shfl_sync(unsigned, T value, int source) {
    return emulator::read_lane(value, source & 31);
}
template <class T>
T __shfl_up_sync(unsigned, T value, int distance) {
    return emulator::read_lane(value, emulator::lane() - distance);
}
template <class T>
T __shfl_down_sync(unsigned, T value, int distance) {
    return emulator::read_lane(value, emulator::lane() + distance);
}
template <class T>
T __shfl_xor_sync(unsigned, T value, int mask) {
    return emulator::read_lane(value, emulator::lane() ^ mask);
}
inline unsigned __ballot_sync(unsigned, bool vote) {
    const uint64_t *votes = emulator::gather_warp(vote);
    unsigned ballot = 0;
    for (int lane = 0; lane < 32; lane++)
        ballot |= static_cast<unsigned>(votes[lane]) << lane;
    return ballot;
}

inline unsigned atomicInc(unsigned *address, unsigned most) {
    return std::exchange(*address, *address >= most ? 0 : *address + 1);
}

template <class T, class U>
T atomicAdd(T *address, U value) {
    return std::exchange(*address, *address + value);
}

#endif
