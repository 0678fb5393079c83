/* One field's update in one plane of the pipeline, with everything that a model can put there. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_PIPELINE_UPDATE_CUH
#define KOSHI_KERNELS_FDTD_CUDA_PIPELINE_UPDATE_CUH

#include "kernels/fdtd/cuda/pipeline_walls.cuh"

namespace pipeline {

template <bool AGAIN, class S>
KOSHI_INLINE Patch curl_of(const S &s, const Stencil &other) {
    Patch curl;
    EACH (a, 3)
        EACH (cell, CELLS) {
            const int b = (a + 1) % 3, c = (a + 2) % 3;
            curl.at[a][cell] = curl_from(s.metric(b, cell), other.difference<AGAIN>(a, b, cell), s.metric(c, cell),
                                         other.difference<AGAIN>(a, c, cell));
        }
    return curl;
}

/* Adds the plane wave's source, and turns `old` into the old total field. */
template <class S>
KOSHI_INLINE void scatter(const S &s, Patch &old, Patch &next) {
    const koshi_grid *grid = &s.trip.grid;
    const Slots slots(s.plane());
    const float time = s.moment()[KOSHI_TIMELINE_TIME + S::FIELD], started = s.moment()[KOSHI_TIMELINE_STARTED];
#pragma unroll 1
    for (int wave = 0; wave < grid->wave_count; wave++)
        EACH (a, 3) {
            const float amplitude = grid->wave[wave][3 * S::FIELD + a];
            if (amplitude == 0)
                continue;
            EACH (cell, CELLS) {
                float argument = time;
                EACH (axis, 3)
                    argument -=
                        __ldg(koshi_delays(grid, &s.tables, wave, 3 * S::FIELD + a, axis) + slots.along(axis, cell));
                const koshi_incident incident = koshi_add_wave(grid, {0, 0, 0}, amplitude, argument);
                next.at[a][cell] += koshi_scattering_source(s.medium(a, cell).keep, s.medium(a, cell).gain, incident);
                old.at[a][cell] += started * incident.previous;
            }
        }
}

template <class S>
KOSHI_INLINE void polarise(const S &s, const Patch &old_total, Patch &next) {
    const koshi_grid *grid = &s.trip.grid;
    const Slots slots(s.plane());
    unsigned cells = 0;
    EACH (cell, CELLS)
        cells |= (koshi_in_pole_box(grid, 1, slots.along(1, cell)) && koshi_in_pole_box(grid, 2, slots.along(2, cell)))
                 << cell;
    cells &= s.seat.cells(s.seat.INSIDE);
#pragma unroll 1
    for (int pole = 0; cells && pole < grid->pole_count; pole++) {
        const auto index_for = [&](int a, int value) {
            return [&, a, value](int cell) {
                const int at[3] = {slots.plane, slots.along(1, cell), slots.along(2, cell)};
                return koshi_pole_index(grid, pole, a, at) + value * grid->pole_volume;
            };
        };
        const auto lane = [&](int n) { return KOSHI_LANE_POLES + KOSHI_LANE_COPIES * (6 * pole + n); };
        float y[3][2][CELLS]; /* all read before any is written, so that the waits overlap */
        EACH (n, 6)
            s.recall(lane(n), cells, index_for(n / 2, n % 2), y[n / 2][n % 2]);
        EACH (a, 3)
            EACH (cell, CELLS) { /* an unused pole is all zeros, and changes nothing */
                const koshi_pole own = s.trip.poles[s.id(a, cell) * grid->pole_count + pole];
                const koshi_pole_step stepped =
                    koshi_step_pole(&own, y[a][0][cell], y[a][1][cell], old_total.at[a][cell]);
                y[a][0][cell] = stepped.y[0], y[a][1][cell] = stepped.y[1];
                next.at[a][cell] += s.medium(a, cell).gain * stepped.term;
            }
        EACH (n, 6)
            s.remember(lane(n), cells, index_for(n / 2, n % 2), y[n / 2][n % 2]);
    }
}

/* The first of a plane's edges that does not lie before a slot. */
KOSHI_INLINE int find_edge(const koshi_trip &trip, int plane, int slot) {
    int low = trip.first_edge[plane];
#pragma unroll 1
    for (int high = trip.first_edge[plane + 1]; low < high;) {
        const int middle = (low + high) / 2, *at = trip.edges[middle].at;
        if (at[1] * trip.grid.size[2] + at[2] < slot)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns the edge's new field. `sample` numbers it among the thread's own. */
template <class S>
KOSHI_INLINE float apply_edge(const S &s, int number, int sample, float ordinary, float curl) {
    const koshi_trip &trip = s.trip;
    const koshi_edge *edge = trip.edges + number;
    const koshi_index place = trip.grid.edge_offset + 4 * number;
    const auto in_scratch = [&](int step) {
        return reinterpret_cast<koshi_edge_state *>(&s.scratch(step, KOSHI_LANE_EDGES + KOSHI_LANE_COPIES * sample));
    };
    koshi_incident incident = {0, 0, 0};
    if ((S::MEETS & KOSHI_MEETS_EXTRAS) && trip.lit)
        incident = koshi_incident_at(&trip.grid, &s.tables, s.moment(), edge->component, edge->at);
    const koshi_edge_state state = koshi_step_edge(
        edge,
        *(s.step == 0 ? reinterpret_cast<const koshi_edge_state *>(trip.state_in + place) : in_scratch(s.step - 1)),
        ordinary, curl, s.moment(), incident);
    const bool stores = s.owned && (s.seat.cells(s.seat.OWNED) >> sample % CELLS & 1);
    if (!s.is_last())
        *in_scratch(s.step) = state;
    else if (stores)
        *reinterpret_cast<koshi_edge_state *>(trip.state_out + place) = state;
    if (stores)
        reinterpret_cast<float2 *>(trip.records)[s.step * trip.grid.edge_count + number] =
            float2{state.field, state.curl};
    return state.field;
}

template <class S>
KOSHI_INLINE void apply_edges(const S &s, const Patch &curl, Patch &next) {
    const Slots slots(s.plane());
    const int end = s.trip.first_edge[slots.plane + 1];
    bool in_rows = false;
    EACH (row, 2) {
        const int number = find_edge(s.trip, slots.plane, slots.rows[row] * s.trip.grid.size[2]);
        in_rows = in_rows || (number < end && s.trip.edges[number].at[1] == slots.rows[row]);
    }
    if (!in_rows)
        return;
    Patch indexed[2] = {next, curl}; /* in local memory, since registers cannot be indexed */
#pragma unroll 1
    for (int cell = 0; cell < CELLS; cell++) {
        if (!(s.seat.cells(s.seat.INSIDE) >> cell & 1))
            continue;
#pragma unroll 1
        for (int number = find_edge(s.trip, slots.plane, slots.in_plane(s.trip, cell)); number < end; number++) {
            const koshi_edge &edge = s.trip.edges[number];
            if (edge.at[1] != slots.along(1, cell) || edge.at[2] != slots.along(2, cell))
                break;
            float &field = indexed[0].at[edge.component][cell];
            field = apply_edge(s, number, CELLS * edge.component + cell, field, indexed[1].at[edge.component][cell]);
        }
    }
    next = indexed[0];
}

/* The new field from `old` and the curl of `other`. For E, `h` and `h_behind` are the originals of two of its patches.
 */
template <class S>
KOSHI_INLINE Patch update(const S &s, Patch old, const Stencil &other, Patch &h, Patch &h_behind) {
    constexpr bool HAS_MUR = S::MEETS != KOSHI_MEETS_LAYERS;
    Patch curl = curl_of<false>(s, other), next;
    if (HAS_MUR && S::FIELD == KOSHI_E)
        meet_walls(s, other, h, h_behind, curl);
    EACH (a, 3)
        EACH (cell, CELLS) {
            const float2 both = reinterpret_cast<const float2 &>(s.medium(a, cell));
            next.at[a][cell] = multiply_add(both.y, curl.at[a][cell], product(both.x, old.at[a][cell]));
        }
    if (S::MEETS & KOSHI_MEETS_LAYERS)
        absorb(s, other, next);
    if (HAS_MUR && S::FIELD == KOSHI_H)
        keep_ghosts(s, old, next);
    if (S::QUICK)
        return next;
    if ((S::MEETS & KOSHI_MEETS_EXTRAS) && (s.fill & KOSHI_FILL_SCATTERS))
        scatter(s, old, next);
    if ((S::MEETS & KOSHI_MEETS_EXTRAS) && S::FIELD == KOSHI_E && (s.fill & KOSHI_FILL_POLES))
        polarise(s, old, next);
    if (S::FIELD == KOSHI_E && __builtin_expect(s.fill & KOSHI_FILL_EDGES, 0))
        apply_edges(s, HAS_MUR ? curl : curl_of<true>(s, other), next);
    return next;
}

} // namespace pipeline

#endif
