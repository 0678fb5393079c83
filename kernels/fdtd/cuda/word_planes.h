/* The words of quad.h as the pipeline reads them. A plane that repeats the one before is stored once, and so stays in
 * cache. Along a periodic axis 2, a row has a quad more at each end, and every sample has the medium of its home. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_WORD_PLANES_H
#define KOSHI_KERNELS_FDTD_CUDA_WORD_PLANES_H

#include "kernels/fdtd/cuda/quad_survey.h"

/* A sample that takes one of the plan's currents. */
typedef struct {
    int number, plane, quad; /* that within its plane of words */
    int sample;              /* of the quad's twelve, by component */
} koshi_word_current;

typedef struct {
    koshi_quad_survey survey; /* without its words */
    uint32_t (*words)[2];     /* [quad of a distinct plane][field]; NULL if there are too many patterns */
    int *first_quads;         /* [plane]: where its words start */
    int quad_count, plane_quads, row_quads;
    int margin; /* the quads of a row that lie before the grid's */
    koshi_word_current *currents;
    int current_count, current_quads; /* the quads that have any, in all planes */
} koshi_word_planes;

koshi_status koshi_make_word_planes(koshi_arena *arena, const koshi_plan *plan, int most_patterns, int threads,
                                    koshi_word_planes *out);

#endif
