/* The model as it was meshed: what is really solved, rather than what was typed. */
#ifndef KOSHI_POSTPROC_FDTD_OUTLINE_H
#define KOSHI_POSTPROC_FDTD_OUTLINE_H

#include "postproc/fdtd/facets.h"

typedef struct {
    koshi_facet *facets;
    int count;
    int low[3], high[3]; /* the cells that any shape reaches */
} koshi_outline;

/* For each cell from `low` up to but not including `high`, the material that fills most of it. */
typedef struct {
    int low[3], high[3];
    uint8_t *materials; /* [x][y][z] */
} koshi_material_grid;

size_t koshi_material_count(const koshi_material_grid *grid);
size_t koshi_material_index(const koshi_material_grid *grid, const int at[3]);

/* Vacuum for a cell that is not among them. */
int koshi_cell_material(const koshi_material_grid *grid, const int at[3]);

#endif
