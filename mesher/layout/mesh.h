/* The model's grid in its own x, y and z, and where that lies in the plan. Indices count from the mesh's first node;
 * cell i lies between nodes i and i + 1. */
#ifndef KOSHI_MESHER_LAYOUT_MESH_H
#define KOSHI_MESHER_LAYOUT_MESH_H

#include "kernels/fdtd/plan.h"
#include "parser/fdtd/model.h"

#include <math.h>

typedef struct {
    int cells;
    double *nodes;
    double smallest, largest; /* cell */
    double tie;               /* two distances that differ by less are equal to koshi_nearest */
    bool is_uniform;          /* the field cannot vary along it, so its cells may have any size */
    koshi_wall wall[2];
    int period;        /* its cells if the two ends are one node, as they are under the accurate rules; or 0 */
    int layers[2];     /* of PML */
    bool is_fitted[2]; /* that PML; see mesher/lines/absorbers.h */
    int first, slots;  /* the slot of node 0, and how many there are */
    int plan_axis;
    koshi_index stride;
} koshi_axis;

typedef struct {
    koshi_axis axes[3];
    koshi_index volume;
    double dt; /* s; zero until the time step is chosen */
} koshi_mesh;

/* `count` edges along `axis`, from the one that leaves node `at`. */
typedef struct {
    int axis, at[3], count;
} koshi_edge_row;

/* A position outside the mesh gives the end of the range, and a tie the lower index. */
int koshi_nearest(const koshi_axis *axis, bool centred, double position);

static inline double koshi_position_of(const koshi_axis *axis, bool centred, int index) {
    return centred ? (axis->nodes[index] + axis->nodes[index + 1]) / 2 : axis->nodes[index];
}

static inline double koshi_extent(const koshi_axis *axis) {
    return axis->nodes[axis->cells] - axis->nodes[0];
}

static inline bool koshi_must_resolve(const koshi_axis *axis) {
    return axis->cells > 1 && !axis->is_uniform;
}

/* Cells past the ends are as wide as the end cell. */
double koshi_cell_width(const koshi_axis *axis, int cell);
double koshi_dual_width(const koshi_axis *axis, int node);

/* Carries a cell that lies past a periodic seam round into the mesh. */
static inline int koshi_wrapped_cell(const koshi_axis *axis, int cell) {
    return axis->wall[0] == KOSHI_WALL_PERIODIC ? (cell % axis->cells + axis->cells) % axis->cells : cell;
}

static inline double koshi_wrapped_width(const koshi_axis *axis, int cell) {
    return koshi_cell_width(axis, koshi_wrapped_cell(axis, cell));
}

/* Whether an edge lies in a pec wall, which holds it at zero. */
bool koshi_lies_in_pec_wall(const koshi_mesh *mesh, int axis, const int at[3]);

/* Half a thousandth of the smallest cell: nearer than this, two positions are the same. */
double koshi_mesh_slack(const koshi_mesh *mesh);
bool koshi_within_mesh(const koshi_mesh *mesh, int axis, double position);
double koshi_mesh_diagonal(const koshi_mesh *mesh);
double koshi_cell_count(const koshi_mesh *mesh);

/* The radius of the wire that a row of metal edges acts as, among cells of these two widths: exp(-Euler's constant) / 4
 * of their diagonal. */
static inline double koshi_edge_radius(double first, double second) {
    return 0.140365 * hypot(first, second);
}

/* How a field that lies at cell centres along an axis is carried to a node: from two cells, which may be ghosts. */
typedef struct {
    int cell[2];
    double weight[2];
} koshi_stencil;
koshi_stencil koshi_node_stencil(const koshi_model *model, const koshi_axis *axis, int field, int node);

static inline int koshi_plan_component(const koshi_mesh *mesh, int component) {
    return component / 3 * 3 + mesh->axes[component % 3].plan_axis;
}

static inline int koshi_model_axis(const koshi_mesh *mesh, int plan_axis) {
    return (plan_axis + 3 - mesh->axes[0].plan_axis) % 3;
}

/* Where a sample's id would lie in the ids of the whole plan. */
static inline koshi_index koshi_id_index(const koshi_mesh *mesh, int component, const int at[3]) {
    koshi_index index = koshi_plan_component(mesh, component) * mesh->volume;
    for (int a = 0; a < 3; a++)
        index += (at[a] + mesh->axes[a].first) * mesh->axes[a].stride;
    return index;
}

#endif
