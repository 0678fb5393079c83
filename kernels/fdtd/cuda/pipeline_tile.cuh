/* The pipeline's view of a tile: what each thread holds, and how planes get in and out. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_PIPELINE_TILE_CUH
#define KOSHI_KERNELS_FDTD_CUDA_PIPELINE_TILE_CUH

#include "kernels/fdtd/cuda/pipeline_memory.cuh"

#include <type_traits>

namespace pipeline {

constexpr int CELLS = 4; /* of a thread: cell / 2 is its row, and cell % 2 its column */

/* One field in a thread's cells of one plane. */
struct Patch {
    float at[3][CELLS];
};

/* The slots in memory of a thread's cells in one plane. */
struct Slots {
    int plane, rows[2], columns[2];

    KOSHI_INLINE Slots(int home_plane, int warp, int lane) : plane(home_plane) {
        EACH (half, 2) {
            rows[half] = shared_tables().home[2 * warp + half];
            columns[half] = shared_tables().home[FIRST_COLUMN + 2 * lane + half];
        }
    }

    KOSHI_INLINE explicit Slots(int home_plane) : Slots(home_plane, thread_number() / 32, thread_number() % 32) {}

    KOSHI_INLINE int along(int axis, int cell) const {
        return axis == 0 ? plane : axis == 1 ? (cell / 2 ? rows[1] : rows[0]) : cell % 2 ? columns[1] : columns[0];
    }

    /* Within a plane of the PML state along `axis`: see koshi_layer_index. */
    KOSHI_INLINE int in_layer_plane(const koshi_trip &trip, int axis, int cell) const {
        const koshi_grid &grid = trip.grid;
        const int cut = grid.layer_high[axis] - grid.layer_low[axis],
                  past = along(axis, cell) >= grid.layer_high[axis] ? cut : 0;
        return axis == 0   ? in_plane(trip, cell)
               : axis == 1 ? in_plane(trip, cell) - past * grid.size[2]
                           : along(1, cell) * (grid.size[2] - cut) + along(2, cell) - past;
    }

    KOSHI_INLINE int in_plane(const koshi_trip &trip, int cell) const {
        return along(1, cell) * trip.grid.size[2] + along(2, cell);
    }
};

/* Where a Mur wall lies among a thread's two rows, or two columns. A low wall is in the second, with its ghost in the
 * first. A high wall shares its slot with its ghost. */
enum WallPlace { LOW, HIGH_IN_FIRST, HIGH_IN_SECOND, WALL_PLACES };

/* Where a thread stands in its job's tile. */
template <int MEETS>
struct Seat {
    static constexpr bool SEAM = MEETS & KOSHI_MEETS_SEAM;
    /* A bit for each cell: whose results this thread stores; that exists; that has PML state along axis 1, and 2. */
    static constexpr int OWNED = 0, INSIDE = 4, IN_LAYER = 8;
    static constexpr int ON_WALL = 16; /* a bit for each [axis - 1][WallPlace] */
    /* A tile starts half way through a sector of memory. Its rows wait in the stage turned by one copy, so that each
     * pair of lanes asks for a whole sector; otherwise every sector is fetched twice. */
    static constexpr unsigned TURN = !SEAM;

    unsigned lane, warp;
    unsigned marks;       /* the groups of bits above, in one register */
    unsigned slow_fills;  /* a plane with none of these flags takes the quick way */
    int copy_column;      /* the first of the four that it fetches for its warp */
    unsigned shelves = 0; /* ten bits for each axis: one more than the number of its shared shelf, or 0 */

    KOSHI_INLINE Seat(const koshi_trip &trip, const koshi_pipeline_job &job) {
        const koshi_grid *grid = &trip.grid;
        const Slots slots(0);
        lane = thread_number() % 32, warp = thread_number() / 32;
        const int j = job.corner[1] + 2 * warp, k = job.corner[2] + 2 * lane;
        marks = 0;
        EACH (cell, CELLS) {
            const int row = j + cell / 2, column = k + cell % 2;
            const bool inside =
                (grid->periodic[1] || row < grid->size[1]) && (grid->periodic[2] || k < grid->used_columns);
            marks |= (row >= job.low[1] && row < job.high[1] && column >= job.low[2] && column < job.high[2])
                     << (OWNED + cell);
            marks |= inside << (INSIDE + cell);
            EACH (across, 2)
                marks |= (inside && koshi_in_layer(grid, 1 + across, slots.along(1 + across, cell)))
                         << (IN_LAYER + CELLS * across + cell);
        }
        EACH (across, 2)
            EACH (place, WALL_PLACES) {
                const int side = place != LOW, slot = (across ? k : j) + (place != HIGH_IN_FIRST);
                marks |= (grid->mur[1 + across][side] && slot == koshi_wall_node(grid, 1 + across, side))
                         << (ON_WALL + WALL_PLACES * across + place);
            }
        copy_column = min(job.corner[2] + 4 * (int)((lane - TURN) % 16), grid->size[2] - 4);
        slow_fills = KOSHI_FILL_MIXED | KOSHI_FILL_POLES | KOSHI_FILL_EDGES | KOSHI_FILL_LOW_WALL |
                     KOSHI_FILL_HIGH_WALL | KOSHI_FILL_SCATTERS | (near_wall(1) ? KOSHI_FILL_ACTIVE : 0);
        if (MEETS & KOSHI_MEETS_LAYERS)
            take_shelves(trip, slots, k);
    }

    /* The axes get shelves in shared memory while these last, starting with the one that needs fewest. */
    KOSHI_INLINE void take_shelves(const koshi_trip &trip, const Slots &slots, int column) {
        const koshi_grid *grid = &trip.grid;
        const int warps = blockDim.y, *rows = shared_tables().home + 2 * min((int)lane, warps - 1);
        const unsigned lanes_in_layer =
            __ballot_sync(~0U, koshi_in_layer(grid, 2, column) && column < grid->used_columns);
        const unsigned warps_in_layer = __ballot_sync(
            ~0U, (int)lane < warps && (koshi_in_layer(grid, 1, rows[0]) || koshi_in_layer(grid, 1, rows[1])));
        const int needed[3] = {32 * warps, 32 * __popc(warps_in_layer), warps * __popc(lanes_in_layer)};
        const unsigned rank[3] = {32 * warp + lane, 32 * __popc(warps_in_layer & ((1U << warp) - 1)) + lane,
                                  warp * __popc(lanes_in_layer) + __popc(lanes_in_layer & ((1U << lane) - 1))};
        int taken = 0;
        EACH (turn, 3) {
            const int axis = 2 - turn;
            const unsigned own = layer_cells(axis);
            const bool fits = taken + needed[axis] <= trip.shelves;
            shelves |= fits && own ? (1 + taken + rank[axis]) << 10 * axis : 0;
            taken += fits ? needed[axis] : 0;
            if (!fits && __ballot_sync(~0U, own != 0))
                slow_fills |= axis == 0 ? KOSHI_FILL_LAYER : KOSHI_FILL_ACTIVE;
            with_shelf<false>(trip, axis, [&](auto shelf) {
                EACH (cell, CELLS)
                    shelf.offset(cell) = own >> cell & 1 ? slots.in_layer_plane(trip, axis, cell) : -1;
            });
        }
    }

    /* The same seat, of which the compiler knows nothing: see thread_number. */
    KOSHI_INLINE Seat afresh() const {
        Seat seat = *this;
#ifdef __CUDA_ARCH__
        asm volatile("" : "+r"(seat.lane), "+r"(seat.warp), "+r"(seat.marks), "+r"(seat.shelves));
#endif
        return seat;
    }

    /* Calls `use` with the thread's shelf along an axis, if it has one. */
    template <bool ONLY_SHARED, class Use>
    KOSHI_INLINE void with_shelf(const koshi_trip &trip, int axis, Use use) const {
        if (const unsigned number = shelves >> 10 * axis & 1023)
            use(Shelf<true>{shared_shelves() + (number - 1) * KOSHI_SHELF_LANES});
        else if (!ONLY_SHARED && layer_cells(axis))
            use(Shelf<false>{scratch_lane(trip, KOSHI_LANE_SHELVES + axis * KOSHI_SHELF_LANES)});
    }

    /* Where the tables have a cell's row, for axis 1, or its column. */
    KOSHI_INLINE int line(int axis, int cell) const {
        return axis == 1 ? 2 * warp + cell / 2 : FIRST_COLUMN + 2 * lane + cell % 2;
    }

    KOSHI_INLINE unsigned cells(int group) const {
        return marks >> group & 15;
    }

    /* Along axis 0, this holds in the planes that have KOSHI_FILL_LAYER. */
    KOSHI_INLINE unsigned layer_cells(int axis) const {
        return cells(axis == 0 ? INSIDE : IN_LAYER + CELLS * (axis - 1));
    }

    KOSHI_INLINE bool near_wall(int axis) const {
        return marks >> (ON_WALL + WALL_PLACES * (axis - 1)) & 7;
    }

    KOSHI_INLINE bool has_wall(int axis, WallPlace place) const {
        return marks >> (ON_WALL + WALL_PLACES * (axis - 1) + place) & 1;
    }

    /* Starts fetching a plane of each field. Away from a seam the warp shares the work, 16 bytes a thread. */
    KOSHI_INLINE void fetch(const koshi_trip &trip, const int (&planes)[2]) const {
        auto &stage = shared_warps()[warp].stage;
        const Slots slots(0, warp, lane);
        const int shared_offset = shared_tables().home[2 * warp + lane / 16] * trip.grid.size[2] + copy_column;
        EACH (component, 6) {
            const koshi_index start = (koshi_index)planes[component / 3] * trip.plane_slots;
            if (!SEAM)
                start_copy(reinterpret_cast<float4 *>(stage[component]) + lane,
                           trip.fields_in[component] + (start + shared_offset), true, trip.has_cache);
            else
                EACH (cell, CELLS)
                    start_copy(&stage[component][cell / 2][lane].x + cell % 2,
                               trip.fields_in[component] + (start + slots.in_plane(trip, cell)));
        }
    }

    /* Where a plane of PML state starts, for component `turn` of the two that a field has along `axis`. */
    KOSHI_INLINE static koshi_index layer_plane(const koshi_trip &trip, int axis, int field, int turn, int plane) {
        const koshi_grid &grid = trip.grid;
        const int cut = axis == 0 && plane >= grid.layer_high[0] ? grid.layer_high[0] - grid.layer_low[0] : 0;
        return grid.layer_offset[axis] + (koshi_index)(plane - cut) * trip.layer_plane_slots[axis] +
               (2 * field + turn) * grid.layer_volume[axis];
    }

    /* Starts fetching the PML state of the job's plane number `place`. */
    KOSHI_INLINE void stock_shelves(const koshi_trip &trip, int place) const {
        const int plane = shared_tables().home_plane[place];
        EACH (axis, 3)
            if (axis > 0 || (shared_tables().planes[place][KOSHI_E].fill & KOSHI_FILL_LAYER))
                with_shelf<false>(trip, axis, [&](auto shelf) {
                    stock(shelf, place, trip.state_in + layer_plane(trip, axis, 0, 0, plane),
                          trip.grid.layer_volume[axis]);
                });
    }

    template <bool SHARED>
    KOSHI_INLINE static void stock(Shelf<SHARED> shelf, int place, const float *plane, koshi_index volume) {
        using Piece = std::conditional_t<SEAM, float, float2>;
        constexpr int WIDTH = sizeof(Piece) / sizeof(float), PIECES = CELLS / WIDTH;
        int offset[PIECES];
        Piece loaded[PIECES][4];
        EACH (piece, PIECES)
            offset[piece] = shelf.offset(WIDTH * piece);
        const auto place_of = [&](int piece, int which) {
            return reinterpret_cast<Piece *>(&shelf.held(place, which)) + piece;
        };
        EACH (piece, PIECES)
            EACH (which, 4) {
                const float *from = plane + max(offset[piece], 0) + which * volume;
                if (SHARED)
                    start_copy(place_of(piece, which), from, offset[piece] >= 0);
                else
                    loaded[piece][which] = offset[piece] >= 0 ? *reinterpret_cast<const Piece *>(from) : Piece{};
            }
        EACH (piece, SHARED ? 0 : PIECES)
            EACH (which, 4)
                *place_of(piece, which) = loaded[piece][which];
    }

    KOSHI_INLINE Patch take(int field) const {
        Patch patch;
        EACH (a, 3)
            EACH (row, 2) {
                const float2 pair = shared_warps()[warp].stage[3 * field + a][row][(lane + 2 * TURN) % 32];
                patch.at[a][2 * row] = pair.x;
                patch.at[a][2 * row + 1] = pair.y;
            }
        return patch;
    }

    /* Away from a seam a row's two cells are neighbours in memory, and are alike in `chosen`. */
    template <class Index>
    KOSHI_INLINE static void write(float *to, unsigned chosen, Index index, const float (&values)[CELLS]) {
        EACH (cell, CELLS)
            if (SEAM && (chosen >> cell & 1))
                to[index(cell)] = values[cell];
            else if (cell % 2 == 0 && (chosen >> cell & 1))
                *reinterpret_cast<float2 *>(to + index(cell)) = float2{values[cell], values[cell | 1]};
    }

    template <class Index>
    KOSHI_INLINE static void read(const float *from, unsigned chosen, Index index, float (&values)[CELLS]) {
        EACH (cell, CELLS)
            if (SEAM) {
                values[cell] = chosen >> cell & 1 ? from[index(cell)] : 0;
            } else if (cell % 2 == 0) {
                const float2 pair =
                    chosen >> cell & 1 ? *reinterpret_cast<const float2 *>(from + index(cell)) : float2{0, 0};
                values[cell] = pair.x, values[cell | 1] = pair.y;
            }
    }

    /* The patches are those of `first_field` and the field after it. */
    template <int COUNT>
    KOSHI_INLINE void store(const koshi_trip &trip, const Patch (&patches)[COUNT], int first_field, int plane) const {
        const koshi_index start = (koshi_index)plane * trip.plane_slots;
        const Slots slots(plane, warp, lane);
        EACH (cell, CELLS) {
            if (!(cells(OWNED) >> cell & 1) || (!SEAM && cell % 2))
                continue;
            const koshi_index n = start + slots.in_plane(trip, cell);
            EACH (component, 3 * COUNT) {
                const float *values = patches[component / 3].at[component % 3];
                float *to = trip.fields_out[3 * first_field + component] + n;
                if (SEAM)
                    *to = values[cell];
                else
                    *reinterpret_cast<float2 *>(to) = float2{values[cell], values[cell | 1]};
            }
        }
    }
};

} // namespace pipeline

#endif
