/* What one station knows while it updates one field in one plane: metric, media, and where state is kept. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_PIPELINE_STATION_CUH
#define KOSHI_KERNELS_FDTD_CUDA_PIPELINE_STATION_CUH

#include "kernels/fdtd/cuda/pipeline_tile.cuh"

namespace pipeline {

/* Where a thread finds its three words of a mixed plane's ids. */
KOSHI_INLINE const unsigned *sheet_of(const koshi_trip &trip, unsigned fill) {
    return trip.sheets + ((koshi_index)(fill >> KOSHI_FILL_SHIFT) * KOSHI_SHEET_WORDS + 3 * thread_number());
}

KOSHI_INLINE Ids look_up_ids(const koshi_trip &trip, unsigned fill, Ids &kept) {
    const unsigned number = fill >> KOSHI_FILL_SHIFT, source = number << 1 | (fill & KOSHI_FILL_MIXED);
    Ids ids = kept;
    if (__builtin_expect(ids.source != source, 0)) {
        const unsigned *sheet = sheet_of(trip, fill);
        EACH (a, 3)
            ids.of[a] = fill & KOSHI_FILL_MIXED ? __ldg(sheet + a) : number * 0x01010101U;
        ids.source = source;
        kept = ids;
    }
    return ids;
}

struct Metrics {
    float plane, across[2][2]; /* [axis - 1][row or column] */
};

/* A QUICK station has one medium, and nothing else but PML on shared shelves and the walls at the ends of rows. */
template <int MEETS_, int FIELD_, bool QUICK_>
struct Station {
    static constexpr int MEETS = MEETS_, FIELD = FIELD_;
    static constexpr bool QUICK = QUICK_;

    const koshi_trip &trip;
    const koshi_tables &tables;
    const Seat<MEETS> &seat;
    const Metrics &metrics;
    const unsigned fill;
    const Ids ids;
    const int step;   /* within the trip */
    const int place;  /* of the plane in the job */
    const bool owned; /* whether the job stores this plane */

    KOSHI_INLINE int plane() const {
        return shared_tables().home_plane[place];
    }

    KOSHI_INLINE bool is_last() const {
        return step + 1 == DEPTH || ((MEETS & KOSHI_MEETS_EXTRAS) && step + 1 == trip.steps);
    }

    KOSHI_INLINE float metric(int axis, int cell) const {
        return axis == 0 ? metrics.plane : metrics.across[axis - 1][axis == 1 ? cell / 2 : cell % 2];
    }

    /* With the sign that a difference along `axis` has in component `a` of the curl. */
    KOSHI_INLINE float signed_metric(int a, int axis, int cell) const {
        return axis == (a + 1) % 3 ? metric(axis, cell) : -metric(axis, cell);
    }

    KOSHI_INLINE int id(int a, int cell) const {
        return QUICK ? fill >> KOSHI_FILL_SHIFT : ids.of[a] >> (8 * cell) & 0xff;
    }

    KOSHI_INLINE const koshi_medium &medium(int a, int cell) const {
        return shared_tables().media[FIELD][id(a, cell)];
    }

    KOSHI_INLINE const float *moment() const {
        return trip.timeline + step * (KOSHI_TIMELINE_DRIVES + trip.grid.drive_count);
    }

    /* The state of poles and edges is read from memory in a trip's first step and written in its last. In between it
     * waits in scratch for the same thread, which by then has started on the next plane: hence one place for each
     * parity. */
    KOSHI_INLINE float4 &scratch(int after_step, int lane) const {
        return *scratch_lane(trip, lane + 2 * after_step + place % 2U);
    }

    /* `index` gives a cell's place in the state array, and `cells` has a bit for each cell that has one. */
    template <class Index>
    KOSHI_INLINE void recall(int lane, unsigned cells, Index index, float (&values)[CELLS]) const {
        if (step == 0)
            seat.read(trip.state_in, cells, index, values);
        else
            unpack(scratch(step - 1, lane), values);
    }

    template <class Index>
    KOSHI_INLINE void remember(int lane, unsigned cells, Index index, const float (&values)[CELLS]) const {
        if (!is_last())
            scratch(step, lane) = pack(values);
        else if (owned)
            seat.write(trip.state_out, cells & seat.cells(seat.OWNED), index, values);
    }

    KOSHI_INLINE static float4 pack(const float (&values)[CELLS]) {
        return float4{values[0], values[1], values[2], values[3]};
    }

    KOSHI_INLINE static void unpack(float4 packed, float (&values)[CELLS]) {
        values[0] = packed.x, values[1] = packed.y, values[2] = packed.z, values[3] = packed.w;
    }
};

/* The other field round a thread's cells: in them, and one slot along each axis (up for h's update, down for E's). */
struct Stencil {
    Patch own, beside[3];

    /* Taking it AGAIN, the other way round, stops the compiler from keeping all 24 from the curl in registers. */
    template <bool AGAIN>
    KOSHI_INLINE float difference(int a, int axis, int cell) const {
        const float here = own.at[3 - a - axis][cell], there = beside[axis].at[3 - a - axis][cell];
        return AGAIN ? -(there - here) : here - there;
    }
};

} // namespace pipeline

#endif
