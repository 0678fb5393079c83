/* Fit problems for tests and benchmarks, from the text of a file. */
#ifndef KOSHI_TESTS_SUPPORT_FITS_H
#define KOSHI_TESTS_SUPPORT_FITS_H

#include "parser/fit/problem.h"

/* The lines that follow `koshi` and `kind`, formatted. The problem lives in test_arena. */
koshi_fit_problem *test_fit_problem(const char *format, ...) KOSHI_PRINTF(1);

/* On the CPU or the reference, without refining. */
koshi_fit_solution test_fit_on_host(const koshi_fit_plan *plan, koshi_device_kind kind, int threads);

/* Values may differ by `share` of a standard error, and variances by that share of themselves. */
void test_fits_agree(const koshi_fit_plan *plan, const koshi_fit_solution *found, const koshi_fit_solution *expected,
                     double share);

/* A formula in a, b and x that uses the operation, and is smooth for a, b and x from 0.2 to 0.9 off a few points. */
const char *test_formula_using(koshi_operation operation);

#endif
