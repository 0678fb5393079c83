/* Strips, gaps and substrates are all found the same way: as the distance from one feature of metal to the next. */
#ifndef KOSHI_SOLVER_RELEASE1_CLEARANCES_H
#define KOSHI_SOLVER_RELEASE1_CLEARANCES_H

#include "solver/release1/survey.h"

/* Shrinks the cells at features that have others close by. */
koshi_status r1_fit_clearances(const r1_model *model, r1_survey *survey);

/* The thinnest wall, thicker than `touch`, that a hollow leaves in a solid of its own kind. */
double r1_wall_between(const r1_solid *outer, const r1_solid *hollow, double touch);

#endif
