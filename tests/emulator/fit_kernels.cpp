/* The emulator cannot run PTX, so the kernels that a GPU would compile at run time interpret their programs here. */
#include "tests/emulator/cuda_on_cpu.h"

#ifndef __noinline__
#define __noinline__
#endif

/* Time passes when it is read, so that a long launch pauses here too. */
static long long clock64() {
    static long long cycles;
    return cycles += 1 << 14;
}

#include "kernels/fit/fit_kernels.cu"

#define EMULATE_COMPILED(shape, real)                                                                                  \
    COMPILED_KERNEL(shape, real, 2048)                                                                                 \
    EMULATE_KERNEL(fit_compiled_##shape##_##real)

EMULATE_KERNEL(fit_interpreted_solo_float);
EMULATE_KERNEL(fit_interpreted_solo_double);
EMULATE_KERNEL(fit_interpreted_team_float);
EMULATE_KERNEL(fit_interpreted_team_double);
EMULATE_COMPILED(solo, float);
EMULATE_COMPILED(solo, double);
EMULATE_COMPILED(team, float);
EMULATE_COMPILED(team, double);
EMULATE_COMPILED(wide, float);
EMULATE_COMPILED(wide, double);
