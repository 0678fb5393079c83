/* Seeded changes to a plan that make it what curved, lossy metal does, only more so. Memory is the test arena's. */
#ifndef KOSHI_TESTS_SUPPORT_ROUGH_PLAN_H
#define KOSHI_TESTS_SUPPORT_ROUGH_PLAN_H

#include "kernels/fdtd/plan.h"

/* Adds variants of each medium, with gains of their own, and scatters them in thin sloping sheets and one dense
 * patch. Some plans get all 65536 ids. */
void test_widen_ids(koshi_plan *plan, uint64_t seed);

/* Gives up to four Debye and Lorentz poles to most media of h, but not to vacuum. It reads no ids. */
void test_add_skin(koshi_plan *plan, uint64_t seed);

/* A plane wave's source is the gain times a difference of incident fields. So on a sliver of a face, whose gain is up
 * to 100, two right back ends differ by 100 roundings. With smaller gains they can be held to the usual limit. */
void test_limit_gains(koshi_plan *plan, float most);

#endif
