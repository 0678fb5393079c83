/* The model as it was meshed, read back from the ids: what is really solved, rather than what was typed. */
#ifndef KOSHI_POSTPROC_FDTD_OUTLINE_H
#define KOSHI_POSTPROC_FDTD_OUTLINE_H

#include "common/archive.h"
#include "parser/fdtd/problem.h"
#include "postproc/fdtd/facets.h"

typedef struct {
    koshi_facet *facets;
    int count;
    int low[3], high[3]; /* the cells that any shape reaches */
} koshi_outline;

/* The facets are the same however the mesh is split. */
koshi_status koshi_trace_outline(const koshi_problem *problem, koshi_outline *out);

/* For each cell from `low` up to but not including `high`, the material that fills most of it. */
typedef struct {
    int low[3], high[3];
    uint8_t *materials; /* [x][y][z] */
} koshi_cells;

/* The cells on both sides of a plane of nodes. */
koshi_status koshi_cut_section(const koshi_problem *problem, const koshi_outline *outline, int normal, int node,
                               koshi_cells *out);

/* Vacuum for one that is not among them. */
int koshi_cell_material(const koshi_cells *cells, const int at[3]);

/* The chores of those two; see parser/fdtd/canvas.h. */
koshi_status koshi_trace_canvas(const koshi_problem *problem, koshi_archive *order, koshi_archive *answer);
koshi_status koshi_elect_cells(const koshi_problem *problem, koshi_archive *order, koshi_archive *answer);

#endif
