/* Chooses the pipeline's jobs by trial, and stores them on the card. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_PIPELINE_JOBS_H
#define KOSHI_KERNELS_FDTD_CUDA_PIPELINE_JOBS_H

#include "kernels/fdtd/cuda/schedule.h"

/* For whole trips with or without currents, and for the portions of a block of a split grid, which has none. The trials
 * correct `planes`. */
koshi_status koshi_choose_jobs(koshi_gpu_stepper *self, koshi_arena *arena, const koshi_tiling *tiling,
                               bool has_currents, koshi_plane_estimate *planes);

#endif
