/* A thread's part in a job of the pipeline, and how its words and state get in and out of shared memory. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_PIPELINE_SEAT_CUH
#define KOSHI_KERNELS_FDTD_CUDA_PIPELINE_SEAT_CUH

#include "kernels/fdtd/cuda/pipeline_window.cuh"

#include <cstddef>

namespace pipeline {

/* Leaves the little first-level cache that there is to the patterns. */
KOSHI_INLINE void store(Quad *to, const Quad &quad) {
#ifdef __CUDA_ARCH__
    asm volatile("st.global.L1::no_allocate.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(to), "f"(quad.at[0]), "f"(quad.at[1]),
                 "f"(quad.at[2]), "f"(quad.at[3]));
#else
    *to = quad;
#endif
}

/* The slots of a quad along its row. Across a SEAM they may lie apart, and then move one by one. */
template <bool SEAM>
struct Columns {
    int at[WIDTH];

    KOSHI_INLINE explicit Columns(const Quad &slots) {
        EACH (s, WIDTH)
            at[s] = SEAM ? (int)slots.at[s] : (int)slots.at[0] + s;
    }

    KOSHI_INLINE bool are_a_quad() const {
        return !SEAM || (at[0] % WIDTH == 0 && at[WIDTH - 1] == at[0] + WIDTH - 1);
    }

    /* `to` and `from` give each component's place and row. */
    template <int COUNT, class To, class From>
    KOSHI_INLINE void fetch(To to, From from) const {
        if (are_a_quad())
            EACH (component, COUNT)
                start_copy(to(component), from(component)->at + at[0], true, false);
        else
            EACH (component, COUNT)
                EACH (s, WIDTH)
                    start_copy(to(component)->at + s, from(component)->at + at[s]);
    }
};

/* A koshi_pipeline_seat. */
template <bool SEAM>
struct Seat {
    const koshi_trip &trip;
    unsigned words[sizeof(koshi_pipeline_seat) / sizeof(unsigned)]; /* as they lie in memory, to take few registers */
    int place;                                                      /* of its fields at the first station */

    KOSHI_INLINE Seat(const koshi_trip &trip_, const koshi_pipeline_seat &own)
        : trip(trip_), place(koshi_seat_place(thread())) {
        EACH (n, 2) {
            const uint4 four = __ldg(reinterpret_cast<const uint4 *>(&own) + n);
            words[4 * n] = four.x, words[4 * n + 1] = four.y, words[4 * n + 2] = four.z, words[4 * n + 3] = four.w;
        }
    }

    /* After this the compiler knows nothing of the seat. Otherwise it works out every address before the first plane,
     * and keeps them all in registers that the updates need. */
    KOSHI_INLINE void refresh() {
#ifdef __CUDA_ARCH__
        EACH (n, sizeof words / sizeof *words)
            asm volatile("" : "+r"(words[n]));
        asm volatile("" : "+r"(place));
#endif
    }

    KOSHI_INLINE int word_at(size_t offset) const {
        return words[offset / 4];
    }

    KOSHI_INLINE int half_at(size_t offset, int number = 0) const {
        return words[(offset + 2 * number) / 4] >> (offset + 2 * number) % 4 * 8 & 0xffff;
    }

    KOSHI_INLINE int quad() const {
        return word_at(offsetof(koshi_pipeline_seat, quad));
    }

    KOSHI_INLINE int word() const {
        return word_at(offsetof(koshi_pipeline_seat, word));
    }

    KOSHI_INLINE int staged() const {
        return half_at(offsetof(koshi_pipeline_seat, staged));
    }

    KOSHI_INLINE int stage_stride() const {
        return half_at(offsetof(koshi_pipeline_seat, stage_stride));
    }

    KOSHI_INLINE bool is_owned() const {
        return quad() >= 0;
    }

    KOSHI_INLINE int beside(int axis, int field) const {
        return half_at(offsetof(koshi_pipeline_seat, beside), 2 * (axis - 1) + field);
    }

    KOSHI_INLINE int shelves(int box) const {
        return half_at(offsetof(koshi_pipeline_seat, shelves), box);
    }

    KOSHI_INLINE const Quad *ruler(int field, int axis) const {
        return quads_at(half_at(offsetof(koshi_pipeline_seat, rulers), axis - 1)) + (axis == 1 ? field : 4 * field);
    }

    KOSHI_INLINE void take_metrics(int field, Quad (&metrics)[3]) const {
        metrics[1] = all_of(ruler(field, 1)->at[KOSHI_RULER_METRIC]);
        metrics[2] = ruler(field, 2)[KOSHI_RULER_METRIC];
    }

    KOSHI_INLINE int row() const {
        return (int)ruler(KOSHI_E, 1)->at[KOSHI_RULER_SLOT];
    }

    KOSHI_INLINE int column(int s) const {
        return (int)ruler(KOSHI_E, 2)[KOSHI_RULER_SLOT].at[s];
    }

    KOSHI_INLINE int values_in(int box) const {
        return koshi_box_values(box, trip.model.grid.pole_count, trip.model.pole_order);
    }

    /* Where a sample lies in a plane of a box, in floats, or -1. */
    KOSHI_INLINE int &offset(int box, int s) const {
        return reinterpret_cast<int *>(quads_at(shelves(box)))[s];
    }

    KOSHI_INLINE Quad *shelf(int box, int number) const {
        return quads_at(shelves(box)) + (1 + number % (DEPTH + 1U) * values_in(box));
    }

    KOSHI_INLINE void label_shelves() const {
        const koshi_quad_model &model = trip.model;
        EACH (box, KOSHI_STATE_BOXES)
            if (shelves(box))
                EACH (s, SEAM ? WIDTH : 1) {
                    const int k = column(s);
                    offset(box, s) =
                        box == KOSHI_POLE_BOX && !koshi_in_pole_box(&model.grid, 2, k)
                            ? -1
                            : WIDTH * (state_offset(model, box, 1, row()) + state_offset(model, box, 2, k)) + k % WIDTH;
                }
    }

    /* Calls `whole` with each value on the thread's shelves, and the float at which it lies in the state. Unless
     * `is_whole`, it calls `apart` with the box, the value, and the float at which that value's plane starts. */
    template <class Whole, class Apart>
    KOSHI_INLINE void for_state(int number, bool is_whole, Whole whole, Apart apart) const {
        const Plane &plane = window().planes[number];
        EACH (box, KOSHI_STATE_BOXES) {
            if (!shelves(box))
                continue;
            const int first = box == 0                ? plane.layer
                              : box == KOSHI_POLE_BOX ? plane.poles
                                                      : state_offset(trip.model, box, 0, plane.slot);
            if (first == NO_STATE)
                continue;
            const int stride = trip.model.views[box].stride[0] << (box == KOSHI_POLE_BOX && trip.model.pole_order == 1);
            constexpr int GROUP[KOSHI_STATE_BOXES] = {4, 4, 4, 3};
            Quad *values = shelf(box, number);
            const int own = first + offset(box, 0) / (unsigned)WIDTH;
#pragma unroll 1
            for (int done = 0; is_whole && done < values_in(box); done += GROUP[box])
                EACH (value, GROUP[box])
                    whole(values[done + value], WIDTH * (koshi_index)(own + (done + value) * stride));
#pragma unroll 1
            for (int value = 0; !is_whole && value < values_in(box); value++)
                apart(box, values[value], WIDTH * (koshi_index)(first + value * stride));
        }
    }

    KOSHI_INLINE bool has_shelves() const {
        return word_at(offsetof(koshi_pipeline_seat, shelves)) | word_at(offsetof(koshi_pipeline_seat, shelves) + 4);
    }

    KOSHI_INLINE Columns<SEAM> columns() const {
        return Columns<SEAM>(ruler(KOSHI_E, 2)[KOSHI_RULER_SLOT]);
    }

    /* Starts fetching the E that the first station begins with. */
    KOSHI_INLINE void fetch_first(int number) const {
        const int first = window().planes[number].first_quad + row() * trip.row_quads;
        columns().template fetch<3>([&](int a) { return quads_at(place) + 32 * a; },
                                    [&](int a) { return trip.fields_in[a] + first; });
    }

    KOSHI_INLINE uint2 &words_in(int number) const {
        const int lane = thread() % 32;
        return reinterpret_cast<uint2 *>(
            quads_at(place - lane + DEPTH * KOSHI_STATION_QUADS))[number % (DEPTH + 1U) * 32 + lane];
    }

    /* Starts fetching its words and state in a plane. */
    KOSHI_INLINE void fetch(int number, int first_word) const {
        start_copy(&words_in(number),
                   reinterpret_cast<const float *>(reinterpret_cast<const uint2 *>(trip.words) +
                                                   (first_word + max(word(), 0))),
                   word() >= 0);
        if (has_shelves())
            for_state(
                number, columns().are_a_quad(),
                [&](Quad &value, koshi_index at) { start_copy(&value, trip.state_in + at, true, false); },
                [&](int box, Quad &value, koshi_index start) {
                    EACH (s, WIDTH)
                        start_copy(value.at + s, trip.state_in + (offset(box, s) < 0 ? 0 : start + offset(box, s)),
                                   offset(box, s) >= 0);
                });
    }

    /* Images of samples across a seam are not stored. */
    KOSHI_INLINE void store_state(int number) const {
        if (!has_shelves())
            return;
        const auto is_home = [&](int s) { return !SEAM || column(s) == WIDTH * (quad() - row() * trip.row_quads) + s; };
        for_state(
            number, is_home(0) && is_home(WIDTH - 1),
            [&](const Quad &value, koshi_index at) { store(reinterpret_cast<Quad *>(trip.state_out + at), value); },
            [&](int box, const Quad &value, koshi_index start) {
                EACH (s, WIDTH)
                    if (offset(box, s) >= 0 && is_home(s))
                        trip.state_out[start + offset(box, s)] = value.at[s];
            });
    }
};

} // namespace pipeline

#endif
