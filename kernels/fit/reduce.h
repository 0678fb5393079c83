/* Runs a program over a stretch of one curve on the CPU, and reduces its outputs to a triangle. */
#ifndef KOSHI_KERNELS_FIT_REDUCE_H
#define KOSHI_KERNELS_FIT_REDUCE_H

#include "common/search/rules.h"
#include "common/simd.h"
#include "kernels/fit/plan.h"

#include <float.h>

/* Each step runs over this many bytes of points before the next begins, so the slots stay in the first cache. */
enum { KOSHI_FIT_BLOCK_BYTES = 2048 };

typedef struct {
    const koshi_fit_program *program;
    const koshi_fit_column *columns;
    int64_t origin;     /* of the curve in the columns that are not shared */
    int64_t begin, end; /* within the curve */
    const double *unknowns;
    void *scratch; /* koshi_fit_scratch_bytes, starting on a cache line */
    double *table; /* if not NULL, gets the outputs as [output][end - begin] */
} koshi_fit_stretch;

static inline size_t koshi_fit_scratch_bytes(const koshi_fit_program *program) {
    return (size_t)(program->slot_count - program->first_column) * KOSHI_FIT_BLOCK_BYTES +
           (size_t)program->slot_count * 64;
}

static inline size_t koshi_fit_plan_scratch_bytes(const koshi_fit_plan *plan) {
    const size_t for_value = koshi_fit_scratch_bytes(&plan->value),
                 for_gradient = koshi_fit_scratch_bytes(&plan->gradient);
    return for_value > for_gradient ? for_value : for_gradient;
}

/* For a search whose triangles come from these reducers. */
static inline koshi_search_rules koshi_fit_host_rules(const koshi_fit_plan *plan, koshi_fit_precision precision) {
    return (koshi_search_rules){.unknowns = plan->unknowns,
                                .max_steps = plan->max_steps,
                                .restarts = KOSHI_FIT_SIMPLEX_RESTARTS,
                                .tolerance = plan->tolerance,
                                .epsilon = precision == KOSHI_FLOAT32 ? FLT_EPSILON : DBL_EPSILON,
                                .resolution = precision == KOSHI_FLOAT32 ? 1e-5 : 1e-13,
                                .lower = plan->lower,
                                .upper = plan->upper};
}

/* Fills a triangle (common/search/triangle.h) in output_count - 1 unknowns; without derivatives, that is one number. */
typedef void koshi_fit_reducer(const koshi_fit_stretch *stretch, double *triangle);

/* Fills the triangles, side by side, of the pieces into which a whole curve is cut. */
typedef struct koshi_fit_partners {
    void (*reduce)(struct koshi_fit_partners *partners, const koshi_fit_stretch *curve, int64_t piece_length,
                   int pieces, double *triangles);
} koshi_fit_partners;

koshi_fit_reducer koshi_fit_reduce_reference;
KOSHI_SIMD_DECLARE(koshi_fit_reducer, koshi_fit_reduce_doubles);
KOSHI_SIMD_DECLARE(koshi_fit_reducer, koshi_fit_reduce_floats);

#endif
