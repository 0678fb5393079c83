/* The variables of a fit. They are declared first, then expressions are compiled over them, and only those that some
 * expression uses are loaded: a gap in an unused column costs no row. */
#ifndef KOSHI_PARSER_FIT_DATA_H
#define KOSHI_PARSER_FIT_DATA_H

#include "parser/fit/keys.h"
#include "parser/fit/table.h"

typedef struct {
    const char *name;
    const char *label; /* for plots: the column's header, or the name */
    koshi_position where;
    const char *unit; /* if its cells had one, or were dates */
    bool used;
    bool is_complex;        /* its formula is then written out wherever it is named */
    bool is_part;           /* of a complex one */
    int column;             /* in the table, or negative */
    const char *array_path; /* under `curves` */
    koshi_values listed;    /* under `generate`, as is */
    koshi_formula formula;
    double *values;
    bool shared; /* see koshi_fit_column */
} koshi_variable;

typedef struct {
    const koshi_scope *scope;
    const koshi_data_keys *keys;
    const char *input_path;
    int threads;
    koshi_variable *variables;
    int variable_count;
    koshi_table_file table;
    koshi_entry *definitions;      /* those of `define`, then those of `derive` */
    int definition_count, defined; /* of both; of `define` */

    /* From koshi_load_data. */
    bool is_batch;
    int64_t curves, *first; /* as in koshi_fit_plan */
    const char **labels;    /* of the curves, if they are groups */
    int *lines;             /* of each point, if it came from text */
    int64_t missing;        /* points left out for lack of a value */
    int64_t excluded;       /* and by `where` */
} koshi_fit_data;

/* The names in `expressions` help to find the table's header. `positional`, which ends in NULL, names the columns of a
 * table of just that width whose header does not. */
koshi_status koshi_declare_data(koshi_fit_data *data, const char *expressions, const char *const *positional);

/* `map` is the value of `key`, or NULL. */
koshi_status koshi_add_definitions(koshi_fit_data *data, const koshi_node *map, const char *key);

/* Negative if there is none. */
int koshi_find_variable(const koshi_fit_data *data, const char *name);

koshi_status koshi_load_data(koshi_fit_data *data);

/* A real formula without unknowns, at every point. The result may be a variable's own array. */
koshi_status koshi_evaluate_over_data(const koshi_fit_data *data, const koshi_formula *formula, koshi_fit_column *out);

/* A point's line in the table, or else `otherwise`. */
koshi_position koshi_point_position(const koshi_fit_data *data, int64_t point, koshi_position otherwise);

#endif
