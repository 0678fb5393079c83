/* The monitors' sums of a model with an exact incident wave. They are read as the scattered field, as those of every
 * other plane wave are, and that wave is given beside them. */
#ifndef KOSHI_SOLVER_FDTD_LIT_SUMS_H
#define KOSHI_SOLVER_FDTD_LIT_SUMS_H

#include "kernels/fdtd/backend.h"
#include "mesher/plan/incident.h"
#include "mesher/plan/problem.h"
#include "postproc/fdtd/sums.h"

/* Start from the first three. The caller releases the arena. */
typedef struct {
    const koshi_problem *problem;
    koshi_stepper *stepper;
    koshi_arena arena;
    double frequency; /* that was read last */
    koshi_incident_wave wave;
    double complex *pulses; /* the pulse's spectrum at each of the monitors' frequencies */
} koshi_lit_sums;

/* Makes `sums` read by way of this. */
koshi_status koshi_attach_lit_sums(koshi_lit_sums *lit, koshi_sums *sums);

/* The power that the model takes out of the wave, at each frequency of the surface: what flows in through that, of the
 * total field less the scattered one. */
koshi_status koshi_measure_extinction(koshi_lit_sums *lit, const koshi_recording *recording, koshi_run_record *run);

#endif
