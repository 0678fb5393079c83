/* A table of measurements, from a text file in whatever dialect it was saved, or from a .npy array. */
#ifndef KOSHI_PARSER_FIT_TABLE_H
#define KOSHI_PARSER_FIT_TABLE_H

#include "common/text.h"
#include "parser/fit/cell_values.h"
#include "parser/text/npy_reader.h"

typedef struct {
    char separator, decimal; /* zero to find them out; a separator of ' ' means any run of blanks */
    int skip_lines;
    const char *const *likely_names; /* help to tell the header from titles and units */
    int likely_name_count;
    koshi_date_order dates;
    bool is_grouped;    /* a label may then begin with # */
    const double *unit; /* [dimension]: the SI size of the unit to which cells are converted; NULL for SI */
} koshi_dialect;

static inline double koshi_dialect_unit(const koshi_dialect *dialect, koshi_dimension dimension) {
    return dialect->unit ? dialect->unit[dimension] : 1;
}

typedef struct {
    koshi_arena *arena;
    const char *path;
    int width;
    const char **names; /* [width]; NULL without a header */
    koshi_array array;  /* of a .npy file */
    double resistance;  /* to which a Touchstone file refers */

    koshi_text text; /* of a text file, like all that follows */
    koshi_dialect dialect;
    koshi_cursor data;
    koshi_cell_kind *kinds; /* [width]: of most of the column's first cells */
    bool has_row_names;     /* as R writes them: in quotes, and with no title in the header */
    koshi_row row;          /* scratch */
} koshi_table_file;

typedef struct {
    int index;
    bool as_labels;   /* its values then number the distinct texts, in the order in which they appear */
    double *values;   /* NaN where one is missing */
    const char *unit; /* of the values, if the cells had units or were dates or times */
} koshi_table_column;

typedef struct {
    int64_t count;
    int *lines; /* of each row; NULL for an array */
    const char **labels;
    int64_t label_count;
} koshi_table_rows;

#endif
