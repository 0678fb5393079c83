/* Shorthand for launching the kernels of general.cl, where `self` is a koshi_gpu_stepper. */
#ifndef KOSHI_KERNELS_FDTD_GPU_LAUNCHES_H
#define KOSHI_KERNELS_FDTD_GPU_LAUNCHES_H

#include "common/numbers.h"
#include "kernels/device/gpu.h"
#include "kernels/fdtd/gpu/general.h"
#include "kernels/fdtd/grid.h"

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

#endif
