/* Solves for the modes of every port that is not lumped, and gives each window its sheet. */
#ifndef KOSHI_MESHER_PORTS_MODE_PORTS_H
#define KOSHI_MESHER_PORTS_MODE_PORTS_H

#include "mesher/cells/reader.h"
#include "mesher/ports/branch.h"

/* Adds the sheets, with their signals and drives, to the branches. */
koshi_status koshi_solve_mode_ports(koshi_cell_reader *cells, int threads, koshi_branches *branches,
                                    koshi_fixtures *fixtures);

#endif
