/* A large batch of quick fits takes longer to move than to solve. So while the host's threads copy one chunk into
 * pinned memory, the chunks before it are on their way, being solved or coming back, each on a stream of its own. */
#include "kernels/fit/chunks.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "common/system.h"
#include "kernels/fit/curve_search.h"

#include <string.h>

enum {
    LANE_BYTES = 4 << 20, /* pinning memory takes longer than filling it, so the stages are small and used many times */
    LARGEST_STAGE = 16 << 20,
    LARGEST_CHUNK = 1 << 30,
    MOST_COPYING_THREADS = 8, /* more only wait for memory */
    /* Under a tenth of a second. A launch cannot be interrupted, and a GPU with a display is allowed two seconds. */
    CYCLES_FOR_A_LAUNCH = 1 << 27
};

double koshi_fit_gpu_bytes(const koshi_fit_plan *plan) {
    double numbers = 2.0 * (double)plan->curves * plan->unknowns;
    for (int c = 0; c < plan->column_count; c++)
        numbers += (double)koshi_fit_column_length(plan, c);
    return numbers * (double)koshi_fit_number_size(plan) +
           (double)plan->curves * (sizeof(koshi_fit_outcome) + sizeof(int64_t));
}

/* Where a chunk's arrays lie in a lane's buffer, after the outcomes. What comes before `table` is fetched in one piece,
 * and what starts at `values` is sent in one. */
typedef struct {
    size_t variances, covariance, values, counters, table, first, columns, column_bytes, size;
} layout;

static size_t after(size_t offset, int64_t count, size_t size) {
    return offset + (size_t)koshi_round_up(count * (int64_t)size, 256);
}

static layout lay_out(const koshi_fit_plan *plan, int64_t begin, int64_t end) {
    const size_t size = koshi_fit_number_size(plan);
    const int64_t curves = end - begin, n = plan->unknowns;
    layout l = {after(0, curves, sizeof(koshi_fit_outcome))};
    l.covariance = after(l.variances, curves * n, size);
    l.values = after(l.covariance, plan->curves == 1 ? n * n : 0, size);
    l.counters = after(l.values, curves * n, size);
    l.table = after(l.counters, 1, sizeof(koshi_fit_gpu_counters));
    l.first = after(l.table, plan->column_count, sizeof(koshi_fit_gpu_column));
    l.size = l.columns = after(l.first, curves + 1, sizeof(int64_t));
    l.column_bytes = after(0, plan->first[end] - plan->first[begin], size);
    for (int c = 0; c < plan->column_count; c++)
        l.size += plan->columns[c].shared ? 0 : l.column_bytes;
    return l;
}

/* The most curves that fit in a chunk, and at least one. */
static int64_t end_of_chunk(const koshi_fit_chunks *chunks, int64_t begin) {
    int64_t low = begin + 1, high = chunks->whole_grid ? low : chunks->plan->curves;
    while (low < high) {
        const int64_t middle = (low + high + 1) / 2;
        if (lay_out(chunks->plan, begin, middle).size <= (size_t)chunks->chunk_bytes)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static bool is_solo(const koshi_fit_chunks *chunks) {
    return chunks->launch.shared_bytes == 0;
}

static unsigned blocks_for(const koshi_fit_chunks *chunks, int64_t curves) {
    const int64_t useful = is_solo(chunks) ? koshi_divide_up(curves, chunks->launch.threads[0]) : curves;
    return chunks->whole_grid || useful > chunks->launch.blocks[0] ? chunks->launch.blocks[0] : (unsigned)useful;
}

static const char *column_data(const koshi_fit_plan *plan, int column, int64_t point) {
    const koshi_fit_column *from = &plan->columns[column];
    return plan->precision == KOSHI_FLOAT32 ? (const char *)(from->narrow + point)
                                            : (const char *)(from->values + point);
}

/* Numbers cross in the plan's precision. */
static void put_numbers(const koshi_fit_plan *plan, char *to, const double *from, int64_t first, int64_t end) {
    if (plan->precision == KOSHI_FLOAT64)
        memcpy((double *)to + first, from + first, (size_t)(end - first) * sizeof(double));
    for (int64_t i = first; plan->precision == KOSHI_FLOAT32 && i < end; i++)
        ((float *)to)[i] = (float)from[i];
}

static void get_numbers(const koshi_fit_plan *plan, double *to, const char *from, int64_t first, int64_t end) {
    if (plan->precision == KOSHI_FLOAT64)
        memcpy(to + first, (const double *)from + first, (size_t)(end - first) * sizeof(double));
    for (int64_t i = first; plan->precision == KOSHI_FLOAT32 && i < end; i++)
        to[i] = ((const float *)from)[i];
}

static koshi_fit_program send_program(koshi_gpu *gpu, koshi_fit_program program) {
    const koshi_gpu_buffer steps =
        koshi_gpu_store(gpu, program.steps, (size_t)program.step_count * sizeof(koshi_fit_step));
    const koshi_gpu_buffer constants =
        koshi_gpu_store(gpu, program.constants, (size_t)program.constant_count * sizeof(double));
    program.steps = (const koshi_fit_step *)(uintptr_t)steps; /* NOLINT(performance-no-int-to-ptr): on the device */
    program.constants = (const double *)(uintptr_t)constants; /* NOLINT(performance-no-int-to-ptr) */
    return program;
}

static koshi_status send_common(koshi_arena *arena, koshi_fit_chunks *chunks, koshi_fit_launch *job) {
    const koshi_fit_plan *plan = chunks->plan;
    koshi_gpu *gpu = chunks->gpu;
    const size_t size = koshi_fit_number_size(plan), n = (size_t)plan->unknowns;
    KOSHI_NEW(arena, chunks->shared_columns, plan->column_count);
    for (int c = 0; c < plan->column_count; c++)
        if (plan->columns[c].shared)
            chunks->shared_columns[c].values =
                koshi_gpu_store(gpu, column_data(plan, c, 0), (size_t)koshi_fit_column_length(plan, c) * size);
    const double *const limits[] = {plan->lower, plan->upper, plan->offset};
    char *packed;
    KOSHI_NEW(arena, packed, 3 * n * size);
    for (size_t row = 0; row < 3; row++)
        put_numbers(plan, packed + row * n * size, limits[row], 0, plan->unknowns);
    *job = (koshi_fit_launch){
        .value = send_program(gpu, plan->value),
        .gradient = send_program(gpu, plan->gradient),
        .limits = koshi_gpu_store(gpu, packed, 3 * n * size),
        .partial_sums = chunks->whole_grid
                            ? koshi_gpu_allocate(gpu, 2 * KOSHI_TRIANGLE_SIZE(n) * chunks->launch.blocks[0] * size)
                            : 0,
        .pause_bytes = is_solo(chunks)
                           ? koshi_round_up(KOSHI_FIT_SEARCH_BYTES + (int64_t)(KOSHI_CURVE_SEARCH_SPACE(n) * size), 16)
                           : koshi_round_up(chunks->launch.shared_bytes, 16),
        .cycles = chunks->cycles ? chunks->cycles : CYCLES_FOR_A_LAUNCH,
        .tolerance = plan->tolerance,
        .by_simplex = plan->method == KOSHI_NELDER_MEAD,
        .max_steps = plan->max_steps,
        .restarts = KOSHI_FIT_SIMPLEX_RESTARTS,
        .whole_grid = chunks->whole_grid};
    return KOSHI_OK;
}

/* Lanes are worth having if there are chunks enough for them, and the chunks in flight have curves enough for the GPU.
 */
static void choose_chunks(koshi_fit_chunks *chunks, bool overlaps) {
    const double bytes = koshi_fit_gpu_bytes(chunks->plan), curve_bytes = bytes / (double)chunks->plan->curves;
    const double lane_bytes = fmax(LANE_BYTES, curve_bytes * chunks->gpu->properties.multiprocessors / 2);
    const bool has_lanes =
        !chunks->whole_grid &&
        (chunks->chunk_bytes || (overlaps && lane_bytes <= LARGEST_STAGE && bytes > 2 * KOSHI_FIT_LANES * lane_bytes));
    chunks->lane_count = has_lanes ? KOSHI_FIT_LANES : 1;
    if (!chunks->chunk_bytes)
        chunks->chunk_bytes =
            (int64_t)(has_lanes ? lane_bytes : fmin(LARGEST_CHUNK, chunks->gpu->properties.free_memory / 2));
}

koshi_status koshi_fit_prepare_chunks(koshi_arena *arena, koshi_fit_chunks *chunks, bool overlaps) {
    const koshi_fit_plan *plan = chunks->plan;
    koshi_gpu *gpu = chunks->gpu;
    choose_chunks(chunks, overlaps);
    size_t buffer_bytes = 0, stage_bytes = 0;
    unsigned blocks = 0;
    for (int64_t begin = 0, end; begin < plan->curves; begin = end) {
        const layout l = lay_out(plan, begin, end = end_of_chunk(chunks, begin));
        const size_t staged = chunks->lane_count > 1 ? l.size : l.columns;
        buffer_bytes = l.size > buffer_bytes ? l.size : buffer_bytes;
        stage_bytes = staged > stage_bytes ? staged : stage_bytes;
        blocks = blocks_for(chunks, end - begin) > blocks ? blocks_for(chunks, end - begin) : blocks;
    }
    double needed = (double)buffer_bytes * chunks->lane_count;
    for (int c = 0; c < plan->column_count; c++)
        needed += plan->columns[c].shared
                      ? (double)koshi_fit_column_length(plan, c) * (double)koshi_fit_number_size(plan)
                      : 0;
    if (needed > gpu->properties.free_memory)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE,
                            "the data need %.3g GB and the GPU has %.3g GB free; use 'precision: float32', fewer "
                            "points, or --device cpu",
                            needed / 1e9, gpu->properties.free_memory / 1e9);
    koshi_fit_launch job;
    KOSHI_TRY(send_common(arena, chunks, &job));
    /* One allocation serves all the lanes, since each costs the driver much the same. */
    const size_t searches = chunks->whole_grid ? 1 : (size_t)blocks * (is_solo(chunks) ? chunks->launch.threads[0] : 1);
    const size_t lanes = (size_t)chunks->lane_count,
                 lane_bytes = after(buffer_bytes, (int64_t)searches, (size_t)job.pause_bytes);
    const koshi_gpu_buffer buffers = koshi_gpu_allocate(gpu, lanes * lane_bytes);
    char *stages = lanes > 1 ? koshi_gpu_pin(gpu, lanes * stage_bytes) : koshi_allocate(arena, stage_bytes, 1);
    KOSHI_TRY(koshi_gpu_wait(gpu));
    KOSHI_NEED(stages);
    for (size_t l = 0; l < lanes; l++) {
        chunks->lanes[l] = (koshi_fit_lane){job, buffers + l * lane_bytes, stages + l * stage_bytes};
        chunks->lanes[l].job.paused = chunks->lanes[l].buffer + buffer_bytes;
    }
    return KOSHI_OK;
}

static void launch(koshi_fit_chunks *chunks, const koshi_fit_launch *job) {
    koshi_gpu_launch l = chunks->launch;
    l.blocks[0] = blocks_for(chunks, job->curves ? job->curves : 1);
    l.arguments[0] = (koshi_gpu_argument)KOSHI_ARGUMENT(*job);
    koshi_gpu_run(chunks->gpu, &l);
}

koshi_status koshi_fit_warm_up(koshi_fit_chunks *chunks) {
    koshi_fit_launch job = chunks->lanes->job;
    job.counters = chunks->lanes->buffer;
    launch(chunks, &job);
    return koshi_gpu_wait(chunks->gpu);
}

typedef struct {
    koshi_fit_chunks *chunks;
    koshi_fit_solution *solution;
    koshi_fit_lane *lane;
    layout at;
} copying;

/* Each thread takes a share of the chunk's curves. */
static void pack(void *context, int thread, int team) {
    const copying *copy = context;
    const koshi_fit_plan *plan = copy->chunks->plan;
    const koshi_fit_lane *lane = copy->lane;
    const int64_t *first = plan->first + lane->begin, curves = lane->end - lane->begin, n = plan->unknowns;
    const int64_t from = curves * thread / team, to = curves * (thread + 1) / team;
    put_numbers(plan, lane->stage + copy->at.values, plan->starts + lane->begin * n, from * n, to * n);
    for (int64_t curve = thread ? from + 1 : 0; curve <= to; curve++)
        ((int64_t *)(lane->stage + copy->at.first))[curve] = first[curve] - first[0];
    const size_t size = koshi_fit_number_size(plan);
    char *column = lane->stage + copy->at.columns;
    for (int c = 0; copy->chunks->lane_count > 1 && c < plan->column_count; c++)
        if (!plan->columns[c].shared) {
            memcpy(column + (size_t)(first[from] - first[0]) * size, column_data(plan, c, first[from]),
                   (size_t)(first[to] - first[from]) * size);
            column += copy->at.column_bytes;
        }
}

static void unpack(void *context, int thread, int team) {
    const copying *copy = context;
    const koshi_fit_plan *plan = copy->chunks->plan;
    const koshi_fit_lane *lane = copy->lane;
    const koshi_fit_solution *solution = copy->solution;
    const int64_t curves = lane->end - lane->begin, n = plan->unknowns;
    const int64_t from = curves * thread / team, to = curves * (thread + 1) / team;
    memcpy(solution->outcomes + lane->begin + from, (const koshi_fit_outcome *)lane->stage + from,
           (size_t)(to - from) * sizeof(koshi_fit_outcome));
    get_numbers(plan, solution->values + lane->begin * n, lane->stage + copy->at.values, from * n, to * n);
    get_numbers(plan, solution->variances + lane->begin * n, lane->stage + copy->at.variances, from * n, to * n);
    if (solution->covariance && thread == 0)
        get_numbers(plan, solution->covariance, lane->stage + copy->at.covariance, 0, n * n);
}

static int copying_threads(const koshi_fit_chunks *chunks) {
    return chunks->lane_count > 1 ? koshi_clamp(chunks->threads, 1, MOST_COPYING_THREADS) : 1;
}

/* Results follow a launch at once if they go to pinned memory. Otherwise fetching would wait, so they are left for
 * later. */
static void run(const copying *copy) {
    copy->chunks->launches++;
    launch(copy->chunks, &copy->lane->job);
    if (copy->chunks->lane_count > 1)
        koshi_gpu_start_download(copy->chunks->gpu, copy->lane->buffer, 0, copy->lane->stage, copy->at.table);
}

static void start_chunk(koshi_fit_chunks *chunks, koshi_fit_lane *lane, int64_t begin) {
    const koshi_fit_plan *plan = chunks->plan;
    lane->begin = begin;
    lane->end = end_of_chunk(chunks, begin);
    copying copy = {chunks, NULL, lane, lay_out(plan, begin, lane->end)};
    const layout at = copy.at;
    koshi_parallel(copying_threads(chunks), pack, &copy);
    memset(lane->stage + at.counters, 0, sizeof(koshi_fit_gpu_counters));
    koshi_fit_gpu_column *table = (koshi_fit_gpu_column *)(lane->stage + at.table);
    size_t offset = at.columns;
    for (int c = 0; c < plan->column_count; c++) {
        table[c] =
            plan->columns[c].shared ? chunks->shared_columns[c] : (koshi_fit_gpu_column){lane->buffer + offset, -1};
        if (!plan->columns[c].shared && chunks->lane_count == 1)
            koshi_gpu_upload(chunks->gpu, lane->buffer, offset, column_data(plan, c, plan->first[begin]),
                             (size_t)(plan->first[lane->end] - plan->first[begin]) * koshi_fit_number_size(plan));
        offset += plan->columns[c].shared ? 0 : at.column_bytes;
    }
    koshi_gpu_upload(chunks->gpu, lane->buffer, at.values, lane->stage + at.values,
                     (chunks->lane_count > 1 ? at.size : at.columns) - at.values);
    koshi_fit_launch *job = &lane->job;
    job->outcomes = lane->buffer;
    job->variances = lane->buffer + at.variances;
    job->covariance = plan->curves == 1 ? lane->buffer + at.covariance : 0;
    job->values = lane->buffer + at.values;
    job->counters = lane->buffer + at.counters;
    job->columns = lane->buffer + at.table;
    job->first = lane->buffer + at.first;
    job->curves = lane->end - begin;
    job->resumes = false;
    run(&copy);
}

/* Waits for the lane's launch, and either takes its results or launches it again. Adds to `done` the curves finished,
 * and returns a rough count of those that are under way. */
static double attend(koshi_fit_chunks *chunks, koshi_fit_lane *lane, koshi_fit_solution *solution, int64_t *done) {
    copying copy = {chunks, solution, lane, lay_out(chunks->plan, lane->begin, lane->end)};
    koshi_fit_gpu_counters *counters = (koshi_fit_gpu_counters *)(lane->stage + copy.at.counters);
    const double started = koshi_seconds();
    const koshi_status status = koshi_gpu_wait(chunks->gpu);
    solution->solve_s += koshi_seconds() - started;
    if (status != KOSHI_OK)
        return 0;
    if (chunks->lane_count == 1)
        koshi_gpu_download(chunks->gpu, lane->buffer, copy.at.counters, counters, sizeof *counters);
    const double taken = chunks->whole_grid ? 1 : fmin((double)counters->curves_taken, (double)lane->job.curves);
    if (counters->searches_paused > 0 || taken < (double)lane->job.curves) {
        const double share =
            chunks->whole_grid ? counters->steps / (chunks->plan->max_steps + 1.0) : taken - counters->searches_paused;
        lane->job.resumes = true;
        koshi_gpu_zero(chunks->gpu, lane->buffer, copy.at.counters + sizeof counters->curves_taken,
                       sizeof *counters - sizeof counters->curves_taken);
        run(&copy);
        return share;
    }
    if (chunks->lane_count == 1)
        koshi_gpu_download(chunks->gpu, lane->buffer, 0, lane->stage, copy.at.counters);
    koshi_parallel(copying_threads(chunks), unpack, &copy);
    *done += lane->end - lane->begin;
    lane->begin = lane->end;
    return 0;
}

koshi_status koshi_fit_solve_chunks(koshi_fit_chunks *chunks, const koshi_progress *progress,
                                    koshi_fit_solution *solution) {
    const int64_t curves = chunks->plan->curves;
    const double started = koshi_seconds(), waited = solution->solve_s;
    double share = 0;
    bool going = true;
    for (int64_t next = 0, done = 0, turn = 0; going && done < curves && chunks->gpu->status == KOSHI_OK; turn++) {
        koshi_fit_lane *lane = &chunks->lanes[turn % chunks->lane_count];
        koshi_gpu_use_stream(chunks->gpu, (int)(lane - chunks->lanes));
        const double under_way = lane->begin < lane->end ? attend(chunks, lane, solution, &done) : 0;
        if (lane->begin == lane->end && next < curves) {
            start_chunk(chunks, lane, next);
            next = lane->end;
        }
        share = fmax(share, ((double)done + under_way) / (double)curves);
        going = koshi_report_progress(progress, share, "fitting");
    }
    for (int l = chunks->lane_count - 1; l >= 0; l--) {
        koshi_gpu_use_stream(chunks->gpu, l);
        KOSHI_TRY(koshi_gpu_wait(chunks->gpu));
    }
    *(chunks->lane_count > 1 ? &solution->solve_s : &solution->transfer_s) +=
        koshi_seconds() - started - (solution->solve_s - waited);
    return going ? KOSHI_OK : koshi_fit_interrupted(chunks->gpu->arena.diag);
}
