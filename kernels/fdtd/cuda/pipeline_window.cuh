/* What a block of the pipeline knows of its job, in shared memory. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_PIPELINE_WINDOW_CUH
#define KOSHI_KERNELS_FDTD_CUDA_PIPELINE_WINDOW_CUH

#include "kernels/fdtd/cuda/pipeline_trip.h"
#include "kernels/fdtd/cuda/quad_update.cuh"

namespace pipeline {

using namespace quads;

constexpr int DEPTH = KOSHI_PIPELINE_DEPTH;

/* What a block knows of one plane of its job. These are numbered from DEPTH before the first that it stores. */
struct __align__(16) Plane {
    Quad rulers[2];
    int first_quad, first_word;
    int layer, poles; /* the first quads of its state in box 0 and the poles' box, or NO_STATE */
    unsigned chores;
    unsigned short entry_counts[KOSHI_TILE_LISTS];
    int first_entry, slot;
};

constexpr int NO_STATE = INT32_MIN;
enum {
    CHORE_WALLS = 1,      /* Mur's ghosts change where other threads read them */
    CHORE_AFTER_LIST = 2, /* it, or a plane that is in the pipeline with it, has entries */
    CHORE_ROUGH = 4,      /* see koshi_pipeline_job */
    CHORE_LIST = 8        /* shifted by the list */
};

struct Window {
    Plane planes[KOSHI_JOB_WINDOW];
    koshi_pipeline_job job;
    unsigned long long arrival; /* the mbarrier on which the copy engine completes */
    int next_job;
    unsigned started; /* by the clock */
};
static_assert(sizeof(Window) <= KOSHI_WINDOW_QUADS * sizeof(Quad), "the host must leave the right room");

/* One station's turn at one plane. */
struct Turn {
    int step;   /* within the trip, which is also the station's number */
    int number; /* of the plane in the job */
    bool is_last, is_owned;
};

KOSHI_INLINE Window &window() {
    return *reinterpret_cast<Window *>(shared_memory());
}

KOSHI_INLINE Quad *quads_at(int place) {
    return reinterpret_cast<Quad *>(shared_memory()) + place;
}

/* The block's barrier, in the form that warps may reach from different places in the code. */
KOSHI_INLINE void meet() {
#ifdef __CUDA_ARCH__
    asm volatile("barrier.sync 1, %0;" ::"n"(32 * KOSHI_PIPELINE_WARPS) : "memory");
#else
    __syncthreads();
#endif
}

/* For a value that the whole warp has. The compiler then keeps what follows from it once for all lanes. */
KOSHI_INLINE int in_all_lanes(int value) {
    return __shfl_sync(~0U, value, 0);
}

KOSHI_INLINE float ruled_value(const koshi_quad_model &model, int field, int axis, int value, int slot) {
    const int home = koshi_home_slot(&model.grid, axis, slot);
    static_assert(KOSHI_LINE_LOSS == 2 * KOSHI_RULER_LOSS && KOSHI_LINE_SHIFT == 2 * KOSHI_RULER_SHIFT);
    return value == KOSHI_RULER_SLOT ? (float)home : __ldg(line_at(model, axis, 2 * value + field, home));
}

KOSHI_INLINE void describe_plane(const koshi_trip &trip, const koshi_pipeline_job &job, int number) {
    const koshi_quad_model &model = trip.model;
    const koshi_grid *grid = &model.grid;
    const int slot = job.low[0] - DEPTH + number, home = koshi_home_slot(grid, 0, slot);
    const int *entries = trip.first_entries + KOSHI_TILE_LISTS * (job.first_plane + slot - job.corner[0]);
    Plane plane = {{look_up(model.rulers[KOSHI_E][0] + home), look_up(model.rulers[KOSHI_H][0] + home)},
                   home * trip.plane_quads,
                   __ldg(trip.word_planes + home),
                   koshi_in_layer(grid, 0, home) ? state_offset(model, 0, 0, home) : NO_STATE,
                   koshi_in_pole_box(grid, 0, home) ? state_offset(model, KOSHI_POLE_BOX, 0, home) : NO_STATE};
    plane.chores = job.has_walls || (grid->mur[0][1] && home == koshi_wall_node(grid, 0, 1)) ? CHORE_WALLS : 0;
    plane.chores |= job.is_rough ? CHORE_ROUGH : 0;
    EACH (list, KOSHI_TILE_LISTS) {
        plane.entry_counts[list] = __ldg(entries + list + 1) - __ldg(entries + list);
        plane.chores |= plane.entry_counts[list] ? CHORE_LIST << list : 0;
    }
    if (__ldg(entries + KOSHI_TILE_LISTS) > __ldg(entries - KOSHI_TILE_LISTS * min(number, DEPTH - 1)))
        plane.chores |= CHORE_AFTER_LIST;
    plane.first_entry = __ldg(entries), plane.slot = home;
    window().planes[number] = plane;
}

/* All threads of the block share this. Rulers are [row][field] and then [column][field][value]. */
KOSHI_INLINE void describe_job(const koshi_trip &trip, const koshi_pipeline_job &job) {
    const int number = blockDim.x - 1 - thread();
    if (number < job.high[0] - job.low[0] + 2 * DEPTH)
        describe_plane(trip, job, number);
    if (thread() == 0)
        window().job = job;
    Quad *rows = quads_at(koshi_rulers_place(&job)), *columns = rows + 2 * job.size[1];
    for (int n = thread(); n < 2 * job.size[1]; n += blockDim.x)
        rows[n] = look_up(trip.model.rulers[n % 2][1] + koshi_home_slot(&trip.model.grid, 1, job.corner[1] + n / 2));
    for (int n = thread(); n < 32 * job.size[2]; n += blockDim.x)
        columns[n / 32 * KOSHI_COLUMN_RULER_QUADS + n / WIDTH % 8].at[n % WIDTH] =
            ruled_value(trip.model, n / 16 % 2, 2, n / WIDTH % 4, WIDTH * (job.corner[2] + n / 32) + n % WIDTH);
}

} // namespace pipeline

#endif
