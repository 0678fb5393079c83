/* One Ising model with all its temperatures: a plain run, or one point of a sweep. */
#ifndef KOSHI_SOLVER_ISING_STUDY_H
#define KOSHI_SOLVER_ISING_STUDY_H

#include "parser/ising/model.h"
#include "postproc/ising/series.h"
#include "postproc/ising/snapshots.h"
#include "solver/job.h"

/* The arrays have an element for each temperature, in the job's arena. */
typedef struct {
    koshi_job *job;
    koshi_ising_model model;
    koshi_ising_series *series;
    koshi_ising_film *stills;     /* the first replica's last state */
    koshi_ising_film *animations; /* NULL if there are none to make */
    int64_t *steps_taken;         /* with the warm-up; short of the end only after an interruption */
    double flips;                 /* attempted; for Wolff, made */
} koshi_ising_study;

/* Reads the job's model. The series and films get their shapes, and their memory only from koshi_ising_allocate_study.
 */
koshi_status koshi_ising_read_study(koshi_job *job, koshi_ising_study *study);
koshi_status koshi_ising_allocate_study(koshi_ising_study *study);
double koshi_ising_study_bytes(const koshi_ising_study *study); /* on the host, for its records and outputs */

/* A hash of all that fixes the chains and their records; and one that leaves out the warm-up and the steps. */
uint64_t koshi_ising_fingerprint(const koshi_ising_study *study);
uint64_t koshi_ising_fingerprint_of_any_length(const koshi_ising_study *study);

/* samples.bin, from which `koshi post` redoes the results. Loading also restores the job's device and times. */
koshi_status koshi_ising_store_study(const koshi_ising_study *study);
koshi_status koshi_ising_load_study(koshi_ising_study *study);

#endif
