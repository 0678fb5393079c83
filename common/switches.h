/* Every variable of the environment that changes what koshi does. KOSHI_SWITCH_NAME is read from KOSHI_NAME. */
#ifndef KOSHI_COMMON_SWITCHES_H
#define KOSHI_COMMON_SWITCHES_H

#include "common/system.h"

#define KOSHI_SWITCHES(X)                                                                                              \
    /* In the manual. */                                                                                               \
    X(CONFINE)          /* the folder outside which no file is read */                                                 \
    X(PROGRESS_SECONDS) /* between lines of progress */                                                                \
    X(PROGRESS_FORMAT)  /* tabs */                                                                                     \
    X(SIMD)             /* the widest vectors to use */                                                                \
    X(THREAD_POOL)      /* 1: koshi's own threads in place of OpenMP's */                                              \
    X(FIT_KERNEL)       /* compiled or interpreted */                                                                  \
    X(GPU_PIPELINE)     /* 0 or 1: whether a GPU takes several steps in a pass */                                      \
    X(GPU_RESIDENT)     /* likewise, the whole model on the chip */                                                    \
    X(GPU_RUNS)         /* the most that share a card */                                                               \
    X(HALO_STEPS)       /* between exchanges */                                                                        \
    X(HALO_OVERLAP)     /* 0 or 1: whether blocks step during an exchange */                                           \
    X(HALO_PEERS)       /* 0 or 1: whether the blocks of one host read each other's memory */                          \
    X(MPI_CUDA_AWARE)   /* 0 or 1: whether MPI takes a GPU's addresses */                                              \
    X(TRACE)            /* 1: each rank prints its times */                                                            \
    /* For tests, which must reach each code path with a small model. */                                               \
    X(CPU_DEPTH)         /* steps in a pass */                                                                         \
    X(CPU_WIDTH)         /* rows in a strip */                                                                         \
    X(CPU_CHUNK)         /* slots in a chunk of rows */                                                                \
    X(CPU_SLABS)         /* 0 or 1: whether threads take slabs */                                                      \
    X(CPU_PATTERNS)      /* the most vectors of coefficients to keep */                                                \
    X(CPU_THREADS_WORTH) /* however small the model */                                                                 \
    X(GPU_SCHEDULE)      /* the pipeline's, by number; -1: by trial */                                                 \
    X(GPU_SHARED)        /* bytes of shared memory */                                                                  \
    X(HALO_SLICES)       /* into which a block's pass is cut */

#define KOSHI_SWITCH_NAME(name) KOSHI_SWITCH_##name,
typedef enum { KOSHI_SWITCHES(KOSHI_SWITCH_NAME) } koshi_switch;

/* False if it is unset or empty. */
bool koshi_switch_text(koshi_switch which, char value[KOSHI_PATH_SIZE]);

bool koshi_switch_is(koshi_switch which, const char *word);
int koshi_switch_number(koshi_switch which, int fallback);

#endif
