/* The general GPU kernels, in the subset that CUDA and OpenCL share: one step in place, monitors and the stop test.
 *
 * On a GPU the slot of a Mur ghost holds memory = inner - ratio * ghost between steps. The thread that updates E on the
 * wall then has all it needs, ghost = memory + ratio * inner', and no thread waits for another. koshi_swap_ghosts
 * turns the memory into the ghost, and back, for the host to read the fields. */
#include "kernels/fdtd/gpu/general.h"
#include "kernels/fdtd/sample.h"

/* Four samples along axis 2, loaded as one. */
typedef struct KOSHI_ALIGNED(16) {
    float at[KOSHI_QUAD];
} quartet;

#define QUAD_AT(address) (*(KOSHI_GLOBAL quartet *)(address))
#define EACH(index, count) KOSHI_UNROLL for (int index = 0; index < (count); index++)

#define MODEL_PARAMETERS                                                                                               \
    const koshi_grid grid, KOSHI_GLOBAL float *fields, KOSHI_GLOBAL const koshi_medium *media,                         \
        KOSHI_GLOBAL const float *lines
#define STEP_PARAMETERS                                                                                                \
    MODEL_PARAMETERS, KOSHI_GLOBAL const koshi_pole *poles, KOSHI_GLOBAL float *state,                                 \
        KOSHI_GLOBAL const float *timeline, const int step, const koshi_row_choice rows
#define MOMENT (timeline + step * (KOSHI_TIMELINE_DRIVES + grid.drive_count))

KOSHI_INLINE quartet line_quad(const koshi_grid *grid, const koshi_tables *tables, int axis, int line,
                               const int at[3]) {
    KOSHI_GLOBAL const float *values = koshi_line(grid, tables, axis, line) + at[axis];
    if (axis == 2)
        return QUAD_AT(values);
    const quartet same = {{*values, *values, *values, *values}};
    return same;
}

/* The ids of four samples: a byte each in the first word, or two bytes each in both. */
typedef struct KOSHI_ALIGNED(8) {
    unsigned words[2];
} id_quad;

KOSHI_INLINE id_quad load_ids(KOSHI_GLOBAL const unsigned *ids, koshi_index sample, bool wide) {
    if (wide)
        return ((KOSHI_GLOBAL const id_quad *)ids)[sample >> 2];
    const id_quad narrow = {{ids[sample >> 2], 0}};
    return narrow;
}

KOSHI_INLINE int id_in(id_quad ids, int sample, bool wide) {
    return wide ? ids.words[sample / 2] >> (16 * (sample % 2)) & 0xffff : ids.words[0] >> (8 * sample) & 0xff;
}

KOSHI_INLINE KOSHI_GLOBAL const koshi_medium *medium_of(const koshi_grid *grid, const koshi_tables *tables, int field,
                                                        int id, bool wide) {
    return tables->media + field * (wide ? grid->id_count : KOSHI_IDS) + id;
}

KOSHI_INLINE bool is_chosen(const koshi_row_choice *rows, int i, int j) {
    return ((i >= rows->low[0]) & (i < rows->high[0]) & (j >= rows->low[1]) & (j < rows->high[1])) == rows->inside;
}

/* The term of the curl of `component` that is a difference along `axis`, with Mur walls and PML. */
KOSHI_INLINE quartet curl_term(const koshi_grid *grid, const koshi_tables *tables, KOSHI_GLOBAL float *fields,
                               KOSHI_GLOBAL float *state, const quartet others[3], id_quad ids, int component, int axis,
                               const int at[3], bool plain, bool wide) {
    const int field = component / 3, source = 3 - component % 3 - axis;
    KOSHI_GLOBAL float *other =
        fields + grid->origin + (3 * (1 - field) + source) * grid->component_stride + koshi_slot(grid, at);
    quartet own = others[source], beside;
    if (axis < 2)
        beside = QUAD_AT(other + koshi_neighbour(grid, field, axis));
    else if (field == KOSHI_E)
        EACH (s, KOSHI_QUAD)
            beside.at[s] = s > 0 ? own.at[(s + 3) % 4] : other[-1];
    else
        EACH (s, KOSHI_QUAD)
            beside.at[s] = s < 3 ? own.at[(s + 1) % 4] : other[4];
    const quartet metric = line_quad(grid, tables, axis, KOSHI_LINE_METRIC + field, at);
    quartet term;
    EACH (s, KOSHI_QUAD) {
        const int slot = at[axis] + (axis == 2 ? s : 0);
        const bool low = slot == koshi_wall_node(grid, axis, 0) && grid->mur[axis][0];
        if (field == KOSHI_E && (low || (slot == koshi_wall_node(grid, axis, 1) && grid->mur[axis][1]))) {
            const float ratio = koshi_mur_ratio(tables->media[id_in(ids, s, wide)].wall_speed, metric.at[s]);
            const float inner = low ? own.at[s] : beside.at[s],
                        ghost = (low ? beside.at[s] : own.at[s]) + ratio * inner;
            other[s - (low ? grid->stride[axis] : 0)] = inner - ratio * ghost;
            own.at[s] = low ? inner : ghost;
            beside.at[s] = low ? ghost : inner;
        }
        term.at[s] =
            KOSHI_PRODUCT(axis == (component + 1) % 3 ? metric.at[s] : -metric.at[s], own.at[s] - beside.at[s]);
    }
    if (!plain && koshi_in_layer(grid, axis, at[axis])) {
        KOSHI_GLOBAL float *address = state + koshi_layer_index(grid, axis, component, at);
        const quartet loss = line_quad(grid, tables, axis, KOSHI_LINE_LOSS + field, at);
        const quartet shift = line_quad(grid, tables, axis, KOSHI_LINE_SHIFT + field, at);
        quartet kept = QUAD_AT(address);
        EACH (s, KOSHI_QUAD) {
            const float rate = medium_of(grid, tables, field, id_in(ids, s, wide), wide)->layer_rate;
            kept.at[s] = koshi_stretch(kept.at[s], term.at[s], rate * loss.at[s], shift.at[s]);
            term.at[s] += kept.at[s];
        }
        QUAD_AT(address) = kept;
    }
    return term;
}

/* A thread updates four slots of one field; blocks along y are planes. `plain` leaves out PML, poles and waves. */
KOSHI_INLINE void update(const koshi_grid *grid, const koshi_tables *tables, KOSHI_GLOBAL float *fields,
                         KOSHI_GLOBAL const unsigned *id_quads, KOSHI_GLOBAL float *state,
                         KOSHI_GLOBAL const float *moment, const koshi_row_choice *rows, int lit, int field, bool plain,
                         bool wide) {
    const unsigned in_plane = KOSHI_BLOCK(x) * KOSHI_BLOCK_THREADS + KOSHI_THREAD, in_row = grid->size[2] / KOSHI_QUAD;
    /* E walks the planes downwards, so that it starts on what h left in the cache. */
    const int at[3] = {field == KOSHI_H ? KOSHI_BLOCK(y) : grid->size[0] - 1 - KOSHI_BLOCK(y), (int)(in_plane / in_row),
                       (int)(in_plane % in_row) * KOSHI_QUAD};
    if (at[1] >= grid->size[1] || !is_chosen(rows, at[0], at[1]))
        return;
    const koshi_index n = koshi_slot(grid, at);
    KOSHI_GLOBAL float *here = fields + grid->origin + n;
    quartet values[3], others[3];
    id_quad ids[3];
    EACH (a, 3) {
        values[a] = QUAD_AT(here + (3 * field + a) * grid->component_stride);
        others[a] = QUAD_AT(here + (3 * (1 - field) + a) * grid->component_stride);
        ids[a] = load_ids(id_quads, (3 * field + a) * grid->volume + n, wide);
    }
    EACH (a, 3) {
        const int component = 3 * field + a, b = (a + 1) % 3, c = (a + 2) % 3;
        const quartet first = curl_term(grid, tables, fields, state, others, ids[a], component, b, at, plain, wide);
        const quartet second = curl_term(grid, tables, fields, state, others, ids[a], component, c, at, plain, wide);
        EACH (s, KOSHI_QUAD) {
            const int id = id_in(ids[a], s, wide), sample[3] = {at[0], at[1], at[2] + s};
            const float keep = medium_of(grid, tables, field, id, wide)->keep,
                        gain = medium_of(grid, tables, field, id, wide)->gain;
            const float old = values[a].at[s];
            float next = KOSHI_PRODUCT(keep, old) + gain * (first.at[s] + second.at[s]);
            if (!plain && id != KOSHI_VACUUM) {
                koshi_incident incident = {0, 0, 0};
                if (lit)
                    incident = koshi_incident_at(grid, tables, moment, component, sample);
                next += koshi_scattering_source(keep, gain, incident);
                if (field == KOSHI_E)
                    next += gain * koshi_step_poles(grid, tables, state, id, a, sample,
                                                    old + moment[KOSHI_TIMELINE_STARTED] * incident.previous);
            }
            const bool ghost =
                field == KOSHI_H && (koshi_is_mur_ghost(grid, b, sample[b]) || koshi_is_mur_ghost(grid, c, sample[c]));
            values[a].at[s] = ghost ? old : next;
        }
    }
    EACH (a, 3)
        QUAD_AT(here + (3 * field + a) * grid->component_stride) = values[a];
}

#define UPDATE_KERNEL(name, field, plain, wide)                                                                        \
    KOSHI_KERNEL name(STEP_PARAMETERS, KOSHI_GLOBAL const unsigned *ids, const int lit) {                              \
        const koshi_tables tables = {media, lines, poles, 0};                                                          \
        update(&grid, &tables, fields, ids, state, MOMENT, &rows, lit, field, plain, wide);                            \
    }

UPDATE_KERNEL(koshi_update_e, KOSHI_E, false, false)
UPDATE_KERNEL(koshi_update_h, KOSHI_H, false, false)
UPDATE_KERNEL(koshi_update_plain_e, KOSHI_E, true, false)
UPDATE_KERNEL(koshi_update_plain_h, KOSHI_H, true, false)
UPDATE_KERNEL(koshi_update_wide_e, KOSHI_E, false, true)
UPDATE_KERNEL(koshi_update_wide_h, KOSHI_H, false, true)
UPDATE_KERNEL(koshi_update_wide_plain_e, KOSHI_E, true, true)
UPDATE_KERNEL(koshi_update_wide_plain_h, KOSHI_H, true, true)

KOSHI_KERNEL koshi_update_skin(STEP_PARAMETERS, KOSHI_GLOBAL const koshi_skin_sample *samples,
                               KOSHI_GLOBAL const koshi_pole *skin_poles, const int lit) {
    const koshi_tables tables = {media, lines, poles, 0};
    const int number = KOSHI_BLOCK(x) * KOSHI_BLOCK_THREADS + KOSHI_THREAD;
    if (number >= grid.skin_count)
        return;
    const koshi_skin_sample sample = samples[number];
    if (is_chosen(&rows, sample.row / grid.size[1], sample.row % grid.size[1]))
        EACH (axis, 3) { /* a constant axis keeps the grid's arrays out of local memory */
            const koshi_skin_sample own = {sample.row, sample.column, sample.id, (unsigned short)axis};
            if (axis == sample.axis)
                koshi_apply_skin(&grid, &tables, skin_poles, fields, state, own, number, MOMENT, lit);
        }
}

KOSHI_KERNEL koshi_update_edges(STEP_PARAMETERS, KOSHI_GLOBAL const koshi_edge *edges, KOSHI_GLOBAL float *records) {
    const koshi_tables tables = {media, lines, poles, edges};
    const int number = KOSHI_BLOCK(x) * KOSHI_BLOCK_THREADS + KOSHI_THREAD;
    if (number < grid.edge_count && is_chosen(&rows, edges[number].at[0], edges[number].at[1]))
        koshi_apply_edge(&grid, &tables, fields, state, number, MOMENT,
                         records + 2 * (koshi_index)step * grid.edge_count);
}

/* This thread's slot in a plane across `axis`, whose rows run along the later of the other two. False past the end. */
KOSHI_INLINE bool place_on_face(const koshi_grid *grid, int axis, int at[3]) {
    const unsigned place = KOSHI_BLOCK(x) * KOSHI_BLOCK_THREADS + KOSHI_THREAD,
                   columns = axis == 2 ? grid->size[1] : grid->size[2];
    const int row = place / columns, column = place % columns;
    at[0] = axis == 0 ? 0 : row;
    at[1] = axis == 0 ? row : axis == 1 ? 0 : column;
    at[2] = axis == 2 ? 0 : column;
    return row < (axis == 0 ? grid->size[1] : grid->size[0]);
}

/* Gives the ghosts of a periodic axis tangential h from its other end; `whole_seam` also copies the first node to the
 * last. */
KOSHI_KERNEL koshi_wrap(const koshi_grid grid, KOSHI_GLOBAL float *fields, const int wrapped, const int whole_seam) {
    EACH (axis, 3) {
        int at[3];
        if (axis != wrapped || !place_on_face(&grid, axis, at))
            continue;
        at[axis] = koshi_ghost_slot(&grid, axis, 0);
        const koshi_index step = grid.stride[axis], period = grid.cells[axis] * step;
        for (int component = 0; component < 6; component++) {
            KOSHI_GLOBAL float *ghost =
                fields + grid.origin + component * grid.component_stride + koshi_slot(&grid, at);
            const bool tangential_h = component >= 3 && component % 3 != axis;
            if (tangential_h)
                ghost[0] = ghost[period];
            if (tangential_h || whole_seam)
                ghost[step + period] = ghost[step];
        }
    }
}

/* Mur's ratio for the ghost at `at` of h's component `turn` across `axis`. `wall_ids` is [wall][turn][place on the
 * face], each `face_stride` long. */
KOSHI_INLINE float ghost_ratio(const koshi_grid *grid, const koshi_tables *tables,
                               KOSHI_GLOBAL const unsigned short *wall_ids, koshi_index face_stride, int axis, int side,
                               int turn, const int at[3]) {
    const koshi_index place = (koshi_index)at[axis == 0] * grid->size[axis == 2 ? 1 : 2] + at[axis == 2 ? 1 : 2];
    const int id = wall_ids[(4 * axis + 2 * side + turn) * face_stride + place];
    return koshi_mur_ratio(
        tables->media[id].wall_speed,
        koshi_line(grid, tables, axis, KOSHI_LINE_METRIC + KOSHI_E)[koshi_wall_node(grid, axis, side)]);
}

/* Blocks along y are the six walls. */
KOSHI_KERNEL koshi_swap_ghosts(MODEL_PARAMETERS, KOSHI_GLOBAL const unsigned short *wall_ids,
                               const koshi_index face_stride, const int to_ghosts) {
    const koshi_tables tables = {media, lines, 0, 0};
    const int wall = KOSHI_BLOCK(y), side = wall % 2;
    EACH (axis, 3) {
        int at[3];
        if (axis != wall / 2 || !(side ? grid.mur[axis][1] : grid.mur[axis][0]) || !place_on_face(&grid, axis, at))
            continue;
        at[axis] = koshi_ghost_slot(&grid, axis, side);
        EACH (turn, 2) {
            const int along = (axis + 1 + turn) % 3, across = 3 - axis - along;
            const float ratio = ghost_ratio(&grid, &tables, wall_ids, face_stride, axis, side, turn, at);
            KOSHI_GLOBAL float *ghost =
                fields + grid.origin + (3 + along) * grid.component_stride + koshi_slot(&grid, at);
            const float inner = ghost[(1 - 2 * side) * grid.stride[axis]];
            *ghost = koshi_is_mur_ghost(&grid, across, at[across]) ? 0
                     : to_ghosts                                   ? (inner - *ghost) / ratio
                                                                   : inner - ratio * *ghost;
        }
    }
}

/* A sample as it would be after koshi_swap_ghosts and koshi_wrap, of which only the second has run. */
KOSHI_INLINE float read_sample(const koshi_grid *grid, const koshi_tables *tables, KOSHI_GLOBAL const float *fields,
                               KOSHI_GLOBAL const unsigned short *wall_ids, koshi_index face_stride, int component,
                               const int at[3]) {
    KOSHI_GLOBAL const float *own = fields + grid->origin + component * grid->component_stride + koshi_slot(grid, at);
    EACH (axis, 3)
        EACH (turn, 2) {
            const int along = (axis + 1 + turn) % 3, across = 3 - axis - along;
            if (component != 3 + along || !koshi_is_mur_ghost(grid, axis, at[axis]))
                continue;
            if (koshi_is_mur_ghost(grid, across, at[across]))
                return 0;
            const int side = at[axis] != koshi_ghost_slot(grid, axis, 0);
            int home[3] = {at[0], at[1], at[2]};
            home[across] = koshi_home_slot(grid, across, at[across]);
            return (own[(1 - 2 * side) * grid->stride[axis]] - *own) /
                   ghost_ratio(grid, tables, wall_ids, face_stride, axis, side, turn, home);
        }
    return *own;
}

typedef struct KOSHI_ALIGNED(8) {
    float real, imag;
} phasor;

/* Blocks along y are the monitors. The sums of many frequencies are far larger than the samples, so up to `most_held`
 * samples wait in `held`, which has a value for each sum, and are then added at once; `last` ends the wait. */
KOSHI_KERNEL koshi_sample(MODEL_PARAMETERS, KOSHI_GLOBAL const unsigned short *wall_ids, const koshi_index face_stride,
                          KOSHI_GLOBAL const koshi_monitor *monitors, KOSHI_GLOBAL phasor *spectra,
                          KOSHI_GLOBAL const phasor *phases, KOSHI_GLOBAL float *held, const int frequency_count,
                          const int most_held, const int sample, const int last) {
    const koshi_monitor monitor = monitors[KOSHI_BLOCK(y)];
    const koshi_index slots = (koshi_index)monitor.size[0] * monitor.size[1] * monitor.size[2];
    const koshi_index place = (koshi_index)KOSHI_BLOCK(x) * KOSHI_BLOCK_THREADS + KOSHI_THREAD;
    if (place >= slots)
        return;
    const unsigned row = place / monitor.size[2];
    int at[3] = {monitor.low[0] + (int)(row / monitor.size[1]), monitor.low[1] + (int)(row % monitor.size[1]),
                 monitor.low[2] + (int)(place - (koshi_index)row * monitor.size[2])};
    const koshi_tables tables = {media, lines, 0, 0};
    const float first_value = read_sample(&grid, &tables, fields, wall_ids, face_stride, monitor.component, at);
    EACH (axis, 3)
        at[axis] += (monitor.pair == grid.stride[axis]) - (monitor.pair == -grid.stride[axis]);
    const float value = KOSHI_FUSE(
        monitor.weight[0], first_value,
        monitor.weight[1] * read_sample(&grid, &tables, fields, wall_ids, face_stride, monitor.component, at));
    const int group = 1 + (monitor.frequency_count < most_held ? monitor.frequency_count : most_held),
              waiting = sample % group;
    held += monitor.offset + place;
    if (waiting + 1 < group && !last) {
        held[waiting * slots] = value;
        return;
    }
    float values[KOSHI_MOST_HELD + 1];
    EACH (s, KOSHI_MOST_HELD + 1)
        values[s] = s < waiting ? held[s * slots] : value;
    phases += (2 * (koshi_index)(sample - waiting) + monitor.component / 3) * frequency_count + monitor.first_frequency;
    spectra += monitor.offset + place;
    for (int first = 0; first < monitor.frequency_count; first += 4) { /* four loads in flight at a time */
        phasor sums[4];
        EACH (f, 4)
            if (first + f < monitor.frequency_count)
                sums[f] = spectra[(first + f) * slots];
        EACH (f, 4)
            if (first + f < monitor.frequency_count) {
                EACH (s, KOSHI_MOST_HELD + 1)
                    if (s <= waiting) {
                        const phasor phase = phases[2 * s * frequency_count + first + f];
                        sums[f].real = KOSHI_FUSE(phase.real, values[s], sums[f].real);
                        sums[f].imag = KOSHI_FUSE(phase.imag, values[s], sums[f].imag);
                    }
                spectra[(first + f) * slots] = sums[f];
            }
    }
}

/* Each block sums some rows of cells into sums[block][field]. */
KOSHI_KERNEL koshi_measure(const koshi_grid grid, KOSHI_GLOBAL const float *fields, KOSHI_GLOBAL float *sums) {
    enum { ROW_THREADS = 32, ROWS_AT_ONCE = KOSHI_BLOCK_THREADS / ROW_THREADS };
    KOSHI_SHARED float partial[2][KOSHI_BLOCK_THREADS];
    float e = 0, h = 0;
    const unsigned rows = (unsigned)grid.cells[0] * grid.cells[1];
    for (unsigned row = KOSHI_BLOCK(x) * ROWS_AT_ONCE + KOSHI_THREAD / ROW_THREADS; row < rows;
         row += KOSHI_BLOCKS(x) * ROWS_AT_ONCE) {
        const int at[3] = {grid.first[0] + (int)(row / grid.cells[1]), grid.first[1] + (int)(row % grid.cells[1]),
                           grid.first[2]};
        for (int k = KOSHI_THREAD % ROW_THREADS; k < grid.cells[2]; k += ROW_THREADS) {
            e += koshi_cell_magnitude(&grid, fields, KOSHI_E, koshi_slot(&grid, at) + k);
            h += koshi_cell_magnitude(&grid, fields, KOSHI_H, koshi_slot(&grid, at) + k);
        }
    }
    partial[KOSHI_E][KOSHI_THREAD] = e;
    partial[KOSHI_H][KOSHI_THREAD] = h;
    KOSHI_BARRIER();
    if (KOSHI_THREAD < 2) {
        float sum = 0;
        for (int thread = 0; thread < KOSHI_BLOCK_THREADS; thread++)
            sum += partial[KOSHI_THREAD][thread];
        sums[2 * KOSHI_BLOCK(x) + KOSHI_THREAD] = sum;
    }
}
