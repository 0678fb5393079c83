/* From the sums over a near-field region to its field on the nodes. */
#ifndef KOSHI_POSTPROC_FDTD_REGIONS_H
#define KOSHI_POSTPROC_FDTD_REGIONS_H

#include "postproc/fdtd/sums.h"

koshi_status koshi_collect_regions(const koshi_sums *sums, const koshi_recording *recording, koshi_run_record *run);

#endif
