/* A fit's residual, and if wanted its exact derivatives, as straight-line arithmetic on numbered slots. */
#ifndef KOSHI_KERNELS_FIT_PROGRAM_H
#define KOSHI_KERNELS_FIT_PROGRAM_H

#include "common/arena.h"
#include "kernels/fit/objective.h"
#include "kernels/fit/step.h"

koshi_status koshi_fit_translate(koshi_arena *arena, const koshi_fit_residual *residual, bool with_derivatives,
                                 koshi_fit_program *out);

/* Plainly, at one point. `slots` holds the unknowns and the columns' values in their places. */
void koshi_fit_run_program(const koshi_fit_program *program, double *slots);

#endif
