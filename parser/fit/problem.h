/* A fit, read and checked: its plan, and the names that the results need. */
#ifndef KOSHI_PARSER_FIT_PROBLEM_H
#define KOSHI_PARSER_FIT_PROBLEM_H

#include "parser/fit/data.h"

enum { KOSHI_MAX_UNKNOWNS = 500 };

typedef struct {
    const char *name;
    koshi_position where;
    double start; /* of the first curve */
    double lower, upper, step;
    int index; /* in the plan; negative if it is fixed */
    bool is_shared;
} koshi_fit_unknown;

typedef struct {
    const char *name;
    koshi_fit_program program; /* in the plan's unknowns, with its derivatives */
} koshi_fit_derived;

typedef struct {
    koshi_fit_keys keys;
    koshi_fit_data data;
    koshi_fit_unknown *unknowns;
    int unknown_count;
    koshi_fit_derived *derived;
    int derived_count;
    /* The plan's columns are the model's variables, then the response, then any 1 / sigma, then any sigma_x. */
    const char **variable_names, **variable_labels;
    int variable_count;
    const char *response_label;
    bool has_sigma;
    bool is_complex; /* points 2 r and 2 r + 1 are then the parts of row r, and the last variable, `part`, is 0 and 1 */
    koshi_fit_residual residual;
    koshi_fit_plan plan;
} koshi_fit_problem;

/* If not, the scatter of the residuals gives the errors their scale. */
static inline bool koshi_knows_its_noise(const koshi_fit_problem *problem) {
    return problem->has_sigma || problem->residual.likelihood == KOSHI_POISSON;
}

/* Points of the plan for each of the data. */
static inline int koshi_parts(const koshi_fit_problem *problem) {
    return problem->is_complex ? 2 : 1;
}

#endif
