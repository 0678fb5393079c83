/* A first model of a board, for `koshi convert`: its stack-up and its likely ports. */
#ifndef KOSHI_PARSER_IMPORT_BOARD_STARTER_H
#define KOSHI_PARSER_IMPORT_BOARD_STARTER_H

#include "common/text.h"

/* A folder, or a file named as KiCad's boards or zip archives are. */
bool koshi_names_board(const char *path);

/* `name` is the board's path as the model is to give it. */
koshi_status koshi_write_starter(koshi_arena *arena, const char *path, const char *name, koshi_text *out);

#endif
