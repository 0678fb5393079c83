/* Sets up the pipeline. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_PIPELINE_HOST_H
#define KOSHI_KERNELS_FDTD_CUDA_PIPELINE_HOST_H

#include "kernels/fdtd/gpu/state.h"

/* Sets up the pipeline if the plan and the card allow it, and with `only_if_faster` if it should beat stepping in
 * place. Otherwise it leaves `pipeline` NULL. */
koshi_status koshi_open_pipeline(koshi_gpu_stepper *self, koshi_arena *scratch, bool only_if_faster);

#endif
