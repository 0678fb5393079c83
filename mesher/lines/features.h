/* Finds the faces, rims, wires and curves of a model, and the cells that the wavelength asks for at each. */
#ifndef KOSHI_MESHER_LINES_FEATURES_H
#define KOSHI_MESHER_LINES_FEATURES_H

#include "mesher/lines/survey.h"

/* The survey lives in `arena`. */
koshi_status koshi_survey_model(koshi_arena *arena, const koshi_model *model, const koshi_geometry *geometry,
                                koshi_survey *out);

#endif
