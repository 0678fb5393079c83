/* A mode port in the mesh. The line is cut off behind its plane by a magnetic wall, and the plane's edges stand for
 * half a cell of it. A resistive sheet on them ends the line, with a source in each mode's shape. Each mode's voltage
 * and current are the sheet's own, projected on that mode, so the others and the stray fields do not enter. */
#ifndef KOSHI_MESHER_PORTS_SHEET_H
#define KOSHI_MESHER_PORTS_SHEET_H

#include "mesher/ports/window.h"

/* `shapes` are the modes of the driven window, and `lines` hold the L and C that the table gets; `fringes` may be NULL.
 * All are by frequency. Start from a sheet whose modes have their place, their ports and their frequencies. */
koshi_status koshi_make_sheet(const koshi_port_site *site, koshi_transverse *t, const koshi_mode_block *shapes,
                              const koshi_mode_block *lines, const koshi_mode_block *fringes, koshi_sheet *sheet);

/* Adds the stamps that make the first cells those of an endless line, and that close it. */
koshi_status koshi_stamp_sheet(const koshi_transverse *t, const koshi_sheet *sheet, koshi_fixtures *fixtures);

#endif
