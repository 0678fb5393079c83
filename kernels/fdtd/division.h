/* How a grid is cut into blocks, one for each rank.
 *
 * A rank steps its block together with a halo. Each step spoils one more slot from the halo's outer edge, so a halo one
 * deeper than `depth` lets a back end take that many steps by itself, and still leaves the monitors a neighbour to
 * read. A periodic axis that is cut becomes a ring: halos carry on past its ends, with images of the slots at the
 * other. */
#ifndef KOSHI_KERNELS_FDTD_DIVISION_H
#define KOSHI_KERNELS_FDTD_DIVISION_H

#include "kernels/fdtd/parts.h"

typedef struct {
    int blocks[3];
    int depth; /* steps between exchanges */
} koshi_division;

static inline int koshi_block_count(const koshi_division *division) {
    return division->blocks[0] * division->blocks[1] * division->blocks[2];
}

/* 1 for a periodic axis whose two ends differ, and otherwise as many as leave room for a halo. */
int koshi_most_blocks(const koshi_plan *plan, int axis);

/* Each count is at most koshi_most_blocks. */
koshi_division koshi_divide(const koshi_plan *plan, const int blocks[3]);

/* The cheapest way to use `ranks`, or as many of them as the grid allows. */
koshi_division koshi_choose_division(const koshi_plan *plan, int ranks);

/* In the slots of the whole grid. */
typedef struct {
    koshi_slots share;  /* what the rank answers for; the shares cover the grid */
    koshi_slots core;   /* what it computes: the share, less the slots past the ends of a ring */
    koshi_slots extent; /* what it holds */
    koshi_slots mesh;   /* the cells of its core that are not PML */
    int period[3];      /* along a ring, and otherwise 0 */
} koshi_block_place;

koshi_block_place koshi_place_block(const koshi_grid *grid, const koshi_division *division, int rank);

/* The slots of `box` that are not past the ends of a ring. */
koshi_slots koshi_home_slots(const koshi_grid *grid, const koshi_block_place *place, koshi_slots box);

/* The slot whose values stand at `slot` of an extent. */
int koshi_home_of(const koshi_grid *grid, const koshi_block_place *place, int axis, int slot);

/* Sets the shift from a slot to one of its images, itself among them. False if there is none of that number. */
enum { KOSHI_IMAGES = 27 };
bool koshi_image_shift(const koshi_block_place *place, int image, int shift[3]);

#endif
