/* What a problem's results take, beside the fields: a forecast from its counts alone. */
#ifndef KOSHI_SOLVER_FDTD_FOOTPRINT_H
#define KOSHI_SOLVER_FDTD_FOOTPRINT_H

#include "mesher/plan/problem.h"

typedef struct {
    double ports;  /* bytes of memory for the signals of the ports and probes, their spectra and the S matrix */
    double fields; /* likewise for the near fields, as recorded and again as shown */
    double disk;   /* bytes of the result folder, without pictures */
} koshi_footprint;

/* If each excitation takes `steps`. A run that reaches its limit also keeps its checkpoints. */
koshi_footprint koshi_forecast_footprint(const koshi_problem *problem, double steps);

/* Of the plan with all its copies, and of the sources' tables. */
double koshi_stepping_bytes(const koshi_problem *problem);

#endif
