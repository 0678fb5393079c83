/* The CRC-32 of a whole plan's ids, which no rank holds. A CRC is linear: each canvas takes that of its own ids among
 * zeros, and the exclusive or of these parts lacks only a term for the length. */
#ifndef KOSHI_SOLVER_TEAM_CHECKSUM_H
#define KOSHI_SOLVER_TEAM_CHECKSUM_H

#include "parser/fdtd/canvas.h"

uint32_t koshi_checksum_part(const koshi_canvas *canvas); /* before it is cropped */
uint32_t koshi_checksum_of_length(const koshi_mesh *mesh);

#endif
