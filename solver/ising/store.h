/* How stored files are tied to their model; and samples.bin, from which `koshi post` redoes the results. */
#ifndef KOSHI_SOLVER_ISING_STORE_H
#define KOSHI_SOLVER_ISING_STORE_H

#include "solver/ising/study.h"

/* A file's fingerprint, a hash of all that fixes the chains and their records, also tells its layout. */
typedef enum {
    KOSHI_ISING_SAMPLES,
    KOSHI_ISING_CHECKPOINT,        /* which leaves out the warm-up and the steps, so that a run can be extended */
    KOSHI_ISING_RELEASE_1_SAMPLES, /* and its checkpoints that do not state their length */
    KOSHI_ISING_RELEASE_1_CHECKPOINT,
    KOSHI_ISING_LAYOUTS
} koshi_ising_layout;

uint64_t koshi_ising_fingerprint(const koshi_ising_study *study, koshi_ising_layout layout);

/* The layout of a file with this fingerprint, or LAYOUTS if it is of another model. If its run began under release 1,
 * the study takes that run's dynamics. */
koshi_ising_layout koshi_ising_recognise(koshi_ising_study *study, uint64_t fingerprint);

/* Loading also restores the job's device and times. */
koshi_status koshi_ising_store_study(const koshi_ising_study *study);
koshi_status koshi_ising_load_study(koshi_ising_study *study);

#endif
