/* Dates and times in the cells of a table. */
#ifndef KOSHI_PARSER_FIT_MOMENTS_H
#define KOSHI_PARSER_FIT_MOMENTS_H

#include "parser/fit/cells.h"

typedef enum { KOSHI_ANY_ORDER, KOSHI_DAY_FIRST, KOSHI_MONTH_FIRST } koshi_date_order;

typedef struct {
    bool has_date, has_clock;
    int year, month, day;
    bool order_is_open; /* as in 01/02/2024, which is stored with its day first */
    bool year_is_short;
    bool clock_is_short; /* as in 12:30: hours and minutes beside a date, but alone perhaps minutes and seconds */
    double seconds;      /* from midnight, less the offset of any time zone */
} koshi_moment;

/* A date, a time of day or a duration, or a date and a time. */
bool koshi_cell_moment(koshi_cell cell, koshi_moment *out);

/* Days from a fixed origin, in the Gregorian calendar. False if there is no such date. */
bool koshi_day_number(int year, int month, int day, long *out);

#endif
