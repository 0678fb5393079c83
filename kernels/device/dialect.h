/* The few words in which C, CUDA and OpenCL C differ, so that one text serves all three. */
#ifndef KOSHI_KERNELS_DEVICE_DIALECT_H
#define KOSHI_KERNELS_DEVICE_DIALECT_H

#if defined(KOSHI_OPENCL_SOURCE)

typedef long koshi_index;
#define KOSHI_GLOBAL __global
#define KOSHI_SHARED __local
#define KOSHI_INLINE static inline __attribute__((always_inline))
#define KOSHI_KERNEL __kernel void
#define KOSHI_UNROLL _Pragma("unroll")
#define KOSHI_THREAD ((int)get_local_id(0))
#define KOSHI_BLOCK(axis) ((int)get_group_id(KOSHI_AXIS_##axis))
#define KOSHI_BLOCKS(axis) ((int)get_num_groups(KOSHI_AXIS_##axis))
#define KOSHI_AXIS_x 0
#define KOSHI_AXIS_y 1
#define KOSHI_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define KOSHI_DIVIDE(a, b) ((a) / (b))
#define KOSHI_FUSE(a, b, c) fma(a, b, c)
#define KOSHI_PRODUCT(a, b) ((a) * (b))

#else

#include <stdbool.h>
#include <stdint.h>
typedef int64_t koshi_index;
#define KOSHI_GLOBAL

#if defined(__cplusplus)
#define KOSHI_SHARED __shared__
#define KOSHI_INLINE __device__ __forceinline__
#define KOSHI_KERNEL extern "C" __global__ void
#define KOSHI_UNROLL _Pragma("unroll")
#define KOSHI_THREAD ((int)threadIdx.x)
#define KOSHI_BLOCK(axis) ((int)blockIdx.axis)
#define KOSHI_BLOCKS(axis) ((int)gridDim.axis)
#define KOSHI_BARRIER() __syncthreads()
#define KOSHI_FUSE(a, b, c) fmaf(a, b, c)
#else
#define KOSHI_INLINE static inline __attribute__((always_inline))
#endif

/* For divisors of ordinary size, where two units in the last place do not matter. And a product that is rounded by
 * itself, where the compiler would fuse it with a sum in one kernel but not in its twin. */
#if defined(__CUDA_ARCH__)
#define KOSHI_DIVIDE(a, b) __fdividef(a, b)
#define KOSHI_PRODUCT(a, b) __fmul_rn(a, b)
#else
#define KOSHI_PRODUCT(a, b) ((a) * (b))
#define KOSHI_DIVIDE(a, b) ((a) / (b))
#endif

#endif

#define KOSHI_ALIGNED(bytes) __attribute__((aligned(bytes)))

#endif
