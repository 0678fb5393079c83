/* Whether two forecasts of a run give the same answer. Each is the samples up to its step, and its modes after that. */
#ifndef KOSHI_SOLVER_FDTD_AGREEMENT_H
#define KOSHI_SOLVER_FDTD_AGREEMENT_H

#include "postproc/fdtd/ring_down.h"

typedef struct {
    const koshi_recording *recording;
    const koshi_run_record *run;
    int excitation;
    koshi_values monitored; /* the monitors' frequencies */
    double tolerance;       /* on a port's waves, over the incident one */
    double highest_q;       /* a sharper peak is judged on its flank, as far out as this Q's half width */
} koshi_judge;

/* Each is the largest difference over what is allowed; infinite if it is not a number. */
typedef struct {
    double signals; /* of ports and probes, and the power that the ports give */
    double fields;  /* at the watch points */
} koshi_mismatch;

/* Compares them across the band, at the monitors' frequencies, and on the peak of each mode. The later one's step may
 * equal the earlier's. If not NULL, allowed[monitored frequency] gets the error that the fields may have there. */
koshi_status koshi_compare_forecasts(koshi_arena *arena, const koshi_judge *judge, const koshi_modes *earlier,
                                     const koshi_ring_down *later, double *allowed, koshi_mismatch *out);

#endif
