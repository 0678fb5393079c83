/* The rectangles and wires that show a model. */
#ifndef KOSHI_POSTPROC_FDTD_FACETS_H
#define KOSHI_POSTPROC_FDTD_FACETS_H

#include "common/arena.h"

#include <stdint.h>

/* A rectangle between nodes; a wire is flat along two axes. */
typedef struct {
    int material, low[3], high[3];
} koshi_facet;

/* Start from {.arena = ...}. */
typedef struct {
    koshi_arena *arena;
    koshi_facet *items;
    int count;
} koshi_facets;

static inline int koshi_flat_axes(const koshi_facet *facet) {
    return (facet->low[0] == facet->high[0]) + (facet->low[1] == facet->high[1]) + (facet->low[2] == facet->high[2]);
}

/* Covers the faces of `area`, which is flat along `normal`, with rectangles, each as long and then as wide as it can
 * be. `labels` has the faces' materials in the order of the axes, and is left as vacuum. */
koshi_status koshi_cover_area(const koshi_facet *area, int normal, uint8_t *labels, koshi_facets *out);

/* From the facets of several blocks, which it reorders, makes those that one block of them all would have. */
koshi_status koshi_join_facets(koshi_facets *pieces, koshi_facets *out);

#endif
