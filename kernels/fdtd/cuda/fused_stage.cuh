/* The fused kernel's shared memory, and the warp that fills it. From sm_90 on, that hands whole runs of quads to the
 * bulk copy engine. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_FUSED_STAGE_CUH
#define KOSHI_KERNELS_FDTD_CUDA_FUSED_STAGE_CUH

#include "kernels/fdtd/cuda/fused_pass.h"
#include "kernels/fdtd/cuda/quad_update.cuh"

namespace fused {

using namespace quads;

/* A block's tile, and its planes: it starts at `lead`, and stores those from `low` up to `high`. */
struct __align__(16) Job {
    int first_quad, quads, first_row, end_row;
    int lead, low, high;
};

/* The quads of a plane of one box of the state that belong to the tile. They follow one another there too. */
struct __align__(16) Run {
    int first, count;
    int place; /* of [value][quad] in a stage's state, or -1 where there is no room */
};

struct Head {
    Run runs[KOSHI_STATE_BOXES];
    Job job;
    unsigned long long arrival; /* the mbarrier on which bulk copies complete */
};
static_assert(sizeof(Head) <= KOSHI_FUSED_HEAD_QUADS * sizeof(Quad), "the host must leave the right room");

KOSHI_INLINE Head &head() {
    return *reinterpret_cast<Head *>(shared_memory());
}

/* Programmatic dependent launch, from sm_90 on: a kernel is set going while the one before it ends. Every thread waits
 * for that one before it touches fields or state. */
KOSHI_INLINE void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

KOSHI_INLINE void await_kernel_before() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* The block's barrier, in the form that warps may reach from different places in the code. */
KOSHI_INLINE void meet_all() {
#ifdef __CUDA_ARCH__
    asm volatile("barrier.sync 1, %0;" ::"r"(blockDim.x) : "memory");
#else
    __syncthreads();
#endif
}

KOSHI_INLINE int packs(const koshi_pass &pass, int box) {
    return box == KOSHI_POLE_BOX && pass.model.pole_order == 1;
}

/* Where the job's plane number `count`, from its lead on, lies in shared memory. */
struct Stage {
    const koshi_pass &pass;
    int e_planes[2], own; /* in quads: of E in this plane and the next, and of the rest */

    KOSHI_INLINE Stage(const koshi_pass &pass_, unsigned count) : pass(pass_) {
        const int e_plane = koshi_e_plane_quads(pass.held, pass.row_quads), turn = count % 3;
        e_planes[0] = KOSHI_FUSED_HEAD_QUADS + turn * e_plane;
        e_planes[1] = turn == 2 ? KOSHI_FUSED_HEAD_QUADS : e_planes[0] + e_plane;
        own = KOSHI_FUSED_HEAD_QUADS + 3 * e_plane + count % 2 * koshi_stage_quads(pass.held, pass.state_room);
    }

    KOSHI_INLINE Quad *e(int ahead, int a) const {
        return reinterpret_cast<Quad *>(shared_memory()) +
               ((ahead ? e_planes[1] : e_planes[0]) + a * (pass.held + pass.row_quads));
    }

    KOSHI_INLINE Quad *h(int a) const {
        return reinterpret_cast<Quad *>(shared_memory()) + (own + a * pass.held);
    }

    KOSHI_INLINE unsigned *words(int field) const {
        return reinterpret_cast<unsigned *>(h(3)) + field * pass.held;
    }

    KOSHI_INLINE Quad *state() const {
        return reinterpret_cast<Quad *>(words(2));
    }
};

KOSHI_INLINE bool is_in_box(const koshi_grid *grid, int box, int axis, int slot) {
    return box == KOSHI_POLE_BOX ? koshi_in_pole_box(grid, axis, slot)
                                 : box != axis || koshi_in_layer(grid, axis, slot);
}

/* The first slot from `slot` on that is in a box along an axis, or else the end of the box. */
KOSHI_INLINE int next_in_box(const koshi_grid *grid, int box, int axis, int slot) {
    if (box == KOSHI_POLE_BOX)
        return min(max(slot, grid->pole_low[axis]), grid->pole_low[axis] + grid->pole_size[axis]);
    return is_in_box(grid, box, axis, slot) ? slot : grid->layer_high[axis];
}

/* Within a plane of a box, the place of its first quad from quad `n` of the grid's plane on. */
KOSHI_INLINE int next_in_plane(const koshi_pass &pass, int box, int n) {
    const koshi_grid *grid = &pass.model.grid;
    const int j = n / pass.row_quads, k = is_in_box(grid, box, 1, j) ? WIDTH * (n % pass.row_quads) : 0;
    return state_offset(pass.model, box, 1, next_in_box(grid, box, 1, j)) +
           state_offset(pass.model, box, 2, next_in_box(grid, box, 2, k));
}

KOSHI_INLINE int values_in(const koshi_pass &pass, int box) {
    return box == KOSHI_POLE_BOX ? 3 * pass.model.pole_order * pass.model.grid.pole_count : 4;
}

/* The boxes get room while it lasts, starting with the one that every plane and row has. */
KOSHI_INLINE void place_runs(const koshi_pass &pass, const Job &job) {
    const koshi_grid *grid = &pass.model.grid;
    int used = 0;
    EACH (turn, KOSHI_STATE_BOXES) {
        const int box = turn == 0 ? 2 : turn == 1 ? KOSHI_POLE_BOX : 3 - turn;
        const int first = next_in_plane(pass, box, job.first_quad), plane = next_in_box(grid, box, 0, job.lead);
        const bool meets = plane >= job.lead && plane < job.high && is_in_box(grid, box, 0, plane);
        const int count = meets ? next_in_plane(pass, box, job.first_quad + job.quads) - first : 0;
        const bool fits = used + count * values_in(pass, box) <= pass.state_room;
        head().runs[box] = {first, count, fits ? used : -1};
        used += fits ? count * values_in(pass, box) : 0;
    }
}

/* What a plane takes: E of the next, h, the words, and each value of the state. */
enum { COPY_H = 3, COPY_WORDS = 6, COPY_LAYERS = 8, COPY_POLES = COPY_LAYERS + 12 };

/* One of those, for every plane of the job. */
struct Copy {
    const Quad *first; /* as if of plane 0 */
    int place;         /* in the plane of E, or in the stage */
    int quads, plane_stride;
    int box; /* of the state; -1 for E, and -2 for what else every plane has */

    KOSHI_INLINE Copy(const koshi_pass &pass, const Job &job, int number)
        : quads(job.quads), plane_stride(pass.plane_quads), box(-2) {
        const koshi_quad_model &model = pass.model;
        if (number < COPY_H) {
            first = pass.fields_in[number] + job.first_quad + pass.plane_quads;
            place = number * (pass.held + pass.row_quads), quads += pass.row_quads, box = -1;
        } else if (number < COPY_WORDS) {
            first = pass.fields_in[number] + job.first_quad;
            place = (number - COPY_H) * pass.held;
        } else if (number < COPY_LAYERS) {
            first = reinterpret_cast<const Quad *>(pass.words + (number - COPY_WORDS) * (model.grid.volume / WIDTH) +
                                                   job.first_quad);
            place = 3 * pass.held + (number - COPY_WORDS) * pass.held / WIDTH, quads /= WIDTH, plane_stride /= WIDTH;
        } else {
            box = min((number - COPY_LAYERS) / 4, (int)KOSHI_POLE_BOX);
            const int value = number - COPY_LAYERS - 4 * box;
            const Run run = head().runs[box];
            const koshi_quad_view &view = model.views[box];
            first = reinterpret_cast<const Quad *>(pass.state_in) +
                    (view.origin + run.first + (koshi_index)(value << packs(pass, box)) * view.stride[0]);
            place = run.place < 0 ? -1 : koshi_stage_quads(pass.held, 0) + run.place + value * run.count;
            quads = value < values_in(pass, box) ? run.count : 0, plane_stride = view.stride[1];
        }
    }

    /* NULL where a plane has nothing. */
    KOSHI_INLINE const Quad *from(const koshi_grid &grid, int plane) const {
        if (quads == 0 || !is_in_box(&grid, box, 0, plane))
            return nullptr;
        return first + (koshi_index)(box == 0 && plane >= grid.layer_high[0]
                                         ? plane - grid.layer_high[0] + grid.layer_low[0]
                                         : plane) *
                           plane_stride;
    }

    KOSHI_INLINE Quad *to(const Stage &stage) const {
        return (box == -1 ? stage.e(1, 0) : stage.h(0)) + place;
    }
};

#if __CUDA_ARCH__ >= 900

/* Each lane hands its own copies to the engine. */
struct Copier {
    const koshi_pass &pass;
    const Job &job;
    const Copy own;

    KOSHI_INLINE static unsigned arrival() {
        return __cvta_generic_to_shared(&head().arrival);
    }

    KOSHI_INLINE Copier(const koshi_pass &pass_, const Job &job_)
        : pass(pass_), job(job_), own(pass, job, threadIdx.x % 32) {
        if (threadIdx.x % 32 == 0)
            asm volatile("mbarrier.init.shared::cta.b64 [%0], 32;" ::"r"(arrival()) : "memory");
        __syncwarp();
    }

    template <class Visit>
    KOSHI_INLINE void for_copies(int count, int plane, Visit visit) const {
        for (int number = threadIdx.x % 32; number < count; number += 32) {
            const Copy copy = number < 32 ? own : Copy(pass, job, number);
            if (const Quad *from = copy.from(pass.model.grid, plane))
                visit(copy, from, copy.quads * (int)sizeof(Quad));
        }
    }

    /* The fence orders the copies after the block's own writes to shared memory. */
    KOSHI_INLINE void start(int count, int plane, const Stage &stage) const {
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        for_copies(count, plane, [&](const Copy &copy, const Quad *from, int bytes) {
            if (copy.place < 0)
                return;
            const unsigned to = __cvta_generic_to_shared(copy.to(stage));
            asm volatile("mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%0], %1;" ::"r"(arrival()), "r"(bytes)
                         : "memory");
            if (pass.fits_cache)
                asm volatile("{ .reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy, 1.0;"
                             "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
                             " [%0], [%1], %2, [%3], policy; }" ::"r"(to),
                             "l"(from), "r"(bytes), "r"(arrival())
                             : "memory");
            else
                asm volatile(
                    "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(to),
                    "l"(from), "r"(bytes), "r"(arrival())
                    : "memory");
        });
    }

    /* Into the second-level cache, which keeps memory busy while the last copies of a plane come in. */
    KOSHI_INLINE void prefetch(int count, int plane) const {
        for_copies(count, plane, [](const Copy &, const Quad *from, int bytes) {
            asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(bytes) : "memory");
        });
    }

    KOSHI_INLINE void finish(int plane) const {
        asm volatile("{ .reg .pred done; mbarrier.arrive.shared::cta.b64 _, [%0];"
                     "  waiting: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra waiting; }" ::"r"(
                         arrival()),
                     "r"((plane - job.lead) & 1)
                     : "memory");
    }
};

#else

/* The lanes share each copy. */
struct Copier {
    const koshi_pass &pass;
    const Job &job;

    KOSHI_INLINE void start(int count, int plane, const Stage &stage) const {
        for (int number = 0; number < count; number++) {
            const Copy copy(pass, job, number);
            const Quad *from = copy.place < 0 ? nullptr : copy.from(pass.model.grid, plane);
#pragma unroll 4
            for (int n = threadIdx.x % 32; from && n < copy.quads; n += 32)
                start_copy(copy.to(stage) + n, from[n].at, true, false);
        }
    }

    KOSHI_INLINE void prefetch(int, int) const {}

    KOSHI_INLINE void finish(int) const {
        wait_for_copies();
    }
};

#endif

/* Meets the others at both barriers of each plane. By the first, the plane has arrived and the last one is done with.
 */
KOSHI_INLINE void stage_planes(const koshi_pass &pass, const Job &job) {
    if (threadIdx.x % 32 == 0) {
        head().job = job;
        place_runs(pass, job);
    }
    __syncwarp();
    const Copier copier{pass, job};
    const int count = COPY_POLES + values_in(pass, KOSHI_POLE_BOX);
    await_kernel_before();
    copier.start(COPY_H, job.lead - 1, Stage(pass, 2)); /* whose next plane of E is the first's own */
#pragma unroll 1
    for (int plane = job.lead;; plane++) {
        if (plane < job.high)
            copier.start(count, plane, Stage(pass, plane - job.lead));
        __syncwarp();
        if (plane > job.lead)
            meet_all();
        if (plane == job.high)
            break;
        if (pass.prefetches && plane + 1 < job.high)
            copier.prefetch(count, plane + 1);
        copier.finish(plane);
        __syncwarp();
        meet_all();
    }
}

} // namespace fused

#endif
