/* Whether a card and its driver can run the kernels of a build. Versions are as CUDA gives them, 12040 for 12.4, and
 * compute capabilities as in sm_86. */
#ifndef KOSHI_KERNELS_DEVICE_CUDA_VERSIONS_H
#define KOSHI_KERNELS_DEVICE_CUDA_VERSIONS_H

#include "kernels/device/gpu.h"

typedef struct {
    int toolkit;
    const char *machine_code; /* the capabilities that have it, such as "75 90"; may be empty */
    int ptx;                  /* the capability that the PTX is written for */
} koshi_cuda_build;

/* Sets `compiles_text` and `driver_for_text`, and `obstacle` if there is one. */
void koshi_judge_cuda_card(const koshi_cuda_build *build, int capability, int driver, koshi_gpu_properties *card);

#endif
