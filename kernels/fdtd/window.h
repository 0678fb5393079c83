/* One block of a divided grid with its halo, as a plan of its own that any back end can step. */
#ifndef KOSHI_KERNELS_FDTD_WINDOW_H
#define KOSHI_KERNELS_FDTD_WINDOW_H

#include "kernels/fdtd/division.h"

typedef struct {
    const koshi_plan *whole; /* whose ids are not needed */
    koshi_block_place place;
    koshi_plan plan;   /* its stop test covers the cells of the core, and its monitors the share */
    int *edge_numbers; /* [own edge]: its number in the whole plan, or -1 in the halo */
    int *monitor_of;   /* [monitor of the whole plan]: the window's, or -1 */
} koshi_window;

/* Sets all but the plan's ids. */
koshi_status koshi_cut_window(koshi_arena *arena, const koshi_plan *whole, const koshi_block_place *place,
                              koshi_window *out);

/* From the parts and slots of the whole plan to the window's. The piece lies in the extent, or if it is a monitor's, in
 * the share. False for an edge past the end of a ring that has no counterpart at its start. */
bool koshi_into_window(const koshi_window *window, koshi_piece *piece);

#endif
