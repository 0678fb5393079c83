/* Seeded FDTD models that use every feature, and the comparison of a back end with the reference on them. */
#ifndef KOSHI_TESTS_SUPPORT_RANDOM_MODEL_H
#define KOSHI_TESTS_SUPPORT_RANDOM_MODEL_H

#include "kernels/fdtd/backend.h"
#include "mesher/plan/problem.h"

/* Reads and paints a model, in the test arena. */
koshi_status test_problem(const char *text, koshi_problem **out);
koshi_status test_outlined_problem(const char *text, koshi_problem **out); /* without the painting */

/* A model of about `cells` cells, as YAML. */
const char *test_random_model(uint64_t seed, int cells);

/* The largest difference between the fields of two back ends, in the slots that have a meaning. */
double test_field_difference(const koshi_problem *problem, koshi_stepper *const steppers[2]);

/* The largest difference from the reference in fields, records, spectra and the stop test's sums, each over its own
 * peak. `description`, if given, must be part of the back end's. */
double test_difference_from_reference(const koshi_problem *problem, koshi_device device, int steps,
                                      const char *description);

/* Fails, printing the model, unless `count` models from `first_seed` on agree with the reference to 1e-5. */
void test_random_models(koshi_device device, int first_seed, int count, int cells, const char *description);

/* As test_random_models, with plans that have in turn wide ids, a skin, and both; see rough_plan.h. */
void test_rough_models(koshi_device device, int first_seed, int count, int cells, const char *description);

/* As test_rough_models, with currents in most batches; see random_currents.h. Every other model has a seam in its rows.
 */
void test_models_with_currents(koshi_device device, int first_seed, int count, int cells, const char *description);

#endif
