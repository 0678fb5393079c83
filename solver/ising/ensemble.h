/* Chains of one study that run together and share a checkpoint: the replicas of one temperature, or with tempering
 * those of all, each temperature in a lane of its own. */
#ifndef KOSHI_SOLVER_ISING_ENSEMBLE_H
#define KOSHI_SOLVER_ISING_ENSEMBLE_H

#include "solver/checkpoint.h"
#include "solver/ising/study.h"

typedef struct {
    koshi_ising_study *study;
    int temperature; /* of its first lane */
    int order;       /* in the file */
    int first_chain; /* in its wave */
    int frames_taken;
    int leg;        /* that its chains are tuned to, in their wave */
    int64_t step;   /* how far its records go, from the start of the warm-up */
    int finished;   /* its last state has been taken, so its spins are needed no more */
    double flips;   /* once it has finished */
    double seconds; /* its share of the solving time */
    bool is_saved;  /* its checkpoint is up to date */
} koshi_ising_ensemble;

static inline koshi_ising_record *koshi_ising_record_of(const koshi_ising_ensemble *one, int lane, int leg) {
    return &one->study->records[(one->temperature + lane) * one->study->model.legs.count + leg];
}

/* Where an ensemble's chains are, while they are on a device. */
typedef struct {
    const koshi_ising_backend *backend;
    void *engine;
    koshi_ising_plan *plan;
    koshi_ising_setting *settings; /* the plan's */
} koshi_ising_chains;

/* Gives the study the dynamics of the run that left checkpoints in `folder`, if any did. */
void koshi_ising_follow_checkpoints(koshi_ising_study *study, const koshi_folder *folder);

/* Refuses checkpoints in `folder` that have another warm-up than the study, or are past its last step. */
koshi_status koshi_ising_judge_checkpoints(koshi_ising_study *study, koshi_folder *folder);

/* Takes up the records in the ensemble's checkpoint, if it has one. One that cannot lead on to a run of this length is
 * deleted, and the chains start again. */
koshi_status koshi_ising_recall(koshi_arena *arena, koshi_ising_ensemble *one);

/* Writes or reads the ensemble's checkpoint, as `act` does. Without `chains`, which only a finished ensemble may be
 * written with, reading takes the records alone. Messages go to `arena`. */
koshi_status koshi_ising_use_checkpoint(koshi_arena *arena, koshi_ising_ensemble *one, const koshi_ising_chains *chains,
                                        koshi_status (*act)(const koshi_checkpoint *));

#endif
