/* Cells for the gaps, strips and substrates whose metal does not lie along the axes. No line can follow their sides, so
 * they get small cells all along. */
#ifndef KOSHI_MESHER_LINES_SLOPING_GAPS_H
#define KOSHI_MESHER_LINES_SLOPING_GAPS_H

#include "mesher/lines/survey.h"

koshi_status koshi_fit_sloping_gaps(koshi_arena *arena, const koshi_model *model, const koshi_geometry *given,
                                    koshi_survey *survey);

#endif
