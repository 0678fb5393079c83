/* The pipeline's shared memory, and the copies that fill it.
 *
 * A load from global or local memory returns only after the copies that were started before it, which takes as long as
 * a whole step. So everything that an ordinary plane needs is kept here or in registers. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_PIPELINE_MEMORY_CUH
#define KOSHI_KERNELS_FDTD_CUDA_PIPELINE_MEMORY_CUH

#include "kernels/fdtd/cuda/basics.cuh"
#include "kernels/fdtd/cuda/pipeline_trip.h"

namespace pipeline {

constexpr int DEPTH = KOSHI_PIPELINE_DEPTH, THREADS = 32 * KOSHI_PIPELINE_WARPS; /* at most */
constexpr int LINES = 2 * KOSHI_PIPELINE_WARPS + KOSHI_TILE_COLUMNS, FIRST_COLUMN = LINES - KOSHI_TILE_COLUMNS;
constexpr int FROZEN = KOSHI_IDS; /* the id of a medium that leaves the fields as they are */

/* A field's part of one plane of the job. */
struct __align__(16) PlaneField {
    float metric;
    unsigned fill;
    float2 layer; /* the PML's loss and shift */
};

struct Tables {
    koshi_medium media[2][KOSHI_IDS + 1];
    PlaneField planes[KOSHI_JOB_WINDOW][2];
    /* These are [field][row], followed by the columns. */
    float2 layers[2][LINES];
    float metrics[2][LINES];
    int home[LINES], home_plane[KOSHI_JOB_WINDOW]; /* the slots in memory */
    int next_job;
};

/* The ids of a thread's cells, a byte each, for the three components of a field. */
struct __align__(16) Ids {
    unsigned of[3];
    unsigned source; /* the id or sheet that they came from */
};

struct WarpMemory {
    float2 stage[6][2][32]; /* the plane on its way in: [component][row][lane] */
    /* Its outer rows, for its neighbours: [parity of the barrier][field][component 0 or 2][lane]. */
    float2 rims[2][2][2][32];
    Ids ids[2][32]; /* [field][lane], of the last plane that needed them: the next is mostly the same */
};

static_assert(sizeof(Tables) <= KOSHI_PIPELINE_TABLE_BYTES && sizeof(WarpMemory) == KOSHI_WARP_BYTES,
              "the host must leave the right room");

KOSHI_INLINE Tables &shared_tables() {
    return *reinterpret_cast<Tables *>(shared_memory());
}

KOSHI_INLINE WarpMemory *shared_warps() {
    return reinterpret_cast<WarpMemory *>(shared_memory() + KOSHI_PIPELINE_TABLE_BYTES);
}

KOSHI_INLINE float4 *shared_shelves() {
    return reinterpret_cast<float4 *>(shared_warps() + blockDim.y);
}

/* Read afresh at each use. Otherwise the compiler works out every address that depends on it before the first job, and
 * keeps them all in registers that the plain loop needs. */
KOSHI_INLINE unsigned thread_number() {
#ifdef __CUDA_ARCH__
    unsigned x, y;
    asm volatile("mov.u32 %0, %%tid.x; mov.u32 %1, %%tid.y;" : "=r"(x), "=r"(y));
    return y * 32 + x;
#else
    return threadIdx.y * 32 + threadIdx.x;
#endif
}

KOSHI_INLINE int thread_count() {
    return blockDim.y * 32;
}

/* One of this thread's lanes of global memory, for state that finds no room here. */
KOSHI_INLINE float4 *scratch_lane(const koshi_trip &trip, int lane) {
    return reinterpret_cast<float4 *>(trip.scratch) + (blockIdx.x * trip.lanes * THREADS + thread_number()) +
           lane * THREADS;
}

/* One thread's PML state along one axis, for the planes at the stations and the one on its way in. It lies in shared
 * memory, or else in lanes of scratch. */
template <bool SHARED>
struct Shelf {
    static constexpr int STRIDE = SHARED ? 1 : THREADS;
    float4 *lanes;

    /* `which` is 2 * field, plus 0 or 1 for the component. */
    KOSHI_INLINE float4 &held(int place, int which) const {
        return lanes[(4 * (place % (DEPTH + 1U)) + which) * STRIDE];
    }

    /* Of each cell within a plane of the state, or -1. */
    KOSHI_INLINE int &offset(int cell) const {
        return reinterpret_cast<int *>(lanes + (KOSHI_SHELF_LANES - 1) * STRIDE)[cell];
    }
};

} // namespace pipeline

#endif
