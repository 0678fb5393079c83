/* What a fit minimises. */
#ifndef KOSHI_KERNELS_FIT_OBJECTIVE_H
#define KOSHI_KERNELS_FIT_OBJECTIVE_H

#include "common/formula.h"

#include <stdbool.h>

typedef enum { KOSHI_LOSS_SQUARES, KOSHI_LOSS_HUBER, KOSHI_LOSS_SOFT_L1, KOSHI_LOSS_CAUCHY } koshi_fit_loss;

typedef enum { KOSHI_GAUSSIAN, KOSHI_POISSON } koshi_fit_likelihood;

/* (model - response) * weight, then reshaped so that its square is the loss. For counts it is Pearson's residual, and
 * with errors in x the distance from the curve. */
typedef struct {
    koshi_formula model; /* its variables are the unknowns, then the columns */
    int unknowns, columns;
    int response, weight; /* columns; negative for none */
    koshi_fit_loss loss;
    double loss_scale; /* the residual at which a robust loss parts from the square */
    koshi_fit_likelihood likelihood;
    bool has_sigma_x;
    int x, sigma_x; /* columns */
    bool literal;   /* each operation is rounded as it is written */
} koshi_fit_residual;

/* A formula's own value. */
static inline koshi_fit_residual koshi_fit_bare(koshi_formula formula, int unknowns, int columns) {
    return (koshi_fit_residual){formula, unknowns, columns, .response = -1, .weight = -1};
}

#endif
