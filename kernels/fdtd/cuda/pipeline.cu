/* Several time steps per trip through memory.
 *
 * A block takes a job: a tile across axes 1 and 2, and a run of planes along axis 0, which it streams through a
 * pipeline with one station per time step. Station t works on the plane t behind the newest, and keeps one plane of E
 * and one of h in registers. Neighbours along axis 2 come by shuffle, and along axis 1 through shared memory, at the
 * cost of one barrier per station. Each step spoils one more slot of the tile's rim, so tiles overlap, only their
 * middles are stored, and the results go to a second buffer. While the pipeline fills, stations work on whatever they
 * hold; no stored result depends on that. */
#include "kernels/fdtd/cuda/pipeline_update.cuh"

namespace pipeline {

/* The job's planes are numbered from this many before its first, which covers every station's look behind. */
constexpr int LEAD = 2 * DEPTH;

KOSHI_INLINE float2 layer_on_line(const koshi_grid *grid, const koshi_tables &tables, int axis, int field, int slot) {
    return float2{koshi_line(grid, &tables, axis, KOSHI_LINE_LOSS + field)[slot],
                  koshi_line(grid, &tables, axis, KOSHI_LINE_SHIFT + field)[slot]};
}

KOSHI_INLINE void describe_job(const koshi_trip &trip, const koshi_tables &tables, const koshi_pipeline_job &job) {
    const koshi_grid *grid = &trip.grid;
    Tables &shared = shared_tables();
    for (int place = thread_number(); place < KOSHI_JOB_WINDOW; place += thread_count()) {
        const int slot = job.low[0] - LEAD + place, home = koshi_home_slot(grid, 0, slot);
        /* The plane of a low wall's ghosts is looked after by the plane inside it. */
        const bool active = grid->periodic[0] || (slot == home && !(slot == 0 && grid->mur[0][0]));
        const unsigned lies = (grid->mur[0][0] && home == koshi_wall_node(grid, 0, 0) ? KOSHI_FILL_LOW_WALL : 0) |
                              (grid->mur[0][1] && home == koshi_wall_node(grid, 0, 1) ? KOSHI_FILL_HIGH_WALL : 0) |
                              (koshi_in_layer(grid, 0, home) ? KOSHI_FILL_LAYER : 0) | KOSHI_FILL_ACTIVE;
        shared.home_plane[place] = home;
        EACH (field, 2) {
            const unsigned fill = trip.fills[2 * ((koshi_index)job.tile * grid->size[0] + home) + field] &
                                  ~(trip.lit ? 0 : KOSHI_FILL_SCATTERS);
            shared.planes[place][field] = {koshi_line(grid, &tables, 0, KOSHI_LINE_METRIC + field)[home],
                                           active ? fill | lies : FROZEN << KOSHI_FILL_SHIFT,
                                           layer_on_line(grid, tables, 0, field, home)};
        }
    }
    const int line = thread_number(), axis = line < FIRST_COLUMN ? 1 : 2;
    if (line >= LINES)
        return;
    /* Past the end of a row, a thread's two columns still make an aligned pair. */
    const int slot = job.corner[axis] + line - (axis == 1 ? 0 : FIRST_COLUMN);
    const int home =
        axis == 2 && !grid->periodic[2] ? min(slot, grid->size[2] - 2 + slot % 2) : koshi_home_slot(grid, axis, slot);
    shared.home[line] = home;
    EACH (field, 2) {
        shared.metrics[field][line] = koshi_line(grid, &tables, axis, KOSHI_LINE_METRIC + field)[home];
        shared.layers[field][line] = layer_on_line(grid, tables, axis, field, home);
    }
}

/* `rim` is the next warp's outer row: that above for h's update, and that below for E's. */
template <int FIELD>
KOSHI_INLINE Stencil gather_stencil(const Patch &own, const Patch &next_plane, const float2 (&rim)[2][32], int lane) {
    constexpr int OUTER = FIELD == KOSHI_H; /* the row and column whose neighbour is another thread's */
    Stencil stencil = {own, {next_plane}};
    EACH (which, 2) {
        const float2 next_row = rim[which][lane];
        EACH (cell, CELLS)
            stencil.beside[1].at[2 * which][cell] = cell / 2 != OUTER ? own.at[2 * which][cell ^ 2]
                                                    : cell % 2        ? next_row.y
                                                                      : next_row.x;
        EACH (cell, CELLS) {
            const float mate = own.at[which][cell ^ 1];
            stencil.beside[2].at[which][cell] = cell % 2 != OUTER ? mate
                                                : OUTER           ? __shfl_down_sync(~0U, mate, 1)
                                                                  : __shfl_up_sync(~0U, mate, 1);
        }
    }
    return stencil;
}

KOSHI_INLINE void offer_row(const Patch &patch, int row, float2 (&rim)[2][32], int lane) {
    EACH (which, 2)
        rim[which][lane] = float2{patch.at[2 * which][2 * row], patch.at[2 * which][2 * row + 1]};
}

/* One block's work on one job. */
template <int MEETS>
struct Pipeline {
    const koshi_trip &trip;
    const koshi_tables &tables;
    const Seat<MEETS> seat;
    const int owned_planes;
    const bool stores_ghost_plane;
    Patch e[DEPTH] = {}, h[DEPTH] = {}; /* at each station: the old E of its plane, and the new h of the plane behind */

    KOSHI_INLINE Pipeline(const koshi_trip &trip_, const koshi_tables &tables_, const koshi_pipeline_job &job)
        : trip(trip_), tables(tables_), seat(trip, job), owned_planes(job.high[0] - job.low[0]),
          stores_ghost_plane(trip.grid.mur[0][0] && job.low[0] == 1) {}

    KOSHI_INLINE int end() const {
        return LEAD + owned_planes + DEPTH - 1;
    }

    KOSHI_INLINE bool owns(int place) const {
        return (unsigned)(place - LEAD) < (unsigned)owned_planes;
    }

    /* h of a plane comes with E of the next, which its update needs. */
    KOSHI_INLINE void fetch(int place) const {
        const int planes[2] = {shared_tables().home_plane[place + 1], shared_tables().home_plane[place]};
        if (place < end())
            seat.afresh().fetch(trip, planes);
    }

    /* What is offered before a barrier is read after it, and so two buffers serve in turn. */
    static_assert(DEPTH % 2 == 1, "a place's parity must be its barrier's");
    KOSHI_INLINE float2 (&rim_of(int warp, int barrier, int field) const)[2][32] {
        return shared_warps()[warp].rims[barrier & 1][field];
    }

    template <int FIELD>
    KOSHI_INLINE Patch step_field(int step, int place, unsigned fill, const Patch &old, Patch &other,
                                  Patch &next_plane) {
        const Tables &shared = shared_tables();
        const int neighbour = FIELD == KOSHI_H ? min(seat.warp + 1, blockDim.y - 1) : max(seat.warp, 1U) - 1;
        const Stencil stencil =
            gather_stencil<FIELD>(other, next_plane, rim_of(neighbour, place + FIELD, 1 - FIELD), seat.lane);
        Metrics metrics = {shared.planes[place][FIELD].metric};
        EACH (across, 2) {
            const float2 pair = reinterpret_cast<const float2 &>(shared.metrics[FIELD][seat.line(1 + across, 0)]);
            metrics.across[across][0] = pair.x, metrics.across[across][1] = pair.y;
        }
        if (__builtin_expect(!(fill & seat.slow_fills), 1))
            return update(
                Station<MEETS, FIELD, true>{trip, tables, seat.afresh(), metrics, fill, {}, step, place, owns(place)},
                old, stencil, other, next_plane);
        const Seat<MEETS> own = seat.afresh();
        const Ids ids = look_up_ids(trip, fill, shared_warps()[own.warp].ids[FIELD][own.lane]);
        return update(Station<MEETS, FIELD, false>{trip, tables, own, metrics, fill, ids, step, place, owns(place)},
                      old, stencil, other, next_plane);
    }

    /* Takes in a plane, and moves every other one station on. */
    KOSHI_INLINE void advance(int newest) {
        const Tables &shared = shared_tables();
        unsigned fill_h = shared.planes[newest][KOSHI_H].fill;
        wait_for_copies();
        if (MEETS & KOSHI_MEETS_LAYERS)
            seat.afresh().stock_shelves(trip, newest + 1);
        Patch e_ahead = seat.take(KOSHI_E), h_old = seat.take(KOSHI_H);
        __syncwarp();
        fetch(newest + 1);

        EACH (step, DEPTH) {
            const int place = newest - step;
            const bool works = !(MEETS & KOSHI_MEETS_EXTRAS) || step < trip.steps;
            Patch fresh[2] = {e[step], h_old};
            if (works)
                fresh[KOSHI_H] = step_field<KOSHI_H>(step, place, fill_h, h_old, e[step], e_ahead);
            offer_row(fresh[KOSHI_H], 1, rim_of(seat.warp, place, KOSHI_H), seat.lane);
            offer_row(e[(step + 1) % DEPTH], 0, rim_of(seat.warp, place, KOSHI_E), seat.lane);
            const unsigned fill_e = shared.planes[place][KOSHI_E].fill;
            if (step + 1 < DEPTH)
                fill_h = shared.planes[place - 1][KOSHI_H].fill;
            __syncthreads();
            if (works)
                fresh[KOSHI_E] = step_field<KOSHI_E>(step, place, fill_e, e[step], fresh[KOSHI_H], h[step]);
            if (step == DEPTH - 1 && owns(place)) {
                seat.afresh().store(trip, fresh, KOSHI_E, shared.home_plane[place]);
                if (__builtin_expect(stores_ghost_plane && place == LEAD, 0))
                    seat.afresh().store(trip, {h[step]}, KOSHI_H, 0);
            }
            e[step] = e_ahead, e_ahead = fresh[KOSHI_E];
            h_old = h[step], h[step] = fresh[KOSHI_H];
        }
    }

    KOSHI_INLINE void run() {
        const int first = LEAD - trip.steps - 1;
        fetch(first);
#pragma unroll 1
        for (int newest = first; newest < end(); newest++)
            advance(newest);
        wait_for_copies();
    }
};

} // namespace pipeline

extern "C" __global__ void __launch_bounds__(32 * KOSHI_PIPELINE_WARPS, 1)
    koshi_pipeline(const __grid_constant__ koshi_trip trip) {
    using namespace pipeline;
    constexpr int GENERAL = KOSHI_MEETS_END_WALL | KOSHI_MEETS_LAYERS | KOSHI_MEETS_EXTRAS;
    const koshi_tables tables = {trip.media, trip.lines, trip.poles, trip.edges};
    Tables &shared = shared_tables();
    for (int id = thread_number(); id <= FROZEN; id += thread_count())
        EACH (field, 2)
            shared.media[field][id] = id < FROZEN ? trip.media[field * KOSHI_IDS + id] : koshi_medium{1, 0, 1, 0};
    EACH (field, 2)
        shared_warps()[threadIdx.y].ids[field][threadIdx.x] = {};
    if (blockIdx.x == 0 && thread_number() == 0)
        trip.tickets[1 - trip.ticket] = 0;

    for (int number = blockIdx.x; number < trip.job_count; number = shared.next_job) {
        const koshi_pipeline_job &job = trip.jobs[number];
        describe_job(trip, tables, job);
        __syncthreads();
        const int meets = job.meets[trip.lit] | (trip.steps < DEPTH ? KOSHI_MEETS_EXTRAS : 0);
        if (meets == 0)
            Pipeline<0>(trip, tables, job).run();
        else if (meets == KOSHI_MEETS_END_WALL)
            Pipeline<KOSHI_MEETS_END_WALL>(trip, tables, job).run();
        else if (meets == KOSHI_MEETS_LAYERS)
            Pipeline<KOSHI_MEETS_LAYERS>(trip, tables, job).run();
        else if (!(meets & KOSHI_MEETS_SEAM))
            Pipeline<GENERAL>(trip, tables, job).run();
        else
            Pipeline<GENERAL | KOSHI_MEETS_SEAM>(trip, tables, job).run();
        if (thread_number() == 0)
            shared.next_job = gridDim.x + atomicAdd(trip.tickets + trip.ticket, 1);
        __syncthreads();
    }
}
