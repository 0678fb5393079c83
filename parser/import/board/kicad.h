/* Reads a board of KiCad 4 to 10. */
#ifndef KOSHI_PARSER_IMPORT_BOARD_KICAD_H
#define KOSHI_PARSER_IMPORT_BOARD_KICAD_H

#include "parser/import/board/design.h"

koshi_status koshi_read_kicad(koshi_arena *arena, const char *path, const koshi_text *bytes, koshi_design *out);

#endif
