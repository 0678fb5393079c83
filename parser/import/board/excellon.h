/* Reads the holes and slots of an Excellon drill file. */
#ifndef KOSHI_PARSER_IMPORT_BOARD_EXCELLON_H
#define KOSHI_PARSER_IMPORT_BOARD_EXCELLON_H

#include "parser/import/board/design.h"

bool koshi_is_excellon(const char *text);

/* `text` is UTF-8. `parameters` is that of Allegro's nc_param.txt, or NULL. */
koshi_status koshi_read_excellon(koshi_arena *arena, const char *path, const char *text, const char *parameters,
                                 koshi_design *design);

#endif
