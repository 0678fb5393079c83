/* What happens to one sample in one step. The back ends differ in how they walk the grid, not in these formulas. */
#ifndef KOSHI_KERNELS_FDTD_SAMPLE_H
#define KOSHI_KERNELS_FDTD_SAMPLE_H

#include "kernels/fdtd/grid.h"

KOSHI_INLINE koshi_index koshi_slot(const koshi_grid *grid, const int at[3]) {
    return at[0] * grid->stride[0] + at[1] * grid->stride[1] + at[2];
}

KOSHI_INLINE KOSHI_GLOBAL const float *koshi_line(const koshi_grid *grid, const koshi_tables *tables, int axis,
                                                  int line) {
    return tables->lines + (axis * KOSHI_LINES + line) * grid->line_stride;
}

/* Whether a component lies at cell centres along an axis, rather than at nodes. */
KOSHI_INLINE int koshi_is_centred(int component, int axis) {
    return (component % 3 == axis) == (component < 3);
}

/* E takes differences with the slot below and h with the slot above, which also gives h its minus sign. */
KOSHI_INLINE koshi_index koshi_neighbour(const koshi_grid *grid, int field, int axis) {
    return field == KOSHI_E ? -grid->stride[axis] : grid->stride[axis];
}

/* The difference along `axis` that enters the curl of `component`, with its sign. */
KOSHI_INLINE float koshi_curl_term(const koshi_grid *grid, const koshi_tables *tables, KOSHI_GLOBAL const float *fields,
                                   int component, int axis, const int at[3]) {
    const int field = component / 3, a = component % 3, source = 3 * (1 - field) + 3 - a - axis;
    KOSHI_GLOBAL const float *other = fields + grid->origin + source * grid->component_stride + koshi_slot(grid, at);
    const float term = koshi_line(grid, tables, axis, KOSHI_LINE_METRIC + field)[at[axis]] *
                       (other[0] - other[koshi_neighbour(grid, field, axis)]);
    return axis == (a + 1) % 3 ? term : -term;
}

/* Walls. Mur's condition sets tangential h half a cell outside: ghost' = inner + ratio * (inner' - ghost). */

KOSHI_INLINE int koshi_wall_node(const koshi_grid *grid, int axis, int side) {
    return grid->first[axis] + side * grid->cells[axis];
}

KOSHI_INLINE int koshi_ghost_slot(const koshi_grid *grid, int axis, int side) {
    return koshi_wall_node(grid, axis, side) + side - 1;
}

KOSHI_INLINE int koshi_inner_slot(const koshi_grid *grid, int axis, int side) {
    return koshi_wall_node(grid, axis, side) - side;
}

KOSHI_INLINE bool koshi_is_mur_ghost(const koshi_grid *grid, int axis, int slot) {
    return (grid->mur[axis][0] && slot == koshi_ghost_slot(grid, axis, 0)) ||
           (grid->mur[axis][1] && slot == koshi_ghost_slot(grid, axis, 1));
}

/* The slot whose values stand at `slot`: wrapped round a periodic axis, and otherwise the nearest that exists. */
KOSHI_INLINE int koshi_home_slot(const koshi_grid *grid, int axis, int slot) {
    if (grid->periodic[axis]) {
        const int node = (slot - grid->first[axis]) % grid->cells[axis];
        return grid->first[axis] + (node < 0 ? node + grid->cells[axis] : node);
    }
    return slot < 0 ? 0 : slot < grid->size[axis] ? slot : grid->size[axis] - 1;
}

/* `metric` is E's at the wall's node. The ratio is kept off zero because GPUs divide by it. */
KOSHI_INLINE float koshi_mur_ratio(float wall_speed, float metric) {
    const float ratio = KOSHI_DIVIDE(wall_speed * metric - 1, wall_speed * metric + 1);
    return ratio < -1e-3F ? ratio : -1e-3F;
}

/* PML. Each curl term along an absorbing axis has one state value, which is added to it. */

KOSHI_INLINE bool koshi_in_layer(const koshi_grid *grid, int axis, int slot) {
    return slot < grid->layer_low[axis] || slot >= grid->layer_high[axis];
}

/* `component` is not along `axis`. The state covers the grid with the middle of that axis cut out. */
KOSHI_INLINE koshi_index koshi_layer_index(const koshi_grid *grid, int axis, int component, const int at[3]) {
    const int cut = grid->layer_high[axis] - grid->layer_low[axis];
    const int i = at[0] - (axis == 0 && at[0] >= grid->layer_high[0] ? cut : 0);
    const int j = at[1] - (axis == 1 && at[1] >= grid->layer_high[1] ? cut : 0);
    const int k = at[2] - (axis == 2 && at[2] >= grid->layer_high[2] ? cut : 0);
    const int rows = grid->size[1] - (axis == 1 ? cut : 0), columns = grid->size[2] - (axis == 2 ? cut : 0);
    const int which = 2 * (component / 3) + (component % 3 != (axis + 1) % 3);
    return grid->layer_offset[axis] + which * grid->layer_volume[axis] + ((koshi_index)i * rows + j) * columns + k;
}

KOSHI_INLINE float koshi_stretch(float state, float term, float loss, float shift) {
    return KOSHI_DIVIDE(state - loss * term, 1 + loss + shift);
}

/* The plane wave. The arrays hold the scattered field, which has a source wherever the medium is not vacuum. */

/* exp(-s^2) for |s| < 4, and 0 beyond: a polynomial raised to the 32nd power, which every compiler vectorises. */
KOSHI_INLINE float koshi_bell(float s) {
    const float square = s * s, x = (square < 16 ? square : 16) * (-1.0F / 32);
    float y = x * (1 + x * (1.0F / 2 + x * (1.0F / 6 + x * (1.0F / 24 + x * (1.0F / 120 + x * (1.0F / 720))))));
    y *= y + 2; /* (1 + y)^2 - 1, which keeps the digits of a small y */
    y *= y + 2;
    y *= y + 2;
    y += 1;
    y *= y;
    return square < 16 ? y * y : 0;
}

typedef struct {
    float now, previous; /* at the field's new time, and one step earlier */
    float before;        /* what the update takes as the earlier value */
} koshi_incident;

KOSHI_INLINE koshi_incident koshi_add_wave(const koshi_grid *grid, koshi_incident sum, float amplitude, float s) {
    s = s > -8 ? s : -8; /* keeps the products finite where the delay is huge */
    const float bell = amplitude * koshi_bell(s), now = s * bell;
    const float previous = amplitude * (s - grid->wave_step) * koshi_bell(s - grid->wave_step);
    const float from_slope = now - grid->wave_step * (1 - 2 * s * s) * bell;
    sum.now += now;
    sum.previous += previous;
    sum.before += previous + grid->wave_slope_share * (from_slope - previous);
    return sum;
}

KOSHI_INLINE KOSHI_GLOBAL const float *koshi_delays(const koshi_grid *grid, const koshi_tables *tables, int wave,
                                                    int component, int axis) {
    return koshi_line(grid, tables, axis, KOSHI_LINE_DELAY + 2 * wave + koshi_is_centred(component, axis));
}

/* `moment` is this step's row of the timeline. */
KOSHI_INLINE koshi_incident koshi_incident_at(const koshi_grid *grid, const koshi_tables *tables,
                                              KOSHI_GLOBAL const float *moment, int component, const int at[3]) {
    koshi_incident sum = {0, 0, 0};
    for (int wave = 0; wave < grid->wave_count; wave++) {
        const float amplitude = wave == 0 ? grid->wave[0][component] : grid->wave[1][component];
        sum = koshi_add_wave(grid, sum, amplitude,
                             moment[KOSHI_TIMELINE_TIME + component / 3] -
                                 koshi_delays(grid, tables, wave, component, 0)[at[0]] -
                                 koshi_delays(grid, tables, wave, component, 1)[at[1]] -
                                 koshi_delays(grid, tables, wave, component, 2)[at[2]]);
    }
    return sum;
}

KOSHI_INLINE float koshi_scattering_source(float keep, float gain, koshi_incident incident) {
    return (keep - gain) * incident.before - (1 - gain) * incident.now;
}

/* Dispersion. */

KOSHI_INLINE bool koshi_in_pole_box(const koshi_grid *grid, int axis, int slot) {
    return (unsigned)(slot - grid->pole_low[axis]) < (unsigned)grid->pole_size[axis];
}

/* The index of the first state value; the second follows one pole_volume later. */
KOSHI_INLINE koshi_index koshi_pole_index(const koshi_grid *grid, int pole, int component, const int at[3]) {
    return grid->pole_offset + 2 * (3 * pole + component) * grid->pole_volume +
           ((koshi_index)(at[0] - grid->pole_low[0]) * grid->pole_size[1] + at[1] - grid->pole_low[1]) *
               grid->pole_size[2] +
           at[2] - grid->pole_low[2];
}

typedef struct {
    float y[2];
    float term; /* joins the curl */
} koshi_pole_step;

KOSHI_INLINE koshi_pole_step koshi_step_pole(KOSHI_GLOBAL const koshi_pole *pole, float y0, float y1, float old_total) {
    const koshi_pole_step step = {
        {y0 + (pole->change[0][0] * y0 + pole->change[0][1] * y1 + pole->drive[0] * old_total),
         y1 + (pole->change[1][0] * y0 + pole->change[1][1] * y1 + pole->drive[1] * old_total)},
        pole->out[0] * y0 + pole->out[1] * y1 + pole->direct * old_total};
    return step;
}

/* Advances all poles of one sample in place, and returns what they add to its curl. */
KOSHI_INLINE float koshi_step_poles(const koshi_grid *grid, const koshi_tables *tables, KOSHI_GLOBAL float *state,
                                    int id, int component, const int at[3], float old_total) {
    KOSHI_GLOBAL const koshi_pole *poles = tables->poles + id * grid->pole_count;
    float term = 0;
    for (int pole = 0; pole < grid->pole_count && poles[pole].used; pole++) {
        KOSHI_GLOBAL float *y = state + koshi_pole_index(grid, pole, component, at);
        const koshi_pole_step step = koshi_step_pole(poles + pole, y[0], y[grid->pole_volume], old_total);
        y[0] = step.y[0];
        y[grid->pole_volume] = step.y[1];
        term += step.term;
    }
    return term;
}

/* The skin. Each listed sample keeps two values for each pole, and then h as the last step left it. */

KOSHI_INLINE int koshi_skin_floats(const koshi_grid *grid) {
    return 2 * grid->skin_pole_count + 1;
}

/* Advances the poles of one sample in place, and returns what they add to its curl. */
KOSHI_INLINE float koshi_step_skin_poles(const koshi_grid *grid, KOSHI_GLOBAL const koshi_pole *skin_poles,
                                         KOSHI_GLOBAL float *kept, int id, float old_total) {
    KOSHI_GLOBAL const koshi_pole *poles = skin_poles + id * grid->skin_pole_count;
    float term = 0;
    for (int pole = 0; pole < grid->skin_pole_count && poles[pole].used; pole++, kept += 2) {
        const koshi_pole_step step = koshi_step_pole(poles + pole, kept[0], kept[1], old_total);
        kept[0] = step.y[0];
        kept[1] = step.y[1];
        term += step.term;
    }
    return term;
}

/* What turns a sample's old scattered field into its old total field. */
KOSHI_INLINE float koshi_skin_incident(const koshi_grid *grid, const koshi_tables *tables,
                                       KOSHI_GLOBAL const float *moment, koshi_skin_sample sample) {
    const int at[3] = {sample.row / grid->size[1], sample.row % grid->size[1], sample.column};
    return moment[KOSHI_TIMELINE_STARTED] * koshi_incident_at(grid, tables, moment, 3 + sample.axis, at).previous;
}

/* Adds the poles' share to listed sample `number`, which has had its ordinary update. */
KOSHI_INLINE void koshi_apply_skin(const koshi_grid *grid, const koshi_tables *tables,
                                   KOSHI_GLOBAL const koshi_pole *skin_poles, KOSHI_GLOBAL float *fields,
                                   KOSHI_GLOBAL float *state, koshi_skin_sample sample, int number,
                                   KOSHI_GLOBAL const float *moment, int lit) {
    KOSHI_GLOBAL float *h = fields + grid->origin + (3 + sample.axis) * grid->component_stride +
                            sample.row * grid->stride[1] + sample.column;
    KOSHI_GLOBAL float *kept = state + grid->skin_offset + (koshi_index)number * koshi_skin_floats(grid);
    KOSHI_GLOBAL float *old = kept + 2 * grid->skin_pole_count;
    const float old_total = *old + (lit ? koshi_skin_incident(grid, tables, moment, sample) : 0);
    *old = *h += tables->media[grid->id_count + sample.id].gain *
                 koshi_step_skin_poles(grid, skin_poles, kept, sample.id, old_total);
}

/* Lumped edges. */

typedef struct KOSHI_ALIGNED(16) {
    float field, state[2]; /* as the last step left them */
    float curl;
} koshi_edge_state;

/* `ordinary` is what the update of the medium gave. `incident` is zero without a plane wave. */
KOSHI_INLINE koshi_edge_state koshi_step_edge(KOSHI_GLOBAL const koshi_edge *edge, koshi_edge_state old, float ordinary,
                                              float curl, KOSHI_GLOBAL const float *moment, koshi_incident incident) {
    const float drive = edge->drive >= 0 ? moment[KOSHI_TIMELINE_DRIVES + edge->drive] : 0;
    const float now = edge->sees_incident ? incident.now : 0, previous = edge->sees_incident ? incident.previous : 0;
    koshi_edge_state next = {ordinary, {old.state[0], old.state[1]}, curl + (now - previous)};
    if (!edge->overrides || drive == KOSHI_RELEASED)
        return next;
    float sums[3];
    for (int row = 0; row < 3; row++)
        sums[row] = edge->update[row][0] * (old.field + previous) + edge->update[row][1] * next.curl +
                    edge->update[row][2] * old.state[0] + edge->update[row][3] * old.state[1] +
                    edge->update[row][4] * drive;
    next.field = sums[0] - now;
    next.state[0] += sums[1];
    next.state[1] += sums[2];
    return next;
}

/* Applies edge number `number` to fields that have had their ordinary update, and fills its place in `record`. */
KOSHI_INLINE void koshi_apply_edge(const koshi_grid *grid, const koshi_tables *tables, KOSHI_GLOBAL float *fields,
                                   KOSHI_GLOBAL float *state, int number, KOSHI_GLOBAL const float *moment,
                                   KOSHI_GLOBAL float *record) {
    KOSHI_GLOBAL const koshi_edge *edge = tables->edges + number;
    const int a = edge->component, at[3] = {edge->at[0], edge->at[1], edge->at[2]};
    KOSHI_GLOBAL float *field = fields + grid->origin + a * grid->component_stride + koshi_slot(grid, at);
    KOSHI_GLOBAL koshi_edge_state *kept = (KOSHI_GLOBAL koshi_edge_state *)(state + grid->edge_offset) + number;
    const float curl = koshi_curl_term(grid, tables, fields, a, (a + 1) % 3, at) +
                       koshi_curl_term(grid, tables, fields, a, (a + 2) % 3, at);
    const koshi_edge_state next =
        koshi_step_edge(edge, *kept, *field, curl, moment, koshi_incident_at(grid, tables, moment, a, at));
    *kept = next;
    *field = record[2 * number] = next.field;
    record[2 * number + 1] = next.curl;
}

/* The stop test: |x| + |y| + |z| of a field averaged to the centre of the cell at slot n. */
KOSHI_INLINE float koshi_cell_magnitude(const koshi_grid *grid, KOSHI_GLOBAL const float *fields, int field,
                                        koshi_index n) {
    float sum = 0;
    for (int a = 0; a < 3; a++) {
        KOSHI_GLOBAL const float *f = fields + grid->origin + (3 * field + a) * grid->component_stride + n;
        const koshi_index u = grid->stride[a], v = grid->stride[a == 0 ? 1 : 0], w = grid->stride[a == 2 ? 1 : 2];
        const float mean = field == KOSHI_E ? 0.25F * (f[0] + f[v] + f[w] + f[v + w]) : 0.5F * (f[0] + f[u]);
        sum += mean < 0 ? -mean : mean;
    }
    return sum;
}

#endif
