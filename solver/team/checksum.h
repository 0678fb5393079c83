/* The CRC-32 of a whole plan's ids, which no rank holds. A CRC is linear: each block takes that of its own ids among
 * zeros, and the exclusive or of these parts lacks only a term for the length. */
#ifndef KOSHI_SOLVER_TEAM_CHECKSUM_H
#define KOSHI_SOLVER_TEAM_CHECKSUM_H

#include "kernels/fdtd/division.h"

/* `ids` are those of the block's window. */
uint32_t koshi_checksum_part(const koshi_grid *whole, const koshi_block_place *place, const void *ids);
uint32_t koshi_checksum_of_length(const koshi_grid *whole);

#endif
