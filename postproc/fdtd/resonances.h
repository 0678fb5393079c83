/* The modes that ring in the band: the poles of the model with its ports terminated. */
#ifndef KOSHI_POSTPROC_FDTD_RESONANCES_H
#define KOSHI_POSTPROC_FDTD_RESONANCES_H

#include "postproc/fdtd/recording.h"

/* A Q is infinite where the loss is too small to be measured, and not a number where it could not be found. */
typedef struct {
    double frequency, q;
    double q_unloaded; /* without the power that the ports take */
} koshi_resonant_mode;

typedef KOSHI_LIST(koshi_resonant_mode) koshi_resonances;

/* By rising frequency. A mode is listed if two fits, of different samples, agree on it. */
koshi_status koshi_find_resonances(koshi_arena *arena, const koshi_recording *recording, koshi_resonances *out);

#endif
