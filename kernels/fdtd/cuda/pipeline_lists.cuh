/* The skin and the edges in the pipeline. They are few and lie close together, so the block's threads share each
 * plane's list, and work on the fields in shared memory. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_PIPELINE_LISTS_CUH
#define KOSHI_KERNELS_FDTD_CUDA_PIPELINE_LISTS_CUH

#include "kernels/fdtd/cuda/pipeline_window.cuh"

namespace pipeline {

/* An entry's state is read from memory in a trip's first step, and written in its last. In between it waits in scratch
 * for the same thread. */
struct Kept {
    const float *in;
    float *out; /* NULL if nothing needs it */
    int in_stride, out_stride;

    KOSHI_INLINE void put(int value, float number) const {
        if (out)
            out[value * out_stride] = number;
    }
};

/* Calls `visit` with the sample, the entry's id and number, its state of `values` floats, and whether the job stores
 * it. */
template <class Visit>
KOSHI_INLINE void for_entries(const koshi_trip &trip, Turn turn, int threads, int list, koshi_index offset, int values,
                              Visit visit) {
    const Plane &plane = window().planes[turn.number];
    const int room = trip.most_entries[list], first = plane.first_entry + (list ? plane.entry_counts[0] : 0);
    float *scratch = trip.scratch[list] + (koshi_index)(blockIdx.x * DEPTH + turn.number % DEPTH) * values * room;
#pragma unroll 1
    for (int n = thread(); n < plane.entry_counts[list]; n += threads) {
        const koshi_tile_entry entry = trip.entries[first + n];
        const int number = entry.number < 0 ? ~entry.number : entry.number;
        const bool stores = turn.is_owned && entry.number >= 0;
        const koshi_index home = offset + (koshi_index)number * values;
        const Kept kept = {turn.step == 0 ? trip.state_in + home : scratch + n,
                           !turn.is_last ? scratch + n
                           : stores      ? trip.state_out + home
                                         : nullptr,
                           turn.step == 0 ? 1 : room, turn.is_last ? 1 : room};
        visit(reinterpret_cast<float *>(quads_at(turn.step * KOSHI_STATION_QUADS)) + entry.place, entry.id, number,
              kept, stores);
    }
}

/* koshi_apply_skin. An unused pole is all zeros, and changes nothing. */
KOSHI_INLINE void add_skin(const koshi_trip &trip, Turn turn, int threads) {
    constexpr int AT_ONCE = 3; /* poles whose loads are in flight together */
    const koshi_quad_model &model = trip.model;
    const koshi_grid *grid = &model.grid;
    const int count = grid->skin_pole_count;
    const auto step = [&](float *h, int id, int number, Kept kept, bool) {
        const koshi_tables tables = tables_of(model);
        const float gain = __ldg(&model.media[grid->id_count + id].gain);
        const float old_total =
            kept.in[2 * count * kept.in_stride] +
            (model.lit
                 ? koshi_skin_incident(grid, &tables, moment_of(model, trip.first_step + turn.step), model.skin[number])
                 : 0);
        float term = 0;
#pragma unroll 1
        for (int first = 0; first < count; first += AT_ONCE) {
            koshi_pole_step stepped[AT_ONCE];
            EACH (p, AT_ONCE) {
                const int pole = min(first + p, count - 1);
                const koshi_pole own = model.skin_poles[id * count + pole];
                stepped[p] = koshi_step_pole(&own, kept.in[2 * pole * kept.in_stride],
                                             kept.in[(2 * pole + 1) * kept.in_stride], old_total);
            }
            EACH (p, AT_ONCE)
                if (first + p < count) {
                    term += stepped[p].term;
                    EACH (value, 2)
                        kept.put(2 * (first + p) + value, stepped[p].y[value]);
                }
        }
        kept.put(2 * count, *h += product(gain, term));
    };
    for_entries(trip, turn, threads, KOSHI_TILE_SKIN, grid->skin_offset, koshi_skin_floats(grid), step);
}

/* The station holds the new E, and its curl in place of h. */
KOSHI_INLINE void apply_edges(const koshi_trip &trip, Turn turn, int threads) {
    const koshi_quad_model &model = trip.model;
    const auto step = [&](float *e, int, int number, Kept kept, bool stores) {
        const koshi_edge_state old = {
            kept.in[0], {kept.in[kept.in_stride], kept.in[2 * kept.in_stride]}, kept.in[3 * kept.in_stride]};
        const koshi_edge_state next =
            step_edge_from(model, model.edges + number, old, *e, e[3 * 32 * WIDTH], trip.first_step + turn.step);
        const float values[] = {next.field, next.state[0], next.state[1], next.curl};
        EACH (value, 4)
            kept.put(value, values[value]);
        *e = next.field;
        if (stores)
            record_edge(model, trip.first_step + turn.step, number, next);
    };
    for_entries(trip, turn, threads, KOSHI_TILE_EDGES, model.grid.edge_offset, 4, step);
}

} // namespace pipeline

#endif
