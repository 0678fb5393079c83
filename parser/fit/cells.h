/* Splits the lines of a text table into cells, and reads numbers as people and spreadsheets write them. */
#ifndef KOSHI_PARSER_FIT_CELLS_H
#define KOSHI_PARSER_FIT_CELLS_H

#include "common/arena.h"

typedef struct {
    const char *text; /* without quotes or surrounding blanks; not ended by a zero byte */
    int length;
} koshi_cell;

typedef struct {
    const char *at; /* in text from koshi_decode_text */
    int line;
} koshi_cursor;

enum { KOSHI_MAX_CELLS = 16384 };

typedef struct {
    koshi_cursor start;
    koshi_cell *cells; /* room for KOSHI_MAX_CELLS; any more are counted but not kept */
    int count;
    int filled;      /* the count without empty cells at the end */
    bool is_comment; /* its cells are then what follows the comment's mark */
} koshi_row;

/* Reads the next row that is not empty; false at the end. A `separator` of ' ' means any run of blanks. */
bool koshi_next_row(koshi_cursor *cursor, char separator, koshi_row *row);

/* Reads a row again, with what marks it as a comment taken for the start of its first cell. */
void koshi_reread_as_data(char separator, koshi_row *row);

/* `mark` is the decimal mark. With `grouped`, the other of point and comma may separate thousands. */
bool koshi_cell_number(koshi_cell cell, char mark, bool grouped, double *value);

/* Empty, or a word such as NaN, NA or #N/A. */
bool koshi_cell_is_missing(koshi_cell cell);

/* With either decimal mark. */
bool koshi_cell_is_number(koshi_cell cell);

bool koshi_cell_is(koshi_cell cell, const char *word); /* in either case */
bool koshi_same_cell(koshi_cell a, koshi_cell b);

koshi_cell koshi_trimmed_cell(const char *text, const char *end);

/* For "%.*s" in a message. */
#define KOSHI_CELL_TEXT_OF(cell) ((cell).length < 60 ? (cell).length : 60), (cell).text

/* NULL when memory runs out. */
char *koshi_cell_text(koshi_arena *arena, koshi_cell cell);

#endif
