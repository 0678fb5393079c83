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

#endif
