/* What the host gets back from a batch: its readings or its records, and the stop test's sums. */
#ifndef KOSHI_KERNELS_FDTD_GPU_RESULTS_H
#define KOSHI_KERNELS_FDTD_GPU_RESULTS_H

#include "kernels/fdtd/gpu/state.h"

void koshi_store_readout(koshi_gpu_stepper *self);
koshi_status koshi_make_room_for_results(koshi_gpu_stepper *self);

/* The first follows the batch's steps in the queue, and the second waits for it. */
void koshi_queue_results(koshi_gpu_stepper *self, const koshi_batch *batch);
koshi_status koshi_collect_results(koshi_gpu_stepper *self, const koshi_batch *batch);

koshi_status koshi_gpu_measure(koshi_stepper *stepper, double sums[2]);

#endif
