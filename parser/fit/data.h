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
    bool used;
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

    /* From koshi_load_data. */
    bool is_batch;
    int64_t curves, *first; /* as in koshi_fit_plan */
    const char **labels;    /* of the curves, if they are groups */
    int *lines;             /* of each point, if it came from text */
    int64_t missing;        /* points left out for lack of a value */
} koshi_fit_data;

/* `expressions` ends in NULL; the names in them help to find the table's header. `positional`, likewise ended, names
 * the columns of a table of just that width whose header does not. */
koshi_status koshi_declare_data(koshi_fit_data *data, const char *const *expressions, const char *const *positional);

/* Negative if there is none. */
int koshi_find_variable(const koshi_fit_data *data, const char *name);

/* The formula's variables are the `extra` names, then those of the data, which it marks as used. */
koshi_status koshi_compile_over_data(koshi_fit_data *data, const char *text, koshi_position where,
                                     const char *const *extra, int extra_count, koshi_formula *out);

koshi_status koshi_load_data(koshi_fit_data *data);

/* A formula without extra names, at every point. The result may be a variable's own array. */
koshi_status koshi_evaluate_over_data(const koshi_fit_data *data, const koshi_formula *formula, koshi_fit_column *out);

/* A point's line in the table, or else `otherwise`. */
koshi_position koshi_point_position(const koshi_fit_data *data, int64_t point, koshi_position otherwise);

#endif
