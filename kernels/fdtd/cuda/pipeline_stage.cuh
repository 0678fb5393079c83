/* How a plane of the fields gets to the pipeline's stage in shared memory, where it waits for the first station. From
 * sm_90 on the copy engine fetches it, which spares the busiest part of a multiprocessor a fifth of its work. On older
 * cards, before CUDA 12.3, and where a tile crosses a seam, the threads do. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_PIPELINE_STAGE_CUH
#define KOSHI_KERNELS_FDTD_CUDA_PIPELINE_STAGE_CUH

#include "kernels/fdtd/cuda/pipeline_seat.cuh"

namespace pipeline {

#if __CUDA_ARCH__ >= 900 && 100 * __CUDACC_VER_MAJOR__ + __CUDACC_VER_MINOR__ >= 1203
#define KOSHI_HAS_COPY_ENGINE
constexpr bool HAS_ENGINE = true;
#else
constexpr bool HAS_ENGINE = false;
#endif

/* A plane's h comes with E of the next, which its update needs. Planes count as in the Window. */
struct Stage {
    const koshi_trip &trip;

    KOSHI_INLINE static void take(int place, int stride, Quad (&e)[3], Quad (&h)[3]) {
        EACH (a, 3) {
            e[a] = quads_at(place)[a * stride];
            h[a] = quads_at(place)[koshi_staged_field_quads(stride) + a * stride];
        }
    }

    /* A pair of lanes that asks for halves of two sectors has both fetched whole, and most tiles start half way through
     * one. So each thread takes the quad before its own number. */
    template <bool SEAM>
    KOSHI_INLINE void copy_by_threads(int number) const {
        const koshi_pipeline_job &job = window().job;
        const int quads = job.size[1] * job.size[2];
        if ((int)thread() >= quads)
            return;
        const int n = thread() >= (job.corner[2] & 1U) ? thread() - (job.corner[2] & 1) : quads - 1;
        const Quad *rulers = quads_at(koshi_rulers_place(&job)),
                   &columns = rulers[2 * job.size[1] + n % job.size[2] * KOSHI_COLUMN_RULER_QUADS + KOSHI_RULER_SLOT];
        const int in_plane = (int)rulers[n / job.size[2] * 2].at[KOSHI_RULER_SLOT] * trip.row_quads;
        Quad *to = quads_at(koshi_stage_place(&job) + n);
        const int firsts[2] = {window().planes[number + 1].first_quad + in_plane,
                               window().planes[number].first_quad + in_plane};
        Columns<SEAM>(columns).template fetch<6>(
            [&](int component) {
                return to + (component / 3 * koshi_staged_field_quads(quads) + component % 3 * quads);
            },
            [&](int component) { return trip.fields_in[component] + firsts[component / 3]; });
    }

#ifdef KOSHI_HAS_COPY_ENGINE

    KOSHI_INLINE static unsigned arrival() {
        return __cvta_generic_to_shared(&window().arrival);
    }

    /* One thread calls these three. The fences order the engine's work after the host's writing of the map, and after
     * the block's own work in shared memory. */
    KOSHI_INLINE static void open(const koshi_trip &trip, const koshi_pipeline_job &job) {
        if (job.map >= 0)
            asm volatile("fence.proxy.tensormap::generic.acquire.sys [%0], 128;" ::"l"(trip.maps + job.map) : "memory");
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async.shared::cta;" ::"r"(arrival())
                     : "memory");
    }

    KOSHI_INLINE static void close() {
        asm volatile("mbarrier.inval.shared::cta.b64 [%0];" ::"r"(arrival()) : "memory");
    }

    KOSHI_INLINE void order(int number) const {
        const koshi_pipeline_job job = window().job;
        const int quads = job.size[1] * job.size[2],
                  planes[2] = {window().planes[number + 1].slot, window().planes[number].slot};
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(arrival()),
                     "r"(6 * quads * (int)sizeof(Quad))
                     : "memory");
        EACH (field, 2)
            asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes"
                         " [%0], [%1, {%2, %3, %4, %5}], [%6];" ::"r"((unsigned)__cvta_generic_to_shared(
                             quads_at(koshi_stage_place(&job) + field * koshi_staged_field_quads(quads)))),
                         "l"(trip.maps + job.map), "r"(WIDTH * job.corner[2]), "r"(job.corner[1]), "r"(planes[field]),
                         "r"(3 * field), "r"(arrival())
                         : "memory");
    }

    /* For the job's order number `count`. */
    KOSHI_INLINE static void await(int count) {
        asm volatile("{ .reg .pred done; waiting: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
                     "  @!done bra waiting; }" ::"r"(arrival()),
                     "r"(count & 1)
                     : "memory");
    }

#else

    KOSHI_INLINE static void open(const koshi_trip &, const koshi_pipeline_job &) {}
    KOSHI_INLINE static void close() {}
    KOSHI_INLINE void order(int) const {}
    KOSHI_INLINE static void await(int) {}

#endif
};

} // namespace pipeline

#endif
