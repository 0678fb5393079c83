/* `koshi bench`. */
#ifndef KOSHI_SOLVER_BENCH_H
#define KOSHI_SOLVER_BENCH_H

#include "solver/job.h"

/* Adds a line for each back end, or only the one named, with its speed as a share of its measured copy limit. */
koshi_status koshi_bench(koshi_arena *arena, const koshi_options *options, koshi_text *out);

#endif
