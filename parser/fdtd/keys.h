/* The keys of `kind: fdtd`. */
#ifndef KOSHI_PARSER_FDTD_KEYS_H
#define KOSHI_PARSER_FDTD_KEYS_H

#include "parser/text/schema.h"

extern const koshi_table koshi_fdtd_schema;

/* The circuit of a board's part, in a koshi_lumped. Its first keys are R, L and C. */
extern const koshi_table koshi_part_table;

#endif
