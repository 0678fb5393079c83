/* Strips, gaps and substrates are all found the same way: as the distance from one feature of metal to the next. */
#ifndef KOSHI_MESHER_LINES_CLEARANCES_H
#define KOSHI_MESHER_LINES_CLEARANCES_H

#include "mesher/lines/survey.h"

/* Shrinks the cells at features that have others close by. */
koshi_status koshi_fit_clearances(koshi_arena *arena, const koshi_model *model, const koshi_geometry *geometry,
                                  koshi_survey *survey);

#endif
