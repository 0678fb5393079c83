/* What a model's form says of its unknowns: which belong to one term of a sum, and which are places on an axis. */
#ifndef KOSHI_SOLVER_FIT_TERMS_H
#define KOSHI_SOLVER_FIT_TERMS_H

#include "parser/fit/problem.h"

typedef struct {
    int *members; /* unknowns of the plan, in the order in which the term names them */
    int count;
    int place; /* the member that is a place, or negative */
} koshi_model_term;

typedef struct {
    koshi_model_term *terms;
    int count;
    int *axis; /* [unknown]: the column of x for the c of x - c; otherwise negative */
} koshi_model_terms;

/* An unknown that is in several terms goes to the first. */
koshi_status koshi_find_terms(koshi_arena *arena, const koshi_fit_residual *residual, koshi_model_terms *out);

#endif
