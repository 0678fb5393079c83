/* Compiles a fit's programs for the GPU. It needs only the NVIDIA driver, which turns PTX text into machine code. */
#ifndef KOSHI_KERNELS_FIT_PTX_H
#define KOSHI_KERNELS_FIT_PTX_H

#include "common/text.h"
#include "kernels/fit/plan.h"

typedef enum { KOSHI_FIT_SOLO, KOSHI_FIT_TEAM, KOSHI_FIT_WIDE } koshi_fit_shape;

/* Appends a whole module: the kernel of that shape, and the function koshi_fit_sums that it calls. */
void koshi_fit_write_module(koshi_text *out, const koshi_fit_plan *plan, koshi_fit_shape shape);

#endif
