/* Each curve's own start: from expressions in its statistics, or from a table. */
#ifndef KOSHI_PARSER_FIT_STARTS_H
#define KOSHI_PARSER_FIT_STARTS_H

#include "parser/fit/problem.h"

/* Before the data are loaded. */
koshi_status koshi_compile_start(koshi_fit_data *data, const koshi_unknown_keys *unknown, koshi_formula *out);

/* Sets the plan's starts, given a formula for each unknown, fixed ones included. */
koshi_status koshi_find_starts(koshi_fit_problem *problem, const koshi_formula *formulas);

#endif
