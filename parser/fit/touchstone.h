/* A Touchstone file, of version 1 or 2, as a table. */
#ifndef KOSHI_PARSER_FIT_TOUCHSTONE_H
#define KOSHI_PARSER_FIT_TOUCHSTONE_H

#include "parser/fit/table.h"

/* By its name: .s2p and the like, or .ts. */
bool koshi_is_touchstone(const char *path);

/* The columns are `f`, in units of `hertz`, then a pair such as `s21_real` and `s21_imag` for each parameter, row by
 * row of the matrix. Impedances are in ohm and admittances in siemens. */
koshi_status koshi_open_touchstone(koshi_arena *arena, const char *path, koshi_position where, double hertz,
                                   koshi_table_file *out);

#endif
