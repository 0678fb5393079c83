/* Shorthand for launching the kernels of general.cl, where `self` is a koshi_gpu_stepper. */
#ifndef KOSHI_KERNELS_FDTD_GPU_LAUNCHES_H
#define KOSHI_KERNELS_FDTD_GPU_LAUNCHES_H

#include "common/numbers.h"
#include "kernels/device/gpu.h"
#include "kernels/fdtd/gpu/general.h"
#include "kernels/fdtd/plan.h"

#define GRID self->stepper.plan.grid
#define FIELD_ARGUMENTS KOSHI_ARGUMENT(GRID), KOSHI_ARGUMENT(self->fields[self->current])
#define MODEL_ARGUMENTS FIELD_ARGUMENTS, KOSHI_ARGUMENT(self->media), KOSHI_ARGUMENT(self->lines)
#define STEP_ARGUMENTS(step, rows)                                                                                     \
    MODEL_ARGUMENTS, KOSHI_ARGUMENT(self->poles), KOSHI_ARGUMENT(self->state[0]), KOSHI_ARGUMENT(self->timeline),      \
        KOSHI_ARGUMENT(step), KOSHI_ARGUMENT(rows)

/* Starts `threads` threads for each of `groups` things: planes, walls or monitors. */
#define RUN(kernel, threads, groups, ...)                                                                              \
    koshi_gpu_run(&self->gpu,                                                                                          \
                  &(koshi_gpu_launch){kernel,                                                                          \
                                      {(unsigned)koshi_divide_up(threads, KOSHI_BLOCK_THREADS), (unsigned)(groups)},   \
                                      {KOSHI_BLOCK_THREADS},                                                           \
                                      .arguments = {__VA_ARGS__}})

static inline koshi_index face_slots(const koshi_grid *grid, int axis) {
    return grid->volume / grid->size[axis];
}

static inline size_t timeline_bytes(const koshi_plan *plan, int steps) {
    return (size_t)steps * (size_t)koshi_timeline_width(&plan->grid) * sizeof(float);
}

static inline size_t phase_bytes(const koshi_plan *plan, int samples) {
    return (size_t)samples * 4 * (size_t)plan->frequency_count * sizeof(float);
}

static inline size_t record_bytes(const koshi_grid *grid, int steps) {
    return (size_t)steps * 2 * (size_t)grid->edge_count * sizeof(float);
}

/* Each gives the stop test a sum for each field. */
static inline int measuring_blocks(const koshi_grid *grid) {
    enum { MOST_BLOCKS = 4096 };
    const int64_t rows = (int64_t)grid->cells[0] * grid->cells[1];
    return rows / 4 < MOST_BLOCKS ? (int)(rows / 4) + 1 : MOST_BLOCKS;
}

static inline void add_up_measures(const koshi_grid *grid, const float *of_blocks, double sums[2]) {
    sums[KOSHI_E] = sums[KOSHI_H] = 0;
    for (int block = 0, blocks = measuring_blocks(grid); block < blocks; block++)
        for (int field = 0; field < 2; field++)
            sums[field] += of_blocks[2 * block + field];
}

#endif
