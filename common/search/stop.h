/* Why a search ended. */
#ifndef KOSHI_COMMON_SEARCH_STOP_H
#define KOSHI_COMMON_SEARCH_STOP_H

typedef enum {
    KOSHI_STOP_RUNNING,
    KOSHI_STOP_TOLERANCE, /* converged: a further step would change nothing by more than the tolerance */
    KOSHI_STOP_ROUNDING,  /* converged: what is left to gain is below the rounding error of the function */
    KOSHI_STOP_STALLED,   /* no step helps, yet the slope is not zero: a kink, or the edge of the function's domain */
    KOSHI_STOP_MAX_STEPS,
    KOSHI_STOP_NOT_FINITE, /* the function or its slope has no value at the start */
    KOSHI_STOP_REASONS
} koshi_stop;

#endif
