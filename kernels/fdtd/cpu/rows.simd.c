#include "kernels/fdtd/cpu/rows.h"

#include "kernels/fdtd/sample.h"

#include <string.h>

enum { LANES = KOSHI_VECTOR_BYTES / sizeof(float) };
typedef float vector __attribute__((vector_size(KOSHI_VECTOR_BYTES), aligned(4)));
#define AT(address) (*(vector *)(address))

/* One field of one row. */
typedef struct {
    const koshi_grid *grid;
    const koshi_tables *tables;
    int at[3];
    koshi_index first;     /* slot */
    float *own[3];         /* the field being updated */
    const float *other[3]; /* the field whose curl it takes */
    const koshi_pattern *patterns;
    const uint32_t *pattern_of;
    unsigned needs;
} row;

/* Left to itself, GCC loads an operand again for each use, and loads are what limits these loops. */
KOSHI_INLINE vector load_once(const float *address) {
    vector value = AT(address);
#ifdef __SSE__
    __asm__("" : "+x"(value));
#endif
    return value;
}

/* What the plain update of a row reads, copied out of reach of its stores. */
typedef struct {
    float *own[3];
    const float *other[3], *metric;
    koshi_index neighbour[3];
    float ri, rj; /* the metric along axes 0 and 1 */
} stencil;

KOSHI_INLINE void update_run(const stencil *s, koshi_index start, const koshi_pattern *pattern, bool is_even) {
    const float *x = s->other[0], *y = s->other[1], *z = s->other[2];
    const koshi_index di = s->neighbour[0], dj = s->neighbour[1], dk = s->neighbour[2];
    const float even_keep = pattern->keep[0][0], even_gain = pattern->gain[0][0];
    for (int lane = 0; lane < KOSHI_RUN; lane += LANES) {
        const koshi_index k = start + lane;
        const vector rk = load_once(s->metric + k), here[3] = {load_once(x + k), load_once(y + k), load_once(z + k)};
        const vector curl[3] = {s->rj * (here[2] - AT(z + k + dj)) - rk * (here[1] - AT(y + k + dk)),
                                rk * (here[0] - AT(x + k + dk)) - s->ri * (here[2] - AT(z + k + di)),
                                s->ri * (here[1] - AT(y + k + di)) - s->rj * (here[0] - AT(x + k + dj))};
        vector next[3];
        for (int a = 0; a < 3; a++) {
            const vector keep = is_even ? even_keep - (vector){0} : AT(pattern->keep[a] + lane);
            const vector gain = is_even ? even_gain - (vector){0} : AT(pattern->gain[a] + lane);
            next[a] = gain * curl[a] + keep * AT(s->own[a] + k);
        }
        for (int a = 0; a < 3; a++)
            AT(s->own[a] + k) = next[a];
    }
}

KOSHI_INLINE void update_plain(const row *r, int field) {
    const koshi_grid *grid = r->grid;
    const stencil s = {{r->own[0], r->own[1], r->own[2]},
                       {r->other[0], r->other[1], r->other[2]},
                       koshi_line(grid, r->tables, 2, KOSHI_LINE_METRIC + field),
                       {koshi_neighbour(grid, field, 0), koshi_neighbour(grid, field, 1), field == KOSHI_E ? -1 : 1},
                       koshi_line(grid, r->tables, 0, KOSHI_LINE_METRIC + field)[r->at[0]],
                       koshi_line(grid, r->tables, 1, KOSHI_LINE_METRIC + field)[r->at[1]]};
    const koshi_pattern *patterns = r->patterns;
    const uint32_t *pattern_of = r->pattern_of;
    for (koshi_index start = 0, end = grid->size[2]; start < end; start += KOSHI_RUN) {
        const koshi_pattern *pattern = patterns + *pattern_of++;
        if (pattern->is_even)
            update_run(&s, start, pattern, true);
        else
            update_run(&s, start, pattern, false);
    }
}

/* Kept out of their caller, so that all of their pointers fit in registers. */
static __attribute__((noinline)) void update_plain_e(const row *r) {
    update_plain(r, KOSHI_E);
}

static __attribute__((noinline)) void update_plain_h(const row *r) {
    update_plain(r, KOSHI_H);
}

/* Adds the PML's share for one axis to a row that has had its plain update. Along axis 2 it skips the row's middle. */
KOSHI_INLINE void absorb(const row *r, float *state, int field, int axis) {
    const koshi_grid *grid = r->grid;
    const int at[3] = {r->at[0], r->at[1], 0}, b = (axis + 1) % 3, c = (axis + 2) % 3;
    const koshi_index step = koshi_neighbour(grid, field, axis), volume = grid->layer_volume[axis];
    const int skip_from = axis == 2 ? grid->layer_low[2] : -1, skip_to = grid->layer_high[2], end = grid->size[2];
    float *kept = state + koshi_layer_index(grid, axis, 3 * field + b, at), *const own[2] = {r->own[b], r->own[c]};
    const float *const other[2] = {r->other[c], r->other[b]};
    const koshi_pattern *patterns = r->patterns;
    const uint32_t *pattern_of = r->pattern_of;
    enum { METRIC, LOSS, SHIFT };
    const float *const lines[3] = {koshi_line(grid, r->tables, axis, KOSHI_LINE_METRIC + field),
                                   koshi_line(grid, r->tables, axis, KOSHI_LINE_LOSS + field),
                                   koshi_line(grid, r->tables, axis, KOSHI_LINE_SHIFT + field)};
    vector along[3];
    for (int line = 0; line < 3; line++)
        along[line] = lines[line][at[axis]] - (vector){0};
    for (koshi_index start = 0; (start = start == skip_from ? skip_to : start) < end; start += KOSHI_RUN) {
        const koshi_pattern *pattern = patterns + pattern_of[(size_t)start / KOSHI_RUN];
        for (int lane = 0; lane < KOSHI_RUN; lane += LANES, kept += LANES) {
            const koshi_index k = start + lane;
            for (int line = 0; line < 3 && axis == 2; line++)
                along[line] = AT(lines[line] + k);
            vector next[2], sum[2];
            for (int turn = 0; turn < 2; turn++) { /* koshi_stretch */
                const int a = turn ? c : b;
                const vector term = along[METRIC] * (AT(other[turn] + k) - AT(other[turn] + k + step));
                const vector loss = along[LOSS] * AT(pattern->layer_rate[a] + lane);
                next[turn] = (AT(kept + turn * volume) - loss * (turn ? term : -term)) / (1 + loss + along[SHIFT]);
                sum[turn] = AT(own[turn] + k) + AT(pattern->gain[a] + lane) * next[turn];
            }
            for (int turn = 0; turn < 2; turn++) {
                AT(kept + turn * volume) = next[turn];
                AT(own[turn] + k) = sum[turn];
            }
        }
    }
}

KOSHI_INLINE void absorb_row(const row *r, float *state, int field) {
    if (koshi_in_layer(r->grid, 0, r->at[0]))
        absorb(r, state, field, 0);
    if (koshi_in_layer(r->grid, 1, r->at[1]))
        absorb(r, state, field, 1);
    absorb(r, state, field, 2);
}

/* The plane wave's source for one component of the run at k; adds the old incident field to `old_total`. */
static void scatter_run(const row *r, int component, int k, const float *moment, float *restrict source,
                        float *restrict old_total) {
    const koshi_grid *grid = r->grid;
    const koshi_pattern *pattern = r->patterns + r->pattern_of[k / KOSHI_RUN];
    const float *keep = pattern->keep[component % 3], *gain = pattern->gain[component % 3];
    const float started = moment[KOSHI_TIMELINE_STARTED];
    for (int wave = 0; wave < grid->wave_count; wave++) {
        const float time = moment[KOSHI_TIMELINE_TIME + component / 3] -
                           koshi_delays(grid, r->tables, wave, component, 0)[r->at[0]] -
                           koshi_delays(grid, r->tables, wave, component, 1)[r->at[1]];
        const float *delay = koshi_delays(grid, r->tables, wave, component, 2) + k,
                    amplitude = grid->wave[wave][component];
        if (amplitude == 0)
            continue;
#pragma omp simd
        for (int s = 0; s < KOSHI_RUN; s++) {
            const koshi_incident incident = koshi_add_wave(grid, (koshi_incident){0}, amplitude, time - delay[s]);
            source[s] += koshi_scattering_source(keep[s], gain[s], incident);
            old_total[s] += started * incident.previous;
        }
    }
}

/* One pass for each dispersive id in the run at k, masked to its samples. */
static void polarise_run(const row *r, float *state, int a, int k, float *restrict source,
                         const float *restrict old_total) {
    const koshi_grid *grid = r->grid;
    const koshi_pattern *pattern = r->patterns + r->pattern_of[k / KOSHI_RUN];
    const int at[3] = {r->at[0], r->at[1], k};
    for (unsigned leaders = pattern->pole_leaders[a]; leaders; leaders &= leaders - 1) {
        const int id = pattern->id[a][__builtin_ctz(leaders)];
        float mask[KOSHI_RUN];
        for (int s = 0; s < KOSHI_RUN; s++)
            mask[s] = pattern->id[a][s] == id;
        const koshi_pole *poles = r->tables->poles + id * grid->pole_count;
        for (int p = 0; p < grid->pole_count && poles[p].used; p++) {
            const koshi_pole pole = poles[p];
            float *y0 = state + koshi_pole_index(grid, p, a, at), *y1 = y0 + grid->pole_volume;
            for (int s = 0; s < KOSHI_RUN; s += LANES) { /* koshi_step_pole, which leaves zeros unchanged */
                const vector chosen = AT(mask + s), u = chosen * AT(y0 + s), v = chosen * AT(y1 + s),
                             e = chosen * AT(old_total + s);
                AT(y0 + s) += pole.change[0][0] * u + pole.change[0][1] * v + pole.drive[0] * e;
                AT(y1 + s) += pole.change[1][0] * u + pole.change[1][1] * v + pole.drive[1] * e;
                AT(source + s) += AT(pattern->gain[a] + s) * (pole.out[0] * u + pole.out[1] * v + pole.direct * e);
            }
        }
    }
}

/* Works out, from the old field, what the runs with these needs will get on top of their plain update. */
static void prepare_extras(const koshi_row_worker *worker, const row *r, int field, unsigned needs,
                           const float *moment) {
    for (int k = 0; k < r->grid->size[2]; k += KOSHI_RUN)
        for (int a = 0; a < 3 && (r->patterns[r->pattern_of[k / KOSHI_RUN]].needs & needs); a++) {
            float *source = worker->extra[a] + k, old_total[KOSHI_RUN];
            memset(source, 0, sizeof old_total);
            memcpy(old_total, r->own[a] + k, sizeof old_total);
            if (needs & KOSHI_HAS_SCATTERER)
                scatter_run(r, 3 * field + a, k, moment, source, old_total);
            polarise_run(r, worker->host->state, a, k, source, old_total);
        }
}

static void add_extras(const koshi_row_worker *worker, const row *r, unsigned needs) {
    for (int k = 0; k < r->grid->size[2]; k += LANES)
        for (int a = 0; a < 3 && (r->patterns[r->pattern_of[k / KOSHI_RUN]].needs & needs); a++)
            AT(r->own[a] + k) += AT(worker->extra[a] + k);
}

/* Mur's condition for the row of ghosts beside this one: its old-value half, or its new-value half. */
static void apply_side_wall(const koshi_row_worker *worker, const row *r, int axis, int side, bool h_is_new) {
    const koshi_grid *grid = r->grid;
    const float *ratios = worker->walls->side_ratios[axis][side] + 2 * r->at[1 - axis] * grid->stride[1];
    for (int turn = 1; turn < 3; turn++, ratios += grid->size[2]) {
        const int along = (axis + turn) % 3, across = 3 - axis - along;
        if (r->own[along] == worker->discard)
            continue;
        const float *inner = r->own[along];
        float *ghost = r->own[along] + (2 * side - 1) * grid->stride[axis];
        for (int k = 0; k < grid->size[2]; k += LANES) {
            const vector ratio = AT(ratios + k);
            AT(ghost + k) = h_is_new ? AT(ghost + k) + ratio * AT(inner + k) : AT(inner + k) - ratio * AT(ghost + k);
        }
        for (int end = 0; across == 2 && end < 2; end++) /* outside two walls at once */
            if (grid->mur[2][end])
                ghost[koshi_ghost_slot(grid, 2, end)] = 0;
    }
}

KOSHI_INLINE void apply_side_walls(const koshi_row_worker *worker, const row *r, bool h_is_new) {
    for (int axis = 0; axis < 2; axis++)
        for (int side = 0; side < 2; side++)
            if (r->at[axis] == koshi_inner_slot(r->grid, axis, side) && r->grid->mur[axis][side])
                apply_side_wall(worker, r, axis, side, h_is_new);
}

static void apply_edges(const koshi_row_worker *worker, const row *r, const float *moment, float *record) {
    const koshi_edge *edges = r->tables->edges;
    int number = 0;
    for (int end = r->grid->edge_count; number < end;) {
        const int middle = (number + end) / 2;
        if (koshi_slot(r->grid, edges[middle].at) < r->first)
            number = middle + 1;
        else
            end = middle;
    }
    for (; number < r->grid->edge_count && edges[number].at[0] == r->at[0] && edges[number].at[1] == r->at[1]; number++)
        koshi_apply_edge(r->grid, r->tables, worker->host->fields, worker->host->state, number, moment, record);
}

static void apply_skin(const koshi_row_worker *worker, const row *r, const float *moment, bool lit) {
    const koshi_host_fields *host = worker->host;
    const int *first = worker->first_skin + r->at[0] * r->grid->size[1] + r->at[1];
    for (int number = first[0]; number < first[1]; number++)
        koshi_apply_skin(r->grid, r->tables, host->stepper.plan.skin_poles, host->fields, host->state,
                         host->stepper.plan.skin[number], number, moment, lit);
}

static void list_row_now(const koshi_row_worker *worker, int field, row *r) {
    for (int run = 0; run < worker->patterns->runs; run++) {
        koshi_make_pattern(&worker->host->stepper.plan, field, r->first + run * KOSHI_RUN, &worker->unlisted[run]);
        r->needs |= worker->unlisted[run].needs;
    }
    r->patterns = worker->unlisted;
    r->pattern_of = worker->in_order;
}

KOSHI_INLINE void locate_row(const koshi_row_worker *worker, int field, int i, int j, row *r) {
    const koshi_index number = (koshi_index)i * r->grid->size[1] + j;
    r->at[0] = i;
    r->at[1] = j;
    r->first = number * r->grid->stride[1];
    r->patterns = worker->patterns->table;
    r->pattern_of = worker->patterns->of_run + (2 * number + field) * worker->patterns->runs;
    r->needs = worker->patterns->row_needs[2 * number + field];
    for (int a = 0; a < 3; a++) {
        r->own[a] = worker->components[3 * field + a] + r->first;
        r->other[a] = worker->components[3 * (1 - field) + a] + r->first;
    }
    if (r->needs & KOSHI_UNLISTED)
        list_row_now(worker, field, r);
}

KOSHI_INLINE void update_row(const koshi_row_worker *worker, const row *r, int field, const float *moment, bool lit) {
    const unsigned needs = r->needs & (lit ? KOSHI_HAS_POLES | KOSHI_HAS_SCATTERER : KOSHI_HAS_POLES);
    if (needs)
        prepare_extras(worker, r, field, needs, moment);
    (field == KOSHI_E ? update_plain_e : update_plain_h)(r);
    if (r->grid->pole_offset > 0) /* the PML's state comes before it */
        absorb_row(r, worker->host->state, field);
    if (needs)
        add_extras(worker, r, needs);
}

KOSHI_INLINE void update_h_row(const koshi_row_worker *worker, row *r, const float *moment, bool lit) {
    const koshi_grid *grid = r->grid;
    const bool near_side = r->at[0] <= 1 || r->at[1] <= 1 || r->at[0] >= koshi_inner_slot(grid, 0, 1) ||
                           r->at[1] >= koshi_inner_slot(grid, 1, 1);
    for (int axis = 0; near_side && axis < 2; axis++) /* on a high wall's node, only the normal component is real */
        if (r->at[axis] == koshi_ghost_slot(grid, axis, 1) && grid->mur[axis][1])
            r->own[1 - axis] = r->own[2] = worker->discard;

    /* The row's own two ends: [side][component]. */
    float(*ratio)[2] = worker->walls->end_ratios[(koshi_index)r->at[0] * grid->size[1] + r->at[1]];
    float old_half[2][2] = {{0}};
    for (int side = 0; side < 2; side++)
        for (int a = 0; a < 2 && grid->mur[2][side]; a++)
            old_half[side][a] = r->own[a][koshi_inner_slot(grid, 2, side)] -
                                ratio[side][a] * r->own[a][koshi_ghost_slot(grid, 2, side)];
    if (near_side)
        apply_side_walls(worker, r, false);
    update_row(worker, r, KOSHI_H, moment, lit);
    if (grid->skin_count)
        apply_skin(worker, r, moment, lit);
    for (int side = 0; side < 2; side++)
        for (int a = 0; a < 2 && grid->mur[2][side]; a++)
            r->own[a][koshi_ghost_slot(grid, 2, side)] =
                old_half[side][a] + ratio[side][a] * r->own[a][koshi_inner_slot(grid, 2, side)];
    if (near_side)
        apply_side_walls(worker, r, true);
}

static void update(const koshi_row_worker *worker, const koshi_batch *batch, int step, unsigned fields, int i,
                   int first_j, int end_j) {
    const koshi_grid *grid = &worker->host->stepper.plan.grid;
    const float *moment = batch->timeline + step * koshi_timeline_width(grid);
    /* Rows outside a low wall hold only ghosts, which the rows inside look after. */
    if (grid->mur[0][0] && i == 0)
        return;
    if (grid->mur[1][0] && first_j == 0)
        first_j = 1;
    row r = {grid, &worker->host->stepper.plan.tables};
    for (int j = first_j; j < end_j; j++) {
        if (fields & KOSHI_UPDATE_H) {
            locate_row(worker, KOSHI_H, i, j, &r);
            update_h_row(worker, &r, moment, batch->lit);
        }
        if (fields & KOSHI_UPDATE_E) {
            locate_row(worker, KOSHI_E, i, j, &r);
            update_row(worker, &r, KOSHI_E, moment, batch->lit);
            if (r.needs & KOSHI_HAS_EDGES)
                apply_edges(worker, &r, moment, batch->records + 2 * (koshi_index)step * grid->edge_count);
        }
    }
}

static void sample(const koshi_host_fields *host, const koshi_monitor *monitor, const float *phases, int part,
                   int parts) {
    enum { PIECE = 512 }; /* slots gathered at a time, so that each frequency gets a long, plain loop */
    const koshi_plan *plan = &host->stepper.plan;
    const float *field = koshi_host_component(host, monitor->component) + koshi_slot(&plan->grid, monitor->low);
    const koshi_index slots = koshi_monitor_slots(monitor), end = slots * (part + 1) / parts;
    koshi_index first = slots * part / parts;
    int at[3] = {(int)(first / monitor->size[2] / monitor->size[1]), (int)(first / monitor->size[2] % monitor->size[1]),
                 (int)(first % monitor->size[2])};
    phases += 2 * (monitor->component / 3 * plan->frequency_count + monitor->first_frequency);
    for (; first < end; first += PIECE) {
        const int count = (int)(end - first < PIECE ? end - first : PIECE);
        float values[PIECE];
        for (int s = 0; s < count; s++) {
            const koshi_index n = koshi_slot(&plan->grid, at);
            values[s] = monitor->weight[0] * field[n] + monitor->weight[1] * field[n + monitor->pair];
            for (int axis = 2; ++at[axis] == monitor->size[axis] && axis > 0; axis--)
                at[axis] = 0;
        }
        for (int f = 0; f < monitor->frequency_count; f++) {
            float *restrict sums = host->spectra + 2 * (monitor->offset + f * slots + first);
            const float real = phases[2 * f], imaginary = phases[2 * f + 1];
            for (int s = 0; s < count; s++) {
                sums[2 * s] += real * values[s];
                sums[2 * s + 1] += imaginary * values[s];
            }
        }
    }
}

static void measure(const koshi_host_fields *host, int plane, double sums[2]) {
    const koshi_grid grid = host->stepper.plan.grid;
    const float *fields = host->fields;
    sums[KOSHI_E] = sums[KOSHI_H] = 0;
    for (int j = 0; j < grid.cells[1]; j++) {
        const koshi_index first = koshi_slot(&grid, (int[]){grid.first[0] + plane, grid.first[1] + j, grid.first[2]});
        float e = 0, h = 0;
#pragma omp simd reduction(+ : e, h)
        for (int k = 0; k < grid.cells[2]; k++) {
            e += koshi_cell_magnitude(&grid, fields, KOSHI_E, first + k);
            h += koshi_cell_magnitude(&grid, fields, KOSHI_H, first + k);
        }
        sums[KOSHI_E] += e;
        sums[KOSHI_H] += h;
    }
}

const koshi_row_code KOSHI_SIMD_NAME(koshi_rows) = {update, sample, measure};
