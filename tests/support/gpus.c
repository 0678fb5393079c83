#include "tests/support/gpus.h"

#include "kernels/device/gpu.h"
#include "kernels/fdtd/backend.h"
#include "tests/support/settings.h"
#include "tests/support/testing.h"

#include <stdlib.h>

int test_cells_for_gpu(koshi_device_kind kind) {
    const char *libraries = getenv("LD_LIBRARY_PATH");
    if (kind == KOSHI_DEVICE_OPENCL && libraries && strstr(libraries, "emulator")) {
        print_message("skipped: the run without the CUDA emulator tests OpenCL\n");
        skip();
    }
    koshi_gpu_properties about;
    if (koshi_gpu_describe(kind, 0, &test_diag, &about) != KOSHI_OK) {
        print_message("skipped: this machine has no %s device\n", koshi_device_kind_name(kind));
        skip();
    }
    return about.is_processor || strcmp(about.name, "emulator") == 0 ? 10000 : test_setting("KOSHI_TEST_CELLS", 60000);
}
