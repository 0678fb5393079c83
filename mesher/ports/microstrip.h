/* Finds the line that a microstrip port feeds, how far it is uniform and what it loses, and chooses where its waves are
 * measured. */
#ifndef KOSHI_MESHER_PORTS_MICROSTRIP_H
#define KOSHI_MESHER_PORTS_MICROSTRIP_H

#include "mesher/cells/reader.h"
#include "mesher/ports/branch.h"

/* Fills in the feed of one of the branches' ports. */
koshi_status koshi_inspect_strip(koshi_cell_reader *cells, koshi_branches *branches, int port);

#endif
