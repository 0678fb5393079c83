/* Copies pieces of the GPU back end's state in and out, for checkpoints and halos. */
#ifndef KOSHI_KERNELS_FDTD_GPU_MOVER_H
#define KOSHI_KERNELS_FDTD_GPU_MOVER_H

#include "kernels/fdtd/backend.h"

/* The spans fill the `floats` of `packed`. They show the state in the form that steps need. */
koshi_status koshi_gpu_move(koshi_stepper *stepper, const koshi_span *spans, int count, koshi_packed packed,
                            koshi_index floats, bool inward);

/* For CUDA. Without a batch it only queues the work. */
koshi_status koshi_gpu_advance_with_mail(koshi_stepper *stepper, const koshi_batch *batch, const koshi_mail *mail);

/* Room for a halo: on the device, or else in pinned host memory. It lasts as long as the stepper. */
koshi_status koshi_cuda_halo_buffer(koshi_stepper *stepper, koshi_index floats, bool on_device, koshi_packed *out);

#endif
