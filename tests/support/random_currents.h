/* Seeded currents for a plan, as an exact incident wave has. Memory is the test arena's. */
#ifndef KOSHI_TESTS_SUPPORT_RANDOM_CURRENTS_H
#define KOSHI_TESTS_SUPPORT_RANDOM_CURRENTS_H

#include "kernels/fdtd/backend.h"

/* A ragged sheet across each axis, anywhere in the mesh, and alike on both sides of a seam. */
void test_add_currents(koshi_plan *plan, uint64_t seed);

/* For the steps of a batch. A few of them are off. */
const koshi_knots *test_random_knots(int steps, uint64_t seed);

/* The back end's `advance`. One on the host knows no currents, so it takes single steps and has them added between. */
void test_advance_with_currents(koshi_stepper *stepper, const koshi_batch *batch);

#endif
