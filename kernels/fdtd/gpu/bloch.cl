/* One step in place of all copies of a cell with Bloch walls. Blocks along y are the copies of the listed channels, or
 * for the kernels that need both parts, those channels. */
#include "kernels/fdtd/current.h"
#include "kernels/fdtd/gpu/bloch_layout.h"
#include "kernels/fdtd/gpu/in_place.h"

#define CELL_PARAMETERS                                                                                                \
    const koshi_grid grid, const koshi_bloch_layout layout, KOSHI_GLOBAL const int *listed, KOSHI_GLOBAL float *fields
#define STEP_PARAMETERS                                                                                                \
    CELL_PARAMETERS, KOSHI_GLOBAL float *state, KOSHI_GLOBAL const koshi_medium *media,                                \
        KOSHI_GLOBAL const float *lines, KOSHI_GLOBAL const koshi_pole *poles, KOSHI_GLOBAL const float *timeline
#define NUMBER (KOSHI_BLOCK(x) * KOSHI_BLOCK_THREADS + KOSHI_THREAD)

/* Turns the parameters into those of one of the listed copies. Each channel has a PML of its own. */
#define TAKE_COPY(in_list, edges)                                                                                      \
    const int channel = listed[(in_list) / 2];                                                                         \
    fields += (2 * channel + (in_list) % 2) * layout.fields;                                                           \
    state += (2 * channel + (in_list) % 2) * layout.state;                                                             \
    timeline += ((koshi_index)(in_list)*layout.steps + layout.step) * (KOSHI_TIMELINE_DRIVES + grid.drive_count);      \
    const koshi_tables tables = {media, lines + channel * 3 * KOSHI_LINES * grid.line_stride, poles, edges}

/* A cell has no Mur wall, and a lean one no poles either. Told so, the compiler leaves out their code. */
KOSHI_INLINE koshi_grid narrowed(koshi_grid grid, bool is_lean) {
    EACH (wall, 6)
        grid.mur[wall / 2][wall % 2] = 0;
    grid.pole_count = is_lean ? 0 : grid.pole_count;
    return grid;
}

/* E walks the copies downwards, so that it starts on what h left in the cache. */
#define UPDATE_KERNEL(name, field, is_lean, wide)                                                                      \
    KOSHI_KERNEL name(STEP_PARAMETERS, KOSHI_GLOBAL const unsigned *ids) {                                             \
        const unsigned in_row = (grid.used_columns + KOSHI_QUAD - 1) / KOSHI_QUAD, row = NUMBER / in_row;              \
        const int at[3] = {(int)(row / grid.size[1]), (int)(row % grid.size[1]), (int)(NUMBER % in_row) * KOSHI_QUAD}; \
        const int in_list = (field) == KOSHI_H ? KOSHI_BLOCK(y) : KOSHI_BLOCKS(y) - 1 - KOSHI_BLOCK(y);                \
        const koshi_grid known = narrowed(grid, is_lean);                                                              \
        TAKE_COPY(in_list, 0);                                                                                         \
        if (at[0] < grid.size[0])                                                                                      \
            update_quad(&known, &tables, fields, ids, state, timeline, at, 0, field, false, wide);                     \
    }

UPDATE_KERNEL(koshi_bloch_e, KOSHI_E, true, false)
UPDATE_KERNEL(koshi_bloch_dispersive_e, KOSHI_E, false, false)
UPDATE_KERNEL(koshi_bloch_h, KOSHI_H, true, false)
UPDATE_KERNEL(koshi_bloch_wide_e, KOSHI_E, false, true)
UPDATE_KERNEL(koshi_bloch_wide_h, KOSHI_H, true, true)

KOSHI_KERNEL koshi_bloch_skin(STEP_PARAMETERS, KOSHI_GLOBAL const koshi_skin_sample *samples,
                              KOSHI_GLOBAL const koshi_pole *skin_poles) {
    TAKE_COPY(KOSHI_BLOCK(y), 0);
    if (NUMBER < grid.skin_count)
        update_skin(&grid, &tables, skin_poles, fields, state, samples[NUMBER], NUMBER, timeline, 0);
}

/* Nothing reads an imaginary part's record. Those follow all the real parts', and each step writes over the last. */
KOSHI_KERNEL koshi_bloch_edges(STEP_PARAMETERS, KOSHI_GLOBAL const koshi_edge *edges, KOSHI_GLOBAL float *records) {
    TAKE_COPY(KOSHI_BLOCK(y), edges);
    const koshi_index record = KOSHI_BLOCK(y) % 2 ? KOSHI_BLOCKS(y) / 2 * layout.steps + KOSHI_BLOCK(y) / 2
                                                  : KOSHI_BLOCK(y) / 2 * layout.steps + layout.step;
    if (NUMBER < grid.edge_count)
        koshi_apply_edge(&grid, &tables, fields, state, NUMBER, timeline, records + 2 * record * grid.edge_count);
}

KOSHI_KERNEL koshi_bloch_currents(CELL_PARAMETERS, KOSHI_GLOBAL const koshi_bloch_channel *channels,
                                  KOSHI_GLOBAL const koshi_current *currents, const int count,
                                  KOSHI_GLOBAL const float *tables, KOSHI_GLOBAL const koshi_knots *knots) {
    const int channel = listed[KOSHI_BLOCK(y)];
    knots += KOSHI_BLOCK(y) * layout.steps + layout.step;
    if (NUMBER >= count || !knots->is_on)
        return;
    const koshi_current current = currents[(koshi_index)channel * count + NUMBER];
    KOSHI_GLOBAL const float *column = tables + channels[channel].table + current.column;
    const float real = koshi_spline_value(column, knots), imag = koshi_spline_value(column + layout.columns, knots);
    fields += 2 * channel * layout.fields + grid.origin + current.place;
    fields[0] += current.gain[0] * real - current.gain[1] * imag;
    fields[layout.fields] += current.gain[1] * real + current.gain[0] * imag;
}

/* Both fields are carried at every step. No home is in a halo, so the order is free. */
KOSHI_KERNEL koshi_bloch_seams(CELL_PARAMETERS, KOSHI_GLOBAL const koshi_bloch_channel *channels,
                               KOSHI_GLOBAL const koshi_seam_slot *slots, const int count) {
    if (NUMBER >= count)
        return;
    const int channel = listed[KOSHI_BLOCK(y)];
    const koshi_seam_slot slot = slots[NUMBER];
    const float c = channels[channel].turns[slot.shift][0], s = channels[channel].turns[slot.shift][1];
    fields += 2 * channel * layout.fields + grid.origin;
    float values[6][2];
    EACH (component, 6)
        EACH (part, 2)
            values[component][part] = fields[part * layout.fields + component * grid.component_stride + slot.home];
    EACH (component, 6) {
        KOSHI_GLOBAL float *halo = fields + component * grid.component_stride + slot.halo;
        halo[0] = c * values[component][0] - s * values[component][1];
        halo[layout.fields] = s * values[component][0] + c * values[component][1];
    }
}

/* Only real parts have monitors. Here blocks along y are those, and each channel has `blocks` along x. */
KOSHI_KERNEL koshi_bloch_sample(CELL_PARAMETERS, KOSHI_GLOBAL const koshi_monitor *monitors,
                                KOSHI_GLOBAL phasor *spectra, KOSHI_GLOBAL const phasor *phases,
                                const int frequency_count, const int sample, const int blocks) {
    const koshi_monitor monitor = monitors[KOSHI_BLOCK(y)];
    const int channel = listed[KOSHI_BLOCK(x) / blocks];
    const koshi_index place = (koshi_index)(KOSHI_BLOCK(x) % blocks) * KOSHI_BLOCK_THREADS + KOSHI_THREAD;
    if (place >= monitor_slots(&monitor))
        return;
    int at[3];
    place_in_monitor(&monitor, place, at);
    fields +=
        2 * channel * layout.fields + grid.origin + monitor.component * grid.component_stride + koshi_slot(&grid, at);
    float values[KOSHI_MOST_HELD + 1] = {
        KOSHI_FUSE(monitor.weight[0], fields[0], monitor.weight[1] * fields[monitor.pair])};
    add_to_sums(&monitor, spectra + channel * layout.spectra, place, phases + 2 * (koshi_index)sample * frequency_count,
                frequency_count, values, 0);
}

/* Here blocks along y are all the copies. */
KOSHI_KERNEL koshi_bloch_measure(const koshi_grid grid, const koshi_bloch_layout layout,
                                 KOSHI_GLOBAL const float *fields, KOSHI_GLOBAL float *sums) {
    KOSHI_SHARED float partial[2 * KOSHI_BLOCK_THREADS];
    measure_rows(&grid, fields + KOSHI_BLOCK(y) * layout.fields, partial);
    KOSHI_BARRIER();
    add_up_threads(partial, sums + 2 * KOSHI_BLOCK(y) * KOSHI_BLOCKS(x));
}
