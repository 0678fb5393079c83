/* One field's update in one quad, with everything that a model can put there.
 *
 * A kernel's Site says where the quad lies and where things are kept:
 *     slot(axis)      the quad's first
 *     WRAPS           whether its other slots along axis 2 may lie across a seam, so that only the ruler knows them
 *     ruler(axis)     see quad.h
 *     old(a)          a component's samples before the update, read only when needed so that they take no registers
 *     shelf(box)      its values in one of the KOSHI_STATE_BOXES, which have take(value) and put(value, quad)
 *     remember(source, axis, side, memory)    takes the next memory of the Mur ghosts across axis 0 or 1
 *     remember(source, s, memory)             likewise across axis 2, where the ghost is sample s */
#ifndef KOSHI_KERNELS_FDTD_CUDA_QUAD_UPDATE_CUH
#define KOSHI_KERNELS_FDTD_CUDA_QUAD_UPDATE_CUH

#include "kernels/fdtd/cuda/basics.cuh"
#include "kernels/fdtd/cuda/quad.h"

namespace quads {

using Quad = koshi_quad;
constexpr int WIDTH = KOSHI_QUAD;

/* For tables that no kernel changes. */
KOSHI_INLINE Quad look_up(const void *address) {
    const float4 four = __ldg(static_cast<const float4 *>(address));
    return {{four.x, four.y, four.z, four.w}};
}

/* The same by another instruction, so that the compiler does not keep the first answer in registers. */
KOSHI_INLINE Quad look_up_again(const Quad *address) {
#ifdef __CUDA_ARCH__
    const float4 four = __ldca(reinterpret_cast<const float4 *>(address));
    return {{four.x, four.y, four.z, four.w}};
#else
    return *address;
#endif
}

KOSHI_INLINE Quad all_of(float value) {
    return {{value, value, value, value}};
}

/* Across each axis there are two components, `turn` 0 and 1, whose curls take differences of each other along it. */
KOSHI_INLINE constexpr int turned(int axis, int turn) {
    return (axis + 1 + turn) % 3;
}

KOSHI_INLINE constexpr int source_of(int axis, int turn) {
    return turned(axis, 1 - turn);
}

/* The other field round a quad: in it, and one slot along each axis (up for h's update, down for E's). */
struct Stencil {
    Quad own[3], beside[3][2]; /* [axis][turn], of component source_of(axis, turn) */

    /* Along axis 2 only `outer`, the sample past the quad's end, is new. */
    template <int FIELD>
    KOSHI_INLINE void shift_row(int turn, float outer) {
        const float(&at)[WIDTH] = own[source_of(2, turn)].at;
        beside[2][turn] = FIELD == KOSHI_H ? Quad{{at[1], at[2], at[3], outer}} : Quad{{outer, at[0], at[1], at[2]}};
    }

    KOSHI_INLINE float difference(int axis, int turn, int s) const {
        return own[source_of(axis, turn)].at[s] - beside[axis][turn].at[s];
    }

    /* Taken the other way round, which stops the compiler from keeping all 24 of the curl's in registers. */
    KOSHI_INLINE float difference_again(int axis, int turn, int s) const {
        return -(beside[axis][turn].at[s] - own[source_of(axis, turn)].at[s]);
    }

    KOSHI_INLINE void take_curl(const Quad (&metric)[3], Quad (&curl)[3]) const {
        EACH (a, 3) {
            const int b = turned(a, 0), c = turned(a, 1);
            EACH (s, WIDTH)
                curl[a].at[s] = curl_from(metric[b].at[s], difference(b, 1, s), metric[c].at[s], difference(c, 0, s));
        }
    }
};

/* A slot's share of the number of a quad in one of the state's boxes. */
KOSHI_INLINE int state_offset(const koshi_quad_model &model, int box, int axis, int slot) {
    const koshi_grid &grid = model.grid;
    const koshi_quad_view &view = model.views[box];
    const int at =
        slot - (axis == box && slot >= grid.layer_high[axis] ? grid.layer_high[axis] - grid.layer_low[axis] : 0);
    return axis == 0   ? view.origin + at * view.stride[1]
           : axis == 1 ? at * view.stride[2]
                       : (int)((unsigned)at / WIDTH);
}

KOSHI_INLINE koshi_tables tables_of(const koshi_quad_model &model) {
    return {model.media, model.lines, nullptr, model.edges};
}

KOSHI_INLINE const float *moment_of(const koshi_quad_model &model, int step) {
    return model.timeline + step * (KOSHI_TIMELINE_DRIVES + model.grid.drive_count);
}

KOSHI_INLINE const float *line_at(const koshi_quad_model &model, int axis, int line, int slot) {
    return model.lines + ((axis * KOSHI_LINES + line) * model.grid.line_stride + slot);
}

/* In VACUUM every coefficient is one, and no pattern is read. */
template <int FIELD, bool VACUUM, class Site>
struct Update {
    const koshi_quad_model &model;
    const Site &site;
    const Stencil &other;
    const unsigned word;
    const int step;

    KOSHI_INLINE const koshi_quad_pattern &pattern() const {
        return model.patterns[word >> KOSHI_QUAD_SHIFT];
    }

    KOSHI_INLINE static Quad coefficient(const Quad &in_pattern) {
        return VACUUM ? all_of(1) : look_up(&in_pattern);
    }

    KOSHI_INLINE Quad gain_of(int a) const {
        return VACUUM ? all_of(1) : look_up_again(&pattern().gain[a]);
    }

    KOSHI_INLINE static float times(float factor, float value) {
        return VACUUM ? value : product(factor, value);
    }

    KOSHI_INLINE Quad ruled(int axis, int value) const {
        return axis == 2 ? site.ruler(axis)[value] : all_of(site.ruler(axis)->at[value]);
    }

    KOSHI_INLINE Quad along(int axis, int line) const {
        const float *first = line_at(model, axis, line, site.slot(axis));
        if (axis < 2 || !Site::WRAPS)
            return axis == 2 ? look_up(first) : all_of(__ldg(first));
        Quad values;
        EACH (s, WIDTH)
            values.at[s] = __ldg(line_at(model, axis, line, (int)ruled(axis, KOSHI_RULER_SLOT).at[s]));
        return values;
    }

    /* A wall across axis 0 or 1 takes in the whole quad. */
    KOSHI_INLINE void meet_wall(int axis, float metric, Quad (&curl)[3]) const {
        const int side = !model.grid.mur[axis][0] || site.slot(axis) != koshi_wall_node(&model.grid, axis, 0);
        EACH (turn, 2) {
            const int a = turned(axis, turn), source = source_of(axis, turn);
            const Quad speed = coefficient(pattern().wall_speed[a]);
            Quad memory;
            EACH (s, WIDTH) {
                const float here = other.own[source].at[s], there = other.beside[axis][turn].at[s],
                            inner = side ? there : here;
                const Ghost ghost(times(speed.at[s], metric));
                curl[a].at[s] = ghost.complete(curl[a].at[s], metric, side == turn, inner);
                memory.at[s] = ghost.next_memory(side ? here : there, inner);
            }
            site.remember(source, axis, side, memory);
        }
    }

    /* One at the end of a row takes in one sample. */
    template <int SIDE, int SAMPLE>
    KOSHI_INLINE void meet_end_wall(int first_slot, const Quad &metrics, Quad (&curl)[3]) const {
        constexpr int GHOST = SAMPLE + SIDE - 1;
        if (first_slot + GHOST != model.end_ghosts[SIDE])
            return;
        const float metric = metrics.at[SAMPLE];
        EACH (turn, 2) {
            const int a = turned(2, turn), source = source_of(2, turn);
            const float here = other.own[source].at[SAMPLE], there = other.beside[2][turn].at[SAMPLE],
                        inner = SIDE ? there : here;
            const Ghost ghost(VACUUM ? metric : product(__ldg(pattern().wall_speed[a].at + SAMPLE), metric));
            curl[a].at[SAMPLE] = ghost.complete(curl[a].at[SAMPLE], metric, SIDE == turn, inner);
            site.remember(source, GHOST, ghost.next_memory(SIDE ? here : there, inner));
        }
    }

    /* A low wall's ghost is the first slot of its row. */
    KOSHI_INLINE void meet_end_walls(const Quad &metrics, Quad (&curl)[3]) const {
        const int slot = site.slot(2);
        meet_end_wall<0, 1>(slot, metrics, curl);
        meet_end_wall<1, 0>(slot, metrics, curl);
        meet_end_wall<1, 1>(slot, metrics, curl);
        meet_end_wall<1, 2>(slot, metrics, curl);
        meet_end_wall<1, 3>(slot, metrics, curl);
    }

    KOSHI_INLINE void absorb(int axis, const Quad &metric, Quad (&next)[3]) const {
        const auto shelf = site.shelf(axis);
        Quad kept[2] = {shelf.take(0), shelf.take(1)};
        const Quad loss = ruled(axis, KOSHI_RULER_LOSS), shift = ruled(axis, KOSHI_RULER_SHIFT);
        EACH (turn, 2) {
            const int a = turned(axis, turn);
            const Quad rate = coefficient(pattern().layer_rate[a]), gain = gain_of(a);
            EACH (s, WIDTH) {
                kept[turn].at[s] =
                    stretched(kept[turn].at[s], turn ? metric.at[s] : -metric.at[s],
                              other.difference_again(axis, turn, s), times(rate.at[s], loss.at[s]), shift.at[s]);
                next[a].at[s] = multiply_add(gain.at[s], kept[turn].at[s], next[a].at[s]);
            }
        }
        EACH (turn, 2)
            shelf.put(turn, kept[turn]);
    }

    /* Adds the plane wave's source, and turns `old` into the old total field. */
    KOSHI_INLINE void scatter(int a, const Quad &gain, Quad &old, Quad &next) const {
        const koshi_grid *grid = &model.grid;
        const float *moment = moment_of(model, step);
        const float time = __ldg(moment + KOSHI_TIMELINE_TIME + FIELD),
                    started = __ldg(moment + KOSHI_TIMELINE_STARTED);
        const Quad keep = look_up(&pattern().keep[a]);
#pragma unroll 1
        for (int wave = 0; wave < grid->wave_count; wave++) {
            const float amplitude = grid->wave[wave][3 * FIELD + a];
            if (amplitude == 0)
                continue;
            Quad argument = all_of(time);
            EACH (axis, 3) {
                const Quad delay = along(axis, KOSHI_LINE_DELAY + 2 * wave + koshi_is_centred(3 * FIELD + a, axis));
                EACH (s, WIDTH)
                    argument.at[s] -= delay.at[s];
            }
            EACH (s, WIDTH) {
                const koshi_incident incident = koshi_add_wave(grid, {0, 0, 0}, amplitude, argument.at[s]);
                next.at[s] += koshi_scattering_source(keep.at[s], gain.at[s], incident);
                old.at[s] += started * incident.previous;
            }
        }
    }

    /* One row of koshi_step_pole: the factors of the state's values, and that of E. */
    template <int ORDER>
    KOSHI_INLINE static Quad pole_row(const Quad (&of_y)[2], const Quad &of_e, const Quad (&y)[ORDER], const Quad &e) {
        Quad sum;
        EACH (n, ORDER + 1) {
            const Quad factor = look_up(n < ORDER ? &of_y[n] : &of_e), &value = n < ORDER ? y[n] : e;
            EACH (s, WIDTH)
                sum.at[s] = n ? multiply_add(factor.at[s], value.at[s], sum.at[s]) : product(factor.at[s], value.at[s]);
        }
        return sum;
    }

    /* Of ORDER 1, a pole's second value is neither read nor written. */
    template <int ORDER>
    KOSHI_INLINE void polarise(const Quad (&gain)[3], const Quad (&old_total)[3], Quad (&next)[3]) const {
        const auto shelf = site.shelf(KOSHI_POLE_BOX);
        const koshi_quad_poles *poles = model.poles + __ldg(&pattern().first_pole);
        const int count = __ldg(&pattern().pole_count);
#pragma unroll 1
        for (int number = 0; number < count; number++)
            EACH (a, 3) {
                const auto &own = poles[number].of[a];
                Quad y[ORDER];
                EACH (n, ORDER)
                    y[n] = shelf.take(6 * number + 2 * a + n);
                const Quad term = pole_row(own.out, own.direct, y, old_total[a]);
                EACH (s, WIDTH)
                    next[a].at[s] = multiply_add(gain[a].at[s], term.at[s], next[a].at[s]);
#pragma unroll 1
                for (int n = 0; n < ORDER; n++) {
                    Quad stepped = pole_row(own.change[n], own.drive[n], y, old_total[a]);
                    EACH (s, WIDTH)
                        stepped.at[s] += n ? y[ORDER - 1].at[s] : y[0].at[s];
                    shelf.put(6 * number + 2 * a + n, stepped);
                }
            }
    }

    KOSHI_INLINE void keep_ghosts(int axis, Quad (&next)[3]) const {
        const Quad old[2] = {site.old(turned(axis, 0)), site.old(turned(axis, 1))};
        const int slot = site.slot(axis);
        EACH (s, WIDTH)
            if (axis < 2 || (slot + s == model.end_ghosts[0]) | (slot + s == model.end_ghosts[1]))
                EACH (turn, 2)
                    next[turned(axis, turn)].at[s] = old[turn].at[s];
    }

    KOSHI_INLINE void operator()(const Quad (&metric)[3], Quad (&next)[3]) const {
        Quad curl[3], gain[3];
        other.take_curl(metric, curl);
        if (FIELD == KOSHI_E && (word & KOSHI_QUAD_WALLS)) {
            EACH (axis, 2)
                if (word & KOSHI_QUAD_WALL << axis)
                    meet_wall(axis, metric[axis].at[0], curl);
            if (word & KOSHI_QUAD_WALL << 2)
                meet_end_walls(metric[2], curl);
        }
        EACH (a, 3) {
            const Quad keep = coefficient(pattern().keep[a]), old = site.old(a);
            gain[a] = coefficient(pattern().gain[a]);
            EACH (s, WIDTH)
                next[a].at[s] = multiply_add(gain[a].at[s], curl[a].at[s], times(keep.at[s], old.at[s]));
        }
        EACH (axis, 3)
            if (word & KOSHI_QUAD_LAYER << axis)
                absorb(axis, metric[axis], next);
        if (FIELD == KOSHI_H && (word & KOSHI_QUAD_WALLS))
            EACH (axis, 3)
                if (word & KOSHI_QUAD_WALL << axis)
                    keep_ghosts(axis, next);
        if (!VACUUM && (word & ((model.lit ? KOSHI_QUAD_SCATTERS : 0) | (FIELD == KOSHI_E ? KOSHI_QUAD_POLES : 0)))) {
            Quad old[3];
            EACH (a, 3) {
                old[a] = site.old(a), gain[a] = gain_of(a);
                if (model.lit)
                    scatter(a, gain[a], old[a], next[a]);
            }
            if (FIELD == KOSHI_E && (word & KOSHI_QUAD_POLES))
                model.pole_order == 1 ? polarise<1>(gain, old, next) : polarise<2>(gain, old, next);
        }
    }
};

/* Both ways give the same bits, so the warp may take whichever suits all of its threads. */
template <int FIELD, class Site>
KOSHI_INLINE void update(const koshi_quad_model &model, const Site &site, const Stencil &other, const Quad (&metric)[3],
                         unsigned word, bool in_vacuum, int step, Quad (&next)[3]) {
    if (in_vacuum)
        Update<FIELD, true, Site>{model, site, other, word, step}(metric, next);
    else
        Update<FIELD, false, Site>{model, site, other, word, step}(metric, next);
}

/* For a warp of which only some threads may be here. */
template <int FIELD, class Site>
KOSHI_INLINE void update(const koshi_quad_model &model, const Site &site, const Stencil &other, unsigned word, int step,
                         Quad (&next)[3]) {
#ifdef __CUDA_ARCH__
    const bool in_vacuum = __all_sync(__activemask(), word >> KOSHI_QUAD_SHIFT == 0);
#else
    const bool in_vacuum = word >> KOSHI_QUAD_SHIFT == 0;
#endif
    Quad metric[3];
    EACH (axis, 3)
        metric[axis] =
            axis == 2 ? site.ruler(axis)[KOSHI_RULER_METRIC] : all_of(site.ruler(axis)->at[KOSHI_RULER_METRIC]);
    update<FIELD>(model, site, other, metric, word, in_vacuum, step, next);
}

/* The result's field is `ordinary` unless the edge overrides it. */
KOSHI_INLINE koshi_edge_state step_edge_from(const koshi_quad_model &model, const koshi_edge *edge,
                                             koshi_edge_state old, float ordinary, float curl, int step) {
    const koshi_tables tables = tables_of(model);
    koshi_incident incident = {0, 0, 0};
    if (model.lit)
        incident = koshi_incident_at(&model.grid, &tables, moment_of(model, step), edge->component, edge->at);
    return koshi_step_edge(edge, old, ordinary, curl, moment_of(model, step), incident);
}

/* `difference(axis, source)` is that of a component of h, from the edge's slot to the one below. */
template <class Difference>
KOSHI_INLINE koshi_edge_state step_edge(const koshi_quad_model &model, const koshi_edge *edge, koshi_edge_state old,
                                        float ordinary, int step, Difference difference) {
    const int b = turned(edge->component, 0), c = turned(edge->component, 1);
    const float curl = curl_from(__ldg(line_at(model, b, KOSHI_LINE_METRIC + KOSHI_E, edge->at[b])), difference(b, c),
                                 __ldg(line_at(model, c, KOSHI_LINE_METRIC + KOSHI_E, edge->at[c])), difference(c, b));
    return step_edge_from(model, edge, old, ordinary, curl, step);
}

KOSHI_INLINE void record_edge(const koshi_quad_model &model, int step, int number, koshi_edge_state state) {
    reinterpret_cast<float2 *>(model.records)[(koshi_index)step * model.grid.edge_count + number] =
        float2{state.field, state.curl};
}

/* The values of listed sample `number`, of which the last is h as the last step left it. */
KOSHI_INLINE float *skin_state(const koshi_quad_model &model, float *state, int number) {
    return state + model.grid.skin_offset + (koshi_index)number * koshi_skin_floats(&model.grid);
}

/* Advances a skin sample's poles from its old h, and returns what they add to h in this step. */
KOSHI_INLINE float step_skin(const koshi_quad_model &model, float *state, int number, float old, int step) {
    const koshi_tables tables = tables_of(model);
    const koshi_skin_sample sample = model.skin[number];
    const float old_total =
        old + (model.lit ? koshi_skin_incident(&model.grid, &tables, moment_of(model, step), sample) : 0);
    return product(
        model.media[model.grid.id_count + sample.id].gain,
        koshi_step_skin_poles(&model.grid, model.skin_poles, skin_state(model, state, number), sample.id, old_total));
}

} // namespace quads

#endif
