/* The general GPU kernels, in the subset that CUDA and OpenCL share: one step in place, monitors and the stop test.
 *
 * On a GPU the slot of a Mur ghost holds memory = inner - ratio * ghost between steps. The thread that updates E on the
 * wall then has all it needs, ghost = memory + ratio * inner', and no thread waits for another. koshi_swap_ghosts
 * turns the memory into the ghost, and back, for the host to read the fields. */
#include "kernels/fdtd/current.h"
#include "kernels/fdtd/gpu/general.h"
#include "kernels/fdtd/gpu/in_place.h"
#include "kernels/fdtd/projection.h"

#define MODEL_PARAMETERS                                                                                               \
    const koshi_grid grid, KOSHI_GLOBAL float *fields, KOSHI_GLOBAL const koshi_medium *media,                         \
        KOSHI_GLOBAL const float *lines
#define STEP_PARAMETERS                                                                                                \
    MODEL_PARAMETERS, KOSHI_GLOBAL const koshi_pole *poles, KOSHI_GLOBAL float *state,                                 \
        KOSHI_GLOBAL const float *timeline, const int step, const koshi_row_choice rows
#define MOMENT (timeline + step * (KOSHI_TIMELINE_DRIVES + grid.drive_count))

KOSHI_INLINE bool is_chosen(const koshi_row_choice *rows, int i, int j) {
    return ((i >= rows->low[0]) & (i < rows->high[0]) & (j >= rows->low[1]) & (j < rows->high[1])) == rows->inside;
}

/* A thread updates four slots of one field; blocks along y are planes. */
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
    update_quad(grid, tables, fields, id_quads, state, moment, at, lit, field, plain, wide);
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
        update_skin(&grid, &tables, skin_poles, fields, state, sample, number, MOMENT, lit);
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

/* Blocks along y are the monitors. The sums of many frequencies are far larger than the samples, so up to `most_held`
 * samples wait in `held`, which has a value for each sum, and are then added at once; `last` ends the wait. */
KOSHI_KERNEL koshi_sample(MODEL_PARAMETERS, KOSHI_GLOBAL const unsigned short *wall_ids, const koshi_index face_stride,
                          KOSHI_GLOBAL const koshi_monitor *monitors, KOSHI_GLOBAL phasor *spectra,
                          KOSHI_GLOBAL const phasor *phases, KOSHI_GLOBAL float *held, const int frequency_count,
                          const int most_held, const int sample, const int last) {
    const koshi_monitor monitor = monitors[KOSHI_BLOCK(y)];
    const koshi_index slots = monitor_slots(&monitor);
    const koshi_index place = (koshi_index)KOSHI_BLOCK(x) * KOSHI_BLOCK_THREADS + KOSHI_THREAD;
    if (place >= slots)
        return;
    int at[3];
    place_in_monitor(&monitor, place, at);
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
    add_to_sums(&monitor, spectra, place, phases + 2 * (koshi_index)(sample - waiting) * frequency_count,
                frequency_count, values, waiting);
}

KOSHI_KERNEL koshi_measure(const koshi_grid grid, KOSHI_GLOBAL const float *fields, KOSHI_GLOBAL float *sums) {
    KOSHI_SHARED float partial[2 * KOSHI_BLOCK_THREADS];
    measure_rows(&grid, fields, partial);
    KOSHI_BARRIER();
    add_up_threads(partial, sums);
}

/* After step `step` of the batch. */
KOSHI_KERNEL koshi_add_currents(const koshi_grid grid, KOSHI_GLOBAL float *fields,
                                KOSHI_GLOBAL const koshi_current *currents, const int count,
                                KOSHI_GLOBAL const float *table, KOSHI_GLOBAL const koshi_knots *knots,
                                const int step) {
    const int number = KOSHI_BLOCK(x) * KOSHI_BLOCK_THREADS + KOSHI_THREAD;
    if (number < count && knots[step].is_on)
        fields[grid.origin + currents[number].place] += koshi_current_term(currents + number, table, knots + step);
}

/* koshi_take_readings, with a lane for each thread. Blocks along y are the steps, and along x the projections, and then
 * one for the picks. */
KOSHI_KERNEL koshi_read_records(KOSHI_GLOBAL const float *records, const int record_size,
                                KOSHI_GLOBAL const int *sources, KOSHI_GLOBAL const float *weights,
                                KOSHI_GLOBAL const koshi_projection *projections, const int pick_count,
                                KOSHI_GLOBAL float *results, const int first_reading, const int reading_count) {
    KOSHI_SHARED float lanes[KOSHI_PROJECTION_ROWS][KOSHI_LANES];
    KOSHI_GLOBAL const float *record = records + (koshi_index)KOSHI_BLOCK(y) * record_size;
    KOSHI_GLOBAL float *readings = results + first_reading + (koshi_index)KOSHI_BLOCK(y) * reading_count;
    if (KOSHI_BLOCK(x) + 1 == KOSHI_BLOCKS(x)) {
        for (int n = KOSHI_THREAD; n < pick_count; n += KOSHI_LANES)
            readings[n] = record[sources[n]];
        return;
    }
    const koshi_projection own = projections[KOSHI_BLOCK(x)];
    float sums[KOSHI_PROJECTION_ROWS] = {0};
    for (int n = KOSHI_THREAD; n < own.count; n += KOSHI_LANES) {
        const float value = record[sources[own.first_source + n]];
        EACH (row, KOSHI_PROJECTION_ROWS)
            if (row < own.rows)
                sums[row] += koshi_projected_term(weights[own.first_weight + row * own.count + n], value);
    }
    EACH (row, KOSHI_PROJECTION_ROWS)
        lanes[row][KOSHI_THREAD] = sums[row];
    for (int upper = KOSHI_LANES / 2; upper > 0; upper /= 2) {
        KOSHI_BARRIER();
        for (int n = KOSHI_THREAD; n < own.rows * upper; n += KOSHI_LANES)
            lanes[n / upper][n % upper] += lanes[n / upper][n % upper + upper];
    }
    if (KOSHI_THREAD < own.rows)
        readings[own.first_reading + KOSHI_THREAD] = lanes[KOSHI_THREAD][0];
}
