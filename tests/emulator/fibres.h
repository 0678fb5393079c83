/* Runs a kernel's grid on one CPU thread. */
#ifndef KOSHI_TESTS_EMULATOR_FIBRES_H
#define KOSHI_TESTS_EMULATOR_FIBRES_H

#include "tests/emulator/cuda_on_cpu.h"

namespace emulator {
/* `together` keeps all blocks alive at once. */
void run_grid(dim3 blocks, dim3 threads, size_t shared_bytes, bool together, const std::function<void()> &kernel);
} // namespace emulator

#endif
