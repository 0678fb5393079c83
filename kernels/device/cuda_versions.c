#include "kernels/device/cuda_versions.h"

#include <stdio.h>
#include <stdlib.h>

enum { OLDEST_CAPABILITY = 75, OLDEST_DRIVER = 11040 /* has cuGraphInstantiateWithFlags */ };

/* "CUDA 13.0 (release 580)": NVIDIA numbers its drivers apart from the CUDA that they support. */
static void name_driver(int version, char *text, size_t size) {
    static const int releases[][2] = {
        {11040, 470}, {11050, 495}, {11060, 510}, {11070, 515}, {11080, 520}, {12000, 525}, {12010, 530}, {12020, 535},
        {12030, 545}, {12040, 550}, {12050, 555}, {12060, 560}, {12080, 570}, {12090, 575}, {13000, 580}, {13010, 590}};
    const int used = snprintf(text, size, "CUDA %d.%d", version / 1000, version % 1000 / 10);
    for (size_t r = 0; r < KOSHI_COUNT(releases); r++)
        if (releases[r][0] == version)
            snprintf(text + used, size - (size_t)used, " (release %d)", releases[r][1]);
}

/* Machine code also runs on the later cards of its generation. */
static bool has_machine_code(const koshi_cuda_build *build, int capability) {
    const char *list = build->machine_code;
    for (char *end;; list = end) {
        const long built = strtol(list, &end, 10);
        if (end == list)
            return false;
        if (built / 10 == capability / 10 && built <= capability)
            return true;
    }
}

/* Any driver of the toolkit's major version loads its machine code, but none compiles PTX that is newer than itself. */
void koshi_judge_cuda_card(const koshi_cuda_build *build, int capability, int driver, koshi_gpu_properties *card) {
    const bool is_native = has_machine_code(build, capability);
    const int major = build->toolkit / 1000 * 1000;
    const int needed = !is_native ? build->toolkit : major > OLDEST_DRIVER ? major : OLDEST_DRIVER;
    char name[sizeof card->driver_for_text];
    name_driver(needed, name, sizeof name);
    name_driver(build->toolkit, card->driver_for_text, sizeof card->driver_for_text);
    card->compiles_text = driver >= build->toolkit;
    if (capability < OLDEST_CAPABILITY)
        snprintf(card->obstacle, sizeof card->obstacle,
                 "it has compute capability %d.%d, and koshi needs %d.%d or later", capability / 10, capability % 10,
                 OLDEST_CAPABILITY / 10, OLDEST_CAPABILITY % 10);
    else if (!is_native && capability < build->ptx)
        snprintf(card->obstacle, sizeof card->obstacle,
                 "it has compute capability %d.%d, which this koshi was not built for (make CUDA_ARCHS=%d builds it)",
                 capability / 10, capability % 10, capability);
    else if (driver < needed)
        snprintf(card->obstacle, sizeof card->obstacle,
                 "its driver is for CUDA %d.%d, and this koshi needs an NVIDIA driver for %s or later", driver / 1000,
                 driver % 1000 / 10, name);
}
