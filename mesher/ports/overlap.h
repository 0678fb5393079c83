/* A port or load is often drawn from the middle of one conductor to the middle of another. Its edges within them would
 * be shorted, and would take their share of its source and its resistance with them. */
#ifndef KOSHI_MESHER_PORTS_OVERLAP_H
#define KOSHI_MESHER_PORTS_OVERLAP_H

#include "mesher/cells/reader.h"
#include "mesher/ports/branch.h"

/* Takes from both ends of a branch the edges that lie in a sheet or a solid, if that leaves any. */
void koshi_trim_overlap(koshi_cell_reader *cells, koshi_branch *branch);

#endif
