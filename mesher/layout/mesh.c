#include "mesher/layout/mesh.h"

#include "common/numbers.h"

#include <math.h>

double koshi_cell_width(const koshi_axis *axis, int cell) {
    cell = koshi_clamp(cell, 0, axis->cells - 1);
    return axis->nodes[cell + 1] - axis->nodes[cell];
}

double koshi_dual_width(const koshi_axis *axis, int node) {
    if (node == 0 || node == axis->cells) {
        const koshi_wall wall = axis->wall[node != 0];
        if (wall == KOSHI_WALL_PMC)
            return koshi_cell_width(axis, node) / 2;
        if (axis->period)
            return (koshi_cell_width(axis, 0) + koshi_cell_width(axis, axis->cells)) / 2;
    }
    return (koshi_cell_width(axis, node - 1) + koshi_cell_width(axis, node)) / 2;
}

int koshi_nearest(const koshi_axis *axis, bool centred, double position) {
    int low = 0, high = axis->cells - centred;
    /* Where the cells are even, the place in proportion is the right one. */
    const double guess = (position - axis->nodes[0]) / koshi_extent(axis) * axis->cells - 0.5 * centred;
    if (guess > 0 && guess < high && koshi_position_of(axis, centred, (int)guess) < position &&
        position <= koshi_position_of(axis, centred, (int)guess + 1))
        high = 1 + (low = (int)guess);
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        const bool is_above = koshi_position_of(axis, centred, middle) < position;
        low = is_above ? middle : low;
        high = is_above ? high : middle;
    }
    return fabs(koshi_position_of(axis, centred, high) - position) + axis->tie <
                   fabs(koshi_position_of(axis, centred, low) - position)
               ? high
               : low;
}

bool koshi_lies_in_pec_wall(const koshi_mesh *mesh, int axis, const int at[3]) {
    for (int turn = 1; turn < 3; turn++) {
        const int a = (axis + turn) % 3;
        if ((at[a] == 0 || at[a] == mesh->axes[a].cells) && mesh->axes[a].wall[at[a] != 0] == KOSHI_WALL_PEC)
            return true;
    }
    return false;
}

double koshi_mesh_slack(const koshi_mesh *mesh) {
    return 5e-4 * fmin(mesh->axes[0].smallest, fmin(mesh->axes[1].smallest, mesh->axes[2].smallest));
}

bool koshi_within_mesh(const koshi_mesh *mesh, int axis, double position) {
    const koshi_axis *a = &mesh->axes[axis];
    return position >= a->nodes[0] - koshi_mesh_slack(mesh) && position <= a->nodes[a->cells] + koshi_mesh_slack(mesh);
}

double koshi_mesh_diagonal(const koshi_mesh *mesh) {
    return hypot(koshi_extent(&mesh->axes[0]), hypot(koshi_extent(&mesh->axes[1]), koshi_extent(&mesh->axes[2])));
}

double koshi_cell_count(const koshi_mesh *mesh) {
    return (double)mesh->axes[0].cells * mesh->axes[1].cells * mesh->axes[2].cells;
}

koshi_stencil koshi_node_stencil(const koshi_model *model, const koshi_axis *axis, int field, int node) {
    const bool plain = model->openfdtd;
    if (node == 0 || node == axis->cells) {
        const koshi_wall wall = axis->wall[node != 0];
        const int end = node ? node - 1 : 0, next = node ? node - 2 : 1;
        /* Normal E and tangential h are even about a conductor, and odd about a magnetic wall. */
        if (koshi_wall_reflects(wall))
            return (koshi_stencil){{end, end}, {wall == KOSHI_WALL_PEC, 0}};
        if (field == KOSHI_E && (plain || wall != KOSHI_WALL_PML))
            return axis->cells == 1 ? (koshi_stencil){{end, end}, {1, 0}} : (koshi_stencil){{end, next}, {1.5, -0.5}};
    }
    const double below = koshi_cell_width(axis, node - 1), above = koshi_cell_width(axis, node);
    const double share = plain ? 0.5 : above / (below + above);
    return (koshi_stencil){{node - 1, node}, {share, 1 - share}};
}
