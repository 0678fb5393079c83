/* Tells the copy engine of cards from sm_90 on how to fetch a box out of an array of floats. */
#ifndef KOSHI_KERNELS_DEVICE_TENSOR_MAP_H
#define KOSHI_KERNELS_DEVICE_TENSOR_MAP_H

#include "kernels/device/gpu.h"

enum { KOSHI_TENSOR_AXES = 4, KOSHI_TENSOR_MAP_BYTES = 128 };

/* The first axis is contiguous. */
typedef struct {
    koshi_gpu_buffer address;
    uint64_t size[KOSHI_TENSOR_AXES], stride_bytes[KOSHI_TENSOR_AXES - 1];
    uint32_t box[KOSHI_TENSOR_AXES];
} koshi_tensor;

/* False if the driver cannot. */
bool koshi_map_tensor(const koshi_tensor *tensor, unsigned char map[KOSHI_TENSOR_MAP_BYTES]);

#endif
