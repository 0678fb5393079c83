/* The circuit that stands for a part: from its value as schematics write it, or from its maker's S-parameters. */
#ifndef KOSHI_PARSER_IMPORT_BOARD_PART_VALUES_H
#define KOSHI_PARSER_IMPORT_BOARD_PART_VALUES_H

#include "parser/fdtd/model.h"

/* 'R', 'L' or 'C' for a reference such as C12; otherwise 0. */
char koshi_kind_of_part(const char *reference);

/* Whether the value says that the part is left off, as "DNP" and "100nF/NC" do. */
bool koshi_says_not_fitted(const char *value);

/* Reads a value such as "4k7", "2.2nH" or "100nF/16V" into the load, and returns 'R', 'L' or 'C'; or 0 if it is none.
 * A unit outweighs `kind`. Without one, a prefix is needed, or a resistor. */
char koshi_read_part_value(const char *value, char kind, koshi_lumped *load);

/* Fits R, L and C, in series or in parallel and none negative, to a Touchstone file of one port or two over the
 * model's band. */
koshi_status koshi_fit_part(const koshi_model *model, koshi_arena *scratch, const char *path, koshi_position where,
                            koshi_lumped *load);

#endif
