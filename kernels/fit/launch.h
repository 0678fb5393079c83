/* What the host hands to a fit kernel, and the three shapes of kernel. */
#ifndef KOSHI_KERNELS_FIT_LAUNCH_H
#define KOSHI_KERNELS_FIT_LAUNCH_H

#include "kernels/fit/step.h"

#include <stdint.h>

enum {
    /* `solo`: a thread to each curve. */
    KOSHI_FIT_SOLO_THREADS = 128,
    /* `team`: a block to each curve, or the whole grid to one. */
    KOSHI_FIT_TEAM_THREADS = 512,
    KOSHI_FIT_FEW_UNKNOWNS = 8, /* the most that those two take */
    /* `wide`: like `team`, with twice the registers for each thread. It is always compiled at run time. */
    KOSHI_FIT_WIDE_THREADS = 256,
    KOSHI_FIT_GPU_UNKNOWNS = 32,
    KOSHI_FIT_INTERPRETER_SLOTS = 64,
    KOSHI_FIT_SEARCH_BYTES =
        512 /* for a koshi_curve_search, at the start of a team's shared memory or of a paused state */
};

typedef struct {
    uint64_t values;
    int64_t origin_mask; /* all ones, or zero for a column that the curves share */
} koshi_fit_gpu_column;

typedef struct {
    unsigned long long curves_taken;
    /* The rest start from zero at each launch. */
    unsigned searches_paused;
    unsigned arrivals;   /* at the barriers of a grid, all added up */
    unsigned last_round; /* after which the whole grid pauses */
    int steps;           /* of the whole grid's search */
} koshi_fit_gpu_counters;

/* Addresses are those of the device, and numbers are in the kernel's precision. */
typedef struct {
    koshi_fit_program value, gradient;
    uint64_t columns, first;
    uint64_t limits; /* [3][unknowns]: lower bounds, upper bounds and simplex offsets */
    uint64_t values; /* the starts, which the results replace */
    uint64_t variances, covariance, outcomes;
    uint64_t counters;
    uint64_t partial_sums; /* [2][sum][block] */
    uint64_t paused;       /* each search's state between launches */
    int64_t pause_bytes;   /* for each */
    int64_t cycles;        /* after so many, a launch pauses at its next evaluation. That changes no result */
    int64_t curves;
    double tolerance;
    int by_simplex, max_steps, restarts;
    int whole_grid; /* shares the one curve */
    int resumes;
} koshi_fit_launch;

#endif
