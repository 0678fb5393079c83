/* The packer: the one place where samples become ids. A block is painted first; its media then join a table, with those
 * of any other blocks; and the table gives the ids. */
#ifndef KOSHI_MESHER_PLAN_PACKING_H
#define KOSHI_MESHER_PLAN_PACKING_H

#include "kernels/fdtd/division.h"
#include "mesher/cells/paint.h"
#include "mesher/plan/media.h"

typedef struct {
    const koshi_scene *scene;
    koshi_arena *arena; /* keeps the ids */
    int threads;
    koshi_grid grid;           /* the sizes and strides of the block's window */
    uint8_t *seen;             /* [solid]: whether it decides a sample of the block */
    void *ids;                 /* until they are packed, a byte for the base material of each sample */
    struct koshi_found *found; /* [thread]: the other samples, and their media */
} koshi_painted_block;

/* The caller closes the block, even after a failure. */
koshi_status koshi_paint_block(const koshi_painter *painter, const koshi_grid *whole, const koshi_block_place *place,
                               koshi_painted_block *out);

koshi_status koshi_add_media_of(const koshi_painted_block *block, koshi_media *media);

/* With a sorted table. The ids are then laid out as a plan of the block's window has them. */
koshi_status koshi_pack_ids(koshi_painted_block *block, const koshi_media *media);

/* Frees all but the ids and `seen`. */
void koshi_close_painted_block(koshi_painted_block *block);

#endif
