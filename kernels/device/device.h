/* Which processor runs a job. */
#ifndef KOSHI_KERNELS_DEVICE_DEVICE_H
#define KOSHI_KERNELS_DEVICE_DEVICE_H

#include "common/diagnostics.h"

#include <stdbool.h>

typedef enum {
    KOSHI_DEVICE_AUTO,
    KOSHI_DEVICE_CPU,
    KOSHI_DEVICE_REFERENCE,
    KOSHI_DEVICE_CUDA,
    KOSHI_DEVICE_OPENCL
} koshi_device_kind;

typedef struct {
    koshi_device_kind kind;
    int index;           /* among the GPUs of that kind */
    int threads;         /* for the CPU, and for set-up and post-processing on any device; at least 1 */
    int company;         /* how many runs are ready to step on it at once, if more than one */
    bool shuns_pipeline; /* CUDA's, for a block whose neighbours cannot all use it */
} koshi_device;

const char *koshi_device_kind_name(koshi_device_kind kind);

/* Sets `kind` and `index` from auto, cpu, reference, cuda[:N] or opencl[:N]. */
koshi_status koshi_parse_device(const char *text, koshi_device *device, koshi_diagnostics *diag);

#endif
