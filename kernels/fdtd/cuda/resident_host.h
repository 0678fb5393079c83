/* Sets up and launches the resident kernel. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_RESIDENT_STAY_HOST_H
#define KOSHI_KERNELS_FDTD_CUDA_RESIDENT_STAY_HOST_H

#include "kernels/fdtd/gpu/state.h"

/* Leaves the stepper's `resident` NULL unless the plan fits the card's shared memory. */
koshi_status koshi_open_resident(koshi_gpu_stepper *self, koshi_arena *scratch);

/* Queues a whole batch, with its monitors. */
void koshi_run_resident(koshi_gpu_stepper *self, const koshi_batch *batch);

/* For a copy of a resident stepper that has its own fields, state, timeline and records. */
koshi_status koshi_make_resident_twin(koshi_gpu_stepper *self);

#endif
