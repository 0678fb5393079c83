/* The form of a fit's program, which the host and the GPU share. */
#ifndef KOSHI_KERNELS_FIT_STEP_H
#define KOSHI_KERNELS_FIT_STEP_H

#include "common/formula.h"

/* Operations beyond those of a formula. */
enum {
    KOSHI_FIT_COPY = KOSHI_OP_VARIABLE + 1, /* in a graph, slopes do not pass through it */
    KOSHI_FIT_MULTIPLY_ADD,                 /* a * b + c */
    /* a * b, but zero in place of NaN. In the chain rule zero times infinity is a slope of zero, as in sqrt(d * t) at
     * t = 0, or in 1 / (1 + exp(x)) once exp overflows. */
    KOSHI_FIT_CHAIN
};

typedef struct {
    int operation, to;
    int from[3];   /* those not needed repeat the first */
    int handed_to; /* if only one operand of the next step reads the result: 1 + its index; otherwise 0 */
} koshi_fit_step;

/* Slots are, in order: unknowns, constants and what follows from those alone, all the same at every point; then
 * columns, outputs and temporaries. The outputs are the derivatives, if there are any, and then the residual. What is
 * minimised is the sum of the residual's squares; or with `has_deviance` the sum of the slot that follows it. */
typedef struct {
    const koshi_fit_step *steps;
    const double *constants;
    int step_count;
    int uniform_steps; /* the first so many need no column */
    int unknowns, constant_count;
    int first_column, first_output, output_count, slot_count;
    int has_jumps; /* such as floor or sign, which can magnify the last bit of a function */
    int has_deviance;
} koshi_fit_program;

/* One step's operation, on the host. */
double koshi_fit_apply(int operation, double a, double b, double c);

#endif
