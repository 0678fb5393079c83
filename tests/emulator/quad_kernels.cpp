/* The resident FDTD kernel, built for the emulator. */
#include "tests/emulator/cuda_on_cpu.h"

#include <cstdlib>

static unsigned __float_as_uint(float value) {
    unsigned bits;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
}

static float __uint_as_float(unsigned bits) {
    float value;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

static void __trap() {
    std::abort();
}

#include "kernels/fdtd/cuda/resident.cu"

EMULATE_KERNEL(koshi_resident);
EMULATE_KERNEL(koshi_transform_taps);
