/* Turns a plan's ids into the words and patterns of quad.h. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_QUAD_SURVEY_H
#define KOSHI_KERNELS_FDTD_CUDA_QUAD_SURVEY_H

#include "kernels/fdtd/cuda/quad.h"
#include "kernels/fdtd/gpu/state.h"

typedef struct {
    uint32_t *words; /* [field][quad]; NULL if there are too many patterns */
    koshi_quad_pattern *patterns;
    koshi_quad_poles *poles;
    int pattern_count, pole_count, pole_order;
} koshi_quad_survey;

koshi_status koshi_survey_quads(koshi_arena *arena, const koshi_plan *plan, int most_patterns, int threads,
                                koshi_quad_survey *out);

/* Of its patterns and their poles. */
static inline double koshi_survey_bytes(const koshi_quad_survey *survey) {
    return (double)sizeof *survey->patterns * survey->pattern_count +
           (double)sizeof *survey->poles * survey->pole_count;
}

/* Copies all but the words to the device. */
koshi_status koshi_store_quads(koshi_gpu_stepper *self, koshi_arena *scratch, const koshi_quad_survey *survey,
                               koshi_quad_model *out);

/* Whether an int can number the quads of a component, and those of the state. */
bool koshi_can_number_quads(const koshi_grid *grid);

/* The quads in a row, without those that are all padding. */
int koshi_used_quads(const koshi_grid *grid);

#endif
