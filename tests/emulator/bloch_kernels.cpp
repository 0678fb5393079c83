/* The kernels for Bloch walls, built for the emulator. */
#include "tests/emulator/cuda_on_cpu.h"

#include "kernels/fdtd/gpu/bloch.cu"

EMULATE_KERNEL(koshi_bloch_e);
EMULATE_KERNEL(koshi_bloch_dispersive_e);
EMULATE_KERNEL(koshi_bloch_h);
EMULATE_KERNEL(koshi_bloch_wide_e);
EMULATE_KERNEL(koshi_bloch_wide_h);
EMULATE_KERNEL(koshi_bloch_skin);
EMULATE_KERNEL(koshi_bloch_edges);
EMULATE_KERNEL(koshi_bloch_currents);
EMULATE_KERNEL(koshi_bloch_seams);
EMULATE_KERNEL(koshi_bloch_sample);
EMULATE_KERNEL(koshi_bloch_measure);
