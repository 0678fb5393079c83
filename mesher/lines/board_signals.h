/* Follows the ports' signals over a board. Nets cannot tell where they go: a filter or an inverted-F is one net with
 * its ground. But a signal runs along the rims of strips, through vias and parts, and over a gap to copper that runs
 * beside it; and it ends at a via to a plane, or where its strip widens into one. */
#ifndef KOSHI_MESHER_LINES_BOARD_SIGNALS_H
#define KOSHI_MESHER_LINES_BOARD_SIGNALS_H

#include "mesher/geometry/geometry.h"
#include "mesher/lines/board_rims.h"

/* Sets the samples' `hops`, and says for each of the model's loads whether a signal reaches it. `wavelength` is the
 * shortest in the board, in millimetres. */
koshi_status koshi_follow_signals(koshi_arena *arena, const koshi_model *model, const koshi_geometry *geometry,
                                  double wavelength, koshi_board_rims *rims, bool *live_loads);

#endif
