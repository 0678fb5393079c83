/* Queues a trip of the pipeline. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_PIPELINE_LAUNCH_H
#define KOSHI_KERNELS_FDTD_CUDA_PIPELINE_LAUNCH_H

#include "kernels/fdtd/gpu/state.h"

/* Takes `steps` steps, at most the pipeline's depth, from step `first_step` of the batch. */
void koshi_run_pipeline(koshi_gpu_stepper *self, int first_step, int steps, bool lit, bool has_currents,
                        koshi_portion portion);

#endif
