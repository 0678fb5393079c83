/* Where a port or a part lies on a board: across a gap in one layer, or from one layer to another. */
#ifndef KOSHI_PARSER_IMPORT_BOARD_TERMINALS_H
#define KOSHI_PARSER_IMPORT_BOARD_TERMINALS_H

#include "parser/fdtd/model.h"
#include "parser/import/board/artwork.h"

/* Each sets the item's `from` and `to`, and returns NULL; or returns why it cannot. */
const char *koshi_join_pads(const koshi_artwork *artwork, const koshi_pad *positive, const koshi_pad *negative,
                            koshi_lumped *item);
const char *koshi_join_pad_to_ground(const koshi_artwork *artwork, const koshi_pad *pad, koshi_lumped *item);

/* Places each port that has `pad`, `pads` or `on_board`. */
koshi_status koshi_place_board_ports(koshi_model *model, const koshi_design *design, const koshi_artwork *artwork);

/* Whether a port takes the place of the part with this reference. */
bool koshi_port_replaces(const koshi_model *model, const char *reference);

#endif
