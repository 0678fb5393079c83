/* Declares a fit's variables and definitions. */
#ifndef KOSHI_PARSER_FIT_VARIABLES_H
#define KOSHI_PARSER_FIT_VARIABLES_H

#include "parser/fit/data.h"

/* The names in `expressions` help to find the table's header. `positional`, which ends in NULL, names the columns of a
 * table of just that width whose header does not. */
koshi_status koshi_declare_data(koshi_fit_data *data, const char *expressions, const char *const *positional);

/* `map` is the value of `key`, or NULL. */
koshi_status koshi_add_definitions(koshi_fit_data *data, const koshi_node *map, const char *key);

/* Negative if there is none. */
int koshi_find_variable(const koshi_fit_data *data, const char *name);

#endif
