/* The cells stage: paints boxes of a scene, by its rules. */
#ifndef KOSHI_MESHER_CELLS_PAINT_H
#define KOSHI_MESHER_CELLS_PAINT_H

#include "common/progress.h"
#include "mesher/cells/cells.h"

/* Paints some nodes, which may lie in the PML or the one slot past another wall. */
koshi_status koshi_paint_cells(koshi_cells *cells, koshi_slots nodes);

/* Takes one painted tile after another on each thread. */
typedef koshi_status koshi_tile_visitor(void *context, const koshi_cells *cells, int thread);

typedef struct {
    const koshi_scene *scene;
    int threads;
    const koshi_progress *progress; /* only asked whether to stop; may be NULL */
    uint8_t *seen;                  /* as koshi_cells has it */
} koshi_painter;

/* Paints a box of any size in tiles, side by side. A visitor fails only for want of memory. */
koshi_status koshi_paint_tiles(const koshi_painter *painter, koshi_slots nodes, koshi_tile_visitor *visit,
                               void *context);

#endif
