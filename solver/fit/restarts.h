/* Searches again, from other starts, when a single fit may have ended in a false minimum. */
#ifndef KOSHI_SOLVER_FIT_RESTARTS_H
#define KOSHI_SOLVER_FIT_RESTARTS_H

#include "postproc/fit/results.h"

/* Replaces the solution if it finds a better one, and records what it did in `restarts`. The starts are seeded and the
 * work is counted, not timed, so a rerun gives the same digits on any number of threads. */
koshi_status koshi_search_from_other_starts(const koshi_fit_crew *crew, koshi_fit_results *results);

#endif
