/* Whether a run has gone on long enough for the power that its ports give. A small antenna takes so little of what it
 * is offered that the last of the fields can outweigh it. */
#ifndef KOSHI_POSTPROC_FDTD_SETTLING_H
#define KOSHI_POSTPROC_FDTD_SETTLING_H

#include "postproc/fdtd/recording.h"

typedef struct {
    double share; /* of that power, by which it moved in the last tenth of the steps */
    double frequency;
} koshi_unsettled;

/* The worse of the lowest frequencies of the far fields and of a lone port, after the run's first `steps` steps. The
 * share is 0 for a model that is no antenna, and under OpenFDTD's rules. */
koshi_unsettled koshi_unsettled_power(const koshi_model *model, const koshi_recording *recording, int excitation,
                                      const koshi_run_record *run, int steps);

#endif
