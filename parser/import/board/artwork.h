/* A board's copper as merged polygons, and what joins them. Lengths are in millimetres, with y upwards. */
#ifndef KOSHI_PARSER_IMPORT_BOARD_ARTWORK_H
#define KOSHI_PARSER_IMPORT_BOARD_ARTWORK_H

#include "parser/import/board/design.h"

typedef struct {
    koshi_polygons copper;
    int first_island;
    double bottom, top;
    double level; /* whichever of those stands for the layer: its mesh line, and the end of ports and vias */
} koshi_copper_layer;

/* One area of a layer's copper. */
typedef struct {
    int conductor;    /* shared by the islands that vias join */
    bool is_plane;    /* it is large, as a ground or a supply is */
    bool is_grounded; /* its conductor has a plane */
} koshi_island;

typedef struct {
    koshi_xy at;
    double radius;
    int first, last;                /* layers */
    int islands[KOSHI_MOST_COPPER]; /* that it joins on each of those, or -1 */
    bool meets_plane;
} koshi_via;

/* A plated slot, or a plated hole that the board's edge cuts. */
typedef struct {
    koshi_polygons region;
    int first, last;
} koshi_barrel;

typedef struct koshi_artwork {
    int layer_count;
    koshi_copper_layer layers[KOSHI_MOST_COPPER]; /* from the top */
    koshi_polygons substrate, masks[2];
    koshi_xy low, high;
    KOSHI_LIST(koshi_island) islands;
    KOSHI_LIST(koshi_via) vias;
    KOSHI_LIST(koshi_barrel) barrels;
} koshi_artwork;

/* Keeps what lies within `crop`, its low and high corners, and tells of the design's omissions there. The layers'
 * heights are left to the stack-up. `out` takes its memory from `arena`, and the rest is in `scratch`. */
koshi_status koshi_make_artwork(koshi_arena *arena, koshi_arena *scratch, const koshi_design *design,
                                const koshi_xy crop[2], koshi_artwork *out);

/* The number of the island under a point, or -1. */
int koshi_island_at(const koshi_artwork *artwork, int layer, koshi_xy point);

#endif
