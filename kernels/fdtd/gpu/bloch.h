/* All copies of a cell with Bloch walls on one GPU. Each launch steps them together, sources and seams included, so the
 * host waits only at the end of a batch. */
#ifndef KOSHI_KERNELS_FDTD_GPU_BLOCH_H
#define KOSHI_KERNELS_FDTD_GPU_BLOCH_H

#include "kernels/fdtd/backend.h"

typedef struct koshi_bloch_gpu koshi_bloch_gpu;

/* The plans are [channel][real, imaginary], of a window with a halo of one slot round each periodic axis. They differ
 * only in their lines and currents, and in that the imaginary parts have no monitors. */
typedef struct {
    const koshi_plan *plans;
    int channel_count;
    int periods[3];      /* cells, or 0 */
    const double *turns; /* [channel][axis]: k L */
} koshi_bloch_plans;

/* `copies` gets a stepper for each plan, which does all but advance. The caller closes those, and then *out, even after
 * a failure. */
koshi_status koshi_open_bloch_gpu(const koshi_bloch_plans *plans, koshi_device device, koshi_diagnostics *diag,
                                  koshi_stepper **copies, koshi_bloch_gpu **out);
void koshi_close_bloch_gpu(koshi_bloch_gpu *cell); /* accepts NULL */

/* For the listed channels. The batch's timeline is [listed][part][step], and its knots and records, which are the real
 * parts', are [listed][step]. */
koshi_status koshi_advance_bloch_gpu(koshi_bloch_gpu *cell, const koshi_batch *batch, const int *listed, int count);

#endif
