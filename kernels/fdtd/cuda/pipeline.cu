/* Several time steps per trip through memory.
 *
 * A block takes a job: a tile across axes 1 and 2, with a thread for each quad, and a run of planes along axis 0. It
 * streams these through a pipeline with one station per time step. Station t works on the plane t behind the newest,
 * and keeps one plane of E and one of h in shared memory. Each step spoils one more slot of the tile's rim, so tiles
 * overlap, only their middles are stored, and the results go to a second buffer.
 *
 * For each plane a warp takes the leanest of three ways through the stations that covers what it meets. All have the
 * same barriers, and round alike. Only the first is unrolled, since all that a block runs must fit the instruction
 * cache. */
#include "kernels/fdtd/cuda/pipeline_lists.cuh"
#include "kernels/fdtd/cuda/pipeline_site.cuh"
#include "kernels/fdtd/cuda/pipeline_stage.cuh"
#include "kernels/fdtd/current.h"

namespace pipeline {

KOSHI_INLINE void load(const Quad *from, Quad (&field)[3]) {
    EACH (a, 3)
        field[a] = from[32 * a];
}

KOSHI_INLINE void save(Quad *to, const Quad (&field)[3]) {
    EACH (a, 3)
        to[32 * a] = field[a];
}

KOSHI_INLINE void trade(Quad *with, Quad (&field)[3]) {
    Quad theirs[3];
    load(with, theirs);
    save(with, field);
    EACH (a, 3)
        field[a] = theirs[a];
}

KOSHI_INLINE bool in_any_lane(unsigned bits) {
    return __ballot_sync(~0U, bits != 0) != 0;
}

/* A way through the stations is named by the bits of the words that it heeds: plain media; the ends of the grid and its
 * currents, in vacuum; and the general way. */
constexpr unsigned MEDIA = ~0U << KOSHI_QUAD_SHIFT,
                   ENDS = 7 * KOSHI_QUAD_LAYER | KOSHI_QUAD_WALLS | KOSHI_QUAD_CURRENTS, EVERYTHING = ~0U;

/* The planes that a job takes in, numbered as in the Window. */
struct Course {
    const koshi_trip &trip;
    const int owned_planes;

    KOSHI_INLINE int first() const {
        return DEPTH - trip.steps;
    }

    KOSHI_INLINE int end() const {
        return DEPTH + owned_planes + trip.steps - 1;
    }

    KOSHI_INLINE bool owns(int number) const {
        return (unsigned)(number - DEPTH) < (unsigned)owned_planes;
    }

    /* While the pipeline fills, each station starts two planes after the one before. */
    KOSHI_INLINE int stations(int newest) const {
        return min(trip.steps, (newest - first() + 2) >> 1);
    }

    /* With two stations at work, the barrier of each lies between the other's turns, and the engine has its own. */
    KOSHI_INLINE bool begins_with_barrier(int newest, bool by_engine) const {
        return !by_engine || newest < first() + 3 || trip.steps == 1;
    }

    /* A warp that has no part in the tile only keeps the barriers. One for fewer warps would do, but leads
     * compute-sanitizer to report races where there are none. */
    KOSHI_INLINE void sit_out(bool by_engine) const {
        constexpr int BARRIERS_OF_EDGES = 4;
        for (int newest = first(); newest < end(); newest++) {
            int barriers = begins_with_barrier(newest, by_engine) + (!by_engine && newest + 1 < end());
            for (int step = 0; step < stations(newest); step++) {
                const unsigned chores = window().planes[newest - step].chores;
                barriers += 1 + __popc(chores & (CHORE_WALLS | CHORE_LIST << KOSHI_TILE_SKIN)) +
                            (chores & CHORE_LIST << KOSHI_TILE_EDGES ? BARRIERS_OF_EDGES : 0);
            }
#pragma unroll 1
            for (; barriers > 0; barriers--)
                meet();
        }
    }
};

/* The other warps' work on a job. */
template <bool SEAM>
struct Pipeline : Course {
    static constexpr bool BY_ENGINE = HAS_ENGINE && !SEAM;

    Seat<SEAM> seat;
    const Stage stage;
    const int threads;

    /* The other field round the quad, for FIELD's update. */
    template <int FIELD>
    KOSHI_INLINE Stencil gather(int step, const Quad (&own)[3], const Quad (&next_plane)[3]) const {
        constexpr int SAMPLE = FIELD == KOSHI_H ? 0 : WIDTH - 1;
        const Quad *station = quads_at(step * KOSHI_STATION_QUADS + 3 * 32 * (1 - FIELD));
        Stencil other = {{own[0], own[1], own[2]}};
        EACH (turn, 2) {
            const int source = source_of(2, turn);
            const float sample = own[source].at[SAMPLE];
            float outer = FIELD == KOSHI_H ? __shfl_down_sync(~0U, sample, 1) : __shfl_up_sync(~0U, sample, 1);
            if (seat.beside(2, FIELD))
                outer = station[seat.beside(2, FIELD) + 32 * source].at[SAMPLE];
            other.shift_row<FIELD>(turn, outer);
            other.beside[0][turn] = next_plane[source_of(0, turn)];
            other.beside[1][turn] = station[seat.beside(1, FIELD) + 32 * source_of(1, turn)];
        }
        return other;
    }

    /* The station lends its memory to the list, and gets back what it held. */
    KOSHI_INLINE void step_edges(Turn turn, Quad *station, const Quad (&h_behind)[3], Quad (&e)[3]) const {
        Quad h[3], metrics[3] = {all_of(window().planes[turn.number].rulers[KOSHI_E].at[KOSHI_RULER_METRIC])};
        seat.take_metrics(KOSHI_E, metrics);
        meet();
        load(station + 3 * 32, h);
        gather<KOSHI_E>(turn.step, h, h_behind).take_curl(metrics, h);
        meet();
        trade(station, e), trade(station + 3 * 32, h);
        meet();
        apply_edges(trip, turn, threads);
        meet();
        trade(station, e), save(station + 3 * 32, h);
    }

    KOSHI_INLINE void add_currents(Turn turn, Quad (&e)[3]) const {
        const koshi_terms &terms = trip.terms;
        const Plane &plane = window().planes[turn.number];
        const int quad =
            __ldg(terms.before_plane + plane.slot) + __ldg(terms.in_plane + plane.first_word + seat.word());
        const Quad *own = terms.values + 3 * ((koshi_index)turn.step * terms.quad_count + quad);
        EACH (a, 3) {
            const Quad negated = own[a];
            EACH (s, WIDTH)
                e[a].at[s] -= negated.at[s];
        }
    }

    /* Takes E of the plane ahead and h of this plane, and gives the next station the same, a step later and a plane
     * behind. The first two ways have the metrics across the tile at hand, and meet no list. */
    template <unsigned WAY>
    KOSHI_INLINE void work(Turn turn, uint2 words, unsigned newest_chores, Quad (&metrics)[2][3], Quad (&e_ahead)[3],
                           Quad (&h)[3]) {
        const Plane &plane = window().planes[turn.number];
        const int step = trip.first_step + turn.step;
        constexpr bool LEAN = WAY != EVERYTHING;
        words = {words.x & WAY, words.y & WAY};
        const auto in_vacuum = [](unsigned word) { return !(WAY & MEDIA) || !in_any_lane(word & MEDIA); };
        Quad *station = quads_at(seat.place + turn.step * KOSHI_STATION_QUADS), e[3], new_h[3];
        load(station, e);
        EACH (field, 2)
            metrics[field][0] = all_of(plane.rulers[field].at[KOSHI_RULER_METRIC]);
        if (!LEAN)
            seat.take_metrics(KOSHI_H, metrics[KOSHI_H]);
        update<KOSHI_H>(trip.model, Site<KOSHI_H, SEAM>{seat, turn, words.y, h, h},
                        gather<KOSHI_H>(turn.step, e, e_ahead), metrics[KOSHI_H], words.y, in_vacuum(words.y), step,
                        new_h);
        load(station + 3 * 32, h);
        save(station + 3 * 32, new_h);
        meet();
        if (!LEAN)
            seat.refresh();
        const unsigned chores = WAY == MEDIA ? newest_chores & CHORE_WALLS : plane.chores & (LEAN ? CHORE_WALLS : ~0);
        const unsigned quad = plane.first_quad + seat.quad();
        if (turn.step == 0 && BY_ENGINE && turn.number + 1 < end() && (int)thread() == threads - 1)
            stage.order(turn.number + 1);
        if (__builtin_expect(chores & CHORE_LIST << KOSHI_TILE_SKIN, 0)) {
            add_skin(trip, turn, threads);
            meet();
            load(station + 3 * 32, new_h);
        }
        if (!LEAN)
            seat.take_metrics(KOSHI_E, metrics[KOSHI_E]);
        const Stencil other = gather<KOSHI_E>(turn.step, new_h, h);
        save(station, e_ahead);
        if (turn.is_last && turn.is_owned && seat.is_owned())
            EACH (a, 3) /* ghosts across axes 0 and 1 are left to the threads on their walls */
                if (!(words.y & (3 & ~(1 << a)) * KOSHI_QUAD_WALL))
                    store(trip.fields_out[3 + a] + quad, new_h[a]);
        if (chores & CHORE_WALLS) /* whose ghosts are about to change */
            meet();
        update<KOSHI_E>(trip.model, Site<KOSHI_E, SEAM>{seat, turn, words.y, e, h}, other, metrics[KOSHI_E], words.x,
                        in_vacuum(words.x), step, e_ahead);
        if (!LEAN && __builtin_expect(plane.chores & CHORE_LIST << KOSHI_TILE_EDGES, 0))
            step_edges(turn, station, h, e_ahead);
        if (words.x & trip.live_flags & KOSHI_QUAD_CURRENTS)
            add_currents(turn, e_ahead);
    }

    /* Takes in plane `newest`, and starts fetching the next. */
    KOSHI_INLINE void take_in(int newest, int next_first_word, Quad (&e)[3], Quad (&h)[3]) const {
        if (newest + 1 < end())
            seat.fetch(newest + 1, next_first_word);
        if (BY_ENGINE)
            stage.await(newest - first());
        stage.take(seat.staged(), seat.stage_stride(), e, h);
        if (!BY_ENGINE && newest + 1 < end()) {
            meet();
            stage.copy_by_threads<SEAM>(newest + 1);
        }
        close_copies();
    }

    /* Takes in a plane, and moves it and those before it one station on. Loads from shared memory queue behind one
     * another, so the small ones, on which others depend, come first. */
    KOSHI_INLINE void advance(int newest, int stations) {
        const unsigned chores = window().planes[newest].chores;
        const int next_first_word = window().planes[newest + 1].first_word, oldest = newest + 1 - stations;
        uint2 words[DEPTH];
        unsigned met = stations < DEPTH || (chores & CHORE_AFTER_LIST) ? EVERYTHING : 0;
        EACH (step, DEPTH) {
            words[step] = seat.words_in(newest - step);
            met |= words[step].x | words[step].y;
        }
        Quad metrics[2][3], e[3], h[3];
        EACH (field, 2)
            seat.take_metrics(field, metrics[field]);
        take_in(newest, next_first_word, e, h);
        const auto turn_of = [&](int step, int steps) {
            return Turn{step, newest - step, step + 1 == steps, owns(newest - step)};
        };
        if (!in_any_lane(met & trip.live_flags)) {
            EACH (step, DEPTH)
                work<MEDIA>(turn_of(step, DEPTH), words[step], chores, metrics, e, h);
        } else if (!in_any_lane((met & ~ENDS) | (chores & CHORE_ROUGH))) {
#pragma unroll 1
            for (int step = 0; step < DEPTH; step++)
                work<ENDS>(turn_of(step, DEPTH), seat.words_in(newest - step), 0, metrics, e, h);
        } else {
#pragma unroll 1
            for (int step = 0; step < stations; step++) {
                seat.refresh();
                work<EVERYTHING>(turn_of(step, trip.steps), seat.words_in(newest - step), 0, metrics, e, h);
            }
        }
        seat.refresh();
        if (stations < trip.steps) {
            save(quads_at(seat.place + stations * KOSHI_STATION_QUADS), e);
        } else if (oldest >= DEPTH && seat.is_owned()) {
            EACH (a, 3)
                store(trip.fields_out[a] + (unsigned)(window().planes[oldest].first_quad + seat.quad()), e[a]);
            seat.store_state(oldest);
        }
    }

    KOSHI_INLINE void run() {
        seat.label_shelves();
        await_kernel_before();
        if (thread() == 0)
            window().started = clock();
        if (!BY_ENGINE)
            stage.copy_by_threads<SEAM>(first());
        else if (thread() == 0)
            stage.order(first());
        seat.fetch_first(first());
        seat.fetch(first(), window().planes[first()].first_word);
        close_copies();
#pragma unroll 1
        for (int newest = first(); newest < end(); newest++) {
            seat.refresh();
            wait_for_closed_copies();
            if (begins_with_barrier(newest, BY_ENGINE))
                meet();
            advance(newest, stations(newest));
        }
    }
};

} // namespace pipeline

extern "C" __global__ void __launch_bounds__(32 * KOSHI_PIPELINE_WARPS, 1)
    koshi_pipeline(const __grid_constant__ koshi_trip trip) {
    using namespace pipeline;
    let_next_kernel_start();
    for (int number = blockIdx.x; number < trip.job_count; number = in_all_lanes(window().next_job)) {
        const koshi_pipeline_job &job = trip.jobs[number];
        const int threads = in_all_lanes(32 * job.warps), planes = in_all_lanes(job.high[0] - job.low[0]);
        const koshi_pipeline_seat &seat = trip.seats[job.first_seat + min((int)thread(), threads - 1)];
        const bool takes_part = in_all_lanes(thread()) < threads;
        describe_job(trip, job);
        if (thread() == 0)
            Stage::open(trip, job);
        __syncthreads();
        const Course course = {trip, planes};
        const bool wraps = in_all_lanes(HAS_ENGINE ? job.map < 0 : job.has_seam);
        if (!takes_part)
            course.sit_out(HAS_ENGINE && !wraps);
        else if (wraps)
            Pipeline<true>{course, {trip, seat}, {trip}, threads}.run();
        else
            Pipeline<false>{course, {trip, seat}, {trip}, threads}.run();
        if (thread() == 0) {
            Stage::close();
            window().next_job = gridDim.x + atomicInc(trip.ticket, trip.job_count - 1);
            if (trip.cycles)
                trip.cycles[number] = (unsigned)clock() - window().started;
        }
        __syncthreads();
    }
}

/* Blocks along y are the steps of the trip that starts with step `first_step` of the batch. */
extern "C" __global__ void koshi_pipeline_terms(const koshi_terms terms, const koshi_current *currents,
                                                const float *table, const koshi_knots *knots, const int first_step) {
    const int n = blockIdx.x * blockDim.x + threadIdx.x;
    if (n >= terms.count)
        return;
    const koshi_term own = terms.list[n];
    knots += first_step + blockIdx.y;
    koshi_quad *quads = terms.values + 3 * ((koshi_index)blockIdx.y * terms.quad_count + own.quad);
    quads[own.sample / KOSHI_QUAD].at[own.sample % KOSHI_QUAD] =
        knots->is_on ? -koshi_current_term(currents + own.number, table, knots) : 0;
}

/* A build for older cards also runs on newer ones, so only the code can tell whether it awaits the kernel before it. */
extern "C" __global__ void koshi_pipeline_awaits(int *answer) {
#if __CUDA_ARCH__ >= 900
    *answer = 1;
#else
    *answer = 0;
#endif
}
