/* A rank's block of the FDTD model that its team painted last, and what it does with each order about it. Ranks paint
 * by themselves, and agree only on the table of media. */
#ifndef KOSHI_SOLVER_TEAM_PAINTER_H
#define KOSHI_SOLVER_TEAM_PAINTER_H

#include "mesher/plan/packing.h"
#include "solver/team/orders.h"

/* Start from {.arena.diag = ...}. */
typedef struct {
    koshi_arena arena; /* unused on the leader, whose block lasts as long as the problem */
    uint64_t owner;    /* the spread that it works for, by its address on the leader; 0 before the first */
    koshi_grid whole;
    koshi_block_place place;
    koshi_painted_block block;
} koshi_block_painter;

/* KOSHI_ORDER_PAINT has this, and then a scene message. The answer has a byte for each solid: whether it was seen. */
typedef struct {
    uint64_t owner;
    koshi_grid whole;
    koshi_division division;
    int threads;
    double bytes; /* that each rank will need on its host */
} koshi_paint_order;

/* KOSHI_ORDER_LIST_MEDIA has a precision, and is answered with media. KOSHI_ORDER_PACK has a precision and all the
 * media, and is answered with the block's part of the ids' checksum. */
void koshi_write_media(koshi_archive *archive, const koshi_media *media);
koshi_status koshi_add_written_media(koshi_archive *archive, koshi_media *media);

koshi_status koshi_paint_own_block(koshi_block_painter *painter, const koshi_paint_order *order, int rank,
                                   const koshi_scene *scene, const koshi_progress *progress);

/* With a sorted table. Gives the block's part of the checksum. */
koshi_status koshi_pack_own_block(koshi_block_painter *painter, const koshi_media *media, uint32_t *checksum);

/* The side of the ranks other than the leader, for all three orders. */
void koshi_serve_as_painter(koshi_team *team, koshi_block_painter *painter, koshi_order number, koshi_archive *order);

/* Fails if the team has painted another problem since that owner's. */
koshi_status koshi_require_owner(const koshi_block_painter *painter, uint64_t owner, koshi_diagnostics *diag);

/* Refuses if this rank's host lacks so many bytes for each of its ranks. */
koshi_status koshi_require_room_on_host(const koshi_team *team, double bytes, koshi_diagnostics *diag,
                                        koshi_position where);

void koshi_release_painter(koshi_block_painter *painter);

#endif
