#include "kernels/fdtd/cpu/yee.h"

#include "common/numbers.h"
#include "kernels/fdtd/cpu/vector.h"
#include "kernels/fdtd/sample.h"

#include <string.h>

/* What a loop is compiled for. Rare things share one general loop, which tests for the layers as it runs. */
typedef struct {
    int field;
    bool in_layer[3];
    bool is_general; /* it also takes the plane wave, media that scale the PML's loss, and unlisted patterns */
} variant;

/* All that a run reads lies at some distance in bytes from its place in the fields' first component. Most distances are
 * the same for every row, and fit in registers; one pointer for each array would not. */
typedef uintptr_t place, distance;

KOSHI_INLINE float *address(place here, distance away) {
    return (float *)(here + away); // NOLINT(performance-no-int-to-ptr)
}

/* Keeps the compiler from turning the sums with a value back into pointers of their own. */
KOSHI_INLINE uintptr_t opaque(uintptr_t value) {
    __asm__("" : "+r"(value));
    return value;
}

typedef struct {
    const koshi_row_work *work;
    int i, j;
    place start;
    distance one, three, five; /* so many components on */
    distance beside[2][2];     /* [axis][turn]: the other field's neighbours along axes 0 and 1 */
    distance layer[3][2];      /* the PML's state */
    distance along[3];         /* metric, decay and drive along axis 2 */
    vector metric[2], decay[2], drive[2];
    const float *patterns;
} row;

KOSHI_INLINE float *component_at(const row *r, place here, int component) {
    return address(here, component == 3 ? r->three : component == 5 ? r->five : (distance)component * r->one);
}

KOSHI_INLINE int column_of(const row *r, place here) {
    return (int)((here - r->start) / sizeof(float));
}

/* The PML's coefficients for one component, in a medium that scales its loss. A rate of one gives the table's. */
static void scale_layer(const koshi_plan *plan, int component, int axis, const int at[3], vector *decay,
                        vector *drive) {
    const koshi_grid *grid = &plan->grid;
    const int field = component / 3;
    vector rate = {0}, lines[3];
    for (int lane = 0; lane < LANES; lane++)
        rate[lane] = plan->tables.media[field * grid->id_count + koshi_id(plan, component, koshi_slot(grid, at) + lane)]
                         .layer_rate;
    static const int names[] = {KOSHI_LINE_METRIC, KOSHI_LINE_LOSS, KOSHI_LINE_SHIFT};
    for (int n = 0; n < 3; n++) {
        const float *line = koshi_line(grid, &plan->tables, axis, names[n] + field) + at[axis];
        lines[n] = axis == 2 ? AT(line) : splat(*line);
    }
    const vector loss = lines[1] * rate;
    *decay = 1 / (1 + loss + lines[2]);
    *drive = loss * *decay * lines[0];
}

/* Steps the PML's state for the two terms of the curl that are differences along `axis`, and adds it to them. */
KOSHI_INLINE void absorb(const row *r, variant v, int axis, place here, bool is_scaled, const vector differences[2],
                         vector curl[3]) {
    vector decay = axis < 2 ? r->decay[axis % 2] : load_once(address(here, r->along[1]));
    vector drive = axis < 2 ? r->drive[axis % 2] : load_once(address(here, r->along[2]));
    for (int turn = 0; turn < 2; turn++) {
        const int a = (axis + 1 + turn) % 3;
        float *state = address(here, r->layer[axis][turn]);
        if (is_scaled)
            scale_layer(&r->work->tables->host->stepper.plan, 3 * v.field + a, axis,
                        (int[]){r->i, r->j, column_of(r, here)}, &decay, &drive);
        const vector kept = decay * AT(state),
                     next = turn ? fuse_minus(drive, differences[turn], kept) : fuse(drive, differences[turn], kept);
        AT(state) = next;
        curl[a] += next;
    }
}

/* The plane wave's source for one component of a run, and its incident field one step ago. */
static __attribute__((noinline)) void scatter(const koshi_row_work *work, int component, const int at[3],
                                              const float *keep, const float *gain, float *restrict source,
                                              float *restrict previous) {
    const koshi_plan *plan = &work->tables->host->stepper.plan;
    const koshi_grid *grid = &plan->grid;
    const float *moment = work->moment, started = moment[KOSHI_TIMELINE_STARTED];
    for (int wave = 0; wave < grid->wave_count; wave++) {
        const float time = moment[KOSHI_TIMELINE_TIME + component / 3] -
                           koshi_delays(grid, &plan->tables, wave, component, 0)[at[0]] -
                           koshi_delays(grid, &plan->tables, wave, component, 1)[at[1]];
        const float *delay = koshi_delays(grid, &plan->tables, wave, component, 2) + at[2],
                    amplitude = grid->wave[wave][component];
        if (amplitude == 0)
            continue;
#pragma omp simd
        for (int s = 0; s < LANES; s++) {
            const koshi_incident incident = koshi_add_wave(grid, (koshi_incident){0}, amplitude, time - delay[s]);
            source[s] += koshi_scattering_source(keep[s], gain[s], incident);
            previous[s] += started * incident.previous;
        }
    }
}

/* koshi_step_poles for the three components of a run. `next` is the part of its pattern that holds their poles. */
KOSHI_INLINE void polarise(const koshi_host_fields *host, const int at[3], const float *next, const vector old_total[3],
                           vector curl[3]) {
    const koshi_grid *grid = &host->stepper.plan.grid;
    const koshi_index volume = grid->pole_volume;
    float *first = host->state + koshi_pole_index(grid, 0, 0, at);
#pragma GCC unroll 3
    for (int a = 0; a < 3; a++) {
        koshi_run_poles poles;
        memcpy(&poles, next, sizeof poles);
        next += LANES;
        if (poles.count == 0)
            continue;
        const vector e = old_total[a], *c = (const vector *)next;
        vector sum = fuse(*c++, e, curl[a]);
        float *y = first + 2 * a * volume;
        int p = 0;
        for (; p < poles.first_order; p++, c += 3, y += 6 * volume) {
            const vector u = load_once(y);
            sum = fuse(c[2], u, sum);
            AT(y) = u + fuse(c[0], u, c[1] * e);
        }
        for (; p < poles.count; p++, c += 8, y += 6 * volume) {
            const vector u = load_once(y), w = load_once(y + volume);
            sum = fuse(c[7], w, fuse(c[2], u, sum));
            AT(y) = u + fuse(c[3], w, fuse(c[0], u, c[1] * e));
            AT(y + volume) = w + fuse(c[5], w, fuse(c[4], u, c[6] * e));
        }
        curl[a] = sum;
        next = (const float *)c;
    }
}

/* The end of a run's update, for a pattern of any kind that has vectors. */
KOSHI_INLINE void finish_run(const koshi_row_work *work, bool lit, int field, const int at[3], unsigned kind,
                             const float *pattern, float *own, vector curl[3]) {
    const koshi_index stride = work->tables->host->stepper.plan.grid.component_stride;
    vector kept[3], old_total[3], source[3];
    for (int a = 0; a < 3; a++) {
        const vector keep = kind == KOSHI_RUN_LOSSLESS ? splat(1) : AT(pattern + (3 + a) * LANES);
        old_total[a] = AT(own + a * stride);
        kept[a] = keep * old_total[a];
        source[a] = splat(0);
        if (lit)
            scatter(work, 3 * field + a, at, (const float *)&keep, pattern + a * LANES, (float *)&source[a],
                    (float *)&old_total[a]);
    }
    if (kind == KOSHI_RUN_DISPERSIVE)
        polarise(work->tables->host, at, pattern + 6 * LANES, old_total, curl);
    for (int a = 0; a < 3; a++) {
        const vector next = fuse(AT(pattern + a * LANES), curl[a], kept[a]);
        AT(own + a * stride) = lit ? next + source[a] : next;
    }
}

/* koshi_make_pattern, for a run without poles or ghosts. */
KOSHI_INLINE void gather_pattern(const koshi_plan *plan, int field, const int at[3], bool is_wide, float *out) {
    const koshi_medium *media = plan->tables.media + field * plan->grid.id_count;
    koshi_index first = 3 * field * plan->grid.volume + koshi_slot(&plan->grid, at);
    for (int a = 0; a < 3; a++, first += plan->grid.volume) {
        vector gain = {0}, keep = {0};
#pragma GCC unroll 16
        for (int lane = 0; lane < LANES; lane++) {
            const koshi_medium *medium = &media[is_wide ? ((const uint16_t *)plan->ids)[first + lane]
                                                        : ((const uint8_t *)plan->ids)[first + lane]];
            gain[lane] = medium->gain;
            keep[lane] = medium->keep;
        }
        AT(out + a * LANES) = gain;
        AT(out + (3 + a) * LANES) = keep;
    }
}

static unsigned make_pattern(const koshi_plan *plan, int field, const int at[3], float *out) {
    const koshi_grid *grid = &plan->grid;
    if (field == KOSHI_H ? koshi_frozen_components(grid, field, at[0], at[1])
                         : koshi_in_pole_box(grid, 0, at[0]) && koshi_in_pole_box(grid, 1, at[1]) &&
                               koshi_in_pole_box(grid, 2, at[2]))
        return (unsigned)koshi_make_pattern(plan, LANES, field, at, out);
    if (koshi_has_wide_ids(grid))
        gather_pattern(plan, field, at, true, out);
    else
        gather_pattern(plan, field, at, false, out);
    return KOSHI_RUN_LOSSY;
}

/* Also takes the plane wave, and patterns that are not listed. */
static __attribute__((noinline)) void finish_rare_run(const koshi_row_work *work, int field, const int at[3],
                                                      unsigned kind, const float *pattern, float *own, vector curl[3]) {
    if (kind == KOSHI_RUN_UNLISTED) {
        pattern = work->pattern;
        kind = make_pattern(&work->tables->host->stepper.plan, field, at, work->pattern);
    }
    if (!work->lit && kind == KOSHI_RUN_LOSSY) /* which then keeps its values in registers */
        finish_run(work, false, field, at, KOSHI_RUN_LOSSY, pattern, own, curl);
    else
        finish_run(work, work->lit, field, at, kind, pattern, own, curl);
}

static __attribute__((noinline)) void finish_dispersive_run(const koshi_row_work *work, int i, int j, int k,
                                                            const float *pattern, float *own, vector x, vector y,
                                                            vector z) {
    finish_run(work, false, KOSHI_E, (int[]){i, j, k}, KOSHI_RUN_DISPERSIVE, pattern, own, (vector[]){x, y, z});
}

KOSHI_INLINE void take_curl(const row *r, variant v, place here, bool is_scaled, vector curl[3]) {
    const int other = 3 * (1 - v.field), dk = v.field == KOSHI_E ? -1 : 1;
    const float *x = component_at(r, here, other), *y = component_at(r, here, other + 1);
    const vector own[3] = {load_once(x), load_once(y), load_once(component_at(r, here, other + 2))},
                 metric = load_once(address(here, r->along[0]));
    /* [axis][turn to the component whose curl has it], with a minus sign for the first turn */
    const vector differences[3][2] = {
        {own[2] - AT(address(here, r->beside[0][0])), own[1] - AT(address(here, r->beside[0][1]))},
        {own[0] - AT(address(here, r->beside[1][0])), own[2] - AT(address(here, r->beside[1][1]))},
        {own[1] - AT(y + dk), own[0] - AT(x + dk)}};
    curl[0] = fuse_minus(metric, differences[2][0], r->metric[1] * differences[1][1]);
    curl[1] = fuse_minus(r->metric[0], differences[0][0], metric * differences[2][1]);
    curl[2] = fuse_minus(r->metric[1], differences[1][0], r->metric[0] * differences[0][1]);
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++)
        if (v.in_layer[axis])
            absorb(r, v, axis, here, is_scaled, differences[axis], curl);
}

KOSHI_INLINE void update_run(const row *r, variant v, place here, uint32_t code) {
    float *const own[3] = {component_at(r, here, 3 * v.field), component_at(r, here, 3 * v.field + 1),
                           component_at(r, here, 3 * v.field + 2)};
    vector curl[3];
    if (__builtin_expect(code == KOSHI_RUN_VACUUM, 1)) {
        take_curl(r, v, here, false, curl);
        for (int a = 0; a < 3; a++)
            AT(own[a]) += curl[a];
        return;
    }
    if (code == KOSHI_RUN_METAL)
        return;
    take_curl(r, v, opaque(here), v.is_general && r->work->tables->patterns.has_rates, curl);
    const unsigned kind = code % KOSHI_RUN_KINDS;
    const float *pattern = r->patterns + (size_t)(code / KOSHI_RUN_KINDS) * LANES;
    if (v.is_general)
        finish_rare_run(r->work, v.field, (int[]){r->i, r->j, column_of(r, here)}, kind, pattern, own[0], curl);
    else if (kind == KOSHI_RUN_LOSSLESS)
        for (int a = 0; a < 3; a++)
            AT(own[a]) = fuse(AT(pattern + a * LANES), curl[a], AT(own[a]));
    else if (kind == KOSHI_RUN_LOSSY || v.field == KOSHI_H)
        for (int a = 0; a < 3; a++)
            AT(own[a]) = fuse(AT(pattern + a * LANES), curl[a], AT(pattern + (3 + a) * LANES) * AT(own[a]));
    else
        finish_dispersive_run(r->work, r->i, r->j, column_of(r, here), pattern, own[0], curl[0], curl[1], curl[2]);
}

KOSHI_INLINE void take_axis(row *r, const koshi_axis_tables *tables, int axis, int slot, bool in_layer) {
    r->metric[axis] = splat(tables[axis].metric[slot]);
    if (in_layer) {
        r->decay[axis] = splat(tables[axis].decay[slot]);
        r->drive[axis] = splat(tables[axis].drive[slot]);
    }
}

KOSHI_INLINE row locate_row(const koshi_row_work *work, variant v, int i, int j) {
    const koshi_host_fields *host = work->tables->host;
    const koshi_grid *grid = &host->stepper.plan.grid;
    const koshi_axis_tables *along = &work->tables->axes[v.field][2];
    const distance one = (distance)grid->component_stride * sizeof(float);
    const place start = (place)(host->fields + grid->origin + i * grid->stride[0] + j * grid->stride[1]);
    row r = {work,
             i,
             j,
             start,
             opaque(one),
             opaque(3 * one),
             opaque(5 * one),
             .along = {(place)along->metric - start, (place)along->decay - start, (place)along->drive - start},
             .patterns = work->tables->patterns.vectors};
#pragma GCC unroll 6
    for (int n = 0; n < 6; n++) {
        const int axis = n / 2, turn = n % 2, source = 3 * (1 - v.field) + (axis + 2 - turn) % 3;
        if (axis < 2)
            r.beside[axis][turn] =
                opaque((distance)source * one + (distance)koshi_neighbour(grid, v.field, axis) * sizeof(float));
        if (axis == 2 || v.in_layer[axis])
            r.layer[axis][turn] =
                opaque((place)(host->state +
                               koshi_layer_index(grid, axis, 3 * v.field + (axis + 1 + turn) % 3, (int[]){i, j, 0})) -
                       start);
    }
    return r;
}

/* The rows are all in the PML of axis 1, on one side, or all outside it. */
KOSHI_INLINE void update_rows(const koshi_row_work *work, variant v, int i, int first_j, int end_j) {
    const koshi_cpu_tables *tables = work->tables;
    const koshi_grid *grid = &tables->host->stepper.plan.grid;
    const int columns = tables->live.high[2];
    const distance pitch = (distance)grid->stride[1] * sizeof(float), end = (distance)columns * sizeof(float),
                   low_end = (distance)koshi_min(grid->layer_low[2], columns) * sizeof(float),
                   middle_end = (distance)koshi_min(grid->layer_high[2], columns) * sizeof(float),
                   cut = (distance)(grid->layer_high[2] - grid->layer_low[2]) * sizeof(float);
    const uint32_t *row_codes = tables->patterns.row_codes[v.field] + (koshi_index)i * grid->size[1];
    const variant at_ends = {v.field, {v.in_layer[0], v.in_layer[1], true}, v.is_general};
    row r = locate_row(work, v, i, first_j);
    take_axis(&r, tables->axes[v.field], 0, i, v.in_layer[0]);
    for (; r.j < end_j; r.j++, r.start += pitch) {
        take_axis(&r, tables->axes[v.field], 1, r.j, v.in_layer[1]);
        const uint32_t *code = tables->patterns.codes + row_codes[r.j];
        place here = r.start;
        for (const place stop = r.start + low_end; here < stop; here = opaque(here + sizeof(vector)))
            update_run(&r, at_ends, here, *code++);
        for (const place stop = r.start + middle_end; here < stop; here = opaque(here + sizeof(vector)))
            update_run(&r, v, here, *code++);
        for (int turn = 0; turn < 2; turn++) /* the state has no middle */
            r.layer[2][turn] -= cut;
        for (const place stop = r.start + end; here < stop; here = opaque(here + sizeof(vector)))
            update_run(&r, at_ends, here, *code++);
        for (int line = 0; line < 3; line++)
            r.along[line] -= pitch;
    }
}

typedef void rows_code(const koshi_row_work *work, int i, int first_j, int end_j);

#define ROWS_CODE(name, ...)                                                                                           \
    static void name(const koshi_row_work *work, int i, int first_j, int end_j) {                                      \
        update_rows(work, (variant){__VA_ARGS__}, i, first_j, end_j);                                                  \
    }
ROWS_CODE(e_inside, KOSHI_E, {false, false})
ROWS_CODE(e_in_layer_0, KOSHI_E, {true, false})
ROWS_CODE(e_in_layer_1, KOSHI_E, {false, true})
ROWS_CODE(e_in_both, KOSHI_E, {true, true})
ROWS_CODE(h_inside, KOSHI_H, {false, false})
ROWS_CODE(h_in_layer_0, KOSHI_H, {true, false})
ROWS_CODE(h_in_layer_1, KOSHI_H, {false, true})
ROWS_CODE(h_in_both, KOSHI_H, {true, true})

static __attribute__((noinline)) void update_general(const koshi_row_work *work, int field, bool in_layer_0,
                                                     bool in_layer_1, int i, int first_j, int end_j) {
    update_rows(work, (variant){field, {in_layer_0, in_layer_1}, true}, i, first_j, end_j);
}

void KOSHI_SIMD_NAME(koshi_yee)(const koshi_row_work *work, int field, int i, int first_j, int end_j) {
    static rows_code *const tuned[2][2][2] = {{{e_inside, e_in_layer_1}, {e_in_layer_0, e_in_both}},
                                              {{h_inside, h_in_layer_1}, {h_in_layer_0, h_in_both}}};
    const koshi_grid *grid = &work->tables->host->stepper.plan.grid;
    const koshi_patterns *patterns = &work->tables->patterns;
    const uint8_t *has = patterns->row_has[field] + (koshi_index)i * grid->size[1];
    const bool in_layer_0 = koshi_in_layer(grid, 0, i);
    for (int j = first_j, until; j < end_j; j = until) {
        const bool in_layer_1 = koshi_in_layer(grid, 1, j);
        const int border = j < grid->layer_low[1] ? grid->layer_low[1] : in_layer_1 ? end_j : grid->layer_high[1];
        const unsigned scaled = in_layer_0 || in_layer_1 ? KOSHI_ROW_MATTER : KOSHI_ROW_MATTER_IN_LAYERS;
        const unsigned rare = (patterns->is_full ? KOSHI_ROW_UNLISTED : 0) | (work->lit ? KOSHI_ROW_MATTER : 0) |
                              (patterns->has_rates ? scaled : 0);
        const bool is_general = has[j] & rare;
        until = koshi_min(end_j, border);
        for (int other = j + 1; rare && other < until; other++)
            if ((bool)(has[other] & rare) != is_general)
                until = other;
        if (is_general)
            update_general(work, field, in_layer_0, in_layer_1, i, j, until);
        else
            tuned[field][in_layer_0][in_layer_1](work, i, j, until);
    }
}
