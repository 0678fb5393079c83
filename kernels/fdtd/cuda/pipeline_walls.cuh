/* Absorbing walls in the pipeline: the PML and Mur's condition. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_PIPELINE_WALLS_CUH
#define KOSHI_KERNELS_FDTD_CUDA_PIPELINE_WALLS_CUH

#include "kernels/fdtd/cuda/pipeline_station.cuh"

namespace pipeline {

/* The PML's loss and shift. Both are zero in a cell outside it, whose state therefore stays zero. */
template <class S>
KOSHI_INLINE float2 layer_at(const S &s, int axis, int cell) {
    return axis == 0 ? shared_tables().planes[s.place][S::FIELD].layer
                     : shared_tables().layers[S::FIELD][s.seat.line(axis, cell)];
}

/* koshi_stretch, for both components across an axis; `next` has had its ordinary update. */
template <class S>
KOSHI_INLINE void stretch(const S &s, const Stencil &other, int axis, float (&kept)[2][CELLS], Patch &next) {
    EACH (turn, 2)
        EACH (cell, CELLS) {
            const int a = (axis + 1 + turn) % 3;
            const float2 layer = layer_at(s, axis, cell);
            const float loss = product(s.medium(a, cell).layer_rate, layer.x);
            kept[turn][cell] = stretched(kept[turn][cell], s.signed_metric(a, axis, cell),
                                         other.difference<true>(a, axis, cell), loss, layer.y);
            next.at[a][cell] = multiply_add(s.medium(a, cell).gain, kept[turn][cell], next.at[a][cell]);
        }
}

template <class S, bool SHARED>
KOSHI_INLINE void absorb_along(const S &s, const Stencil &other, int axis, Shelf<SHARED> shelf, Patch &next) {
    float kept[2][CELLS];
    EACH (turn, 2)
        s.unpack(shelf.held(s.place, 2 * S::FIELD + turn), kept[turn]);
    stretch(s, other, axis, kept, next);
    if (!s.is_last()) {
        EACH (turn, 2)
            shelf.held(s.place, 2 * S::FIELD + turn) = s.pack(kept[turn]);
    } else if (s.owned) {
        const int plane = s.plane(),
                  offset[CELLS] = {shelf.offset(0), shelf.offset(1), shelf.offset(2), shelf.offset(3)};
        EACH (turn, 2)
            s.seat.write(
                s.trip.state_out + s.seat.layer_plane(s.trip, axis, S::FIELD, turn, plane),
                s.seat.layer_cells(axis) & s.seat.cells(s.seat.OWNED), [&](int cell) { return offset[cell]; },
                kept[turn]);
    }
}

template <class S>
KOSHI_INLINE void absorb(const S &s, const Stencil &other, Patch &next) {
    EACH (axis, 3)
        if (axis > 0 || (s.fill & KOSHI_FILL_LAYER))
            s.seat.template with_shelf<S::QUICK>(s.trip, axis,
                                                 [&](auto shelf) { absorb_along(s, other, axis, shelf, next); });
}

/* Whether to run the code for Mur walls across axis 1 or 2, which changes nothing in a thread that has none. Every warp
 * of a tile meets the wall at the end of its rows, so there a test would save nothing. */
template <class S>
KOSHI_INLINE bool tends_wall(const S &s, int axis) {
    return axis == 1 ? !S::QUICK && s.seat.near_wall(1)
                     : (S::MEETS & KOSHI_MEETS_END_WALL) && (S::MEETS == KOSHI_MEETS_END_WALL || s.seat.near_wall(2));
}

/* The two cells of pair number `pair` lie behind one another along axis 1 or 2. */
KOSHI_INLINE int cell_of_pair(int axis, int pair, int half) {
    return axis == 1 ? 2 * half + pair : 2 * pair + half;
}

/* `h` and `h_behind` get the ghosts' new memory; `other` holds the old. */
template <class S>
KOSHI_INLINE void meet_walls(const S &s, const Stencil &other, Patch &h, Patch &h_behind, Patch &curl) {
    EACH (side, 2)
        if (!S::QUICK && (s.fill & (side ? KOSHI_FILL_HIGH_WALL : KOSHI_FILL_LOW_WALL)))
            EACH (turn, 2)
                EACH (cell, CELLS) {
                    const int a = 1 + turn, source = 3 - a;
                    const float inner = (side ? other.beside[0] : other.own).at[source][cell];
                    float &memory = (side ? h : h_behind).at[source][cell];
                    const Ghost ghost(product(s.medium(a, cell).wall_speed, s.metrics.plane));
                    curl.at[a][cell] = ghost.complete(curl.at[a][cell], s.metrics.plane, side == turn, inner);
                    memory = ghost.next_memory(memory, inner);
                }
    EACH (across, 2) {
        const int axis = 1 + across;
        if (!tends_wall(s, axis))
            continue;
        const bool low = s.seat.has_wall(axis, LOW), in_first = s.seat.has_wall(axis, HIGH_IN_FIRST),
                   in_second = s.seat.has_wall(axis, HIGH_IN_SECOND);
        EACH (pair, 2)
            EACH (turn, 2) {
                const int a = (axis + 1 + turn) % 3, source = 3 - a - axis;
                const int first = cell_of_pair(axis, pair, 0), second = cell_of_pair(axis, pair, 1);
                float(&own)[CELLS] = h.at[source];
                const float inner = low ? own[second] : in_second ? own[first] : other.beside[axis].at[source][first];
                const float metric = in_first ? s.metric(axis, first) : s.metric(axis, second);
                const Ghost ghost(product(
                    shared_tables().media[KOSHI_E][in_first ? s.id(a, first) : s.id(a, second)].wall_speed, metric));
                const float memory = ghost.next_memory(in_second ? own[second] : own[first], inner);
                if (in_first)
                    curl.at[a][first] = ghost.complete(curl.at[a][first], metric, low == (turn == 0), inner);
                if (low || in_second)
                    curl.at[a][second] = ghost.complete(curl.at[a][second], metric, low == (turn == 0), inner);
                own[first] = low || in_first ? memory : own[first];
                own[second] = in_second ? memory : own[second];
            }
    }
}

/* h's update leaves the ghosts alone. Those of a low wall across axis 0 have a frozen plane to themselves. */
template <class S>
KOSHI_INLINE void keep_ghosts(const S &s, const Patch &old, Patch &next) {
    EACH (axis, 3)
        if (axis == 0 ? !S::QUICK && (s.fill & KOSHI_FILL_HIGH_WALL) : tends_wall(s, axis))
            EACH (cell, CELLS) {
                const bool is_ghost =
                    axis == 0 || ((axis == 1 ? cell / 2 : cell % 2)
                                      ? s.seat.has_wall(axis, HIGH_IN_SECOND)
                                      : s.seat.has_wall(axis, LOW) || s.seat.has_wall(axis, HIGH_IN_FIRST));
                EACH (turn, 2) {
                    const int a = (axis + 1 + turn) % 3;
                    next.at[a][cell] = is_ghost ? old.at[a][cell] : next.at[a][cell];
                }
            }
}

} // namespace pipeline

#endif
