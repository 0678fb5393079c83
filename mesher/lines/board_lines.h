/* What a circuit board asks of the mesh. Its copper needs no lines of its own, since cut cells and the rims' singular
 * field hold at any place in a cell; so it asks for sizes, which do not depend on how the copper was drawn. Strips,
 * gaps and heights are resolved where the ports' signals go. Elsewhere the wavelength bounds the cells from below. */
#ifndef KOSHI_MESHER_LINES_BOARD_LINES_H
#define KOSHI_MESHER_LINES_BOARD_LINES_H

#include "mesher/lines/survey.h"

koshi_status koshi_survey_board(koshi_arena *arena, const koshi_model *model, const koshi_geometry *geometry,
                                koshi_survey *survey);

#endif
