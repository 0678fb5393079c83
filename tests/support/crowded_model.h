/* Seeded FDTD models that take every stage of painting: averages, thin wires, real metals, files, line ports, loads and
 * periodic seams, and in some too few ids. */
#ifndef KOSHI_TESTS_SUPPORT_CROWDED_MODEL_H
#define KOSHI_TESTS_SUPPORT_CROWDED_MODEL_H

#include <stdint.h>

/* As YAML, in the test arena. It names tetrahedron.stl and block.npy after `folder`, which ends in a slash or is empty.
 */
const char *test_crowded_model(uint64_t seed, const char *folder);

#endif
