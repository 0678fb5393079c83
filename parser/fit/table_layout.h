/* Works out how a text table is laid out, from its first rows. */
#ifndef KOSHI_PARSER_FIT_TABLE_LAYOUT_H
#define KOSHI_PARSER_FIT_TABLE_LAYOUT_H

#include "parser/fit/table.h"

/* Finds the dialect, the header and the first row of data. `where` is blamed if the file cannot be read. */
koshi_status koshi_open_table(koshi_arena *arena, const char *path, koshi_position where, const koshi_dialect *dialect,
                              koshi_table_file *out);

/* Sets `text`, given `arena` and `path`. */
koshi_status koshi_read_table_text(koshi_table_file *table, koshi_position where);

/* What the present row has in the columns that hold values, from column `first` on. */
typedef struct {
    int numbers, words; /* cells of their column's kind, and others */
    bool fits;          /* it has as many cells as the rows of data */
} koshi_row_content;
koshi_row_content koshi_inspect_row(const koshi_table_file *table, int first);

/* Whether the present row, a comment, is a row of data with a first cell that begins with #. If so, it is left
 * read as that. */
bool koshi_reads_as_labelled_row(koshi_table_file *table, bool may_be_damaged);

/* Of a cell in the present row. */
koshi_position koshi_cell_position(const koshi_table_file *table, int cell);

/* `wanted` is a name in the header or a number from 1. The index counts from 0. */
koshi_status koshi_find_column(const koshi_table_file *table, const char *wanted, koshi_position where, int *index);

#endif
