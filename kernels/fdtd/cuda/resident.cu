/* A whole batch of steps in one launch, for a model that fits the multiprocessors' shared memory.
 *
 * Each block holds one tile of the grid. Before each field's update, tiles trade the other field's faces through
 * mailboxes in the second-level cache. Every 8 bytes there carry a value and the tag of its step, so a reader polls the
 * data itself, and there is no fence and no barrier across the grid. Two tiles that trade in one direction also trade
 * in the other, so a mailbox has been read before it is written again. The launch is cooperative: either all blocks run
 * at once or none does.
 *
 * What touches only a few samples (faces, periodic seams, Mur's ghosts, edges, the skin, currents and monitors) is a
 * list that the host makes. Work that nothing waits for is done while the mail is on its way. */
#include "kernels/fdtd/cuda/resident_tile.cuh"

namespace resident {

KOSHI_INLINE void post(koshi_mailbox *box, float first, float second, unsigned tag) {
#ifdef __CUDA_ARCH__
    asm volatile("{ .reg .b64 a, b; mov.b64 a, {%1, %3}; mov.b64 b, {%2, %3};"
                 "  st.relaxed.gpu.global.v2.b64 [%0], {a, b}; }" ::"l"(box),
                 "r"(__float_as_uint(first)), "r"(__float_as_uint(second)), "r"(tag)
                 : "memory");
#else
    *box = {{__float_as_uint(first), tag, __float_as_uint(second), tag}};
#endif
}

KOSHI_INLINE koshi_mailbox peek(const koshi_mailbox *box) {
#ifdef __CUDA_ARCH__
    koshi_mailbox seen;
    asm volatile("{ .reg .b64 a, b; ld.relaxed.gpu.global.v2.b64 {a, b}, [%4];"
                 "  mov.b64 {%0, %1}, a; mov.b64 {%2, %3}, b; }"
                 : "=r"(seen.words[0]), "=r"(seen.words[1]), "=r"(seen.words[2]), "=r"(seen.words[3])
                 : "l"(box)
                 : "memory");
    return seen;
#else
    return *box;
#endif
}

/* Tens of seconds of polling can only mean a fault, which then ends the launch with an error. Polls are counted rather
 * than timed, since other programs may have the card for any length of time. */
KOSHI_INLINE void await(const koshi_mailbox *box, koshi_mailbox seen, unsigned tag, Entry receipt) {
    for (int polls = 0; seen.words[1] != tag || seen.words[3] != tag; seen = peek(box)) {
        if (++polls == 1 << 26)
            __trap();
#ifdef KOSHI_EMULATED_CUDA
        emulator::let_other_blocks_run();
#endif
    }
    floats()[receipt.place(0)] = __uint_as_float(seen.words[0]);
    floats()[receipt.place(1)] = __uint_as_float(seen.words[2]);
}

/* A thread's share of one field's messages. It fetches its first two of each list before the barrier that they follow.
 */
struct Exchange {
    const koshi_stay &stay;
    const int field;
    Entry posts[2], receipts[2];

    KOSHI_INLINE unsigned number(int list, unsigned n) const {
        return ((list + field) * gridDim.x + blockIdx.x) * stay.message_room + n;
    }

    KOSHI_INLINE Entry message(int list, unsigned n) const {
        return n < (unsigned)stay.message_room ? entry_at(stay, number(list, n)) : Entry{};
    }

    KOSHI_INLINE Exchange(const koshi_stay &stay_, int field_) : stay(stay_), field(field_) {
        EACH (m, 2) {
            posts[m] = message(KOSHI_LIST_POSTS, thread() + m * blockDim.x);
            receipts[m] = message(KOSHI_LIST_RECEIPTS, thread() + m * blockDim.x);
        }
    }

    KOSHI_INLINE void send(Entry entry, unsigned tag) const {
        post(stay.mail + entry.number(), floats()[entry.place(0)], floats()[entry.place(1)], tag);
    }

    KOSHI_INLINE void send(unsigned tag) const {
        if (posts[0].words.x)
            send(posts[0], tag);
        Entry entry = posts[1];
#pragma unroll 1
        for (unsigned n = thread() + 2 * blockDim.x; entry.words.x;
             entry = message(KOSHI_LIST_POSTS, n), n += blockDim.x)
            send(entry, tag);
    }

    KOSHI_INLINE void receive(unsigned tag) const {
        if (!receipts[0].words.x)
            return;
        const koshi_mailbox *box = stay.mail + number(KOSHI_LIST_RECEIPTS, thread());
        koshi_mailbox seen = peek(box), second = receipts[1].words.x ? peek(box + blockDim.x) : koshi_mailbox{};
        await(box, seen, tag, receipts[0]);
        Entry entry = receipts[1];
#pragma unroll 1
        for (unsigned n = thread() + 2 * blockDim.x; entry.words.x;
             entry = message(KOSHI_LIST_RECEIPTS, n), n += blockDim.x) {
            await(box += blockDim.x, second, tag, entry);
            second.words[1] = tag - 1;
        }
    }
};

/* All that an edge's step reads from global memory, which takes three trips there. A thread fetches that of its first
 * edge while it waits for mail. */
struct EdgeDuty {
    koshi_edge edge;
    float metrics[2], drive;
    int places[2][2]; /* [difference]: of h in the edge's slot, and in the one below */
    koshi_incident incident;

    KOSHI_INLINE void fetch(const koshi_stay &stay, int n, int step) {
        const koshi_quad_model &model = stay.model;
        const Entry entry = entry_at(stay, tile().first[KOSHI_LIST_EDGES] + n);
        const int quad = entry.place(1), s = entry.place(0) % WIDTH;
        const Duty duty = duty_of(stay, KOSHI_E, quad);
        const koshi_edge *given = model.edges + entry.number();
        edge = *given;
        EACH (turn, 2) {
            const int axis = turned(edge.component, turn), source = turned(edge.component, 1 - turn);
            const int slot = axis == 0 ? edge.at[0] : axis == 1 ? edge.at[1] : edge.at[2];
            metrics[turn] = __ldg(line_at(model, axis, KOSHI_LINE_METRIC + KOSHI_E, slot));
            places[turn][0] = stay.fields_place + koshi_field_place(3 + source, quad) + s;
            places[turn][1] = axis == 2 && s > 0 ? places[turn][0] - 1 : duty.beside(axis) + WIDTH * source + s;
        }
        drive = edge.drive < 0 ? 0 : __ldg(moment_of(model, step) + KOSHI_TIMELINE_DRIVES + edge.drive);
        const koshi_tables tables = tables_of(model);
        incident = model.lit
                       ? koshi_incident_at(&model.grid, &tables, moment_of(model, step), given->component, given->at)
                       : koshi_incident{0, 0, 0};
    }

    KOSHI_INLINE float difference(int turn) const {
        return floats()[places[turn][0]] - floats()[places[turn][1]];
    }

    /* The edge's field is then KOSHI_RELEASED unless it overrides. */
    KOSHI_INLINE void step(int n) {
        float moment[KOSHI_TIMELINE_DRIVES + 1] = {}; /* with only this edge's drive */
        edge.drive = 0;
        moment[KOSHI_TIMELINE_DRIVES] = drive;
        edge_state(n) =
            koshi_step_edge(&edge, edge_state(n), KOSHI_RELEASED,
                            curl_from(metrics[0], difference(0), metrics[1], difference(1)), moment, incident);
    }
};

/* An edge reads only h, so it is stepped before E's update. */
KOSHI_INLINE void step_edges(const koshi_stay &stay, EdgeDuty &duty, int step) {
#pragma unroll 1
    for (int n = first_entry();; duty.fetch(stay, n, step)) {
        duty.step(n);
        if ((n += blockDim.x) >= tile().count[KOSHI_LIST_EDGES])
            return;
    }
}

/* Makes the edges and E agree, and records them. `entry` is the thread's first. */
KOSHI_INLINE void settle_edges(const koshi_stay &stay, Entry entry, int step) {
#pragma unroll 1
    for (int n = first_entry();; entry = entry_at(stay, tile().first[KOSHI_LIST_EDGES] + n)) {
        koshi_edge_state state = edge_state(n);
        if (state.field != KOSHI_RELEASED)
            floats()[entry.place(0)] = state.field;
        else
            edge_state(n).field = state.field = floats()[entry.place(0)];
        record_edge(stay.model, step, entry.number(), state);
        if ((n += blockDim.x) >= tile().count[KOSHI_LIST_EDGES])
            return;
    }
}

KOSHI_INLINE void add_currents(const koshi_stay &stay, int step) {
    if (stay.knots[step].is_on)
        for_entries(stay, KOSHI_LIST_CURRENTS, [&](Entry entry, int) {
            floats()[entry.place(0)] +=
                koshi_current_term(stay.currents + entry.number(), stay.current_table, stay.knots + step);
        });
}

KOSHI_INLINE void add_skin(const koshi_stay &stay) {
    for_entries(stay, KOSHI_LIST_SKIN,
                [](Entry entry, int n) { floats()[entry.place(0)] += floats()[tile().skin + n]; });
}

/* Ends the step before `step`, if the launch took one, and begins the skin's part of `step`, if it takes that. */
KOSHI_INLINE void between_steps(const koshi_stay &stay, int step) {
    if (step > stay.first_step)
        for_entries(stay, KOSHI_LIST_GHOSTS, [](Entry entry, int) {
            float &memory = floats()[entry.place(0)];
            memory = entry.ghost().next_memory(memory, floats()[entry.place(1)]);
        });
    for_entries(stay, KOSHI_LIST_SKIN, [&](Entry entry, int n) {
        const float h = floats()[entry.place(0)];
        if (step < stay.end_step)
            floats()[tile().skin + n] = step_skin(stay.model, stay.state->at, entry.number(), h, step);
        else
            skin_state(stay.model, stay.state->at, entry.number())[2 * stay.model.grid.skin_pole_count] = h;
    });
}

KOSHI_INLINE void take_sample(const koshi_stay &stay, int sample) {
    float *taps = stay.taps + sample * stay.tap_count;
    for_entries(stay, KOSHI_LIST_TAPS, [&](Entry tap, int) { taps[tap.number()] = floats()[tap.place(0)]; });
    for_entries(stay, KOSHI_LIST_TAPPED_GHOSTS, [&](Entry entry, int n) {
        taps[entry_at(stay, tile().first[KOSHI_LIST_GHOST_TAPS] + n).number()] =
            (floats()[entry.place(1)] - floats()[entry.place(0)]) / entry.ghost().ratio;
    });
}

/* What a thread has to do beside fields and messages, kept in one register so that having nothing costs nothing. */
enum { HAS_CHORES = 1, HAS_EDGES = 2, TILE_HAS_SKIN = 4, TILE_AWAITS_EDGES = 8, TILE_HAS_CURRENTS = 16 };

KOSHI_INLINE unsigned find_extras(const koshi_stay &stay) {
    const auto has = [](int list) { return first_entry() < tile().count[list]; };
    const bool has_currents = stay.knots && tile().count[KOSHI_LIST_CURRENTS];
    return (has(KOSHI_LIST_GHOSTS) || has(KOSHI_LIST_SKIN) ? HAS_CHORES : 0) | (has(KOSHI_LIST_EDGES) ? HAS_EDGES : 0) |
           (tile().count[KOSHI_LIST_SKIN] ? TILE_HAS_SKIN : 0) |
           (tile().overrides || (has_currents && tile().count[KOSHI_LIST_EDGES]) ? TILE_AWAITS_EDGES : 0) |
           (has_currents ? TILE_HAS_CURRENTS : 0);
}

} // namespace resident

extern "C" __global__ void __launch_bounds__(KOSHI_RESIDENT_THREADS, 1)
    koshi_resident(const __grid_constant__ koshi_stay stay) {
    using namespace resident;
    move_in(stay);
    const unsigned extras = find_extras(stay);
#pragma unroll 1
    for (int step = stay.first_step, sample = 0;; step++) {
        const unsigned tag = stay.tag + step;
        const bool goes_on = step < stay.end_step;
        const Exchange of_e(stay, KOSHI_E);
        const Entry edge =
            extras & HAS_EDGES ? entry_at(stay, tile().first[KOSHI_LIST_EDGES] + first_entry()) : Entry{};
        __syncthreads();
        if ((extras & (HAS_EDGES | TILE_AWAITS_EDGES | TILE_HAS_CURRENTS)) && step > stay.first_step) {
            if (extras & HAS_EDGES)
                settle_edges(stay, edge, step - 1);
            if (extras & TILE_AWAITS_EDGES)
                __syncthreads();
            if (extras & TILE_HAS_CURRENTS) {
                add_currents(stay, step - 1);
                __syncthreads();
            }
        }
        if (goes_on)
            of_e.send(tag);
        const Duty h_duty = duty_of(stay, KOSHI_H, thread());
        if (extras & HAS_CHORES)
            between_steps(stay, step);
        if (step == stay.first_sample + sample * stay.sample_interval && sample < stay.samples) {
            __syncthreads();
            take_sample(stay, sample++);
        }
        if (!goes_on)
            break;
        of_e.receive(tag);
        __syncthreads();
        update_field<KOSHI_H>(stay, h_duty, step);

        const Exchange of_h(stay, KOSHI_H);
        __syncthreads();
        if (extras & TILE_HAS_SKIN) {
            add_skin(stay);
            __syncthreads();
        }
        of_h.send(tag);
        const Duty e_duty = duty_of(stay, KOSHI_E, thread());
        EdgeDuty edge_duty = {};
        if (extras & HAS_EDGES)
            edge_duty.fetch(stay, first_entry(), step);
        of_h.receive(tag);
        __syncthreads();
        if (extras & HAS_EDGES)
            step_edges(stay, edge_duty, step);
        update_field<KOSHI_E>(stay, e_duty, step);
    }
    __syncthreads();
    move_tile<false>(stay);
}

/* Adds the samples that the resident kernel took to the monitors' sums. Blocks along y are the monitors, and along z
 * groups of frequencies. A monitor's taps are its slots, and then, if it has a second weight, their partners. */
extern "C" __global__ void koshi_transform_taps(const koshi_monitor *monitors, const int *first_taps, const float *taps,
                                                koshi_index tap_count, float2 *spectra, const float2 *phases,
                                                int frequency_count, int samples) {
    constexpr int GROUP = KOSHI_FREQUENCIES_AT_ONCE;
    const koshi_monitor monitor = monitors[blockIdx.y];
    const int slots = monitor.size[0] * monitor.size[1] * monitor.size[2],
              place = blockIdx.x * blockDim.x + threadIdx.x;
    const int first = blockIdx.z * GROUP, count = monitor.frequency_count - first;
    if (place >= slots || count <= 0)
        return;
    spectra += monitor.offset + (koshi_index)first * slots + place;
    phases += monitor.component / 3 * frequency_count + monitor.first_frequency + first;
    taps += first_taps[blockIdx.y] + place;
    float2 sums[GROUP];
    EACH (f, GROUP)
        if (f < count)
            sums[f] = spectra[(koshi_index)f * slots];
#pragma unroll 4
    for (int sample = 0; sample < samples; sample++, taps += tap_count, phases += 2 * frequency_count) {
        const float partner = monitor.weight[1] != 0 ? product(monitor.weight[1], taps[slots]) : 0;
        const float value = multiply_add(monitor.weight[0], taps[0], partner);
        EACH (f, GROUP)
            if (f < count)
                sums[f] =
                    float2{multiply_add(phases[f].x, value, sums[f].x), multiply_add(phases[f].y, value, sums[f].y)};
    }
    EACH (f, GROUP)
        if (f < count)
            spectra[(koshi_index)f * slots] = sums[f];
}
