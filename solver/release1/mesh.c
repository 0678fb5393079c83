#include "solver/release1/mesh.h"

#include "common/numbers.h"

double r1_cell_width(const r1_axis *axis, int cell) {
    cell = koshi_clamp(cell, 0, axis->cells - 1);
    return axis->nodes[cell + 1] - axis->nodes[cell];
}

double r1_dual_width(const r1_axis *axis, int node) {
    if (node == 0 || node == axis->cells) {
        const koshi_wall wall = axis->wall[node != 0];
        if (wall == KOSHI_WALL_PMC)
            return r1_cell_width(axis, node) / 2;
        if (wall == KOSHI_WALL_PERIODIC)
            return (r1_cell_width(axis, 0) + r1_cell_width(axis, axis->cells)) / 2;
    }
    return (r1_cell_width(axis, node - 1) + r1_cell_width(axis, node)) / 2;
}

int r1_nearest(const r1_axis *axis, bool centred, double position) {
    int low = 0, high = axis->cells - centred;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        const bool is_above = r1_position_of(axis, centred, middle) < position;
        low = is_above ? middle : low;
        high = is_above ? high : middle;
    }
    return fabs(r1_position_of(axis, centred, high) - position) + axis->tie <
                   fabs(r1_position_of(axis, centred, low) - position)
               ? high
               : low;
}

double r1_mesh_slack(const r1_mesh *mesh) {
    return 5e-4 * fmin(mesh->axes[0].smallest, fmin(mesh->axes[1].smallest, mesh->axes[2].smallest));
}

bool r1_within_mesh(const r1_mesh *mesh, int axis, double position) {
    const r1_axis *a = &mesh->axes[axis];
    return position >= a->nodes[0] - r1_mesh_slack(mesh) && position <= a->nodes[a->cells] + r1_mesh_slack(mesh);
}
