/* The rims of a board's copper, sampled evenly, and which of them carry the ports' signals. In millimetres. */
#ifndef KOSHI_MESHER_LINES_BOARD_RIMS_H
#define KOSHI_MESHER_LINES_BOARD_RIMS_H

#include "mesher/geometry/box_tree.h"
#include "parser/import/board/artwork.h"

#include <math.h>

typedef struct {
    koshi_xy at, normal; /* which points out of the copper */
    int layer, island;
    int beside[2];             /* the samples before and after it on its ring */
    int across, facing;        /* those on the far side of its strip and of its gap; or -1 */
    double width, gap, height; /* the last is to copper above or below; each may be infinite */
    int hops;                  /* gaps that a signal crosses to come here; -1 if none does */
} koshi_rim_sample;

typedef struct {
    const koshi_artwork *artwork;
    double spacing;
    koshi_rim_sample *samples;
    int count;
    koshi_box_tree tree; /* of the samples, with the layer as the third coordinate */
} koshi_board_rims;

/* Widths and gaps are sought as far as `reach`. No sample carries a signal yet. */
koshi_status koshi_sample_rims(koshi_arena *arena, const koshi_artwork *artwork, double spacing, double reach,
                               koshi_board_rims *out);

static inline koshi_bounds koshi_square_on_layer(koshi_xy at, int layer, double reach) {
    return (koshi_bounds){{at.x - reach, at.y - reach, layer}, {at.x + reach, at.y + reach, layer}};
}

/* Within `reach`, on a layer; or -1. An `island` of -1 allows any. */
int koshi_nearest_rim(const koshi_board_rims *rims, koshi_xy at, int layer, int island, double reach, bool is_live);

static inline double koshi_distance_to_rim(const koshi_rim_sample *sample, koshi_xy at) {
    return hypot(sample->at.x - at.x, sample->at.y - at.y);
}

#endif
