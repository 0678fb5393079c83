/* The `optimize` block: which parameters vary, and the expression of results that they are to improve. */
#ifndef KOSHI_POSTPROC_FDTD_OBJECTIVE_H
#define KOSHI_POSTPROC_FDTD_OBJECTIVE_H

#include "postproc/fdtd/answers.h"

/* In the file's units. */
typedef struct {
    const char *name;
    double start, min, max;
} koshi_variable;

typedef struct {
    koshi_variable *variables;
    int variable_count;
    const char *expression;
    koshi_position where;
    double sign;       /* -1 to maximise */
    bool needs_fields; /* whether it reads a far field */
} koshi_search;

/* Also tries the expression without results, which finds every mistake in it that can be found before solving. */
koshi_status koshi_read_search(const koshi_model *model, koshi_search *out);

/* The smooth quantities of which the expression is a formula: the parameters, and then what each function reads, such
 * as the real and imaginary parts of S over a band. Start from {arena}. */
typedef struct {
    koshi_arena *arena;
    double *values;
    int count;
} koshi_responses;

/* NaN where it has no value, as for a resonance that has left the band. */
koshi_status koshi_evaluate_objective(const koshi_search *search, const koshi_answers *answers,
                                      koshi_responses *responses, double *value);

/* What the expression would be for other responses than those that a solve gave. */
koshi_status koshi_predict_objective(const koshi_search *search, const koshi_model *model, const double *responses,
                                     int count, double *value);

#endif
