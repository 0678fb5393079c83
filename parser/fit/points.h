/* Loads a fit's points, once its variables are declared and its expressions compiled. */
#ifndef KOSHI_PARSER_FIT_POINTS_H
#define KOSHI_PARSER_FIT_POINTS_H

#include "parser/fit/data.h"

koshi_status koshi_load_data(koshi_fit_data *data);

/* A real formula without unknowns, at every point. The result may be a variable's own array. */
koshi_status koshi_evaluate_over_data(const koshi_fit_data *data, const koshi_formula *formula, koshi_fit_column *out);

/* A point's line in the table, or else `otherwise`. */
koshi_position koshi_point_position(const koshi_fit_data *data, int64_t point, koshi_position otherwise);

#endif
