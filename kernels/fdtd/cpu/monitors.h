/* The CPU's vector code that only reads the fields: the monitors' transforms and the stop test. */
#ifndef KOSHI_KERNELS_FDTD_CPU_MONITORS_H
#define KOSHI_KERNELS_FDTD_CPU_MONITORS_H

#include "common/simd.h"
#include "kernels/fdtd/host_fields.h"

/* The sums of many frequencies are far larger than the samples. So samples wait, at most until the end of their batch,
 * and go into the sums several at a time. Those that wait take at most a quarter of the sums' room. */
enum { KOSHI_HELD_SAMPLES = 7 };

static inline int koshi_samples_held(const koshi_monitor *monitor) {
    return monitor->frequency_count / 2 < KOSHI_HELD_SAMPLES ? monitor->frequency_count / 2 : KOSHI_HELD_SAMPLES;
}

typedef struct {
    /* Takes sample `number` of a batch in share `part` of `parts` of a monitor's slots. `held` is [sample][slot]. */
    void (*sample)(const koshi_host_fields *host, const koshi_monitor *monitor, float *held, const koshi_batch *batch,
                   int number, int part, int parts);
    /* The stop test's sums over one plane of cells. */
    void (*measure)(const koshi_host_fields *host, int plane, double sums[2]);
} koshi_monitor_code;

KOSHI_SIMD_DECLARE(const koshi_monitor_code, koshi_monitors);

#endif
