/* Solves a plan on a CUDA device. */
#ifndef KOSHI_KERNELS_FIT_CUDA_H
#define KOSHI_KERNELS_FIT_CUDA_H

#include "kernels/fit/chunks.h"
#include "kernels/fit/ptx.h"

/* Start from all zeros, and close `gpu` whatever happens. */
typedef struct {
    koshi_gpu gpu;
    koshi_fit_chunks chunks;
    bool compiled; /* rather than interpreted */
} koshi_fit_gpu;

/* A rough time for the whole job, from opening the device; infinite for a plan that this GPU cannot take. */
double koshi_fit_gpu_seconds(const koshi_fit_plan *plan, const koshi_gpu_properties *gpu);

/* Opens the device, and prepares a kernel and the chunks; a plan that the device cannot hold is refused. A device asked
 * for by name compiles all but small jobs, since the driver keeps what it has compiled for later runs; `auto` compiles
 * only if this run gains by it. The KOSHI_FIT_KERNEL environment variable may say `compiled` or `interpreted`.
 * Follow it with koshi_fit_solve_chunks, once, and then koshi_fit_refine. */
koshi_status koshi_fit_open_gpu(koshi_arena *arena, const koshi_fit_plan *plan, const koshi_device *device,
                                koshi_fit_gpu *fit, koshi_fit_solution *solution);

#endif
