/* The skin: those samples of h whose media have poles, which is how a metal's surface impedance enters. They lie in a
 * thin sheet whose bounding box may be the whole grid, so they are listed, and only they have state. */
#ifndef KOSHI_KERNELS_FDTD_SKIN_H
#define KOSHI_KERNELS_FDTD_SKIN_H

#include "kernels/fdtd/parts.h"

/* Sets the plan's `skin` and `skin_count` from its ids. Ghosts and padding are left out. */
koshi_status koshi_list_skin(koshi_arena *arena, koshi_plan *plan);

/* The number of the first listed sample that is not before slot (i, j, k). */
int koshi_first_skin_sample(const koshi_plan *plan, int i, int j, int k);

/* The state of the listed samples from `first` up to `end`. */
koshi_piece koshi_skin_range(const koshi_grid *grid, int first, int end);

/* Appends the fewest ranges that hold the samples in a box. Two plans with the same ids there list them alike. */
koshi_status koshi_append_skin_ranges(koshi_arena *arena, const koshi_plan *plan, koshi_slots box, koshi_piece **pieces,
                                      int *count);

/* Copies between the packed floats of a range and those of a piece of KOSHI_PART_SKIN, where the two overlap. */
void koshi_copy_skin(const koshi_plan *plan, const koshi_piece *range, float *listed, const koshi_piece *piece,
                     float *packed, bool into_list);

#endif
