/* One Ising model with all its temperatures: a plain run, or one point of a sweep. */
#ifndef KOSHI_SOLVER_ISING_STUDY_H
#define KOSHI_SOLVER_ISING_STUDY_H

#include "parser/ising/model.h"
#include "postproc/ising/record.h"
#include "postproc/ising/snapshots.h"
#include "solver/job.h"

/* The arrays are in the job's arena, and have an element for each temperature unless they say otherwise. */
typedef struct {
    koshi_job *job;
    koshi_ising_model model;
    koshi_ising_record *records;  /* for each row */
    koshi_ising_film *stills;     /* the first replica's last state */
    koshi_ising_film *animations; /* NULL if there are none to make */
    int64_t *steps_taken;         /* with the warm-up; short of the end only after an interruption */
    int8_t *lattices;             /* [temperature][snapshot][site], if they are taken every so many steps */
    int *ladder;                  /* tempering: the temperatures by rising beta */
    double *energies;             /* tempering: [temperature][replica], after the latest step */
    double flips;                 /* attempted; for Wolff, made */
} koshi_ising_study;

/* Reads the job's model. The records and films get their shapes, and their memory only from koshi_ising_allocate_study.
 */
koshi_status koshi_ising_read_study(koshi_job *job, koshi_ising_study *study);
koshi_status koshi_ising_allocate_study(koshi_ising_study *study);
double koshi_ising_study_bytes(const koshi_ising_study *study); /* on the host, for its records and outputs */

/* The temperatures that must run together, and their chains. */
static inline int koshi_ising_lanes(const koshi_ising_model *model) {
    return model->exchange_every ? model->beta.count : 1;
}

static inline int koshi_ising_chain_count(const koshi_ising_model *model) {
    return koshi_ising_lanes(model) * model->replicas;
}

/* Of each temperature. */
static inline int64_t koshi_ising_lattice_count(const koshi_ising_model *model) {
    return model->snapshot_every ? koshi_ising_total_steps(model) / model->snapshot_every : 0;
}

static inline int8_t *koshi_ising_lattices_of(const koshi_ising_study *study, int temperature) {
    return study->lattices +
           temperature * koshi_ising_lattice_count(&study->model) * study->records->series.lattice.sites;
}

#endif
