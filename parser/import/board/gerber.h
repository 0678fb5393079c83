/* Reads a Gerber file (RS-274X, X2 and X3) into one of a board's drawings. */
#ifndef KOSHI_PARSER_IMPORT_BOARD_GERBER_H
#define KOSHI_PARSER_IMPORT_BOARD_GERBER_H

#include "parser/import/board/design.h"

typedef KOSHI_LIST(koshi_xy) koshi_places;

/* `text` is UTF-8. Pads that attributes name join the design's, and the places of all flashes join `flashes`. */
koshi_status koshi_read_gerber(koshi_arena *arena, const char *path, const char *text, int drawing,
                               koshi_design *design, koshi_places *flashes);

#endif
