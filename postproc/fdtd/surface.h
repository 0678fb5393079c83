/* From the sums on the far-field surface to its moments, which far_field.h describes. */
#ifndef KOSHI_POSTPROC_FDTD_SURFACE_H
#define KOSHI_POSTPROC_FDTD_SURFACE_H

#include "postproc/fdtd/sums.h"

/* Fills a run's moments and outflow, and the recording's orders. */
koshi_status koshi_collect_surface(const koshi_sums *sums, koshi_recording *recording, koshi_run_record *run);

#endif
