/* The CPU back end: which thread takes which rows through which steps.
 *
 * Row (i, j) can take step t once rows (i - 1, j) and (i, j - 1) have, and rows (i + 1, j) and (i, j + 1) have taken
 * step t - 1. In the skewed coordinates I = i + t and J = j + t all of these lie behind it. So a *strip* of J can sweep
 * along I, taking several steps at each stop while those planes are in cache, and the strip beside it can follow one
 * stop behind on another thread.
 *
 * The same order holds for any set of updates that includes all which they depend on. So while a halo is on its way,
 * a box of rows that loses one at each side with each step can go first, and the rest afterwards. */
#include "kernels/fdtd/cpu/rows.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "common/system.h"
#include "kernels/fdtd/sample.h"

#include <string.h>

enum { BOTH = KOSHI_UPDATE_H | KOSHI_UPDATE_E };

typedef struct KOSHI_ALIGNED(64) {
    atomic_int stops; /* of its sweep that a strip has finished */
} strip_progress;

typedef struct {
    koshi_host_fields host;
    koshi_patterns patterns;
    koshi_wall_tables walls;
    int *first_skin;
    const koshi_row_code *code;
    koshi_row_worker *workers;
    int threads;
    bool periodic;
    int depth;                /* the most steps in one sweep */
    int strips, width;        /* rows of J */
    strip_progress *progress; /* [sweep of the batch][strip] */
    double (*plane_sums)[2];
    const koshi_batch *batch;
    const koshi_head_start *head_start; /* while it is being taken */
    int early_steps;                    /* of this batch, in which the inner rows go first */
} cpu_stepper;

static void update_rows(const cpu_stepper *cpu, int thread, int step, unsigned wanted, int i, int first_j, int end_j) {
    int cuts[] = {first_j, end_j, end_j, end_j, end_j};
    if (step < cpu->early_steps) {
        const koshi_plan *plan = &cpu->host.stepper.plan;
        const koshi_slots h = koshi_early_slots(plan, step, KOSHI_H), e = koshi_early_slots(plan, step, KOSHI_E);
        cuts[1] = i >= h.low[0] && i < h.high[0] ? koshi_clamp(h.low[1], first_j, end_j) : end_j;
        cuts[3] = koshi_clamp(h.high[1], cuts[1], end_j);
        cuts[2] = i >= e.low[0] ? koshi_clamp(e.low[1], cuts[1], cuts[3]) : cuts[3];
    }
    const unsigned early[] = {0, KOSHI_UPDATE_H, BOTH, 0};
    for (int part = 0; part < 4; part++) {
        const unsigned fields = wanted & (cpu->head_start ? early[part] : ~early[part]);
        if (fields && cuts[part] < cuts[part + 1])
            cpu->code->update(&cpu->workers[thread], cpu->batch, step, fields, i, cuts[part], cuts[part + 1]);
    }
}

static void attend_to_halo(const cpu_stepper *cpu, int thread) {
    if (cpu->head_start && thread == 0)
        cpu->head_start->attend(cpu->head_start->context);
}

static void sweep_strip(cpu_stepper *cpu, int thread, int sweep, bool follows, int strip, int first_step, int steps) {
    const koshi_grid *grid = &cpu->host.stepper.plan.grid;
    strip_progress *own = &cpu->progress[sweep * cpu->strips + strip];
    /* The sweep before must be done with the rows that this strip reads first, which its skew put further on. */
    const int reach = koshi_min(cpu->strips - 1 - strip, (int)koshi_divide_up(cpu->depth, cpu->width));
    const int stops = grid->size[0] + steps - 1;
    for (int stop = 0; stop < stops; stop++) {
        if (strip > 0)
            koshi_await(&own[-1].stops, stop + 1);
        if (follows)
            koshi_await(&own[reach - cpu->strips].stops, stop + cpu->depth + 1);
        for (int t = koshi_max(0, stop - grid->size[0] + 1); t < steps && t <= stop; t++)
            update_rows(cpu, thread, first_step + t, BOTH, stop - t,
                        koshi_clamp(strip * cpu->width - t, 0, grid->size[1]),
                        koshi_clamp((strip + 1) * cpu->width - t, 0, grid->size[1]));
        atomic_store_explicit(&own->stops, stop + 1 < stops ? stop + 1 : INT32_MAX, memory_order_release);
        attend_to_halo(cpu, thread);
    }
}

/* Returns the number of sweeps. */
static int step_as_wavefront(cpu_stepper *cpu, int thread, int team, int first_sweep, int first_step, int steps) {
    const int sweeps = (int)koshi_divide_up(steps, cpu->depth);
    for (int task = thread; task < sweeps * cpu->strips; task += team) {
        const int sweep = task / cpu->strips, from = steps * sweep / sweeps, to = steps * (sweep + 1) / sweeps;
        sweep_strip(cpu, thread, first_sweep + sweep, sweep > 0, task % cpu->strips, first_step + from, to - from);
    }
    koshi_barrier();
    return sweeps;
}

/* On a periodic axis the first row needs the last, so all of h goes before any of E. */
static void step_in_phases(cpu_stepper *cpu, int thread, int team, int step) {
    const koshi_grid *grid = &cpu->host.stepper.plan.grid;
    const int *size = grid->size;
    const int64_t rows = (int64_t)size[0] * size[1], first = rows * thread / team, end = rows * (thread + 1) / team;
    for (int field = KOSHI_H; field >= KOSHI_E; field--) {
        for (int64_t start = first - first % size[1]; start < end; start += size[1]) {
            update_rows(cpu, thread, step, 1U << field, (int)(start / size[1]),
                        (int)(start < first ? first - start : 0), (int)(end - start < size[1] ? end - start : size[1]));
            attend_to_halo(cpu, thread);
        }
        koshi_barrier();
        if (field == KOSHI_H) {
            if (thread == 0)
                koshi_host_wrap(&cpu->host, cpu->head_start ? cpu->host.stepper.plan.inner : koshi_all_slots(grid));
            koshi_barrier();
        }
    }
}

/* Returns the number of sweeps. */
static int take_steps(cpu_stepper *cpu, int thread, int team, int first_sweep, int step, int until) {
    for (; cpu->periodic && step < until; step++)
        step_in_phases(cpu, thread, team, step);
    return step_as_wavefront(cpu, thread, team, first_sweep, step, until - step);
}

static void run_batch(void *context, int thread, int team) {
    cpu_stepper *cpu = context;
    const koshi_plan *plan = &cpu->host.stepper.plan;
    const koshi_batch *batch = cpu->batch;
    const unsigned saved = koshi_flush_subnormals();
    for (int sample = 0, step = 0, sweep = 0; sample <= batch->samples; sample++) {
        const int until = koshi_steps_before_sample(batch, sample);
        sweep += take_steps(cpu, thread, team, sweep, step, until);
        step = until;
        for (int m = 0; sample < batch->samples && m < plan->monitor_count; m++)
            cpu->code->sample(&cpu->host, &plan->monitors[m],
                              batch->phases + 4 * (koshi_index)sample * plan->frequency_count, thread, team);
        koshi_barrier();
    }
    koshi_restore_subnormals(saved);
}

static void run_on_threads(cpu_stepper *cpu, const koshi_batch *batch, void (*work)(void *, int, int)) {
    cpu->batch = batch;
    for (int p = 0; p < batch->steps * cpu->strips; p++)
        atomic_store_explicit(&cpu->progress[p].stops, 0, memory_order_relaxed);
    koshi_parallel(cpu->threads, work, cpu);
}

static koshi_status advance(koshi_stepper *stepper, const koshi_batch *batch) {
    cpu_stepper *cpu = (cpu_stepper *)stepper;
    run_on_threads(cpu, batch, run_batch);
    cpu->early_steps = 0;
    return KOSHI_OK;
}

static void run_early_steps(void *context, int thread, int team) {
    cpu_stepper *cpu = context;
    const unsigned saved = koshi_flush_subnormals();
    take_steps(cpu, thread, team, 0, 0, cpu->early_steps);
    koshi_restore_subnormals(saved);
}

/* Monitors need every slot at one time, so the box stops at their first sample. */
static void start_early(koshi_stepper *stepper, const koshi_batch *batch, const koshi_head_start *head_start) {
    cpu_stepper *cpu = (cpu_stepper *)stepper;
    cpu->early_steps = koshi_steps_before_sample(batch, 0);
    cpu->head_start = head_start;
    run_on_threads(cpu, batch, run_early_steps);
    cpu->head_start = NULL;
}

static void measure_plane(void *context, int64_t plane, int thread) {
    (void)thread;
    cpu_stepper *cpu = context;
    const unsigned saved = koshi_flush_subnormals();
    cpu->code->measure(&cpu->host, (int)plane, cpu->plane_sums[plane]);
    koshi_restore_subnormals(saved);
}

static koshi_status measure(koshi_stepper *stepper, double sums[2]) {
    cpu_stepper *cpu = (cpu_stepper *)stepper;
    koshi_parallel_for(cpu->threads, stepper->plan.grid.cells[0], measure_plane, cpu);
    sums[KOSHI_E] = sums[KOSHI_H] = 0;
    for (int plane = 0; plane < stepper->plan.grid.cells[0]; plane++) /* in order, so threads change nothing */
        for (int field = 0; field < 2; field++)
            sums[field] += cpu->plane_sums[plane][field];
    return KOSHI_OK;
}

/* A strip keeps depth + 1 planes of width + depth rows in use, which should about fill a core's own cache. Where that
 * is small, a share of the last level serves better than narrow strips, whose short streams defeat the prefetcher. */
static void choose_strips(cpu_stepper *cpu) {
    enum { DEPTH = 6, NARROWEST = 4, SLOTS_WORTH_A_THREAD = 12000, LEAST_CACHE = 2 << 20 };
    const koshi_grid *grid = &cpu->host.stepper.plan.grid;
    const int useful = koshi_tuning("KOSHI_CPU_THREADS_WORTH", (int)(grid->volume / SLOTS_WORTH_A_THREAD) + 1);
    cpu->threads = koshi_clamp(useful, 1, cpu->host.stepper.device.threads);
    cpu->depth = koshi_clamp(koshi_tuning("KOSHI_CPU_DEPTH", DEPTH), 1, 64);
    const int rows = grid->size[1] + cpu->depth - 1;
    const int fitting = koshi_max(LEAST_CACHE, (int)koshi_private_cache_size()) /
                        (6 * (int)sizeof(float) * (cpu->depth + 1)) / grid->size[2];
    const int wanted = koshi_max(2 * cpu->depth, fitting - cpu->depth);
    const int strips = (int)koshi_round_up(koshi_divide_up(rows, wanted), cpu->threads);
    cpu->width =
        koshi_max(1, koshi_tuning("KOSHI_CPU_WIDTH", koshi_max(NARROWEST, (int)koshi_divide_up(rows, strips))));
    cpu->strips = (int)koshi_divide_up(rows, cpu->width);
}

/* Mur's ratio for the ghost of h beside E's component `across`, in the slot of the wall that lies opposite `at`. */
static float wall_ratio(const koshi_plan *plan, int axis, int side, int across, const int at[3]) {
    const koshi_grid *grid = &plan->grid;
    const int node = koshi_wall_node(grid, axis, side);
    const int id = koshi_id(plan, across, koshi_slot(grid, at) + (node - at[axis]) * grid->stride[axis]);
    return koshi_mur_ratio(plan->tables.media[id].wall_speed,
                           koshi_line(grid, &plan->tables, axis, KOSHI_LINE_METRIC + KOSHI_E)[node]);
}

static koshi_status tabulate_walls(cpu_stepper *cpu) {
    const koshi_plan *plan = &cpu->host.stepper.plan;
    const koshi_grid *grid = &plan->grid;
    KOSHI_NEW(&cpu->host.stepper.arena, cpu->walls.end_ratios, grid->volume / grid->size[2]);
    for (int wall = 0; wall < 6; wall++) {
        const int axis = wall / 2, side = wall % 2;
        if (!grid->mur[axis][side])
            continue;
        koshi_slots face = {{0, 0, 0}, {grid->size[0], grid->size[1], grid->size[2]}};
        face.high[axis] = 1;
        if (axis < 2)
            KOSHI_NEW(&cpu->host.stepper.arena, cpu->walls.side_ratios[axis][side], 2 * koshi_slot_count(face));
        KOSHI_FOR_BOX (at, face.low, face.high)
            for (int turn = 0; turn < 2; turn++) {
                float *ratio =
                    axis < 2 ? &cpu->walls.side_ratios[axis][side][(2 * at[1 - axis] + turn) * grid->stride[1] + at[2]]
                             : &cpu->walls.end_ratios[(koshi_index)at[0] * grid->size[1] + at[1]][side][turn];
                *ratio = wall_ratio(plan, axis, side, (axis + 2 - turn) % 3, at);
            }
    }
    return KOSHI_OK;
}

static koshi_status index_skin(cpu_stepper *cpu) {
    const koshi_plan *plan = &cpu->host.stepper.plan;
    const int rows = plan->grid.skin_count ? plan->grid.size[0] * plan->grid.size[1] : 0;
    KOSHI_NEW(&cpu->host.stepper.arena, cpu->first_skin, rows + 1);
    for (int row = 0, number = 0; row <= rows; cpu->first_skin[row++] = number)
        while (number < plan->grid.skin_count && plan->skin[number].row < row)
            number++;
    return KOSHI_OK;
}

static koshi_status equip_worker(cpu_stepper *cpu, koshi_row_worker *worker) {
    koshi_arena *arena = &cpu->host.stepper.arena;
    const int pitch = cpu->host.stepper.plan.grid.size[2];
    *worker = (koshi_row_worker){
        .host = &cpu->host, .patterns = &cpu->patterns, .walls = &cpu->walls, .first_skin = cpu->first_skin};
    for (int component = 0; component < 6; component++)
        worker->components[component] = koshi_host_component(&cpu->host, component);
    KOSHI_NEW(arena, worker->unlisted, cpu->patterns.runs + 1);
    KOSHI_NEW(arena, worker->in_order, cpu->patterns.runs);
    KOSHI_NEW(arena, worker->discard, 4 * pitch + 256);
    for (int a = 0; a < 3; a++)
        worker->extra[a] = worker->discard + (a + 1) * pitch;
    for (int run = 0; run < cpu->patterns.runs; run++)
        worker->in_order[run] = (uint32_t)run;
    return KOSHI_OK;
}

/* Writing the zeros now takes the page faults out of the time loop, and spreads them over the threads. */
static void touch_fields(void *context, int thread, int team) {
    const koshi_host_fields *host = context;
    const koshi_index floats = koshi_field_floats(&host->stepper.plan.grid), first = floats * thread / team;
    memset(host->fields + first, 0, (size_t)(floats * (thread + 1) / team - first) * sizeof(float));
}

static koshi_status open_cpu(koshi_stepper *stepper) {
    cpu_stepper *cpu = (cpu_stepper *)stepper;
    const koshi_grid *grid = &stepper->plan.grid;
    KOSHI_TRY(koshi_host_allocate(&cpu->host, KOSHI_RUN));
    KOSHI_TRY(koshi_list_patterns(&stepper->arena, &stepper->plan, &cpu->patterns));
    stepper->bytes += cpu->patterns.bytes;
    KOSHI_TRY(tabulate_walls(cpu));
    KOSHI_TRY(index_skin(cpu));
    cpu->code = KOSHI_SIMD_PICK(koshi_rows);
    cpu->periodic = grid->periodic[0] || grid->periodic[1] || grid->periodic[2];
    choose_strips(cpu);
    KOSHI_NEW(&stepper->arena, cpu->progress, KOSHI_MAX_BATCH * cpu->strips);
    KOSHI_NEW(&stepper->arena, cpu->plane_sums, grid->cells[0]);
    KOSHI_NEW(&stepper->arena, cpu->workers, cpu->threads);
    for (int thread = 0; thread < cpu->threads; thread++)
        KOSHI_TRY(equip_worker(cpu, &cpu->workers[thread]));
    koshi_parallel(cpu->threads, touch_fields, &cpu->host);
    snprintf(stepper->description, sizeof stepper->description, "cpu (%d thread%s, %s)", cpu->threads,
             cpu->threads == 1 ? "" : "s", koshi_simd_name(koshi_simd_level()));
    return KOSHI_OK;
}

const koshi_backend koshi_backend_cpu = {.size = sizeof(cpu_stepper),
                                         .open = open_cpu,
                                         .advance = advance,
                                         .measure = measure,
                                         .read_plane = koshi_host_read_plane,
                                         .read_spectra = koshi_host_read_spectra,
                                         .reset = koshi_host_reset,
                                         .start_early = start_early};
