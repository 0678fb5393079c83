/* What a model is compared with: the response, its errors or its likelihood, and the errors of a variable. */
#ifndef KOSHI_PARSER_FIT_OBSERVATIONS_H
#define KOSHI_PARSER_FIT_OBSERVATIONS_H

#include "parser/fit/problem.h"

typedef struct {
    koshi_formula response, sigma, sigma_x; /* empty where there is none */
    int x;                                  /* the variable that has errors */
} koshi_observations;

/* After the model is compiled, and before the data are loaded. */
koshi_status koshi_compile_observations(koshi_fit_problem *problem, koshi_observations *out);

/* Gives the plan their columns, after those of the model. A complex response is there by its magnitude. */
koshi_status koshi_add_observations(koshi_fit_problem *problem, const koshi_observations *observations);

/* Makes two points of each point of a complex fit, its real and its imaginary part, told apart by the variable `part`.
 */
koshi_status koshi_split_complex_points(koshi_fit_problem *problem, const koshi_observations *observations);

#endif
