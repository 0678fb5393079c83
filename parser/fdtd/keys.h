/* The keys of `kind: fdtd`. */
#ifndef KOSHI_PARSER_FDTD_KEYS_H
#define KOSHI_PARSER_FDTD_KEYS_H

#include "parser/text/schema.h"

extern const koshi_table koshi_fdtd_schema;

#endif
