#include "solver/bench.h"

#include "common/parallel.h"
#include "kernels/device/choice.h"
#include "mesher/stages.h"
#include "parser/load.h"
#include "solver/fdtd/stepping.h"

#include <string.h>

/* The copy limit is the rate at which six fields can be read and written once: no one-step kernel can beat it. */
static const double BYTES_PER_CELL = 48;
enum { COPIES = 4 };

typedef struct {
    char *memory;
    size_t bytes;
} host_copy;

/* Moving a block by a few kilobytes reads and writes each line once, as an update in place does. */
static void copy_share(void *context, int thread, int team) {
    enum { DISTANCE = 4160 };
    const host_copy *copy = context;
    const size_t share = copy->bytes / (size_t)team;
    char *own = copy->memory + share * (size_t)thread;
    for (size_t at = 0; at + 2 * (size_t)DISTANCE <= share; at += DISTANCE)
        memcpy(own + at, own + at + DISTANCE, DISTANCE);
}

static koshi_status measure_copy_limit(koshi_arena *arena, koshi_device device, size_t bytes, double *cells_per_s) {
    koshi_gpu gpu = {0};
    koshi_gpu_buffer buffers[2] = {0, 0};
    host_copy copy = {NULL, bytes};
    if (device.kind < KOSHI_DEVICE_CUDA)
        KOSHI_NEW(arena, copy.memory, bytes);
    else if (koshi_gpu_open(device.kind, device.index, arena->diag, &gpu) == KOSHI_OK)
        buffers[0] = koshi_gpu_allocate(&gpu, bytes), buffers[1] = koshi_gpu_allocate(&gpu, bytes);
    *cells_per_s = 0;
    for (int trial = 0; trial < 3; trial++) {
        const double start = koshi_seconds();
        for (int n = 0; n < COPIES; n++)
            if (copy.memory)
                koshi_parallel(device.kind == KOSHI_DEVICE_CPU ? device.threads : 1, copy_share, &copy);
            else
                koshi_gpu_copy(&gpu, buffers[1], buffers[0], bytes);
        if (!copy.memory)
            koshi_gpu_wait(&gpu);
        *cells_per_s = fmax(*cells_per_s, 2.0 * COPIES * (double)bytes / BYTES_PER_CELL / (koshi_seconds() - start));
    }
    const koshi_status status = gpu.status;
    koshi_gpu_close(&gpu);
    koshi_free(arena, copy.memory);
    return status;
}

/* A monopole on a dielectric block between Mur walls, with its port and stop tests. */
static koshi_status make_problem(koshi_arena *arena, int cells, int steps, int threads, koshi_problem *problem) {
    const char *text = koshi_format(
        arena,
        "koshi: 1\nkind: fdtd\nunits: {length: mm, frequency: GHz}\nparameters: {n: %d}\nfrequencies: 20\nboundary: "
        "mur\n"
        "mesh: {x: &axis {lines: [-n/2, n/2], cells: n}, y: *axis, z: *axis}\nmaterials: {block: {epsilon: "
        "2}}\ngeometry:\n"
        "- {shape: box, material: block, x: [-0.4*n, 0.4*n], y: [-0.4*n, 0.4*n], z: [-n/4, 0]}\n"
        "- {shape: box, material: pec, x: [-n/4, n/4], y: [-n/4, n/4], z: 0}\n- {shape: wire, material: pec, from: [0, "
        "0, 0], to: [0, 0, n/4]}\n"
        "ports: {at: [0, 0, 0.1], axis: z}\npulse: {width: 20 ps}\nrun: {steps: %d, decay: 0, check_every: 198}\n",
        cells, steps);
    KOSHI_NEED(text);
    koshi_input input;
    koshi_scope scope;
    KOSHI_TRY(koshi_parse_input(arena, "bench", text, strlen(text), &input));
    KOSHI_TRY(koshi_make_scope(arena, &input, NULL, 0, &scope));
    KOSHI_TRY(koshi_outline_problem(&scope, input.root, problem));
    return koshi_complete_problem(problem, threads);
}

static koshi_status bench_device(koshi_arena *arena, koshi_device device, const koshi_progress *progress,
                                 koshi_text *out) {
    koshi_gpu_properties about = {.is_processor = true};
    if (device.kind >= KOSHI_DEVICE_CUDA)
        KOSHI_TRY(koshi_gpu_describe(device.kind, device.index, arena->diag, &about));
    const bool slow = device.kind != KOSHI_DEVICE_CPU && about.is_processor;
    const int cells = slow ? 100 : about.is_processor ? 200 : about.memory > 12e9 ? 500 : 300;
    double limit;
    KOSHI_TRY(measure_copy_limit(arena, device, (size_t)(about.is_processor ? 400 : 800) << 20, &limit));
    koshi_problem *problem;
    KOSHI_NEW(arena, problem, 1);
    KOSHI_TRY(make_problem(arena, cells, slow ? 24 : 396, device.threads, problem));
    koshi_stepper *stepper = NULL;
    koshi_recording recording;
    koshi_status status = koshi_stepper_open(&problem->plan, device, arena->diag, &stepper);
    if (status == KOSHI_OK)
        status = koshi_record_runs(problem, stepper, progress, &recording);
    koshi_stepper_close(stepper);
    KOSHI_TRY(status);
    const double speed = koshi_cell_count(&problem->mesh) * recording.runs->steps / recording.solve_s;
    koshi_append(out, "%3d^3 %16s %16s %5.0f %%  %s\n", cells, koshi_with_prefix(limit, "cell/s").text,
                 koshi_with_prefix(speed, "cell/s").text, 100 * speed / limit, recording.device);
    return KOSHI_OK;
}

koshi_status koshi_bench(koshi_arena *arena, const koshi_options *options, koshi_text *out) {
    const bool all = options->device.kind == KOSHI_DEVICE_AUTO;
    koshi_append(out, "cells %16s %16s   share  back end\n", "copy limit", "speed");
    for (koshi_device device = options->device; device.kind <= KOSHI_DEVICE_OPENCL; device.kind++) {
        if (device.kind == KOSHI_DEVICE_AUTO)
            continue;
        if (all && device.kind >= KOSHI_DEVICE_CUDA)
            device.index = koshi_first_usable_gpu(device.kind);
        koshi_diagnostics *quiet; /* the test model's warnings are no news to the user */
        KOSHI_NEW(arena, quiet, 1);
        koshi_arena own = {.diag = quiet};
        const koshi_status status = bench_device(&own, device, &options->progress, out);
        koshi_arena_release(&own);
        memcpy(arena->diag->error, quiet->error, sizeof quiet->error);
        if (!all || (status != KOSHI_OK && status != KOSHI_EINPUT))
            return status;
    }
    return koshi_text_status(out);
}
