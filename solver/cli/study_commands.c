/* `koshi optimize` and `koshi refine`. */
#include "solver/cli/command.h"
#include "solver/fdtd/study.h"

static koshi_status optimize(invocation *call) {
    return koshi_optimize(&call->screen.arena, call->operands[0], &call->options, &call->job);
}

static koshi_status refine(invocation *call) {
    return koshi_refine(&call->screen.arena, call->operands[0], &call->options, &call->job);
}

const command optimize_command = {"optimize", optimize, 1, 1, RUN_FLAGS};
const command refine_command = {"refine", refine, 1, 1, RUN_FLAGS};
