/* The mesh. Indices count from its first node; cell i lies between nodes i and i + 1. */
#ifndef KOSHI_SOLVER_RELEASE1_MESH_H
#define KOSHI_SOLVER_RELEASE1_MESH_H

#include "kernels/fdtd/plan.h"
#include "solver/release1/model.h"

typedef struct {
    int cells;
    double *nodes;
    double smallest, largest; /* cell */
    double tie;               /* two distances that differ by less are equal to r1_nearest */
    koshi_wall wall[2];
    int layers[2]; /* of PML */
} r1_axis;

typedef struct {
    r1_axis axes[3];
} r1_mesh;

/* A position outside the mesh gives the end of the range, and a tie the lower index. */
int r1_nearest(const r1_axis *axis, bool centred, double position);

static inline double r1_position_of(const r1_axis *axis, bool centred, int index) {
    return centred ? (axis->nodes[index] + axis->nodes[index + 1]) / 2 : axis->nodes[index];
}

static inline double r1_extent(const r1_axis *axis) {
    return axis->nodes[axis->cells] - axis->nodes[0];
}

/* Cells past the ends are as wide as the end cell. */
double r1_cell_width(const r1_axis *axis, int cell);
double r1_dual_width(const r1_axis *axis, int node);

/* Carries a cell that lies just past a periodic seam round to the other end. */
static inline int r1_wrapped_cell(const r1_axis *axis, int cell) {
    return axis->wall[0] == KOSHI_WALL_PERIODIC ? (cell + axis->cells) % axis->cells : cell;
}

static inline double r1_wrapped_width(const r1_axis *axis, int cell) {
    return r1_cell_width(axis, r1_wrapped_cell(axis, cell));
}

/* Half a thousandth of the smallest cell: nearer than this, two positions are the same. */
double r1_mesh_slack(const r1_mesh *mesh);
bool r1_within_mesh(const r1_mesh *mesh, int axis, double position);

/* The radius of the wire that a row of metal edges acts as, among cells of these two widths: exp(-Euler's constant) / 4
 * of their diagonal. */
static inline double r1_edge_radius(double first, double second) {
    return 0.140365 * hypot(first, second);
}

#endif
