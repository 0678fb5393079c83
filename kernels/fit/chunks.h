/* Takes a plan through a GPU in chunks of whole curves. */
#ifndef KOSHI_KERNELS_FIT_CHUNKS_H
#define KOSHI_KERNELS_FIT_CHUNKS_H

#include "kernels/device/gpu.h"
#include "kernels/fit/launch.h"
#include "kernels/fit/plan.h"

enum { KOSHI_FIT_LANES = 4 };

/* Works on one chunk at a time, on a stream of its own. */
typedef struct {
    koshi_fit_launch job;
    koshi_gpu_buffer buffer;
    char *stage;        /* the host's copy of the buffer */
    int64_t begin, end; /* curves; equal while it is idle */
} koshi_fit_lane;

/* Set the first five, with `launch` as for all the curves at once. */
typedef struct {
    koshi_gpu *gpu;
    const koshi_fit_plan *plan;
    koshi_gpu_launch launch;
    bool whole_grid; /* works on one curve at a time */
    int threads;

    int64_t chunk_bytes; /* if set, there are lanes and their chunks are of this size */
    int64_t cycles;      /* if set, in place of the usual length of a launch */
    koshi_fit_lane lanes[KOSHI_FIT_LANES];
    int lane_count; /* with several, the stages are pinned and the columns pass through them */
    koshi_fit_gpu_column *shared_columns;
    int64_t launches;
} koshi_fit_chunks;

static inline size_t koshi_fit_number_size(const koshi_fit_plan *plan) {
    return plan->precision == KOSHI_FLOAT32 ? sizeof(float) : sizeof(double);
}

/* Of the data and the results. */
double koshi_fit_gpu_bytes(const koshi_fit_plan *plan);

/* Allocates, and sends what the curves have in common. `overlaps` says that transfer, rather than solving, would take
 * most of the time. A chunk that the device cannot hold is refused. */
koshi_status koshi_fit_prepare_chunks(koshi_arena *arena, koshi_fit_chunks *chunks, bool overlaps);

/* A launch without curves. The driver finishes loading a kernel, and reserves its stack, at the first. */
koshi_status koshi_fit_warm_up(koshi_fit_chunks *chunks);

/* Transfer that overlaps solving counts in `solve_s`, and the rest in `transfer_s`. */
koshi_status koshi_fit_solve_chunks(koshi_fit_chunks *chunks, const koshi_progress *progress,
                                    koshi_fit_solution *solution);

#endif
