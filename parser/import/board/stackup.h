/* A board's layers from top to bottom, as its files and the key `stackup` give them. */
#ifndef KOSHI_PARSER_IMPORT_BOARD_STACKUP_H
#define KOSHI_PARSER_IMPORT_BOARD_STACKUP_H

#include "parser/fdtd/model.h"
#include "parser/import/board/artwork.h"

/* In millimetres. */
typedef struct {
    const char *name, *material;
    koshi_position where; /* of the material's name */
    double bottom, top;
} koshi_slab;

typedef struct {
    KOSHI_LIST(koshi_slab) dielectrics;
    koshi_slab masks[2], copper[KOSHI_MOST_COPPER];
} koshi_stackup;

/* Fills in what the files leave out and is usual: the thickness of copper and masks, and that of a lone dielectric. */
koshi_status koshi_assume_usual_layers(koshi_arena *arena, koshi_design *design);

/* Adds the materials to the model's, and gives the artwork's layers their heights. */
koshi_status koshi_stack_layers(koshi_model *model, koshi_arena *scratch, koshi_design *design, koshi_artwork *artwork,
                                koshi_stackup *out);

#endif
