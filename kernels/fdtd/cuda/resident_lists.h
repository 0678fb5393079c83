/* Makes the duties and lists of the resident kernel's tiles: see resident_stay.h. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_RESIDENT_LISTS_H
#define KOSHI_KERNELS_FDTD_CUDA_RESIDENT_LISTS_H

#include "kernels/fdtd/cuda/resident_tiling.h"

typedef struct {
    koshi_duty *duties;
    koshi_entry *entries;
    int entry_count, duty_room, message_room;
    int threads;     /* of a block */
    int *first_taps; /* [monitor] */
    int tap_count;
} koshi_resident_lists;

/* Whether the monitors are small enough to be listed. */
bool koshi_can_list_taps(const koshi_plan *plan);

/* Also sets each tile's ranges. */
koshi_status koshi_list_for_residence(koshi_arena *arena, const koshi_plan *plan, const koshi_quad_survey *survey,
                                      int threads, koshi_resident_tiling *tiling, koshi_resident_lists *out);

#endif
