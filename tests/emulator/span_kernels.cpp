/* The kernel that moves checkpoints and halos, built for the emulator. */
#include "tests/emulator/cuda_on_cpu.h"

#include "kernels/fdtd/gpu/spans.cu"

EMULATE_KERNEL(koshi_move_spans);
