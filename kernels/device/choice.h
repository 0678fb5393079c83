/* Which GPUs there are, and which device `auto` takes. All three kinds of job choose here. */
#ifndef KOSHI_KERNELS_DEVICE_CHOICE_H
#define KOSHI_KERNELS_DEVICE_CHOICE_H

#include "kernels/device/gpu.h"

/* Describes device `index`, whether or not it can be used. False if there is none, and so none after it. */
bool koshi_survey_gpu(koshi_device_kind kind, int index, koshi_gpu_properties *out);

int koshi_count_usable_gpus(koshi_device_kind kind);
int koshi_first_usable_gpu(koshi_device_kind kind); /* its index; 0 if there is none */

/* The index of the usable GPU that lies `steps` after this one, going round; its own if it cannot be used. */
int koshi_gpu_after(koshi_device gpu, int steps);

/* The card that the forecasts were measured on, with all the memory that a job could want. */
extern const koshi_gpu_properties koshi_reference_gpu;

/* The properties of a usable GPU, and otherwise those of the reference. */
koshi_gpu_properties koshi_rate_device(koshi_device device);

typedef struct {
    double cpu_seconds;
    /* From opening the device to the end; infinite if the job cannot run there. */
    double (*gpu_seconds)(const void *job, koshi_device_kind kind, const koshi_gpu_properties *gpu);
    const void *job;
    bool runs_on_opencl;
} koshi_forecasts;

/* The device that should finish first. Looking for a GPU takes time too, so a job that the CPU would finish before the
 * reference card does not look. Warns of a card that it would have considered, but cannot use. */
koshi_device koshi_choose_device(const koshi_forecasts *forecasts, int threads, koshi_diagnostics *diag);

#endif
