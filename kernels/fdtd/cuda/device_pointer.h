/* An address in a kernel's argument: a pointer to the kernel, and a koshi_gpu_buffer to the host. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_DEVICE_POINTER_H
#define KOSHI_KERNELS_FDTD_CUDA_DEVICE_POINTER_H

#include <stdint.h>

#ifdef __cplusplus
#define KOSHI_DEVICE_POINTER(type) type * // NOLINT(bugprone-macro-parentheses): a type
#else
#define KOSHI_DEVICE_POINTER(type) uint64_t
#endif

#endif
