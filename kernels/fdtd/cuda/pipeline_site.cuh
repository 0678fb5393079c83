/* Where the update of a quad finds things in the pipeline: see quad_update.cuh. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_PIPELINE_SITE_CUH
#define KOSHI_KERNELS_FDTD_CUDA_PIPELINE_SITE_CUH

#include "kernels/fdtd/cuda/pipeline_seat.cuh"

namespace pipeline {

struct Shelf {
    Quad *values;
    int packs; /* 1 if odd values are left out */

    KOSHI_INLINE Quad take(int value) const {
        return values[value >> packs];
    }

    KOSHI_INLINE void put(int value, const Quad &quad) const {
        values[value >> packs] = quad;
    }
};

template <int FIELD, bool SEAM>
struct Site {
    static constexpr bool WRAPS = SEAM;

    const Seat<SEAM> &seat;
    const Turn turn;
    const unsigned h_word;
    const Quad (&before)[3];
    Quad (&h_behind)[3]; /* for E's update: h of the plane before, on its way to the next station */

    KOSHI_INLINE const Plane &plane() const {
        return window().planes[turn.number];
    }

    KOSHI_INLINE int slot(int axis) const {
        return axis == 0 ? plane().slot : axis == 1 ? seat.row() : seat.column(0);
    }

    KOSHI_INLINE const Quad *ruler(int axis) const {
        return axis == 0 ? &plane().rulers[FIELD] : seat.ruler(FIELD, axis);
    }

    KOSHI_INLINE Quad old(int a) const {
        return before[a];
    }

    KOSHI_INLINE Shelf shelf(int box) const {
        return box == KOSHI_POLE_BOX ? Shelf{seat.shelf(box, turn.number), seat.trip.model.pole_order == 1}
                                     : Shelf{seat.shelf(box, turn.number) + 2 * FIELD, 0};
    }

    /* Where two walls meet, the ghost belongs to neither. */
    KOSHI_INLINE bool is_in_corner(int source, int axis) const {
        const int across = 3 - source - axis;
        return across < 2 && (h_word & KOSHI_QUAD_WALL << across);
    }

    KOSHI_INLINE Quad &held(int source, int place) const {
        return quads_at(place)[turn.step * KOSHI_STATION_QUADS + 32 * (3 + source)];
    }

    KOSHI_INLINE Quad &stored(int source, int quads_before) const {
        return seat.trip.fields_out[3 + source][plane().first_quad + seat.quad() - quads_before];
    }

    KOSHI_INLINE bool stores() const {
        return turn.is_last && turn.is_owned && seat.is_owned();
    }

    KOSHI_INLINE void remember(int source, int axis, int side, const Quad &memory) const {
        if (is_in_corner(source, axis))
            return;
        if (stores())
            stored(source, side ? 0 : axis == 0 ? seat.trip.plane_quads : seat.trip.row_quads) = memory;
        if (axis == 0 && !side)
            h_behind[source] = memory;
        else
            held(source, side ? seat.place : seat.beside(1, KOSHI_E)) = memory;
    }

    KOSHI_INLINE void remember(int source, int s, float memory) const {
        if (is_in_corner(source, 2))
            return;
        if (stores())
            stored(source, 0).at[s] = memory;
        held(source, seat.place).at[s] = memory;
    }
};

} // namespace pipeline

#endif
