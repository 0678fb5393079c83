/* The bands in which each port is matched, and the passbands between ports. The model's list of frequencies sets only
 * the range that is searched. */
#ifndef KOSHI_POSTPROC_FDTD_BANDS_H
#define KOSHI_POSTPROC_FDTD_BANDS_H

#include "postproc/fdtd/answers.h"

/* Fills in the bands of a result that has its ports. Common modes have none, nor have ports that are isolated. */
koshi_status koshi_find_bands(const koshi_answers *answers, koshi_network_result *result);

#endif
