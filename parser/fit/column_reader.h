/* Turns the cells of a table's column into numbers, and refuses what could be read in two ways. */
#ifndef KOSHI_PARSER_FIT_COLUMN_READER_H
#define KOSHI_PARSER_FIT_COLUMN_READER_H

#include "parser/fit/table.h"

/* What the columns of a table have in common. Start from {table}. */
typedef struct {
    const koshi_table_file *table;
    char mark;
    int mark_line; /* where the file showed its decimal mark */
    koshi_date_order order;
    const char *origin; /* the first date, from which all are counted */
    long origin_day;
    double origin_seconds;
    bool reads_dates;
} koshi_table_reading;

/* Start from {reading, column}. */
typedef struct {
    koshi_table_reading *reading;
    koshi_table_column *column;
    bool next_is_read;     /* the column after it */
    koshi_cell first_unit; /* in its cells, or else beside them */
    koshi_cell_unit unit;
    double last_clock;
} koshi_column_reader;

/* Reads the column's cell of the table's present row, which is row `number` of the data. NaN if it is missing. */
koshi_status koshi_read_cell(koshi_column_reader *reader, int64_t number, double *value);

#endif
