/* The GPU that an FDTD test runs on, which may be the CUDA emulator or OpenCL on the processor. */
#ifndef KOSHI_TESTS_SUPPORT_GPUS_H
#define KOSHI_TESTS_SUPPORT_GPUS_H

#include "kernels/device/device.h"

/* Skips the test if there is no such device. Otherwise gives the cells of a model that it steps in little time. */
int test_cells_for_gpu(koshi_device_kind kind);

#endif
