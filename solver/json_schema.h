/* The key tables of all kinds as one JSON Schema (draft 7). Editors use it, and the Python package's keyword arguments
 * are made from it. It accepts every valid file; ranges that depend on units or expressions are left to the parser. */
#ifndef KOSHI_SOLVER_JSON_SCHEMA_H
#define KOSHI_SOLVER_JSON_SCHEMA_H

#include "common/text.h"

koshi_status koshi_write_json_schema(koshi_arena *arena, koshi_text *out);

#endif
