/* Finds the window of a microstrip port, and the other ports that share it. */
#ifndef KOSHI_MESHER_PORTS_MICROSTRIP_H
#define KOSHI_MESHER_PORTS_MICROSTRIP_H

#include "mesher/ports/window.h"

/* Carries the port's ends on to the metal, and gives its feed the strip's bounds. */
koshi_status koshi_find_strip(koshi_cell_reader *cells, int port, koshi_branch *branch);

/* Every microstrip port has found its strip. Start from {cells, model, scratch, branches}. Ports that `is_taken` have
 * a window already. */
koshi_status koshi_survey_strips(koshi_port_site *site, int port, const bool *is_taken);

#endif
