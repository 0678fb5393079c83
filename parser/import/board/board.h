/* The key `board`: a circuit board becomes materials, shapes and loads of the model, and gives ports their places. */
#ifndef KOSHI_PARSER_IMPORT_BOARD_BOARD_H
#define KOSHI_PARSER_IMPORT_BOARD_BOARD_H

#include "parser/import/board/bundle.h"
#include "parser/import/board/stackup.h"

/* Reads a KiCad board, or Gerber and drill files. `roles` may be NULL. */
koshi_status koshi_load_design(koshi_arena *arena, const char *path, const koshi_node *roles, koshi_position where,
                               koshi_bundle *bundle, koshi_design *out);

/* All but the shapes. It needs the model's band, and comes before its materials and lumped items are completed. */
koshi_status koshi_read_board(koshi_model *model, koshi_stackup *stackup);

/* Puts the board's shapes before the model's own, which so win over them. */
koshi_status koshi_add_board_shapes(koshi_model *model, const koshi_stackup *stackup);

#endif
