/* Single samples anywhere in the mesh, for ports and checks. It paints small tiles as they are asked for, so it needs
 * neither the plan nor another rank. */
#ifndef KOSHI_MESHER_CELLS_READER_H
#define KOSHI_MESHER_CELLS_READER_H

#include "common/catalogue.h"
#include "mesher/cells/cells.h"

typedef struct {
    const koshi_scene *scene;
    koshi_arena arena, tile_arena;
    koshi_cells cells;
    koshi_catalogue samples; /* all that were met; the plain materials have their own numbers */
    koshi_catalogue places;  /* of the tiles that are kept */
    struct koshi_read_tile *tiles;
    koshi_status status; /* after a failure, everything reads as vacuum */
} koshi_cell_reader;

void koshi_open_reader(const koshi_scene *scene, koshi_cell_reader *reader);

/* Gives the reader's failure if it had one, and otherwise `status`. */
koshi_status koshi_close_reader(koshi_cell_reader *reader, koshi_status status);

/* A number that equal samples share. */
uint32_t koshi_read_number(koshi_cell_reader *reader, int component, const int at[3]);
koshi_sample koshi_numbered_sample(const koshi_cell_reader *reader, uint32_t number);

static inline koshi_sample koshi_read_sample(koshi_cell_reader *reader, int component, const int at[3]) {
    return koshi_numbered_sample(reader, koshi_read_number(reader, component, at));
}

/* Whether current can flow from `node` in direction `step` of `axis`: in metal or, if they count, ports and loads. */
bool koshi_conducts(koshi_cell_reader *reader, const int node[3], int axis, int step, bool gaps_count);

#endif
