/* Finds a model's features. */
#ifndef KOSHI_SOLVER_RELEASE1_FEATURES_H
#define KOSHI_SOLVER_RELEASE1_FEATURES_H

#include "solver/release1/survey.h"

/* The survey lives in `arena`. Sets each shape's `cuts_metal`. */
koshi_status r1_survey_model(koshi_arena *arena, r1_model *model, r1_survey *out);

#endif
