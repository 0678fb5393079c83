/* Under `symmetry` the mesh covers only what lies at and above each plane, which is its wall at node 0. The rest is
 * reached by *signed* indices: node -n is the image of node n, and cell -1 - n that of cell n. */
#ifndef KOSHI_MESHER_LAYOUT_FOLDING_H
#define KOSHI_MESHER_LAYOUT_FOLDING_H

#include "mesher/layout/mesh.h"

/* A position's image if it lies below a plane, and otherwise itself. */
static inline double koshi_folded(const koshi_model *model, int axis, double position) {
    const double plane = model->symmetry.planes[axis].at;
    return koshi_is_halved(model, axis) && position < plane ? 2 * plane - position : position;
}

static inline int koshi_folded_index(bool centred, int index) {
    return index < 0 ? -index - centred : index;
}

/* As koshi_nearest, with a signed index. */
int koshi_nearest_signed(const koshi_model *model, const koshi_mesh *mesh, int axis, bool centred, double position);

static inline double koshi_signed_position(const koshi_axis *axis, int node) {
    return node < 0 ? 2 * axis->nodes[0] - axis->nodes[-node] : axis->nodes[node];
}

/* The factor, 1 or -1, between a component of E or h and its image in the plane across an axis. */
int koshi_parity(const koshi_model *model, int axis, int component);

/* The mesh of the whole model, whose node `cells / 2` is the plane. It has no plan. */
koshi_status koshi_unfold_mesh(const koshi_model *model, const koshi_mesh *part, koshi_mesh *out);

/* Turns a box of the whole mesh's nodes into the part's that it and its images cover. */
void koshi_fold_nodes(const koshi_model *model, const koshi_mesh *part, int low[3], int high[3]);

#endif
