/* How the fit of one curve ended. The host and the GPU share this layout. */
#ifndef KOSHI_KERNELS_FIT_OUTCOME_H
#define KOSHI_KERNELS_FIT_OUTCOME_H

#include "common/search/stop.h"

typedef struct {
    double squares;
    float inflation; /* the largest factor by which correlation inflates a variance */
    koshi_stop stop;
    int steps, evaluations;
} koshi_fit_outcome;

#endif
