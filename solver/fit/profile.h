/* Profile-likelihood intervals. */
#ifndef KOSHI_SOLVER_FIT_PROFILE_H
#define KOSHI_SOLVER_FIT_PROFILE_H

#include "postproc/fit/results.h"

/* Sets `intervals`, after koshi_judge_fit. Where curves share unknowns, only the shared ones get theirs. */
koshi_status koshi_find_profile_intervals(const koshi_fit_crew *crew, koshi_fit_results *results);

#endif
