/* A board from the files that it is made by: Gerber layers, drill files and a job file. */
#ifndef KOSHI_PARSER_IMPORT_BOARD_FABRICATION_H
#define KOSHI_PARSER_IMPORT_BOARD_FABRICATION_H

#include "parser/import/board/bundle.h"
#include "parser/import/board/design.h"

/* `roles`, which may be NULL, maps files to layers. Members that are no part of the board are dropped from the bundle.
 * `where` names the bundle. */
koshi_status koshi_read_fabrication(koshi_arena *arena, koshi_bundle *bundle, const koshi_node *roles,
                                    koshi_position where, koshi_design *out);

#endif
