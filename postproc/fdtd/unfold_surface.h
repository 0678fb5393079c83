/* The far-field surface of a half model, joined with its image. */
#ifndef KOSHI_POSTPROC_FDTD_UNFOLD_SURFACE_H
#define KOSHI_POSTPROC_FDTD_UNFOLD_SURFACE_H

#include "postproc/fdtd/recording.h"

/* `whole` is a copy of `half`, with the whole mesh along `axis` and with runs of its own. */
koshi_status koshi_unfold_surface(const koshi_model *model, int axis, const koshi_recording *half,
                                  koshi_recording *whole);

#endif
