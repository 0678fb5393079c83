/* The results of an FDTD run that was interrupted. */
#ifndef KOSHI_SOLVER_FDTD_PARTIAL_H
#define KOSHI_SOLVER_FDTD_PARTIAL_H

#include "postproc/fdtd/answers.h"
#include "solver/job.h"

/* Writes the tables of the ports that had their turn, and a report and a summary that say `interrupted`. */
koshi_status koshi_publish_partial_fdtd(koshi_job *job, const koshi_model *model, const koshi_recording *recording);

#endif
