/* The plan's currents in the pipeline. They fill whole sheets, which would be slow as lists. So before each trip a
 * small kernel works out their terms, as whole quads, and a thread whose word says so takes those of its own. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_PIPELINE_CURRENTS_H
#define KOSHI_KERNELS_FDTD_CUDA_PIPELINE_CURRENTS_H

#include "kernels/fdtd/cuda/word_planes.h"

/* That koshi_store_terms takes on the card. */
double koshi_term_bytes(const koshi_plan *plan, const koshi_word_planes *words);

koshi_status koshi_store_terms(koshi_gpu_stepper *self, koshi_arena *scratch, const koshi_word_planes *words);

#endif
