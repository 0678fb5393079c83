/* The ports stage: reads the cells round each port, and finds what it feeds and how it is driven. */
#ifndef KOSHI_MESHER_PORTS_FEEDS_H
#define KOSHI_MESHER_PORTS_FEEDS_H

#include "mesher/cells/reader.h"
#include "mesher/ports/branch.h"

/* `out` has ports of its own, and the loads and probes of `placed`. `fixtures` gains the stamps that they need. */
koshi_status koshi_inspect_ports(koshi_cell_reader *cells, int threads, const koshi_branches *placed,
                                 koshi_branches *out, koshi_fixtures *fixtures);

#endif
