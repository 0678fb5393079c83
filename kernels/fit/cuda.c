#include "kernels/fit/cuda.h"

#include "common/embedded.h"
#include "common/numbers.h"
#include "common/switches.h"
#include "common/system.h"
#include "kernels/fit/curve_search.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

KOSHI_EMBEDDED(fit_kernels_fatbin);

enum {
    USUAL_SOLO_CURVE = 256,          /* points, at most */
    LONGEST_SOLO_CURVE = 8192,       /* a launch can pause only between two evaluations */
    POINTS_FOR_A_THREAD = 2,         /* at least, before a curve gets more threads */
    SOLO_BLOCKS_FOR_A_PROCESSOR = 4, /* as many as its registers hold */
    SMALL_JOB_CYCLES = 100000000     /* interpreted, these take a few milliseconds */
};

/* Measured on an H200; see docs/performance.md. The speeds are in CPU cores. */
static const double start_s = 0.5, compile_s = 1.3, bytes_per_s = 3e9, interpreter_speed = 100, compiled_speed = 800;

static int64_t mean_length(const koshi_fit_plan *plan) {
    return plan->first[plan->curves] / plan->curves + 1;
}

static int64_t greatest_length(const koshi_fit_plan *plan) {
    int64_t most = 0;
    for (int64_t curve = 0; curve < plan->curves; curve++)
        most = koshi_fit_points(plan, curve) > most ? koshi_fit_points(plan, curve) : most;
    return most;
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
    if (plan->unknowns > KOSHI_FIT_GPU_UNKNOWNS || plan->shared ||
        koshi_fit_gpu_bytes(plan) / (double)plan->curves > gpu->memory)
        return INFINITY;
    return start_s + koshi_fit_gpu_bytes(plan) / bytes_per_s +
           fmin(kernel_seconds(plan, gpu, true), kernel_seconds(plan, gpu, false));
}

static bool should_compile(const koshi_fit_plan *plan, const koshi_gpu_properties *gpu, bool automatic) {
    if (!can_interpret(plan) || koshi_switch_is(KOSHI_SWITCH_FIT_KERNEL, "compiled"))
        return true;
    if (koshi_switch_is(KOSHI_SWITCH_FIT_KERNEL, "interpreted"))
        return false;
    return automatic ? kernel_seconds(plan, gpu, true) < kernel_seconds(plan, gpu, false)
                     : gpu->compiles_text && koshi_fit_cost(plan) > SMALL_JOB_CYCLES;
}

/* Sets the size of the launch, and returns the kernel that it suits. */
static koshi_fit_shape arrange(koshi_fit_gpu *fit) {
    const koshi_fit_plan *plan = fit->chunks.plan;
    const int n = plan->unknowns, processors = fit->gpu.properties.multiprocessors;
    const int64_t length = mean_length(plan);
    koshi_gpu_launch *launch = &fit->chunks.launch;
    if (n <= KOSHI_FIT_FEW_UNKNOWNS && length <= USUAL_SOLO_CURVE && plan->curves >= 32 * processors &&
        greatest_length(plan) <= LONGEST_SOLO_CURVE) {
        launch->threads[0] = KOSHI_FIT_SOLO_THREADS;
        launch->blocks[0] = (unsigned)(SOLO_BLOCKS_FOR_A_PROCESSOR * processors);
        return KOSHI_FIT_SOLO;
    }
    const size_t sum_bytes = (size_t)KOSHI_TRIANGLE_SIZE(n) * koshi_fit_number_size(plan);
    const bool wide = n > KOSHI_FIT_FEW_UNKNOWNS || (fit->compiled && sum_bytes > 200); /* half a team's registers */
    const int most_threads = wide ? KOSHI_FIT_WIDE_THREADS : KOSHI_FIT_TEAM_THREADS;
    const int64_t useful_threads = koshi_divide_up(length, POINTS_FOR_A_THREAD);
    const int64_t useful_blocks = koshi_divide_up(useful_threads, most_threads);
    /* Small blocks spend the least on adding up and waiting, so curves get no more threads than fill the GPU. */
    const int64_t threads_to_fill = koshi_divide_up(processors * most_threads, plan->curves);
    const int64_t threads = useful_threads < threads_to_fill ? useful_threads : threads_to_fill;
    fit->chunks.whole_grid = plan->curves == 1 || (plan->curves < processors / 2 && useful_blocks >= processors);
    launch->threads[0] = fit->chunks.whole_grid && useful_blocks > 1
                             ? (unsigned)most_threads
                             : (unsigned)koshi_min((int)koshi_round_up(threads, 32), most_threads);
    const int64_t blocks = fit->chunks.whole_grid ? useful_blocks : plan->curves;
    const int64_t most_blocks =
        fit->chunks.whole_grid ? processors : processors * (most_threads / (int)launch->threads[0]);
    launch->blocks[0] = (unsigned)(blocks < most_blocks ? blocks : most_blocks);
    launch->cooperative = fit->chunks.whole_grid && launch->blocks[0] > 1;
    launch->shared_bytes = (unsigned)(KOSHI_FIT_SEARCH_BYTES + sum_bytes * (launch->threads[0] / 32) +
                                      koshi_fit_number_size(plan) * (size_t)(2 * n + KOSHI_CURVE_SEARCH_SPACE(n)));
    return wide ? KOSHI_FIT_WIDE : KOSHI_FIT_TEAM;
}

static koshi_status load_kernel(koshi_arena *arena, koshi_fit_gpu *fit, koshi_fit_shape shape) {
    static const char *const shapes[] = {"solo", "team", "wide"};
    koshi_text text = {.arena = arena};
    if (fit->compiled)
        koshi_fit_write_module(&text, fit->chunks.plan, shape);
    KOSHI_TRY(koshi_text_status(&text));
    char name[64];
    snprintf(name, sizeof name, "fit_%s_%s_%s", fit->compiled ? "compiled" : "interpreted", shapes[shape],
             fit->chunks.plan->precision == KOSHI_FLOAT32 ? "float" : "double");
    void *module = koshi_gpu_load(&fit->gpu, fit->compiled ? text.data : koshi_embedded_fit_kernels_fatbin);
    fit->chunks.launch.kernel = koshi_gpu_kernel(&fit->gpu, module, name);
    koshi_free(arena, text.data);
    return KOSHI_OK;
}

koshi_status koshi_fit_open_gpu(koshi_arena *arena, const koshi_fit_plan *plan, const koshi_device *device,
                                koshi_fit_gpu *fit, koshi_fit_solution *solution) {
    KOSHI_TRY(koshi_gpu_open(KOSHI_DEVICE_CUDA, device->index, arena->diag, &fit->gpu));
    if (plan->unknowns > KOSHI_FIT_GPU_UNKNOWNS)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "a GPU fits at most %d unknowns, not %d; use --device cpu",
                            KOSHI_FIT_GPU_UNKNOWNS, plan->unknowns);
    if (plan->shared)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "a GPU does not fit shared unknowns; use --device cpu");
    fit->chunks.gpu = &fit->gpu;
    fit->chunks.plan = plan;
    fit->chunks.threads = device->threads;
    fit->compiled = should_compile(plan, &fit->gpu.properties, device->kind == KOSHI_DEVICE_AUTO);
    if (fit->compiled && !fit->gpu.properties.compiles_text)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE,
                            "to compile this formula, koshi needs an NVIDIA driver for %s or later; update it, or use "
                            "--device cpu",
                            fit->gpu.properties.driver_for_text);
    const koshi_fit_shape shape = arrange(fit);
    const double solving_s =
        kernel_seconds(plan, &fit->gpu.properties, fit->compiled) - (fit->compiled ? compile_s : 0);
    const double started = koshi_seconds();
    KOSHI_TRY(koshi_fit_prepare_chunks(arena, &fit->chunks, solving_s < 2 * koshi_fit_gpu_bytes(plan) / bytes_per_s));
    const double sent = koshi_seconds();
    KOSHI_TRY(load_kernel(arena, fit, shape));
    KOSHI_TRY(koshi_fit_warm_up(&fit->chunks));
    solution->transfer_s = sent - started;
    solution->compile_s = koshi_seconds() - sent;
    return KOSHI_OK;
}
