#include "kernels/device/choice.h"

#include <math.h>
#include <stdio.h>

const koshi_gpu_properties koshi_reference_gpu = {.name = "NVIDIA H200",
                                                  .memory = INFINITY,
                                                  .free_memory = INFINITY,
                                                  .multiprocessors = 132,
                                                  .bandwidth = 1,
                                                  .float_rate = 1,
                                                  .double_rate = 1,
                                                  .compiles_text = true};

bool koshi_survey_gpu(koshi_device_kind kind, int index, koshi_gpu_properties *out) {
    static _Thread_local koshi_diagnostics ignored;
    const koshi_status status = koshi_gpu_describe(kind, index, &ignored, out);
    if (status != KOSHI_OK && !out->obstacle[0])
        snprintf(out->obstacle, sizeof out->obstacle, "its driver does not answer");
    return status == KOSHI_OK || out->name[0];
}

int koshi_count_usable_gpus(koshi_device_kind kind) {
    koshi_gpu_properties about;
    int count = 0;
    for (int index = 0; koshi_survey_gpu(kind, index, &about); index++)
        count += !about.obstacle[0];
    return count;
}

int koshi_first_usable_gpu(koshi_device_kind kind) {
    koshi_gpu_properties about;
    for (int index = 0; koshi_survey_gpu(kind, index, &about); index++)
        if (!about.obstacle[0])
            return index;
    return 0;
}

int koshi_gpu_after(koshi_device gpu, int steps) {
    koshi_gpu_properties about;
    if (!koshi_survey_gpu(gpu.kind, gpu.index, &about) || about.obstacle[0])
        return gpu.index;
    const int count = koshi_count_usable_gpus(gpu.kind);
    for (int left = count ? steps % count : 0; left > 0; left -= !about.obstacle[0])
        if (!koshi_survey_gpu(gpu.kind, ++gpu.index, &about))
            koshi_survey_gpu(gpu.kind, gpu.index = 0, &about);
    return gpu.index;
}

koshi_gpu_properties koshi_rate_device(koshi_device device) {
    koshi_gpu_properties about;
    const bool is_usable =
        device.kind >= KOSHI_DEVICE_CUDA && koshi_survey_gpu(device.kind, device.index, &about) && !about.obstacle[0];
    return is_usable ? about : koshi_reference_gpu;
}

/* A job that is compiled at run time needs a newer driver than the others. */
static void note_if_driver_hinders(const koshi_forecasts *forecasts, koshi_device_kind kind,
                                   koshi_gpu_properties *gpu) {
    koshi_gpu_properties updated = *gpu;
    updated.compiles_text = true;
    if (!gpu->obstacle[0] && forecasts->gpu_seconds(forecasts->job, kind, &updated) < forecasts->cpu_seconds &&
        !(forecasts->gpu_seconds(forecasts->job, kind, gpu) < forecasts->cpu_seconds))
        snprintf(gpu->obstacle, sizeof gpu->obstacle, "this job needs an NVIDIA driver for %s or later",
                 updated.driver_for_text);
}

/* Returns whether some device of this kind could take the job. */
static bool consider(const koshi_forecasts *forecasts, koshi_device_kind kind, koshi_device *best,
                     koshi_diagnostics *diag) {
    koshi_gpu_properties about, passed_over = {""};
    double soonest = forecasts->cpu_seconds;
    bool can_take = false;
    if (!(forecasts->gpu_seconds(forecasts->job, kind, &koshi_reference_gpu) < soonest))
        return false;
    for (int index = 0; koshi_survey_gpu(kind, index, &about); index++) {
        note_if_driver_hinders(forecasts, kind, &about);
        if (about.obstacle[0] && !passed_over.name[0])
            passed_over = about;
        const double seconds =
            about.obstacle[0] || about.is_processor ? INFINITY : forecasts->gpu_seconds(forecasts->job, kind, &about);
        can_take = can_take || seconds < INFINITY;
        if (seconds < soonest) {
            soonest = seconds;
            *best = (koshi_device){kind, index, best->threads};
        }
    }
    if (passed_over.name[0] && !can_take)
        koshi_warn(diag, KOSHI_NOWHERE, "%s is not used through %s: %s; see 'koshi devices'", passed_over.name,
                   kind == KOSHI_DEVICE_CUDA ? "CUDA" : "OpenCL", passed_over.obstacle);
    return can_take;
}

/* OpenCL offers NVIDIA's cards too, and is never the better way to one that CUDA can use. */
koshi_device koshi_choose_device(const koshi_forecasts *forecasts, int threads, koshi_diagnostics *diag) {
    koshi_device best = {KOSHI_DEVICE_CPU, 0, threads};
    if (!consider(forecasts, KOSHI_DEVICE_CUDA, &best, diag) && forecasts->runs_on_opencl)
        consider(forecasts, KOSHI_DEVICE_OPENCL, &best, diag);
    return best;
}
