/* Sets up and launches the fused kernel. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_FUSED_PASS_HOST_H
#define KOSHI_KERNELS_FDTD_CUDA_FUSED_PASS_HOST_H

#include "kernels/fdtd/gpu/state.h"

/* Leaves the stepper's `fused` NULL if the plan has periodic walls, or the card no room for a second copy of it. */
koshi_status koshi_open_fused(koshi_gpu_stepper *self, koshi_arena *scratch);

/* Queues the batch's steps from `step` up to `until`. */
void koshi_run_fused(koshi_gpu_stepper *self, int step, int until, bool lit, koshi_portion portion);

#endif
