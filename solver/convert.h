/* `koshi convert`. */
#ifndef KOSHI_SOLVER_CONVERT_H
#define KOSHI_SOLVER_CONVERT_H

#include "solver/job.h"

/* Writes an .ofd file as YAML with the same results, to `options->output`, which must not exist yet. */
koshi_status koshi_convert(koshi_arena *arena, const char *path, const koshi_options *options, koshi_job *job);

#endif
