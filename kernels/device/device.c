#include "kernels/device/device.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

const char *koshi_device_kind_name(koshi_device_kind kind) {
    static const char *const names[] = {"auto", "cpu", "reference", "cuda", "opencl"};
    return names[kind];
}

koshi_status koshi_parse_device(const char *text, koshi_device *device, koshi_diagnostics *diag) {
    for (koshi_device_kind kind = KOSHI_DEVICE_AUTO; kind <= KOSHI_DEVICE_OPENCL; kind++) {
        const size_t length = strlen(koshi_device_kind_name(kind));
        if (strncmp(text, koshi_device_kind_name(kind), length) != 0)
            continue;
        const char *rest = text + length;
        const size_t digits = *rest == ':' ? strspn(rest + 1, "0123456789") : 0;
        const bool numbered = kind >= KOSHI_DEVICE_CUDA && digits >= 1 && digits <= 4 && !rest[1 + digits];
        if (*rest && !numbered)
            break;
        device->kind = kind;
        device->index = numbered ? (int)strtol(rest + 1, NULL, 10) : 0;
        return KOSHI_OK;
    }
    return koshi_refuse(diag, KOSHI_NOWHERE, "unknown device '%s'; use auto, cpu, reference, cuda[:N] or opencl[:N]",
                        text);
}
