/* The FDTD kernels, built for the emulator. */
#include "tests/emulator/cuda_on_cpu.h"

#include "kernels/fdtd/cuda/general.cu"
#undef EACH
#include "kernels/fdtd/cuda/pipeline.cu"

EMULATE_KERNEL(koshi_update_e);
EMULATE_KERNEL(koshi_update_h);
EMULATE_KERNEL(koshi_update_plain_e);
EMULATE_KERNEL(koshi_update_plain_h);
EMULATE_KERNEL(koshi_update_wide_e);
EMULATE_KERNEL(koshi_update_wide_h);
EMULATE_KERNEL(koshi_update_wide_plain_e);
EMULATE_KERNEL(koshi_update_wide_plain_h);
EMULATE_KERNEL(koshi_update_skin);
EMULATE_KERNEL(koshi_update_edges);
EMULATE_KERNEL(koshi_wrap);
EMULATE_KERNEL(koshi_swap_ghosts);
EMULATE_KERNEL(koshi_sample);
EMULATE_KERNEL(koshi_measure);
EMULATE_KERNEL(koshi_add_currents);
EMULATE_KERNEL(koshi_read_records);
EMULATE_KERNEL(koshi_pipeline);
EMULATE_KERNEL(koshi_pipeline_terms);
EMULATE_KERNEL(koshi_pipeline_awaits);
