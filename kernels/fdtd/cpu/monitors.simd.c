#include "kernels/fdtd/cpu/monitors.h"

#include "common/numbers.h"
#include "kernels/fdtd/cpu/vector.h"
#include "kernels/fdtd/sample.h"

#include <string.h>

enum { PIECE = 256 }; /* slots gathered at a time, so that each frequency gets a long, plain loop */

/* The values of `count` slots of a monitor, from number `first` on. */
static void gather(const koshi_host_fields *host, const koshi_monitor *monitor, koshi_index first, int count,
                   float values[PIECE]) {
    const koshi_grid *grid = &host->stepper.plan.grid;
    const float *field = koshi_host_component(host, monitor->component) + koshi_slot(grid, monitor->low);
    const int along = monitor->size[2] > 1 ? 2 : 1;
    const koshi_index step = grid->stride[along], pair = monitor->pair;
    int at[3] = {(int)(first / monitor->size[2] / monitor->size[1]), (int)(first / monitor->size[2] % monitor->size[1]),
                 (int)(first % monitor->size[2])};
    float partners[PIECE];
    for (int s = 0; s < count;) {
        const float *next = field + koshi_slot(grid, at);
        for (const int end = koshi_min(count, s + monitor->size[along] - at[along]); s < end; s++, next += step) {
            values[s] = next[0];
            partners[s] = next[pair];
        }
        at[along] = monitor->size[along] - 1;
        for (int axis = along; ++at[axis] == monitor->size[axis] && axis > 0; axis--)
            at[axis] = 0;
    }
    for (int s = count; s % LANES; s++)
        values[s] = partners[s] = 0;
    for (int s = 0; s < count; s += LANES)
        AT(values + s) = fuse(splat(monitor->weight[0]), AT(values + s), monitor->weight[1] * AT(partners + s));
}

/* Adds samples in their order. `doubled` has each value twice, to meet the two parts of its sum. */
static void transform(float *sums, int floats, float (*doubled)[2 * PIECE], const float *phases,
                      koshi_index phase_stride, int samples) {
    vector phase[KOSHI_HELD_SAMPLES + 1];
    for (int n = 0; n < samples; n++)
        for (int lane = 0; lane < LANES; lane++)
            phase[n][lane] = phases[n * phase_stride + lane % 2];
    int s = 0;
    for (; s + 2 * LANES <= floats; s += 2 * LANES) {
        vector low = AT(sums + s), high = AT(sums + s + LANES);
        for (int n = 0; n < samples; n++) {
            low = fuse(phase[n], AT(doubled[n] + s), low);
            high = fuse(phase[n], AT(doubled[n] + s + LANES), high);
        }
        AT(sums + s) = low;
        AT(sums + s + LANES) = high;
    }
    for (; s < floats; s += LANES) {
        const size_t bytes = (size_t)koshi_min(LANES, floats - s) * sizeof(float);
        vector sum = {0};
        memcpy(&sum, sums + s, bytes);
        for (int n = 0; n < samples; n++)
            sum = fuse(phase[n], AT(doubled[n] + s), sum);
        memcpy(sums + s, &sum, bytes);
    }
}

static void sample(const koshi_host_fields *host, const koshi_monitor *monitor, float *held, const koshi_batch *batch,
                   int number, int part, int parts) {
    const koshi_plan *plan = &host->stepper.plan;
    const int group = 1 + koshi_samples_held(monitor), waiting = number % group;
    const koshi_index slots = koshi_monitor_slots(monitor), end = slots * (part + 1) / parts,
                      phase_stride = 4 * (koshi_index)plan->frequency_count;
    const float *phases = batch->phases + (number - waiting) * phase_stride +
                          2 * (monitor->component / 3 * plan->frequency_count + monitor->first_frequency);
    for (koshi_index first = slots * part / parts; first < end; first += PIECE) {
        const int count = (int)(end - first < PIECE ? end - first : PIECE);
        float values[PIECE], doubled[KOSHI_HELD_SAMPLES + 1][2 * PIECE] KOSHI_ALIGNED(64);
        gather(host, monitor, first, count, values);
        if (waiting + 1 < group && number + 1 < batch->samples) {
            memcpy(held + waiting * slots + first, values, (size_t)count * sizeof *values);
            continue;
        }
        for (int n = 0; n <= waiting; n++) {
            const float *from = n < waiting ? held + n * slots + first : values;
            for (int s = 0; s < count; s++)
                doubled[n][2 * s] = doubled[n][2 * s + 1] = from[s];
            for (int s = 2 * count; s % LANES; s++)
                doubled[n][s] = 0;
        }
        for (int f = 0; f < monitor->frequency_count; f++)
            transform(host->spectra + 2 * (monitor->offset + f * slots + first), 2 * count, doubled, phases + 2 * f,
                      phase_stride, waiting + 1);
    }
}

static void measure(const koshi_host_fields *host, int plane, double sums[2]) {
    const koshi_grid grid = host->stepper.plan.grid;
    const float *fields = host->fields;
    sums[KOSHI_E] = sums[KOSHI_H] = 0;
    for (int j = 0; j < grid.cells[1]; j++) {
        const koshi_index first = koshi_slot(&grid, (int[]){grid.first[0] + plane, grid.first[1] + j, grid.first[2]});
        float e = 0, h = 0;
#pragma omp simd reduction(+ : e, h)
        for (int k = 0; k < grid.cells[2]; k++) {
            e += koshi_cell_magnitude(&grid, fields, KOSHI_E, first + k);
            h += koshi_cell_magnitude(&grid, fields, KOSHI_H, first + k);
        }
        sums[KOSHI_E] += e;
        sums[KOSHI_H] += h;
    }
}

const koshi_monitor_code KOSHI_SIMD_NAME(koshi_monitors) = {sample, measure};
