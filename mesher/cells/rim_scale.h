/* The scale of one sample near a rim: the one that makes the rim's own static field (edge_field.h) an exact solution on
 * the mesh. For an edge it is the flux through its dual face over the voltage along it, and for a face the other way
 * round. With t along the rim, the electric flux is the circulation of psi t and the magnetic flux that of phi t, so
 * both are conserved exactly. Beside a flat wall this is Dey and Mittra's rule. */
#ifndef KOSHI_MESHER_CELLS_RIM_SCALE_H
#define KOSHI_MESHER_CELLS_RIM_SCALE_H

#include "mesher/cells/cells.h"
#include "mesher/cells/edge_field.h"

/* A rim as the samples see it. Its numbers are rounded, so that the copies which are found from both of its faces are
 * equal as bytes. */
typedef struct {
    int cell[3];     /* held; its point lies in this one */
    float offset[3]; /* of that point from the cell's first node, in m */
    float outward[3], upward[3], base[3];
    float thickness, radius, angle, base_height, cover;
    uint32_t metal;
    uint32_t is_tilted; /* a plate that is a staircase (thin_walls.h). Only edges are scaled for it */
} koshi_held_rim;

/* The cells round a rim, measured from its point. */
enum { KOSHI_FRAME_BEFORE = 3, KOSHI_FRAME_PLACES = 8 };
typedef struct {
    const koshi_held_rim *rim;
    double nodes[3][KOSHI_FRAME_PLACES]; /* from KOSHI_FRAME_BEFORE cells under its own */
    double along[3];
    double cell, cell_along; /* the largest across it, and that along it */
} koshi_rim_frame;

/* Of a held node, or with `half` of the middle of the cell after it. */
static inline double koshi_place_in_frame(const koshi_rim_frame *f, int a, int node, bool half) {
    const double *nodes = &f->nodes[a][KOSHI_FRAME_BEFORE + node - f->rim->cell[a]];
    return half ? (nodes[0] + nodes[1]) / 2 : nodes[0];
}

/* Leaves the sample alone if the metal round it is not where this rim would have it. */
koshi_status koshi_scale_by_rim(koshi_cells *cells, const koshi_rim_frame *f, koshi_index index, koshi_edge_memo *memo);

#endif
