/* A run in batches, which one stepper can hand to another. */
#ifndef KOSHI_TESTS_SUPPORT_RELAY_H
#define KOSHI_TESTS_SUPPORT_RELAY_H

#include "kernels/fdtd/backend.h"
#include "mesher/plan/problem.h"

enum { TEST_BATCH = 17 }; /* steps */

/* Takes a batch, and appends its signals to `out`. */
double *test_take_batch(const koshi_problem *problem, koshi_stepper *stepper, int number, double *out);

/* As a checkpoint does. `from` is then reset. */
void test_pass_state(const koshi_problem *problem, koshi_stepper *from, koshi_stepper *to);

#endif
