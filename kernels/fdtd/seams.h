/* The first and the last node of a periodic axis, in a plan where they behave as one. */
#ifndef KOSHI_KERNELS_FDTD_SEAMS_H
#define KOSHI_KERNELS_FDTD_SEAMS_H

#include "kernels/fdtd/backend.h"

/* Gives each last node all the state of its first, which turns KOSHI_FORM_PIPELINE into KOSHI_FORM_GPU. `plan` is as
 * for koshi_whole_part. */
koshi_status koshi_complete_seams(koshi_stepper *stepper, const koshi_plan *plan);

#endif
