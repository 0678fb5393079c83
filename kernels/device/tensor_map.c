#include "kernels/device/tensor_map.h"

#include "common/system.h"

#include <string.h>

bool koshi_map_tensor(const koshi_tensor *tensor, unsigned char map[KOSHI_TENSOR_MAP_BYTES]) {
    enum { FLOATS = 7, PLAIN = 0 }; /* of cuda.h's CUtensorMapDataType, and of its four choices of layout and caching */
    static const uint32_t steps[KOSHI_TENSOR_AXES] = {1, 1, 1, 1};
    int (*encode)(void *map, int type, uint32_t axes, koshi_gpu_buffer address, const uint64_t *size,
                  const uint64_t *strides, const uint32_t *box, const uint32_t *steps, int interleave, int swizzle,
                  int promotion, int fill);
    _Alignas(KOSHI_TENSOR_MAP_BYTES) unsigned char aligned[KOSHI_TENSOR_MAP_BYTES];
    void *driver = koshi_load_library("libcuda.so.1");
    if (!driver || !koshi_find_function(driver, "cuTensorMapEncodeTiled", &encode) ||
        encode(aligned, FLOATS, KOSHI_TENSOR_AXES, tensor->address, tensor->size, tensor->stride_bytes, tensor->box,
               steps, PLAIN, PLAIN, PLAIN, PLAIN) != 0)
        return false;
    memcpy(map, aligned, sizeof aligned);
    return true;
}
