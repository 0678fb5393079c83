/* `koshi optimize`: a search over the file's parameters. */
#ifndef KOSHI_SOLVER_FDTD_OPTIMIZE_H
#define KOSHI_SOLVER_FDTD_OPTIMIZE_H

#include "solver/job.h"

/* Like koshi_run. The folder gets the results of the best model, and the search's own files. */
koshi_status koshi_optimize(koshi_arena *arena, const char *path, const koshi_options *options, koshi_job *job);

#endif
