/* Memory of a CUDA device that other GPUs of the host can read: by its address within a process, and by CUDA IPC
 * between processes. Calls are for the GPU that this thread has open. Any may fail, which only means going through the
 * host instead, so they leave no error behind. */
#ifndef KOSHI_KERNELS_DEVICE_SHARING_H
#define KOSHI_KERNELS_DEVICE_SHARING_H

#include "kernels/device/gpu.h"

typedef struct {
    char bytes[64];
} koshi_ipc_handle;

/* Plain data, to send to the readers. */
typedef struct {
    koshi_gpu_buffer address; /* 0 if there is no memory */
    void *context;
    koshi_ipc_handle handle;
    int has_handle;
    char card[16]; /* its UUID, or zeros */
} koshi_gpu_offer;

koshi_gpu_offer koshi_offer_gpu_memory(size_t bytes, bool to_other_processes);
void koshi_withdraw_gpu_memory(const koshi_gpu_offer *offer); /* once every reader has left it */

bool koshi_are_on_one_card(const koshi_gpu_offer *a, const koshi_gpu_offer *b);

/* The address for koshi_gpu_copy to read it by, or 0. On one card, kernels can read it too. */
koshi_gpu_buffer koshi_reach_gpu_memory(const koshi_gpu_offer *offer, bool of_other_process);
void koshi_leave_gpu_memory(koshi_gpu_buffer reached, bool of_other_process);

#endif
