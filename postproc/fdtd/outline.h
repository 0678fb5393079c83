/* The model as it was meshed, read back from the ids: what is really solved, rather than what was typed. */
#ifndef KOSHI_POSTPROC_FDTD_OUTLINE_H
#define KOSHI_POSTPROC_FDTD_OUTLINE_H

#include "parser/fdtd/problem.h"

/* A rectangle between nodes; a wire is flat along two axes. */
typedef struct {
    int material, low[3], high[3];
} koshi_facet;

typedef struct {
    koshi_facet *facets;
    int count;
    int low[3], high[3]; /* the cells that any shape reaches */
    uint8_t *cells;      /* their materials, [x][y][z] */
} koshi_outline;

koshi_status koshi_trace_outline(const koshi_problem *problem, int threads, koshi_outline *out);

/* The material that fills most of a cell. */
int koshi_cell_material(const koshi_outline *outline, const int at[3]);

static inline int koshi_flat_axes(const koshi_facet *facet) {
    return (facet->low[0] == facet->high[0]) + (facet->low[1] == facet->high[1]) + (facet->low[2] == facet->high[2]);
}

#endif
