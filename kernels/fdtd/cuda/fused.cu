/* One whole step in one pass through memory, at much the same speed whatever the model holds.
 *
 * A block takes a tile, which is a run of quads that follow one another in a plane, through a run of planes. It has a
 * thread for each quad. In each plane it updates h in shared memory, and then E; the results go to a second buffer. E
 * needs the new h of the plane and the row before, so the block works those out too.
 *
 * A load from global memory returns only after those that missed the cache before it. So one warp copies all that is
 * read only once into shared memory, a plane ahead, and the others load nothing but tables that stay in cache. */
#include "kernels/fdtd/cuda/fused_stage.cuh"

namespace fused {

/* Whether any slot of a box of planes and rows is chosen. */
KOSHI_INLINE bool has_chosen(const koshi_row_choice &rows, const int (&low)[2], const int (&high)[2]) {
    bool meets = true, within = true;
    EACH (axis, 2) {
        meets &= low[axis] < rows.high[axis] && high[axis] > rows.low[axis];
        within &= low[axis] >= rows.low[axis] && high[axis] <= rows.high[axis];
    }
    return rows.inside ? meets : !within;
}

KOSHI_INLINE bool is_chosen(const koshi_row_choice &rows, int i, int j) {
    return has_chosen(rows, {i, j}, {i + 1, j + 1});
}

/* A field's state in one box: from the stage if it has room there, and always to the second buffer. */
struct Shelf {
    const Quad *in;
    Quad *out;
    int in_stride, out_stride;
    int packs; /* 1 if the stage leaves out odd values */
    bool stores;

    KOSHI_INLINE Quad take(int value) const {
        return in[(value >> packs) * in_stride];
    }

    KOSHI_INLINE void put(int value, const Quad &quad) const {
        if (stores)
            out[value * out_stride] = quad;
    }
};

/* The same number, of which the compiler knows nothing. Otherwise it works out all that depends on it before the first
 * plane, and keeps that in registers that the updates need. */
KOSHI_INLINE int afresh(int number) {
#ifdef __CUDA_ARCH__
    asm volatile("" : "+r"(number));
#endif
    return number;
}

/* Where a thread stands in its block's tile, in one register. The padding is stepped too: a sector of memory that is
 * only partly written must first be read. */
struct Seat {
    int bits;

    KOSHI_INLINE static Seat of_thread(const koshi_pass &pass, const Job &job) {
        const int n = job.first_quad + threadIdx.x, column = n % pass.row_quads;
        const bool exists = n < pass.plane_quads;
        const bool owned = job.first_quad == 0 || (int)threadIdx.x >= pass.row_quads;
        return {exists ? (n / pass.row_quads - job.first_row) << 16 | column << 2 | owned << 1 | 1 : 0};
    }

    KOSHI_INLINE bool exists() const {
        return bits & 1;
    }

    KOSHI_INLINE bool is_owned() const {
        return bits & 2;
    }

    KOSHI_INLINE int column() const {
        return (bits & 0xffff) >> 2;
    }

    KOSHI_INLINE int row() const {
        return bits >> 16;
    }
};

template <int FIELD>
struct Site {
    const koshi_pass &pass;
    const Stage stage;
    int own[3], at[3]; /* in the job, with quads along axis 2, and in the grid */
    int quad;          /* its number in the grid */
    bool stores;

    KOSHI_INLINE Site(const koshi_pass &pass_, int count, Seat seat)
        : pass(pass_), stage(pass, count), own{count, seat.row(), seat.column()} {
        const Job &job = head().job;
        at[0] = job.lead + own[0], at[1] = job.first_row + own[1], at[2] = WIDTH * own[2];
        quad = at[0] * pass.plane_quads + at[1] * pass.row_quads + own[2];
        stores = seat.is_owned() & (at[0] >= job.low);
        if (!pass.is_whole)
            stores &= is_chosen(pass.rows[FIELD], at[0], at[1]);
    }

    KOSHI_INLINE int slot(int axis) const {
        return at[axis];
    }

    KOSHI_INLINE const Quad *ruler(int axis) const {
        return reinterpret_cast<const Quad *>(shared_memory()) +
               (pass.rulers[FIELD][axis] + own[axis] * (axis == 2 ? KOSHI_STAGED_ROW_RULER : 1));
    }

    KOSHI_INLINE Quad old(int a) const {
        return (FIELD == KOSHI_E ? stage.e(0, a) : stage.h(a))[threadIdx.x];
    }

    KOSHI_INLINE Shelf shelf(int box) const {
        const koshi_quad_model &model = pass.model;
        const Run run = head().runs[box];
        const int first_value = box == KOSHI_POLE_BOX ? 0 : 2 * FIELD, stride = model.views[box].stride[0];
        const int in_plane = state_offset(model, box, 1, at[1]) + state_offset(model, box, 2, at[2]);
        const int home = state_offset(model, box, 0, at[0]) + in_plane + first_value * stride;
        Quad *out = reinterpret_cast<Quad *>(pass.state_out) + home;
        if (run.place < 0)
            return {reinterpret_cast<const Quad *>(pass.state_in) + home, out, stride, stride, 0, stores};
        return {stage.state() + (run.place + first_value * run.count + in_plane - run.first),
                out,
                run.count,
                stride,
                packs(pass, box),
                stores};
    }

    /* Where two walls meet, the ghost belongs to neither. */
    KOSHI_INLINE bool is_in_corner(int source, int axis) const {
        const int across = 3 - source - axis;
        return across < 2 && koshi_is_mur_ghost(&pass.model.grid, across, at[across]);
    }

    KOSHI_INLINE void remember(int source, int axis, int side, const Quad &memory) const {
        if (!is_in_corner(source, axis))
            pass.fields_out[3 + source][quad - (side ? 0 : axis == 0 ? pass.plane_quads : pass.row_quads)] = memory;
    }

    KOSHI_INLINE void remember(int source, int s, float memory) const {
        if (!is_in_corner(source, 2))
            reinterpret_cast<float *>(pass.fields_out[3 + source] + quad)[s] = memory;
    }
};

/* Ghosts across axes 0 and 1 are stored by the threads on their walls. */
KOSHI_INLINE void update_h(const Site<KOSHI_H> &site) {
    const koshi_pass &pass = site.pass;
    const Stage &stage = site.stage;
    const int t = threadIdx.x;
    const unsigned word = stage.words(KOSHI_H)[t], number = word >> KOSHI_QUAD_SHIFT;
    Stencil other;
    EACH (a, 3)
        other.own[a] = stage.e(0, a)[t];
    EACH (turn, 2) {
        other.beside[0][turn] = stage.e(1, source_of(0, turn))[t];
        other.beside[1][turn] = stage.e(0, source_of(1, turn))[t + pass.row_quads];
        other.shift_row<KOSHI_H>(turn, stage.e(0, source_of(2, turn))[t + 1].at[0]);
    }
    Quad h[3];
    update<KOSHI_H>(pass.model, site, other, word & KOSHI_QUAD_SKIN ? __ldg(pass.skin_words + number) : word, pass.step,
                    h);
    if (word & KOSHI_QUAD_SKIN)
        EACH (a, 3) {
            const Quad term = look_up(pass.skin_terms + (3 * number + a));
            EACH (s, WIDTH)
                h[a].at[s] += term.at[s];
        }
    EACH (a, 3) {
        stage.h(a)[t] = h[a];
        if (site.stores && !(word & (3 & ~(1 << a)) * KOSHI_QUAD_WALL))
            pass.fields_out[3 + a][site.quad] = h[a];
    }
}

/* Before the grid's first row and quad the metric is zero, so any neighbour will do. */
KOSHI_INLINE void update_e(const Site<KOSHI_E> &site, const Quad (&h_behind)[3]) {
    const koshi_pass &pass = site.pass;
    const Stage &stage = site.stage;
    const int t = threadIdx.x;
    Stencil other = {{stage.h(0)[t], stage.h(1)[t], stage.h(2)[t]}};
    EACH (turn, 2) {
        other.beside[0][turn] = h_behind[source_of(0, turn)];
        other.beside[1][turn] = stage.h(source_of(1, turn))[max(t - pass.row_quads, 0)];
        other.shift_row<KOSHI_E>(turn, stage.h(source_of(2, turn))[max(t - 1, 0)].at[WIDTH - 1]);
    }
    Quad e[3];
    update<KOSHI_E>(pass.model, site, other, stage.words(KOSHI_E)[t], pass.step, e);
    EACH (a, 3)
        pass.fields_out[a][site.quad] = e[a];
}

KOSHI_INLINE void copy_rulers(const koshi_pass &pass, const Job &job) {
    const int first[3] = {job.lead, job.first_row, 0},
              end[3] = {job.high, job.end_row, KOSHI_STAGED_ROW_RULER * pass.row_quads};
    EACH (line, 6) {
        const int field = line / 3, axis = line % 3;
        for (int n = threadIdx.x; first[axis] + n < end[axis]; n += pass.held) {
            const int from = axis < 2 ? first[axis] + n
                                      : n / KOSHI_STAGED_ROW_RULER * KOSHI_ROW_RULER_QUADS + n % KOSHI_STAGED_ROW_RULER;
            start_copy(reinterpret_cast<Quad *>(shared_memory()) + pass.rulers[field][axis] + n,
                       pass.model.rulers[field][axis][from].at);
        }
    }
    wait_for_copies();
}

KOSHI_INLINE void update_planes(const koshi_pass &pass, const Job &job) {
    const Seat seat = Seat::of_thread(pass, job);
    copy_rulers(pass, job);
    await_kernel_before();
    Quad h_behind[3] = {};
    int count = 0;
#pragma unroll 1
    do {
        meet_all();
        if (const Seat own = {afresh(seat.bits)}; own.exists())
            update_h(Site<KOSHI_H>(pass, afresh(count), own));
        meet_all();
        if (const Site<KOSHI_E> site(pass, afresh(count), {afresh(seat.bits)}); site.stores)
            update_e(site, h_behind);
        const Stage stage(pass, afresh(count));
        EACH (turn, 2)
            h_behind[turned(0, turn)] = stage.h(turned(0, turn))[threadIdx.x];
    } while (head().job.lead + ++count < head().job.high);
}

} // namespace fused

/* Blocks along x are the tiles, and along y the runs of planes. */
extern "C" __global__ void __launch_bounds__(KOSHI_FUSED_THREADS + 32, 1)
    koshi_fused(const __grid_constant__ koshi_pass pass) {
    using namespace fused;
    let_next_kernel_start();
    const int *ends = pass.run_ends + blockIdx.y;
    const int first_quad = blockIdx.x * (pass.held - pass.row_quads),
              count = min(pass.held, pass.plane_quads - first_quad);
    const Job job = {first_quad,
                     count,
                     first_quad / pass.row_quads,
                     (first_quad + count - 1) / pass.row_quads + 1,
                     max(ends[0] - 1, 0),
                     ends[0],
                     ends[1]};
    const int first[2] = {job.low, job.first_row}, end[2] = {job.high, job.end_row};
    if (!has_chosen(pass.rows[KOSHI_E], first, end) && !has_chosen(pass.rows[KOSHI_H], first, end))
        await_kernel_before();
    else if ((int)threadIdx.x < pass.held)
        update_planes(pass, job);
    else
        stage_planes(pass, job);
}

/* A build for older cards also runs on newer ones, so only the code can tell what it was built for. */
extern "C" __global__ void koshi_fused_generation(int *answer) {
#ifdef __CUDA_ARCH__
    *answer = __CUDA_ARCH__ / 10;
#else
    *answer = 80;
#endif
}

/* Follows a pass, with a thread for each edge and then for each sample of the skin. `finishes` is 0 before the first
 * pass of a run, and `prepares` after the last. The next pass reads what this one wrote. */
extern "C" __global__ void koshi_between_passes(const __grid_constant__ koshi_pass pass, int finishes, int prepares) {
    using namespace fused;
    let_next_kernel_start();
    await_kernel_before();
    const koshi_quad_model &model = pass.model;
    const koshi_grid *grid = &model.grid;
    const int thread = blockIdx.x * blockDim.x + threadIdx.x, number = thread - grid->edge_count;
    const auto sample = [&](int component, koshi_index slot) -> float & {
        return reinterpret_cast<float *>(pass.fields_out[component])[slot];
    };
    if (number < 0) {
        const koshi_edge *edge = model.edges + thread;
        if (!finishes || !is_chosen(pass.rows[KOSHI_E], edge->at[0], edge->at[1]))
            return;
        const koshi_index n = koshi_slot(grid, edge->at);
        const koshi_edge_state next = step_edge(
            model, edge, reinterpret_cast<const koshi_edge_state *>(pass.state_in + grid->edge_offset)[thread],
            sample(edge->component, n), pass.step,
            [&](int axis, int source) { return sample(3 + source, n) - sample(3 + source, n - grid->stride[axis]); });
        reinterpret_cast<koshi_edge_state *>(pass.state_out + grid->edge_offset)[thread] = next;
        sample(edge->component, n) = next.field;
        record_edge(model, pass.step, thread, next);
    } else if (number < grid->skin_count) {
        const koshi_skin_sample own = model.skin[number];
        const float h = sample(3 + own.axis, own.row * grid->stride[1] + own.column);
        float *kept = skin_state(model, pass.state_out, number), *next = skin_state(model, pass.state_in, number);
        if (!prepares) {
            kept[2 * grid->skin_pole_count] = h;
            return;
        }
        for (int value = 0; value < 2 * grid->skin_pole_count; value++)
            next[value] = kept[value];
        reinterpret_cast<float *>(pass.skin_terms)[pass.skin_places[number]] =
            step_skin(model, pass.state_in, number, h, pass.step + 1);
    }
}
