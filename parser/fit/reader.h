/* Reads a fit from its file. */
#ifndef KOSHI_PARSER_FIT_READER_H
#define KOSHI_PARSER_FIT_READER_H

#include "parser/fit/problem.h"

/* Reads `keys`, and readies `data` to be declared. */
koshi_status koshi_read_fit_keys(const koshi_scope *scope, const koshi_input *input, int threads,
                                 koshi_fit_problem *problem);

/* Then, for a file with a `model`: everything else. */
koshi_status koshi_read_fit_model(koshi_fit_problem *problem);

/* Completes a plan that has its columns, curves and starts, from `keys`, `unknowns` and `residual`. */
koshi_status koshi_complete_fit_plan(koshi_fit_problem *problem);

#endif
