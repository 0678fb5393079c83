/* The subcommands, and those of them that take only a few lines. */
#include "common/parallel.h"
#include "common/simd.h"
#include "kernels/device/choice.h"
#include "solver/bench.h"
#include "solver/cli/command.h"
#include "solver/convert.h"
#include "solver/fdtd/optimize.h"
#include "solver/fdtd/refine.h"
#include "solver/fdtd/study.h"
#include "solver/json_schema.h"

#include <string.h>

static koshi_status run(invocation *call) {
    return koshi_run(&call->screen.arena, call->operands[0], &call->options, &call->job);
}

static koshi_status check(invocation *call) {
    return koshi_check(&call->screen.arena, call->operands[0], &call->options, &call->job);
}

static koshi_status post(invocation *call) {
    return koshi_post(&call->screen.arena, call->operands[0], call->operands[1], &call->options, &call->job);
}

static koshi_status optimize(invocation *call) {
    return koshi_optimize(&call->screen.arena, call->operands[0], &call->options, &call->job);
}

static koshi_status refine(invocation *call) {
    return koshi_refine(&call->screen.arena, call->operands[0], &call->options, &call->job);
}

static koshi_status convert(invocation *call) {
    return koshi_convert(&call->screen.arena, call->operands[0], &call->options, &call->job);
}

static koshi_status bench(invocation *call) {
    return koshi_bench(&call->screen.arena, &call->options, &call->job.headline);
}

static koshi_status schema(invocation *call) {
    return koshi_write_json_schema(&call->screen.arena, &call->job.headline);
}

static koshi_status keys(invocation *call) {
    koshi_kind kind;
    KOSHI_TRY(koshi_parse_kind(&call->screen.arena, call->operands[0], &kind));
    koshi_append(&call->job.headline, "# Keys of `kind: %s`\n\nThis page is the output of `koshi keys %s`.\n\n",
                 koshi_kind_names[kind], koshi_kind_names[kind]);
    koshi_describe_table(&call->job.headline, koshi_driver_for(kind)->schema);
    return koshi_text_status(&call->job.headline);
}

static koshi_status devices(invocation *call) {
    koshi_text *out = &call->job.headline;
    koshi_append(out, "cpu        %d threads (%s), %s, %.1f GB free\n", call->options.device.threads,
                 koshi_uses_thread_pool() ? "native" : "OpenMP", koshi_simd_name(koshi_simd_level()),
                 koshi_available_memory() / 1e9);
    koshi_append(out, "reference  the plain, slow code that the others are tested against\n");
    for (koshi_device_kind kind = KOSHI_DEVICE_CUDA; kind <= KOSHI_DEVICE_OPENCL; kind++) {
        const char *name = koshi_device_kind_name(kind);
        koshi_gpu_properties about;
        int index = 0;
        for (; koshi_survey_gpu(kind, index, &about); index++)
            if (about.obstacle[0])
                koshi_append(out, "%-10s number %d, %s, cannot be used: %s\n", name, index, about.name, about.obstacle);
            else
                koshi_append(out, "%s:%-*d %s, %.1f GB\n", name, 9 - (int)strlen(name), index, about.name,
                             about.memory / 1e9);
        if (index == 0)
            koshi_append(out, "%-10s none (%s)\n", name, about.obstacle);
    }
    return koshi_text_status(out);
}

const command commands[] = {
    {"run", run, 1, 1, RUN_FLAGS},
    {"check", check, 1, 1, OUTPUT | DEVICE | THREADS | SET | QUIET},
    {"post", post, 1, 2, THREADS | NO_PLOTS | QUIET},
    {"optimize", optimize, 1, 1, RUN_FLAGS},
    {"refine", refine, 1, 1, RUN_FLAGS},
    {"convert", convert, 1, 1, OUTPUT | QUIET},
    {"gui", start_launcher, 0, 0, OWN_FLAGS},
    {"new", write_starter, 1, 1, OUTPUT},
    {"schema", schema, 0, 0, 0},
    {"keys", keys, 1, 1, 0},
    {"devices", devices, 0, 0, 0},
    {"bench", bench, 0, 0, DEVICE | THREADS},
    {NULL},
};
