/* Reads the rows of a table whose layout is known. */
#ifndef KOSHI_PARSER_FIT_TABLE_ROWS_H
#define KOSHI_PARSER_FIT_TABLE_ROWS_H

#include "parser/fit/table.h"

/* Reads those columns, at most one of them as labels, and frees the file's contents. */
koshi_status koshi_read_columns(koshi_table_file *table, koshi_table_column *columns, int count, koshi_table_rows *out);

#endif
