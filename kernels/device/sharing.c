#include "kernels/device/sharing.h"

#include "common/system.h"

#include <string.h>

/* These functions are optional, so each is looked up when it is needed. They return 0 for success. */
static bool find_in_driver(const char *name, void *function_pointer) {
    void *driver = koshi_load_library("libcuda.so.1");
    return driver && koshi_find_function(driver, name, function_pointer);
}

koshi_gpu_offer koshi_offer_gpu_memory(size_t bytes, bool to_other_processes) {
    const size_t page = 2 << 20; /* IPC shares whole ones */
    int (*allocate)(koshi_gpu_buffer * address, size_t bytes), (*get_context)(void **context);
    int (*get_handle)(koshi_ipc_handle * handle, koshi_gpu_buffer address);
    int (*get_device)(int *device), (*get_uuid)(char uuid[16], int device), device;
    koshi_gpu_offer offer = {0};
    if (!find_in_driver("cuCtxGetCurrent", &get_context) || get_context(&offer.context) != 0 ||
        !find_in_driver("cuMemAlloc_v2", &allocate) || allocate(&offer.address, (bytes / page + 1) * page) != 0)
        return (koshi_gpu_offer){0};
    offer.has_handle = to_other_processes && find_in_driver("cuIpcGetMemHandle", &get_handle) &&
                       get_handle(&offer.handle, offer.address) == 0;
    if (find_in_driver("cuCtxGetDevice", &get_device) && get_device(&device) == 0 &&
        find_in_driver("cuDeviceGetUuid_v2", &get_uuid))
        get_uuid(offer.card, device);
    return offer;
}

bool koshi_are_on_one_card(const koshi_gpu_offer *a, const koshi_gpu_offer *b) {
    static const char unknown[sizeof a->card];
    return memcmp(a->card, b->card, sizeof unknown) == 0 && memcmp(a->card, unknown, sizeof unknown) != 0;
}

void koshi_withdraw_gpu_memory(const koshi_gpu_offer *offer) {
    int (*release)(koshi_gpu_buffer address);
    if (offer->address && find_in_driver("cuMemFree_v2", &release))
        release(offer->address);
}

koshi_gpu_buffer koshi_reach_gpu_memory(const koshi_gpu_offer *offer, bool of_other_process) {
    enum { ENABLE_PEER_ACCESS = 1 };
    int (*open_handle)(koshi_gpu_buffer * address, koshi_ipc_handle handle, unsigned flags);
    int (*enable_access)(void *context, unsigned flags), (*get_context)(void **context);
    void *own = NULL;
    koshi_gpu_buffer address = 0;
    if (of_other_process)
        return offer->has_handle && find_in_driver("cuIpcOpenMemHandle_v2", &open_handle) &&
                       open_handle(&address, offer->handle, ENABLE_PEER_ACCESS) == 0
                   ? address
                   : 0;
    /* Where the cards have no direct way, the driver takes the copy through the host itself. */
    if (offer->address && find_in_driver("cuCtxGetCurrent", &get_context) && get_context(&own) == 0 &&
        own != offer->context && find_in_driver("cuCtxEnablePeerAccess", &enable_access))
        enable_access(offer->context, 0);
    return offer->address;
}

void koshi_leave_gpu_memory(koshi_gpu_buffer reached, bool of_other_process) {
    int (*close_handle)(koshi_gpu_buffer address);
    if (reached && of_other_process && find_in_driver("cuIpcCloseMemHandle", &close_handle))
        close_handle(reached);
}
