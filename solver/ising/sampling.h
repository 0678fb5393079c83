/* Runs the chains of many studies together, and records what they measure. */
#ifndef KOSHI_SOLVER_ISING_SAMPLING_H
#define KOSHI_SOLVER_ISING_SAMPLING_H

#include "solver/ising/machine.h"

/* The studies are admitted and allocated, and their result folders open, for snapshots of whole lattices. `job` is the
 * one that the user started: it gets the progress, any error, and the times, which the studies' jobs share by their
 * flips. The temperatures are shared over the job's team; a helper takes its own, and only leaves checkpoints. */
koshi_status koshi_ising_sample_studies(koshi_job *job, koshi_ising_machine *machine, koshi_ising_study *const *studies,
                                        int count);

#endif
