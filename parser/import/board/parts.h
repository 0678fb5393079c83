/* A board's resistors, inductors and capacitors, as loads between their pads. */
#ifndef KOSHI_PARSER_IMPORT_BOARD_PARTS_H
#define KOSHI_PARSER_IMPORT_BOARD_PARTS_H

#include "parser/fdtd/model.h"
#include "parser/import/board/artwork.h"

/* Adds them to the model's loads, and the files that describe them to its board's. Needs the model's band. */
koshi_status koshi_place_parts(koshi_model *model, koshi_arena *scratch, const koshi_design *design,
                               const koshi_artwork *artwork);

#endif
