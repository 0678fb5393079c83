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

/* How the samples of a cell stand for its surfaces. In rising order of what counts. */
typedef enum { KOSHI_WHOLE_CELL, KOSHI_BLENDED_CELL, KOSHI_STAIRCASE_CELL, KOSHI_CONFORMAL_CELL } koshi_cell_kind;

/* The cells on both sides of a plane of nodes. Blended and conformal ones keep their shapes' own surfaces, for which
 * `material_near` gives what lies within `reach` of a point: metal, or else the last material. */
typedef struct {
    koshi_material_grid materials, kinds;
    koshi_status (*material_near)(void *context, const double point[3], int normal, double reach, int *out);
    void *context;
} koshi_plane_cut;

#endif
