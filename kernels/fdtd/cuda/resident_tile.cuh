/* A block's tile in shared memory: how it gets there and back, and how a field is updated in it. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_RESIDENT_TILE_CUH
#define KOSHI_KERNELS_FDTD_CUDA_RESIDENT_TILE_CUH

#include "kernels/fdtd/cuda/quad_update.cuh"
#include "kernels/fdtd/cuda/resident_stay.h"

namespace resident {

using namespace quads;

KOSHI_INLINE float *floats() {
    return reinterpret_cast<float *>(shared_memory());
}

KOSHI_INLINE Quad *quads_at(int place) {
    return reinterpret_cast<Quad *>(floats() + place);
}

KOSHI_INLINE const koshi_tile &tile() {
    return *reinterpret_cast<const koshi_tile *>(shared_memory());
}

/* The lists are read as whole words, and these take them apart. */
struct Duty {
    uint4 words;

    KOSHI_INLINE int beside(int axis) const {
        return axis == 0 ? words.y & 0xffff : axis == 1 ? words.y >> 16 : words.z & 0xffff;
    }
};

struct Entry {
    uint2 words;

    KOSHI_INLINE int place(int which) const {
        return which ? words.x >> 16 : words.x & 0xffff;
    }

    KOSHI_INLINE int number() const {
        return words.y;
    }

    KOSHI_INLINE Ghost ghost() const {
        return Ghost(__uint_as_float(words.y));
    }
};

KOSHI_INLINE Duty duty_of(const koshi_stay &stay, int field, unsigned n) {
    return {
        __ldg(reinterpret_cast<const uint4 *>(stay.duties) + ((field * gridDim.x + blockIdx.x) * stay.duty_room + n))};
}

KOSHI_INLINE Entry entry_at(const koshi_stay &stay, unsigned number) {
    return {__ldg(reinterpret_cast<const uint2 *>(stay.entries) + number)};
}

/* A thread's, in any of the short lists. The last threads have the fewest duties and messages, so they go first. */
KOSHI_INLINE int first_entry() {
    return blockDim.x - 1 - thread();
}

/* Calls `visit` with each entry of a list and its number in the tile. */
template <class Visit>
KOSHI_INLINE void for_entries(const koshi_stay &stay, int list, Visit visit) {
#pragma unroll 1
    for (int n = first_entry(); n < tile().count[list]; n += blockDim.x)
        visit(entry_at(stay, tile().first[list] + n), n);
}

struct Shelf {
    int place;

    KOSHI_INLINE Quad &at(int value) const {
        return quads_at(place ^ value % 2 * WIDTH)[value / 2 * 2];
    }

    KOSHI_INLINE Quad take(int value) const {
        return at(value);
    }

    KOSHI_INLINE void put(int value, const Quad &quad) const {
        at(value) = quad;
    }
};

struct Site {
    static constexpr bool WRAPS = false;

    const Duty duty;
    Quad *const own; /* the field's components */

    KOSHI_INLINE Site(const koshi_stay &stay, Duty duty_, int field, unsigned n)
        : duty(duty_),
          own(quads_at(stay.fields_place + koshi_field_place(0, n)) + koshi_field_place(3 * field, 0) / WIDTH) {}

    KOSHI_INLINE const Quad *ruler(int axis) const {
        return quads_at(0) + (duty.words.w >> KOSHI_RULER_BITS * axis & ((1 << KOSHI_RULER_BITS) - 1));
    }

    KOSHI_INLINE int slot(int axis) const {
        return (int)(axis == 2 ? ruler(axis)[KOSHI_RULER_SLOT].at[0] : ruler(axis)->at[KOSHI_RULER_SLOT]);
    }

    KOSHI_INLINE Quad old(int a) const {
        return own[a];
    }

    KOSHI_INLINE Shelf shelf(int box) const {
        return {(int)(duty.words.z >> 16) + 2 * WIDTH * __popc(duty.words.x & ((KOSHI_QUAD_LAYER << box) - 1))};
    }

    /* The list of ghosts does this, once no thread reads them. */
    KOSHI_INLINE void remember(int, int, int, const Quad &) const {}
    KOSHI_INLINE void remember(int, int, float) const {}
};

/* `duty` is the thread's first, which it has fetched while it waited. */
template <int FIELD>
KOSHI_INLINE void update_field(const koshi_stay &stay, Duty duty, int step) {
#pragma unroll 1
    for (unsigned n = thread(); duty.words.y; n += blockDim.x) {
        const Site site(stay, duty, FIELD, n);
        duty = n + blockDim.x < (unsigned)stay.duty_room ? duty_of(stay, FIELD, n + blockDim.x) : Duty{};
        Stencil other;
        EACH (a, 3)
            other.own[a] =
                site.own[(koshi_field_place(3 * (1 - FIELD) + a, 0) - koshi_field_place(3 * FIELD, 0)) / WIDTH];
        EACH (turn, 2) {
            EACH (axis, 2)
                other.beside[axis][turn] = quads_at(site.duty.beside(axis))[source_of(axis, turn)];
            other.shift_row<FIELD>(turn, floats()[site.duty.beside(2) + WIDTH * source_of(2, turn)]);
        }
        Quad next[3];
        update<FIELD>(stay.model, site, other, site.duty.words.x, step, next);
        EACH (a, 3)
            site.own[a] = next[a];
    }
}

KOSHI_INLINE koshi_edge_state &edge_state(int n) {
    return reinterpret_cast<koshi_edge_state *>(floats() + tile().edges)[n];
}

template <bool INWARD, class T>
KOSHI_INLINE void move(T &shared, T &home) {
    if (INWARD)
        start_copy(&shared, reinterpret_cast<const float *>(&home), true, false);
    else
        home = shared;
}

template <bool INWARD>
KOSHI_INLINE void move_quad(const koshi_stay &stay, const Site &site, int field) {
    const koshi_quad_model &model = stay.model;
    const int at[3] = {site.slot(0), site.slot(1), site.slot(2)};
    const unsigned word = site.duty.words.x;
    float *fields = stay.fields + model.grid.origin + koshi_slot(&model.grid, at);
    EACH (a, 3)
        move<INWARD>(site.own[a], *reinterpret_cast<Quad *>(fields + (3 * field + a) * model.grid.component_stride));
    EACH (box, KOSHI_STATE_BOXES) {
        const bool poles = box == KOSHI_POLE_BOX;
        if (!(word & (poles ? KOSHI_QUAD_POLES : KOSHI_QUAD_LAYER << box)))
            continue;
        const int stride = model.views[box].stride[0],
                  values = poles ? 6 * model.patterns[word >> KOSHI_QUAD_SHIFT].pole_count : 2;
        Quad *home = stay.state + (poles ? 0 : 2 * field * stride);
        EACH (axis, 3)
            home += state_offset(model, box, axis, at[axis]);
        for (int value = 0; value < values; value++)
            move<INWARD>(site.shelf(box).at(value), home[value * stride]);
    }
}

template <bool INWARD>
KOSHI_INLINE void move_tile(const koshi_stay &stay) {
#pragma unroll 1
    for (int n = thread(); n < stay.duty_room; n += blockDim.x) {
        const Duty duties[2] = {duty_of(stay, KOSHI_E, n), duty_of(stay, KOSHI_H, n)};
        EACH (field, 2)
            if (duties[field].words.y)
                move_quad<INWARD>(stay, Site(stay, duties[field], field, n), field);
    }
    for_entries(stay, KOSHI_LIST_EDGES, [&](Entry entry, int n) {
        move<INWARD>(edge_state(n), reinterpret_cast<koshi_edge_state *>(
                                        stay.state)[stay.model.grid.edge_offset / WIDTH + entry.number()]);
    });
}

KOSHI_INLINE void move_in(const koshi_stay &stay) {
    const koshi_tile &own = stay.tiles[blockIdx.x];
    for (unsigned n = thread(); n < sizeof own / sizeof(int); n += blockDim.x)
        reinterpret_cast<int *>(shared_memory())[n] = reinterpret_cast<const int *>(&own)[n];
    EACH (line, 6) {
        const int field = line / 3, axis = line % 3, each = axis == 2 ? KOSHI_ROW_RULER_QUADS : 1;
        for (int n = thread(); n < each * own.size[axis]; n += blockDim.x)
            start_copy(quads_at(own.rulers[field][axis]) + n,
                       stay.model.rulers[field][axis][each * own.low[axis] + n].at);
    }
    for (int place = own.halos[0][0] + thread(); place < own.state; place += blockDim.x)
        floats()[place] = 0; /* where the grid ends, nothing arrives */
    wait_for_copies();
    __syncthreads();
    move_tile<true>(stay);
    wait_for_copies();
    __syncthreads();
}

} // namespace resident

#endif
