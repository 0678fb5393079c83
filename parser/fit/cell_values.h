/* The values in a table's column: plain numbers, numbers with a unit, or dates and times. */
#ifndef KOSHI_PARSER_FIT_CELL_VALUES_H
#define KOSHI_PARSER_FIT_CELL_VALUES_H

#include "parser/fit/moments.h"
#include "parser/text/units.h"

typedef enum {
    KOSHI_CELL_TEXT,
    KOSHI_CELL_NUMBER,
    KOSHI_CELL_QUANTITY,
    KOSHI_CELL_MOMENT,
    KOSHI_CELL_KINDS
} koshi_cell_kind;

koshi_cell_kind koshi_kind_of_cell(koshi_cell cell);

/* Parts `12.5 mV` into its number and its unit. A cell of another kind is all number. */
koshi_cell koshi_cell_without_unit(koshi_cell cell, koshi_cell *unit);

/* Units can be converted into each other if they have one `base`. */
typedef struct {
    koshi_cell base; /* without any prefix; the whole text, for a unit that koshi does not know */
    double size;     /* in that base */
    koshi_dimension dimension;
} koshi_cell_unit;

koshi_cell_unit koshi_read_cell_unit(koshi_cell text);

#endif
