/* What one thread does in the kernels that step in place, in the subset that CUDA and OpenCL share. */
#ifndef KOSHI_KERNELS_FDTD_GPU_IN_PLACE_H
#define KOSHI_KERNELS_FDTD_GPU_IN_PLACE_H

#include "kernels/fdtd/gpu/sizes.h"
#include "kernels/fdtd/sample.h"

#ifdef KOSHI_OPENCL_SOURCE
#define KOSHI_LOCAL __local
#else
#define KOSHI_LOCAL
#endif

/* Four samples along axis 2, loaded as one. */
typedef struct KOSHI_ALIGNED(16) {
    float at[KOSHI_QUAD];
} quartet;

#define QUAD_AT(address) (*(KOSHI_GLOBAL quartet *)(address))
#define EACH(index, count) KOSHI_UNROLL for (int index = 0; index < (count); index++)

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

/* Four slots of one field, from `at` on. `plain` leaves out PML, poles and waves. */
KOSHI_INLINE void update_quad(const koshi_grid *grid, const koshi_tables *tables, KOSHI_GLOBAL float *fields,
                              KOSHI_GLOBAL const unsigned *id_quads, KOSHI_GLOBAL float *state,
                              KOSHI_GLOBAL const float *moment, const int at[3], int lit, int field, bool plain,
                              bool wide) {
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

KOSHI_INLINE void update_skin(const koshi_grid *grid, const koshi_tables *tables,
                              KOSHI_GLOBAL const koshi_pole *skin_poles, KOSHI_GLOBAL float *fields,
                              KOSHI_GLOBAL float *state, koshi_skin_sample sample, int number,
                              KOSHI_GLOBAL const float *moment, int lit) {
    EACH (axis, 3) { /* a constant axis keeps the grid's arrays out of local memory */
        const koshi_skin_sample own = {sample.row, sample.column, sample.id, (unsigned short)axis};
        if (axis == sample.axis)
            koshi_apply_skin(grid, tables, skin_poles, fields, state, own, number, moment, lit);
    }
}

typedef struct KOSHI_ALIGNED(8) {
    float real, imag;
} phasor;

KOSHI_INLINE koshi_index monitor_slots(const koshi_monitor *monitor) {
    return (koshi_index)monitor->size[0] * monitor->size[1] * monitor->size[2];
}

KOSHI_INLINE void place_in_monitor(const koshi_monitor *monitor, koshi_index place, int at[3]) {
    const unsigned row = place / monitor->size[2];
    at[0] = monitor->low[0] + (int)(row / monitor->size[1]);
    at[1] = monitor->low[1] + (int)(row % monitor->size[1]);
    at[2] = monitor->low[2] + (int)(place - (koshi_index)row * monitor->size[2]);
}

/* Adds the values up to number `last`, which are samples in a row, to one place's sums. `phases` are the first's. */
KOSHI_INLINE void add_to_sums(const koshi_monitor *monitor, KOSHI_GLOBAL phasor *spectra, koshi_index place,
                              KOSHI_GLOBAL const phasor *phases, int frequency_count,
                              const float values[KOSHI_MOST_HELD + 1], int last) {
    const koshi_index slots = monitor_slots(monitor);
    phases += monitor->component / 3 * frequency_count + monitor->first_frequency;
    spectra += monitor->offset + place;
    for (int first = 0; first < monitor->frequency_count; first += 4) { /* four loads in flight at a time */
        phasor sums[4];
        EACH (f, 4)
            if (first + f < monitor->frequency_count)
                sums[f] = spectra[(first + f) * slots];
        EACH (f, 4)
            if (first + f < monitor->frequency_count) {
                EACH (s, KOSHI_MOST_HELD + 1)
                    if (s <= last) {
                        const phasor phase = phases[2 * s * frequency_count + first + f];
                        sums[f].real = KOSHI_FUSE(phase.real, values[s], sums[f].real);
                        sums[f].imag = KOSHI_FUSE(phase.imag, values[s], sums[f].imag);
                    }
                spectra[(first + f) * slots] = sums[f];
            }
    }
}

/* The stop test. Each block along x sums some rows of cells: first into partial[field][thread], and after a barrier
 * into sums[block][field]. */
KOSHI_INLINE void measure_rows(const koshi_grid *grid, KOSHI_GLOBAL const float *fields, KOSHI_LOCAL float *partial) {
    enum { ROW_THREADS = 32, ROWS_AT_ONCE = KOSHI_BLOCK_THREADS / ROW_THREADS };
    float e = 0, h = 0;
    const unsigned rows = (unsigned)grid->cells[0] * grid->cells[1];
    for (unsigned row = KOSHI_BLOCK(x) * ROWS_AT_ONCE + KOSHI_THREAD / ROW_THREADS; row < rows;
         row += KOSHI_BLOCKS(x) * ROWS_AT_ONCE) {
        const int at[3] = {grid->first[0] + (int)(row / grid->cells[1]), grid->first[1] + (int)(row % grid->cells[1]),
                           grid->first[2]};
        for (int k = KOSHI_THREAD % ROW_THREADS; k < grid->cells[2]; k += ROW_THREADS) {
            e += koshi_cell_magnitude(grid, fields, KOSHI_E, koshi_slot(grid, at) + k);
            h += koshi_cell_magnitude(grid, fields, KOSHI_H, koshi_slot(grid, at) + k);
        }
    }
    partial[KOSHI_E * KOSHI_BLOCK_THREADS + KOSHI_THREAD] = e;
    partial[KOSHI_H * KOSHI_BLOCK_THREADS + KOSHI_THREAD] = h;
}

KOSHI_INLINE void add_up_threads(KOSHI_LOCAL const float *partial, KOSHI_GLOBAL float *sums) {
    if (KOSHI_THREAD >= 2)
        return;
    float sum = 0;
    for (int thread = 0; thread < KOSHI_BLOCK_THREADS; thread++)
        sum += partial[KOSHI_THREAD * KOSHI_BLOCK_THREADS + thread];
    sums[2 * KOSHI_BLOCK(x) + KOSHI_THREAD] = sum;
}

#endif
