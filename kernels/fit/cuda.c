#include "kernels/fit/cuda.h"

#include "common/embedded.h"
#include "common/numbers.h"
#include "common/system.h"
#include "kernels/fit/curve_search.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

KOSHI_EMBEDDED(fit_kernels_fatbin);

enum {
    LONGEST_SOLO_CURVE = 256,      /* points */
    POINTS_FOR_A_THREAD = 2,       /* at least, before a curve gets more threads */
    POINTS_FOR_A_LAUNCH = 1 << 26, /* a launch cannot be interrupted, and a display's GPU allows it a few seconds */
    MOST_EVALUATIONS_FOR_A_LAUNCH = 4096,
    SOLO_BLOCKS_FOR_A_PROCESSOR = 4, /* as many as its registers hold */
    SMALL_JOB_CYCLES = 100000000     /* interpreted, these take a few milliseconds */
};

/* Measured on an H200; see docs/performance.md. The speeds are in CPU cores. */
static const double start_s = 0.5, compile_s = 1.3, bytes_per_s = 3e9, interpreter_speed = 100, compiled_speed = 800;

static size_t number_size(const koshi_fit_plan *plan) {
    return plan->precision == KOSHI_FLOAT32 ? sizeof(float) : sizeof(double);
}

static int64_t mean_length(const koshi_fit_plan *plan) {
    return plan->first[plan->curves] / plan->curves + 1;
}

double koshi_fit_gpu_bytes(const koshi_fit_plan *plan) {
    double numbers = 2.0 * (double)plan->curves * plan->unknowns;
    for (int c = 0; c < plan->column_count; c++)
        numbers += (double)koshi_fit_column_length(plan, c);
    return numbers * (double)number_size(plan) + (double)plan->curves * (sizeof(koshi_fit_outcome) + sizeof(int64_t));
}

static bool can_interpret(const koshi_fit_plan *plan) {
    return plan->unknowns <= KOSHI_FIT_FEW_UNKNOWNS &&
           koshi_max(plan->gradient.slot_count, plan->value.slot_count) <= KOSHI_FIT_INTERPRETER_SLOTS;
}

static double kernel_seconds(const koshi_fit_plan *plan, const koshi_gpu_properties *gpu, bool compiled) {
    const double share = plan->precision == KOSHI_FLOAT32 ? gpu->float_rate : gpu->double_rate;
    const double core_s = koshi_fit_cost(plan) / KOSHI_FIT_CORE_HZ / share;
    if (compiled)
        return gpu->compiles_text ? compile_s + core_s / compiled_speed : INFINITY;
    /* The interpreter spends most of its time on decoding, which is as quick for doubles as for floats. */
    const double speed = fmin(interpreter_speed * gpu->float_rate / share, compiled_speed);
    return can_interpret(plan) ? core_s / speed : INFINITY;
}

double koshi_fit_gpu_seconds(const koshi_fit_plan *plan, const koshi_gpu_properties *gpu) {
    if (plan->unknowns > KOSHI_FIT_GPU_UNKNOWNS || plan->shared || koshi_fit_gpu_bytes(plan) > gpu->memory)
        return INFINITY;
    return start_s + koshi_fit_gpu_bytes(plan) / bytes_per_s +
           fmin(kernel_seconds(plan, gpu, true), kernel_seconds(plan, gpu, false));
}

static bool should_compile(const koshi_fit_plan *plan, const koshi_gpu_properties *gpu, bool automatic) {
    const char *wish = getenv("KOSHI_FIT_KERNEL");
    if (!can_interpret(plan))
        return true;
    if (wish && (strcmp(wish, "compiled") == 0 || strcmp(wish, "interpreted") == 0))
        return wish[0] == 'c';
    return automatic ? kernel_seconds(plan, gpu, true) < kernel_seconds(plan, gpu, false)
                     : gpu->compiles_text && koshi_fit_cost(plan) > SMALL_JOB_CYCLES;
}

/* Sets the size of the launch, and returns the kernel that it suits. */
static koshi_fit_shape arrange(koshi_fit_gpu *fit) {
    const koshi_fit_plan *plan = fit->plan;
    const int n = plan->unknowns, processors = fit->gpu.properties.multiprocessors;
    const int64_t length = mean_length(plan);
    koshi_gpu_launch *launch = &fit->launch;
    if (n <= KOSHI_FIT_FEW_UNKNOWNS && length <= LONGEST_SOLO_CURVE && plan->curves >= 32 * processors) {
        launch->threads[0] = KOSHI_FIT_SOLO_THREADS;
        launch->blocks[0] = (unsigned)(SOLO_BLOCKS_FOR_A_PROCESSOR * processors);
        return KOSHI_FIT_SOLO;
    }
    const size_t sum_bytes = (size_t)KOSHI_TRIANGLE_SIZE(n) * number_size(plan);
    const bool wide = n > KOSHI_FIT_FEW_UNKNOWNS || (fit->compiled && sum_bytes > 200); /* half a team's registers */
    const int most_threads = wide ? KOSHI_FIT_WIDE_THREADS : KOSHI_FIT_TEAM_THREADS;
    const int64_t useful_threads = koshi_divide_up(length, POINTS_FOR_A_THREAD);
    const int64_t useful_blocks = koshi_divide_up(useful_threads, most_threads);
    /* Small blocks spend the least on adding up and waiting, so curves get no more threads than fill the GPU. */
    const int64_t threads_to_fill = koshi_divide_up(processors * most_threads, plan->curves);
    const int64_t threads = useful_threads < threads_to_fill ? useful_threads : threads_to_fill;
    fit->whole_grid = plan->curves == 1 || (plan->curves < processors / 2 && useful_blocks >= processors);
    launch->threads[0] = fit->whole_grid && useful_blocks > 1
                             ? (unsigned)most_threads
                             : (unsigned)koshi_min((int)koshi_round_up(threads, 32), most_threads);
    const int64_t blocks = fit->whole_grid ? useful_blocks : plan->curves;
    const int64_t most_blocks = fit->whole_grid ? processors : processors * (most_threads / (int)launch->threads[0]);
    launch->blocks[0] = (unsigned)(blocks < most_blocks ? blocks : most_blocks);
    launch->cooperative = fit->whole_grid && launch->blocks[0] > 1;
    launch->shared_bytes = (unsigned)(KOSHI_FIT_SEARCH_BYTES + sum_bytes * (launch->threads[0] / 32) +
                                      number_size(plan) * (size_t)(2 * n + KOSHI_CURVE_SEARCH_SPACE(n)));
    return wide ? KOSHI_FIT_WIDE : KOSHI_FIT_TEAM;
}

static koshi_status load_kernel(koshi_arena *arena, koshi_fit_gpu *fit, koshi_fit_shape shape) {
    static const char *const shapes[] = {"solo", "team", "wide"};
    koshi_text text = {.arena = arena};
    if (fit->compiled)
        koshi_fit_write_module(&text, fit->plan, shape);
    KOSHI_TRY(koshi_text_status(&text));
    char name[64];
    snprintf(name, sizeof name, "fit_%s_%s_%s", fit->compiled ? "compiled" : "interpreted", shapes[shape],
             fit->plan->precision == KOSHI_FLOAT32 ? "float" : "double");
    void *module = koshi_gpu_load(&fit->gpu, fit->compiled ? text.data : koshi_embedded_fit_kernels_fatbin);
    fit->launch.kernel = koshi_gpu_kernel(&fit->gpu, module, name);
    fit->launch.arguments[0] = (koshi_gpu_argument)KOSHI_ARGUMENT(fit->job);
    koshi_free(arena, text.data);
    return KOSHI_OK;
}

/* Numbers cross in the plan's precision. */
static koshi_status send(koshi_arena *arena, koshi_fit_gpu *fit, koshi_gpu_buffer to, int64_t offset,
                         const double *numbers, int64_t count) {
    const size_t size = number_size(fit->plan);
    float *narrow = NULL;
    if (size == sizeof(float))
        KOSHI_NEW(arena, narrow, count);
    for (int64_t i = 0; narrow && i < count; i++)
        narrow[i] = (float)numbers[i];
    koshi_gpu_upload(&fit->gpu, to, (size_t)offset * size, narrow ? (const void *)narrow : numbers,
                     (size_t)count * size);
    koshi_free(arena, narrow);
    return KOSHI_OK;
}

static void fetch(koshi_fit_gpu *fit, koshi_gpu_buffer from, double *numbers, int64_t count) {
    const size_t size = number_size(fit->plan);
    koshi_gpu_download(&fit->gpu, from, 0, numbers, (size_t)count * size);
    for (int64_t i = count - 1; size == sizeof(float) && i >= 0; i--) { /* widens in place, from the end */
        float narrow;
        memcpy(&narrow, (const char *)numbers + (size_t)i * size, size);
        numbers[i] = narrow;
    }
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

static koshi_status send_plan(koshi_arena *arena, koshi_fit_gpu *fit) {
    const koshi_fit_plan *plan = fit->plan;
    koshi_gpu *gpu = &fit->gpu;
    const size_t size = number_size(plan), n = (size_t)plan->unknowns, curves = (size_t)plan->curves;
    koshi_fit_gpu_column *columns;
    KOSHI_NEW(arena, columns, plan->column_count);
    for (int c = 0; c < plan->column_count; c++) {
        const koshi_fit_column *column = &plan->columns[c];
        const void *values = size == sizeof(float) ? (const void *)column->narrow : column->values;
        columns[c].values = koshi_gpu_store(gpu, values, (size_t)koshi_fit_column_length(plan, c) * size);
        columns[c].origin_mask = column->shared ? 0 : -1;
    }
    fit->job = (koshi_fit_launch){
        .value = send_program(gpu, plan->value),
        .gradient = send_program(gpu, plan->gradient),
        .columns = koshi_gpu_store(gpu, columns, (size_t)plan->column_count * sizeof *columns),
        .first = koshi_gpu_store(gpu, plan->first, (curves + 1) * sizeof *plan->first),
        .limits = koshi_gpu_allocate(gpu, 3 * n * size),
        .values = koshi_gpu_allocate(gpu, curves * n * size),
        .variances = koshi_gpu_allocate(gpu, curves * n * size),
        .covariance = curves == 1 ? koshi_gpu_allocate(gpu, n * n * size) : 0,
        .outcomes = koshi_gpu_allocate(gpu, curves * sizeof(koshi_fit_outcome)),
        .counters = koshi_gpu_allocate(gpu, sizeof(koshi_fit_gpu_counters)),
        .partial_sums = koshi_gpu_allocate(gpu, 2 * KOSHI_TRIANGLE_SIZE(n) * fit->launch.blocks[0] * size),
        .paused = koshi_gpu_allocate(gpu, fit->launch.shared_bytes),
        .tolerance = plan->tolerance,
        .by_simplex = plan->method == KOSHI_NELDER_MEAD,
        .max_steps = plan->max_steps,
        .restarts = KOSHI_FIT_SIMPLEX_RESTARTS};
    const double *const limits[] = {plan->lower, plan->upper, plan->offset};
    for (int row = 0; row < 3; row++)
        KOSHI_TRY(send(arena, fit, fit->job.limits, row * plan->unknowns, limits[row], plan->unknowns));
    KOSHI_TRY(send(arena, fit, fit->job.values, 0, plan->starts, plan->curves * plan->unknowns));
    return koshi_gpu_wait(gpu);
}

koshi_status koshi_fit_open_gpu(koshi_arena *arena, const koshi_fit_plan *plan, const koshi_device *device,
                                koshi_fit_gpu *fit, koshi_fit_solution *solution) {
    KOSHI_TRY(koshi_gpu_open(KOSHI_DEVICE_CUDA, device->index, arena->diag, &fit->gpu));
    if (plan->unknowns > KOSHI_FIT_GPU_UNKNOWNS)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "a GPU fits at most %d unknowns, not %d; use --device cpu",
                            KOSHI_FIT_GPU_UNKNOWNS, plan->unknowns);
    if (plan->shared)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "a GPU does not fit shared unknowns; use --device cpu");
    if (koshi_fit_gpu_bytes(plan) > fit->gpu.properties.free_memory)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE,
                            "the data need %.3g GB and the GPU has %.3g GB free; use 'precision: float32', fewer "
                            "points, or --device cpu",
                            koshi_fit_gpu_bytes(plan) / 1e9, fit->gpu.properties.free_memory / 1e9);
    fit->plan = plan;
    fit->compiled = should_compile(plan, &fit->gpu.properties, device->kind == KOSHI_DEVICE_AUTO);
    if (fit->compiled && !fit->gpu.properties.compiles_text)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE,
                            "to compile this formula, koshi needs an NVIDIA driver for %s or later; update it, or use "
                            "--device cpu",
                            fit->gpu.properties.driver_for_text);
    const koshi_fit_shape shape = arrange(fit);
    const double started = koshi_seconds();
    KOSHI_TRY(send_plan(arena, fit));
    const double sent = koshi_seconds();
    KOSHI_TRY(load_kernel(arena, fit, shape));
    /* The driver finishes loading a kernel, and reserves its stack, at the first launch. This one has no curves. */
    koshi_gpu_run(&fit->gpu, &fit->launch);
    KOSHI_TRY(koshi_gpu_wait(&fit->gpu));
    solution->transfer_s = sent - started;
    solution->compile_s = koshi_seconds() - sent;
    return KOSHI_OK;
}

koshi_status koshi_fit_on_gpu(koshi_arena *arena, koshi_fit_gpu *fit, const koshi_progress *progress,
                              koshi_fit_solution *solution) {
    const koshi_fit_plan *plan = fit->plan;
    koshi_fit_launch *job = &fit->job;
    koshi_gpu *gpu = &fit->gpu;
    const int64_t share = POINTS_FOR_A_LAUNCH / mean_length(plan);
    const int64_t at_once = fit->whole_grid ? 1 : share / (job->by_simplex ? 8 : 1) + fit->launch.blocks[0];
    job->evaluations = fit->whole_grid ? koshi_clamp((int)share * 8, 2, MOST_EVALUATIONS_FOR_A_LAUNCH) : 0;

    const double started = koshi_seconds();
    while (job->begin < plan->curves) {
        koshi_fit_gpu_counters counters = {0};
        job->end = job->begin + at_once < plan->curves ? job->begin + at_once : plan->curves;
        koshi_gpu_zero(gpu, job->counters, 0, sizeof counters);
        koshi_gpu_run(gpu, &fit->launch);
        koshi_gpu_download(gpu, job->counters, 0, &counters, sizeof counters);
        KOSHI_TRY(gpu->status);
        job->resumes = fit->whole_grid && !counters.finished;
        job->begin = job->resumes ? job->begin : job->end;
        const double done = (double)job->begin + (job->resumes ? counters.steps / (plan->max_steps + 1.0) : 0);
        if (!koshi_report_progress(progress, done / (double)plan->curves, "fitting"))
            return koshi_fit_interrupted(arena->diag);
    }
    const double solved = koshi_seconds();
    koshi_gpu_download(gpu, job->outcomes, 0, solution->outcomes, (size_t)plan->curves * sizeof(koshi_fit_outcome));
    fetch(fit, job->values, solution->values, plan->curves * plan->unknowns);
    fetch(fit, job->variances, solution->variances, plan->curves * plan->unknowns);
    if (solution->covariance)
        fetch(fit, job->covariance, solution->covariance, plan->unknowns * plan->unknowns);
    solution->solve_s += solved - started;
    solution->transfer_s += koshi_seconds() - solved;
    return koshi_gpu_wait(gpu);
}
